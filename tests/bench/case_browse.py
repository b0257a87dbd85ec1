"""The CPU time of a key press on a map of 100,000 regions, against a 60 Hz frame."""

import re
from pathlib import Path
from typing import Iterator

from harness import Jvm, wait_until
from harness.bench import Row
from harness.jdks import default_jdk
from harness.terminal import Terminal

FRAME_SECONDS = 0.016
PRESSES = 40


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def seconds_a_press(terminal: Terminal, keys: list[str]) -> float:
    """Each press is drawn and sent before the next is made."""
    start = cpu_seconds(terminal.pid)
    for press in range(PRESSES):
        before = terminal.screen()
        terminal.press(keys[press % len(keys)])
        wait_until(lambda: terminal.screen() != before, "a redraw")
    return (cpu_seconds(terminal.pid) - start) / PRESSES


def rows() -> Iterator[Row]:
    flags = ["-Xms1g", "-Xmx100g", "-XX:G1HeapRegionSize=1m"]
    with Jvm(default_jdk(), "Browsed", 400, flags=flags) as jvm:
        with Terminal(200, 60) as terminal:
            terminal.browse(jvm)
            terminal.press("Space")
            assert re.search("cell = .* regions", terminal.wait("FROZEN"))
            for work, keys in (
                ("move", ["j", "k"]),
                ("zoom", ["+", "-"]),
                ("colour", ["c"]),
            ):
                yield Row(
                    f"browse, key to {work}",
                    "16 ms of CPU",
                    seconds_a_press(terminal, keys),
                    FRAME_SECONDS,
                    floor=1,
                    within=True,
                    note="102,400 regions in a 200x60 terminal",
                )
