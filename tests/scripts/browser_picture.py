"""`make picture`: photographs the browser on a live JVM, as an SVG for the README."""

import sys
from pathlib import Path

from harness import Jvm, wait_until
from harness.jdks import default_jdk
from harness.picture import picture
from harness.terminal import Terminal

WIDTH, HEIGHT = 104, 35
FRAMES = 84


def take_frame(terminal: Terminal) -> None:
    before = terminal.screen()
    terminal.press("r")
    wait_until(lambda: terminal.screen() != before, "the next frame")


def main() -> None:
    heap = ["-Xms256m", "-Xmx288m", "-Xmn96m", "-XX:G1HeapRegionSize=1m"]
    with Jvm(default_jdk(), "Browsed", 40, flags=heap) as jvm:
        with Terminal(WIDTH, HEIGHT) as terminal:
            terminal.browse(jvm, "--interval", "1s")
            terminal.press("Space")
            for _ in range(FRAMES):
                jvm.send("serve", 6)
                take_frame(terminal)
            terminal.press("Space", "Down", "Down", "Down")
            terminal.wait("LIVE", "index 144 ")
            Path(sys.argv[1]).write_text(picture(terminal.screen(colors=True), WIDTH))


if __name__ == "__main__":
    main()
