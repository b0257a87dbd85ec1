"""What a G1 JVM says of itself, parsed from jcmd and its GC log."""

import re
from typing import Any, Optional

from harness import Jdk, Jvm, wait_until

MB = 1 << 20
TABLE_BYTES = 16 + 4 * MB

# Fixed sizes, so that pauses come at the same points on every machine.
QUIET = [
    "-Xms96m",
    "-Xmx128m",
    "-Xmn8m",
    "-XX:G1HeapRegionSize=1m",
    "-XX:ParallelGCThreads=2",
    "-XX:TieredStopAtLevel=1",
]

TYPES = {
    "F": "free",
    "E": "eden",
    "S": "survivor",
    "O": "old",
    "HS": "humongous-start",
    "HC": "humongous-continues",
    "A": "archive",
    "OA": "archive",
    "CA": "archive",
}


def vm_info_regions(jvm: Jvm) -> dict[int, dict[str, Any]]:
    """The committed regions by index, from `jcmd VM.info` (JDK 9 on)."""
    regions = {}
    for line in jvm.jcmd("VM.info").splitlines():
        cells = [cell.strip() for cell in line.split("|")]
        if len(cells) < 7 or not cells[1].isdigit() or cells[4] not in TYPES:
            continue
        start, top, end = (int(word, 16) for word in cells[2].split(","))
        state = re.search(r"Untracked|Updating|Complete", line)
        regions[int(cells[1])] = {
            "bounds": (TYPES[cells[4]], start, top, end),
            "set": cells[5],
            "state": state and state[0].lower(),
        }
    return regions


def extended_heap_regions(jvm: Jvm) -> list[tuple[str, int, int]]:
    """Type, start and percent used after the last pause, from JDK 8's GC log."""
    text = jvm.gc_log.read_text().rpartition("Heap after GC")[2]
    rows = re.findall(r"^AC +\d+ +(\w+) .* (\d+)% used \[(0x\w+),", text, re.M)
    return [(TYPES[tag], int(start, 16), int(used)) for tag, used, start in rows]


def bounds(region: dict[str, Any]) -> tuple[Any, ...]:
    return (region["type"], *(int(region[key], 16) for key in ("start", "top", "end")))


def logging(jdk: Jdk, selection: str, *jdk8_flags: str) -> dict[str, Any]:
    """Jvm options for a quiet heap with this log."""
    return {
        "gc_log": selection,
        "flags": QUIET + (list(jdk8_flags) if jdk.feature == 8 else []),
    }


def last_match(jvm: Jvm, pattern: str) -> Optional[re.Match[str]]:
    matches = list(re.finditer(pattern, jvm.gc_log.read_text()))
    return matches[-1] if matches else None


def logged(jvm: Jvm, pattern: str) -> re.Match[str]:
    """The last match in the GC log, which must have one."""
    match = last_match(jvm, pattern)
    assert match, f"the GC log has no {pattern}"
    return match


def fragment_and_mark(jvm: Jvm) -> None:
    """Marks old regions from nearly dead to full. Needs ExplicitGCInvokesConcurrent."""
    jvm.send("fill", 40)
    jvm.jcmd("GC.class_histogram")
    jvm.send("thin")
    jvm.send("survive")
    jvm.send("gc")
    end = r"Concurrent (Mark )?Cycle \d|GC cleanup"
    wait_until(lambda: last_match(jvm, end), "the end of marking")


def marked_live_bytes(jvm: Jvm) -> dict[int, int]:
    """The live bytes of old regions by start address, from the last liveness log."""
    text = jvm.gc_log.read_text().rpartition("PHASE Post-Marking")[2]
    text = text.partition("SUMMARY")[0]
    column = 2 if "next-live" in text else 1
    return {
        int(start, 16): int(figures.split()[column])
        for start, figures in re.findall(r"### +OLD +(0x\w+)-0x\w+ +(.*)", text)
    }


def remembered_before_last_pause(jvm: Jvm) -> int:
    text = jvm.gc_log.read_text().rpartition("Before GC RS summary")[2]
    return int(text.partition(" occupied cards")[0].split()[-1])


def table_regions(regions: list[dict[str, Any]]) -> range:
    """The indexes of the regions that hold G1Shapes.table."""
    (first,) = (r["index"] for r in regions if r["object_bytes"] == TABLE_BYTES)
    return range(first, first + 5)
