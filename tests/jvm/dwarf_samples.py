"""Small debug files that pass for a JVM's own, and JDKs changed to need them."""

import dataclasses
import re
import shutil
import subprocess
from pathlib import Path

from harness import Jdk, need_program

SOURCE = Path(__file__).with_name("dwarf_sample.cpp")
UNKNOWN_RELEASE = 77


def run(program: str, *args: object) -> str:
    command = [need_program(program), *map(str, args)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def build_id(path: Path) -> str:
    """Empty if the file has none."""
    match = re.search(r"Build ID: (\w+)", run("readelf", "--notes", path))
    return match[1] if match else ""


def build_sample(path: Path, identity: str, *flags: str) -> Path:
    """Compiles the sample program with that build-id, or with none if it is empty."""
    second = path.with_suffix(".o")
    run("g++", "-g", *flags, "-DSECOND_UNIT", "-c", SOURCE, "-o", second)
    link = f"-Wl,--build-id={'0x' + identity if identity else 'none'}"
    run("g++", "-g", *flags, link, SOURCE, second, "-o", path)
    return path


def compilers_layout(sample: Path) -> dict[str, tuple[int, int]]:
    """Offsets and sizes as the program prints them."""
    rows = (line.split() for line in run(str(sample)).splitlines())
    return {name: (int(offset), int(size)) for name, offset, size in rows}


def section_extent(path: Path, name: str) -> range:
    pattern = rf"{re.escape(name)} +\w+ +\w+ (\w+) (\w+)"
    match = re.search(pattern, run("readelf", "--sections", "--wide", path))
    assert match is not None
    return range(int(match[1], 16), int(match[1], 16) + int(match[2], 16))


def changeable_copy(jdk: Jdk, home: Path) -> Jdk:
    """The same JDK with a libjvm.so of its own; most other files are links."""
    run("cp", "--recursive", "--symbolic-link", jdk.home, home)
    libjvm = home / jdk.libjvm.relative_to(jdk.home)
    # These three find the JDK's home by their own real path.
    for file in [home / "bin/java", libjvm, *home.glob("**/libjli.so")]:
        original = file.resolve()
        file.unlink()
        shutil.copy(original, file)
    return dataclasses.replace(jdk, home=home, libjvm=libjvm)


def pose_as_unknown_release(copy: Jdk) -> None:
    """Gives the JVM a version that no profile has a column for."""
    version = copy.version.encode()
    content = copy.libjvm.read_bytes()
    assert version in content
    unknown = str(UNKNOWN_RELEASE).encode() + version[2:]
    copy.libjvm.write_bytes(content.replace(version, unknown))
