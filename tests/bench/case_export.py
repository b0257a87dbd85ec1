"""`export` from a core against the JVM's own heap dump, on two million objects."""

from typing import Iterator

from harness import BINARY, Jvm, gcatlas, gcatlas_json
from harness.bench import Row, peak_private_memory, side_by_side
from harness.jdks import default_jdk

OBJECTS = 2_000_000


def rows() -> Iterator[Row]:
    jdk = default_jdk()
    with Jvm(jdk, "Population", "ordered", OBJECTS, flags=["-Xmx256m"]) as jvm:
        jvm.send("gc")
        core, theirs = jvm.dir / "core", jvm.dir / "theirs.hprof"
        gcatlas("capture", jvm, "-o", core, "--max-pause", "60s")
        ours = [BINARY, "export", core, "-o", jvm.dir / "ours.hprof", "--force"]

        def dump() -> None:
            theirs.unlink(missing_ok=True)
            jvm.jcmd(f"GC.heap_dump {theirs}")

        seconds, peer_seconds = side_by_side(ours, dump)
        objects = gcatlas_json(*ours[1:])["export"]["objects"]
        yield Row(
            "export, core",
            "jcmd GC.heap_dump",
            seconds,
            peer_seconds,
            floor=1.5,
            aim=1,
            within=True,
            memory=peak_private_memory(ours),
            note=f"JDK {jdk.version}, {objects:,} objects",
        )
