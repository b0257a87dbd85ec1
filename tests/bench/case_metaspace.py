"""`metaspace` against `jcmd VM.metaspace show-loaders` on a JVM that leaks loaders."""

from typing import Iterator

from harness import BINARY, Jvm, Unavailable, find_jdks
from harness.bench import Row, live_pause_ms, peak_private_memory, side_by_side


def rows() -> Iterator[Row]:
    jdks = find_jdks(since=17)
    if not jdks:
        raise Unavailable("this case needs JDK 17 or later")
    for loaders in (5_000, 50_000):
        with Jvm(jdks[0], "Loaders", loaders, flags=["-Xmx512m"], small=False) as jvm:
            ours = [BINARY, "metaspace", "--loaders", jvm]
            jcmd = [jdks[0].tool("jcmd"), jvm, "VM.metaspace", "show-loaders"]
            seconds, peer_seconds = side_by_side(ours, jcmd, runs=3)
            yield Row(
                f"metaspace, live, {loaders:,} loaders",
                "jcmd VM.metaspace",
                seconds,
                peer_seconds,
                memory=peak_private_memory(ours),
                pause_ms=live_pause_ms("metaspace", jvm, runs=3),
            )
