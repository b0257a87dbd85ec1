"""`owners` against VisualVM's heap library, on 2 million objects."""

from typing import Iterator

from harness import BINARY, Jvm, gcatlas_json
from harness.bench import Row, peak_private_memory, side_by_side
from harness.jdks import default_jdk
from harness.visualvm import read_dump

ORDERS = 330_000
LINKS = 20_000_000
BYTES_PER_OBJECT = 48


def long_list_note() -> str:
    with Jvm(
        default_jdk(), "Estate", 0, LINKS, 0, flags=["-Xmx600m"], collector="serial"
    ) as jvm:
        core = jvm.abort()
        chain = gcatlas_json("owners", core)["owners"][0]
        if (chain["name"], chain["objects"]) != ("Estate.chain", LINKS):
            raise AssertionError(f"the list's owner is wrong: {chain}")
        ours = [BINARY, "owners", core]
        (seconds,) = side_by_side(ours, runs=1, warm_up=False)
        each = peak_private_memory(ours) / LINKS
    return f"a list of {LINKS:,} nodes takes {seconds:.1f} s and {each:.0f} bytes each"


def rows() -> Iterator[Row]:
    with Jvm(default_jdk(), "Estate", ORDERS, 0, 0, flags=["-Xmx256m"]) as jvm:
        dump = jvm.dir / "heap.hprof"
        jvm.jcmd(f"GC.heap_dump {dump}")
        core = jvm.abort()
        objects = gcatlas_json("owners", core)["live_objects"]
        ours = [BINARY, "owners", core]
        (seconds,) = side_by_side(ours)
        peer_seconds = read_dump(dump, timeout=600).seconds
        memory = peak_private_memory(ours)
    yield Row(
        "owners, core",
        "VisualVM's heap library",
        seconds,
        peer_seconds,
        floor=20,
        aim=50,
        memory=memory,
        memory_limit=BYTES_PER_OBJECT * objects,
        note=f"{objects:,} objects, {memory / objects:.0f} bytes each; "
        + long_list_note(),
    )
