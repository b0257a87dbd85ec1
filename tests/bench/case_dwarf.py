"""Layouts from Debian's debug file, first and cached, against the built-in ones."""

import shutil
from typing import Iterator

from harness import BINARY, Jvm
from harness.bench import MB, Row, peak_private_memory, side_by_side
from harness.debug_jdk import debug_jdk


def rows() -> Iterator[Row]:
    debug = debug_jdk()
    with Jvm(debug.jdk, "Demo", 600, 200, flags=["-Xms1g", "-Xmx1g"]) as jvm:
        cache = jvm.dir / "cache"
        built_in = ["env", f"XDG_CACHE_HOME={cache}", BINARY, "report", jvm.abort()]
        dwarf = [*built_in, "--layouts=exported,dwarf", "--debuginfo", debug.debug_file]
        note = (
            f"JDK {debug.jdk.version}, {debug.debug_file.stat().st_size // MB} MB file"
        )

        memory = peak_private_memory(dwarf)
        shutil.rmtree(cache)
        (seconds,) = side_by_side(dwarf, runs=1, warm_up=False)
        yield Row(
            "report with DWARF, first run",
            seconds=seconds,
            memory=memory,
            memory_limit=64 * MB,
            note=note,
        )
        seconds, peer_seconds = side_by_side(dwarf, built_in, runs=31)
        yield Row(
            "report with DWARF, cached",
            "report with built-in layouts",
            seconds,
            peer_seconds,
            floor=2,
            within=True,
            note=note,
        )
