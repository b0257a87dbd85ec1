"""Compiles the Java programs of tests/workloads, each by itself and only once."""

import functools
import re
import subprocess
from pathlib import Path

from harness.jdks import installed_jdks
from harness.support import ROOT, TIMEOUT, Unavailable, cached_directory

WORKLOADS = ROOT / "tests/workloads"


@functools.cache
def _sources_of(name: str) -> dict[Path, str]:
    """A workload's file, then every file whose class it names, directly or not."""
    others = sorted(WORKLOADS.rglob("*.java"))
    pending = [WORKLOADS / (name.replace(".", "/") + ".java")]
    sources: dict[Path, str] = {}
    while pending:
        path = pending.pop()
        if path not in sources:
            sources[path] = path.read_text()
            words = set(re.findall(r"\w+", sources[path]))
            pending += [other for other in others if other.stem in words]
    return sources


def _directive(name: str, key: str) -> list[str]:
    """The words after `// KEY:` in the workload's own file."""
    text = next(iter(_sources_of(name).values()))
    return " ".join(re.findall(rf"^// {key}: (.*)$", text, re.MULTILINE)).split()


def required_feature(name: str) -> int:
    """The oldest JDK that runs a workload: 8, or N if it says `// requires: N`."""
    return max(map(int, _directive(name, "requires")), default=8)


def compile_workload(name: str) -> Path:
    """The class path of a workload, named by its main class."""
    level = required_feature(name)
    # The oldest compiler links against a class library that all later JDKs have too.
    jdk = next((jdk for jdk in installed_jdks() if jdk.feature >= level), None)
    if jdk is None:
        raise Unavailable(f"{name} needs JDK {level} or later")
    javac = jdk.tool("javac")
    sources = _sources_of(name)
    options = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-g", "-nowarn"]
    options += ["-encoding", "UTF-8", "-source", str(level), "-target", str(level)]
    options += _directive(name, "javac")

    def run_javac(directory: Path) -> None:
        paths = ["-d", str(directory), "-sourcepath", str(WORKLOADS)]
        done = subprocess.run(
            [str(javac), *options, *paths, str(next(iter(sources)))],
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{name} does not compile:\n{done.stderr}")

    key = repr((name, jdk.version, options, list(sources.values())))
    return cached_directory("classes", key, run_javac)
