"""`replay` of a core against the JVM's own full collection of the same heap."""

import re
from typing import Iterator

from case_histogram import FLAGS, OBJECTS
from harness import BINARY, Jvm, gcatlas_json
from harness.bench import MB, Row, live_pause_ms, peak_private_memory, side_by_side
from harness.jdks import default_jdk


def full_collection_seconds(jvm: Jvm) -> float:
    """By the JVM's own log, so that nothing but the pause counts."""
    jvm.send("gc")
    pauses = re.findall(r"Pause Full.* ([\d.]+)ms", jvm.gc_log.read_text())
    return float(pauses[-1]) / 1000


def rows() -> Iterator[Row]:
    jdk = default_jdk()
    for shape in ("ordered", "shuffled"):
        with Jvm(jdk, "Population", shape, OBJECTS, flags=FLAGS, gc_log="gc") as jvm:
            (peer_seconds,) = side_by_side(lambda: full_collection_seconds(jvm), runs=3)
            used = gcatlas_json("regions", jvm)["heap"]["used"]
            pause_ms = live_pause_ms("replay", jvm, runs=1)
            ours = [BINARY, "replay", jvm.abort()]
            (seconds,) = side_by_side(ours, runs=3)
            yield Row(
                f"replay, 20 million, {shape}",
                "the JVM's full collection",
                seconds,
                peer_seconds,
                floor=1,
                aim=3,
                memory=peak_private_memory(ours),
                memory_limit=used // 20 + 50 * MB,
                pause_ms=pause_ms,
                note=f"JDK {jdk.version}, {used // MB} MB used",
            )
