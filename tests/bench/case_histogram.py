"""`histogram` against jcmd, jhsdb and a plain read; marking on heaps of each shape."""

from pathlib import Path
from typing import Iterator

from case_report import jdk_with_jhsdb
from harness import BINARY, Jdk, Jvm, gcatlas_json
from harness.bench import MB, Row, live_pause_ms, peak_private_memory, side_by_side
from harness.jdks import default_jdk

OBJECTS = 20_000_000
FLAGS = ["-Xms2g", "-Xmx2g"]


def plain_read(core: Path, size: int) -> list[object]:
    """Reads as many bytes as the heap uses, from the start of the core."""
    return [
        "dd",
        f"if={core}",
        "of=/dev/null",
        "bs=256K",
        f"count={size >> 18}",
        "status=none",
    ]


def large_heap(jdk: Jdk, shape: str) -> Iterator[Row]:
    with Jvm(jdk, "Population", shape, OBJECTS, flags=FLAGS) as jvm:
        jvm.send("gc")
        used = gcatlas_json("regions", jvm)["heap"]["used"]
        note = f"JDK {jdk.version}, {used // MB} MB used"
        # The core ends the JVM, so the peers cannot take turns with us.
        (all_seconds,) = side_by_side(
            lambda: jvm.jcmd("GC.class_histogram", "-all"), runs=3
        )
        (live_seconds,) = side_by_side(
            lambda: jvm.jcmd("GC.class_histogram"), runs=1, warm_up=False
        )
        pause_ms = live_pause_ms("histogram", jvm, runs=3)
        core = jvm.abort()
        ours = [BINARY, "histogram", core]
        limit = used // 20 + 50 * MB

        if shape == "ordered":
            seconds, read_seconds = side_by_side(ours, plain_read(core, used), runs=9)
            work = "histogram, 20 million objects"
            yield Row(
                work,
                "jcmd GC.class_histogram -all",
                seconds,
                all_seconds,
                floor=3,
                memory=peak_private_memory(ours),
                memory_limit=limit,
                pause_ms=pause_ms,
                note=note,
            )
            yield Row(
                work,
                "a plain read of the bytes",
                seconds,
                read_seconds,
                aim=1.5,
                within=True,
            )

        (seconds,) = side_by_side([*ours, "--live"], runs=3)
        yield Row(
            f"histogram --live, 20 million, {shape}",
            "jcmd GC.class_histogram",
            seconds,
            live_seconds,
            floor=1,
            aim=3,
            memory=peak_private_memory([*ours, "--live"]),
            memory_limit=limit,
            note=note,
        )


def against_jhsdb() -> Row:
    jdk = jdk_with_jhsdb()
    with Jvm(jdk, "Population", "ordered", OBJECTS // 10, flags=["-Xmx256m"]) as jvm:
        jvm.send("gc")
        core = jvm.abort()
        jhsdb = [
            jdk.tool("jhsdb"),
            "jmap",
            "--histo",
            "--exe",
            jdk.tool("java"),
            "--core",
            core,
        ]
        (seconds,) = side_by_side([BINARY, "histogram", core], runs=15)
        (peer_seconds,) = side_by_side(jhsdb, runs=1, warm_up=False)
        return Row(
            "histogram, 2 million objects",
            "jhsdb jmap --histo",
            seconds,
            peer_seconds,
            floor=500,
            note=f"JDK {jdk.version}",
        )


def rows() -> Iterator[Row]:
    for shape in ("ordered", "shuffled", "list"):
        yield from large_heap(default_jdk(), shape)
    yield against_jhsdb()
