"""`capture` against gdb's gcore, on a JVM with stock reservations and a 1 GB heap."""

from typing import Iterator

from harness import BINARY, Jvm, gcatlas_json
from harness.bench import MB, Row, peak_private_memory, side_by_side
from harness.jdks import default_jdk

TIMES_SMALLER = 5


def rows() -> Iterator[Row]:
    jdk = default_jdk()
    with Jvm(jdk, "Demo", 300, 200, flags=["-Xmx1g"], small=False) as jvm:
        path = jvm.dir / "capture"
        options = [jvm, "-o", path, "--force", "--max-pause", "1m"]
        ours = [BINARY, "capture", *options]
        peer_sizes = []

        def gcore() -> None:
            core = jvm.gcore()
            peer_sizes.append(core.stat().st_size)
            core.unlink()

        seconds, peer_seconds = side_by_side(ours, gcore, runs=2, warm_up=False)
        pause_ms = gcatlas_json("capture", *options)["pause_ms"]
        size, peer_size = path.stat().st_size, min(peer_sizes)
        sizes = f"{size // MB} MB against {peer_size // MB} MB"
        if size * TIMES_SMALLER > peer_size:
            raise AssertionError(f"the capture is too large: {sizes}")
        yield Row(
            "capture",
            "gdb gcore",
            seconds,
            peer_seconds,
            floor=5,
            aim=10,
            memory=peak_private_memory(ours),
            memory_limit=30 * MB,
            pause_ms=pause_ms,
            note=f"JDK {jdk.version}, 300 MB live in a 1 GB heap; {sizes}",
        )
