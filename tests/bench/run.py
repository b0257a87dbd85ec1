"""`make bench`: runs the named cases, or every case_*.py, and prints one table."""

import importlib
import os
import platform
import sys
import traceback
from pathlib import Path
from typing import Optional

from harness import Unavailable
from harness.bench import MB, Row

TITLES = "Work|Time|Against|Time|Ratio|Floor|Aim|Memory|Pause|Result".split("|")


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: Optional[float]) -> str:
    if seconds is None:
        return ""
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1000)} ms"


def ratio(row: Row, value: Optional[float]) -> str:
    if value is None:
        return ""
    return f"{figure(value)}x {'as long' if row.within else 'faster'}"


def cells(row: Row) -> list[str]:
    result = "short of aim" if row.short_of_aim else "ok"
    return [
        row.work,
        duration(row.seconds),
        row.peer,
        duration(row.peer_seconds),
        ratio(row, row.ratio),
        "" if row.floor is None else f"{row.floor:g}x",
        "" if row.aim is None else f"{row.aim:g}x",
        "" if row.memory is None else f"{figure(row.memory / MB)} MB",
        "" if row.pause_ms is None else duration(row.pause_ms / 1000),
        "FAILED" if row.failed else result,
    ]


def print_table(rows: list[Row]) -> None:
    """As Markdown, which reads well in a terminal and pastes into the docs."""
    lines = [TITLES, *map(cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |")
    print(f"\n{platform.machine()}, {len(os.sched_getaffinity(0))} cores.")
    for row in rows:
        if row.note:
            print(f"{row.work}: {row.note}")


def main(names: list[str]) -> int:
    files = sorted(Path(__file__).parent.glob("case_*.py"))
    known = [path.stem.removeprefix("case_") for path in files]
    if unknown := set(names) - set(known):
        print(f"no case {min(unknown)}; there are: {' '.join(known)}", file=sys.stderr)
        return 2
    rows: list[Row] = []
    skipped, broken = [], []
    for name in names or known:
        print(f"Measuring {name}...", file=sys.stderr)
        try:
            for row in importlib.import_module(f"bench.case_{name}").rows():
                rows.append(row)
                print("  " + ", ".join(filter(None, cells(row))), file=sys.stderr)
        except Unavailable as reason:
            skipped.append(f"Skipped {name}: {reason}")
        except Exception:  # one broken case must not cost the figures of the others
            traceback.print_exc()
            broken.append(f"FAILED {name}: see the error above")
    print_table(rows)
    for line in skipped + broken:
        print(line)
    return 1 if broken or any(row.failed for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
