"""Runs the binary under test and checks how it ended."""

import functools
import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Collection, Mapping, Optional, Sequence, Union

from harness.support import BINARY, TIMEOUT

SANITIZER_REPORT = re.compile(r"\w+Sanitizer[: ]|: runtime error: ")

# What the output depends on is fixed, so that tests pass in any terminal.
ENVIRONMENT = {"LC_ALL": "C.UTF-8"}
UNSET = ("COLUMNS", "LINES", "NO_COLOR", "DEBUGINFOD_URLS")


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @functools.cached_property
    def json(self) -> Any:
        return json.loads(self.stdout)


def gcatlas(
    *args: object,
    status: Union[int, Collection[int]] = 0,
    env: Optional[Mapping[str, str]] = None,
    wrapper: Sequence[str] = (),
    binary: Path = BINARY,
    cwd: Optional[Path] = None,
    timeout: float = TIMEOUT,
) -> Result:
    """Runs gcatlas. Fails on another status, a sanitizer report or invalid UTF-8."""
    __tracebackhide__ = True
    command = [*wrapper, str(binary), *map(str, args)]
    inherited = {key: os.environ[key] for key in os.environ if key not in UNSET}
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={**inherited, **ENVIRONMENT, **(env or {})},
        cwd=cwd,
        timeout=timeout,
    )
    stderr = done.stderr.decode(errors="replace")
    expected = [status] if isinstance(status, int) else list(status)
    if SANITIZER_REPORT.search(stderr):
        raise AssertionError(f"sanitizer report from {shlex.join(command)}\n{stderr}")
    if done.returncode not in expected:
        raise AssertionError(
            f"status {done.returncode}, expected {status}: {shlex.join(command)}\n"
            f"{stderr}{done.stdout[:2000].decode(errors='replace')}"
        )
    return Result(done.returncode, done.stdout.decode(), stderr)


def gcatlas_json(*args: object, **options: Any) -> Any:
    """Runs gcatlas with --format json and returns the parsed output."""
    __tracebackhide__ = True
    return gcatlas(*args, "--format", "json", **options).json
