"""A real terminal for the browser: a shell in a private tmux server."""

import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Callable, Mapping, Optional, Sequence

from harness.runner import SANITIZER_REPORT
from harness.support import BINARY, need_program, wait_until

CONFIGURATION = """
set -g status off
set -g escape-time 0
set -g default-terminal xterm-256color
"""
PROMPT = "shell$"
SCREEN_TIMEOUT = 60.0


class Terminal:
    """Leaving the `with` block ends the server, and with it whatever runs there."""

    def __init__(self, width: int = 100, height: int = 30) -> None:
        self._tmux = need_program("tmux")
        self.dir = Path(tempfile.mkdtemp(prefix="gcatlas-terminal-"))
        (self.dir / "conf").write_text(CONFIGURATION)
        shell = (
            f"env -u NO_COLOR LC_ALL=C.UTF-8 HISTFILE=/dev/null PS1='{PROMPT} ' "
            "bash --norc --noprofile"
        )
        size = ("-x", width, "-y", height)
        self.tmux("-f", self.dir / "conf", "new-session", "-d", *size, shell)
        self.wait(re.escape(PROMPT))

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        stderr = self.stderr()
        self.tmux("kill-server")
        shutil.rmtree(self.dir)
        assert not SANITIZER_REPORT.search(stderr), stderr

    def tmux(self, *args: object) -> str:
        command = [self._tmux, "-u", "-S", str(self.dir / "socket"), *map(str, args)]
        return subprocess.check_output(command, cwd=self.dir).decode()

    def start(
        self,
        *args: object,
        env: Optional[Mapping[str, str]] = None,
        command: Sequence[object] = (BINARY,),
    ) -> None:
        """Starts gcatlas as a job of the shell."""
        settings = [f"{key}={value}" for key, value in (env or {}).items()]
        line = shlex.join(["env", *settings, *map(str, [*command, *args])])
        (self.dir / "job").write_text(f"echo $$ >pid; exec {line} 2>stderr\n")
        self.enter("sh job")

    def browse(self, *args: object, env: Optional[Mapping[str, str]] = None) -> str:
        self.start("browse", *args, env=env)
        return self.wait(r"\? Help")

    @property
    def pid(self) -> int:
        return int((self.dir / "pid").read_text())

    def stderr(self) -> str:
        path = self.dir / "stderr"
        return path.read_text(errors="replace") if path.exists() else ""

    def status(self) -> int:
        """Waits for the job to end or stop, and gives the shell's status for it."""
        self.wait(re.escape(PROMPT) + r"\s*\Z")
        self.enter("echo status=$?")
        return int(re.findall(r"status=(\d+)", self.wait(r"status=\d+\n\S+\s*\Z"))[-1])

    def press(self, *keys: str) -> None:
        """Keys by tmux's names: "Enter", "C-z", "j"."""
        self.tmux("send-keys", "--", *keys)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in text.encode()))

    def enter(self, text: str) -> None:
        self.type(text + "\r")

    def click(self, text: str) -> None:
        """Clicks on the first place where the screen has that text."""
        lines = self.wait(re.escape(text)).splitlines()
        y = next(y for y, line in enumerate(lines) if text in line)
        place = f"{lines[y].index(text) + 1};{y + 1}"
        self.type(f"\033[<0;{place}M\033[<0;{place}m")

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", width, "-y", height)

    def screen(self, colors: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if colors else []))

    def wait(self, *patterns: str) -> str:
        """The screen, once it matches all these regular expressions."""
        __tracebackhide__ = True
        return self.wait_for(
            lambda screen: all(re.search(p, screen, re.MULTILINE) for p in patterns),
            str(patterns),
        )

    def wait_for(self, test: Callable[[str], bool], what: str) -> str:
        __tracebackhide__ = True

        def passing() -> Optional[str]:
            screen = self.screen()
            return screen if test(screen) else None

        try:
            return wait_until(passing, what, SCREEN_TIMEOUT)
        except TimeoutError:
            message = f"not on screen: {what}\n{self.screen()}{self.stderr()}"
            raise AssertionError(message) from None
