"""`cards` on a committed G1 heap of 16 GB, against a plain read of its card table."""

import re
from typing import Iterator

from harness import BINARY, Jvm, Unavailable, find_jdks
from harness.bench import Row, live_pause_ms, peak_private_memory, side_by_side


def plain_read(jvm: Jvm) -> list[object]:
    """A command that copies the card table out of the JVM and looks at none of it."""
    table = re.search(r"byte_map: \[(0x\w+), ?(0x\w+)", jvm.jcmd("VM.info"))
    assert table is not None
    start, end = int(table[1], 16), int(table[2], 16)
    return [
        *("dd", f"if=/proc/{jvm}/mem", "bs=128K", "status=none"),
        *("iflag=skip_bytes,count_bytes", f"skip={start}", f"count={end - start}"),
    ]


def rows() -> Iterator[Row]:
    jdks = find_jdks(since=21)
    if not jdks:
        raise Unavailable("before JDK 21, cards reads a second table of the same size")
    # The heap is committed but never touched, so it takes little real memory.
    with Jvm(jdks[-1], "Demo", 200, 1, flags=["-Xms16g", "-Xmx16g"]) as jvm:
        ours = [BINARY, "cards", jvm]
        seconds, peer_seconds = side_by_side(ours, plain_read(jvm), runs=15)
        yield Row(
            "cards, 16 GB heap",
            "dd of its card table",
            seconds,
            peer_seconds,
            floor=2,
            aim=1.2,
            within=True,
            memory=peak_private_memory(ours),
            pause_ms=live_pause_ms("cards", jvm),
            note=f"JDK {jdks[-1].version}, live",
        )
