"""How much of the time `record` keeps a JVM stopped: 2,048 regions, once a second."""

from typing import Iterator

from harness import Jvm, gcatlas_json
from harness.bench import Row
from harness.jdks import default_jdk

FRAMES = 10


def rows() -> Iterator[Row]:
    flags = ["-Xms2g", "-Xmx2g", "-XX:G1HeapRegionSize=1m"]
    with Jvm(default_jdk(), "Demo", 600, 200, flags=flags, small=False) as jvm:
        path = jvm.dir / "bench.rec"
        paused_ms = gcatlas_json("record", jvm, "-o", path, "--count", FRAMES)[
            "pause_ms"
        ]
        frame_bytes = path.stat().st_size // FRAMES
        yield Row(
            "record, time stopped",
            "1% of the time",
            paused_ms / 1000,
            FRAMES / 100,
            floor=1,
            within=True,
            pause_ms=paused_ms / FRAMES,
            pause_aim_ms=10,
            note=f"2,048 regions, 200 loaders; {frame_bytes:,} bytes a frame",
        )
