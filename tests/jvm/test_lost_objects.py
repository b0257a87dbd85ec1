"""What replay, why and metaspace say when the target lacks some of the heap."""

import core_files
import pytest
from harness import Jvm, gcatlas, gcatlas_json

MB = 1 << 20

pytestmark = pytest.mark.jdks(17)


def core_without_the_end_of_old(jvm):
    """The core, and the last old region or space, of which it lacks a part."""
    regions = gcatlas_json("regions", jvm)["regions"]
    lost = next(r for r in reversed(regions) if r["type"] == "old" and r["used"])
    core = jvm.abort()
    core_files.lose_memory(core, int(lost["start"], 16) + lost["used"] // 2)
    return core, lost


@pytest.mark.parametrize("collector", ["serial", "parallel"])
def test_a_space_that_a_core_lacks_is_left_alone(jdk, collector):
    flags = ["-Xms128m", "-Xmx128m"]
    with Jvm(jdk, "Fragments", flags=flags, collector=collector) as jvm:
        jvm.send("fill", 20)
        jvm.send("gc")
        core, lost = core_without_the_end_of_old(jvm)
        answer = gcatlas_json("replay", core, status=3)
    old = answer["regions"][lost["index"]]
    assert (old["live"], old["fate"]) == (None, "untouched")
    assert answer["after"][lost["index"]]["used"] == old["used"] > 20 * MB
    young = sum(r["used"] for r in answer["regions"]) - old["used"]
    assert answer["replay"]["reclaimed_bytes"] <= young


def test_other_regions_do_not_reclaim_what_a_core_lacks(jdk):
    with Jvm(jdk, "Fragments", flags=["-Xms64m"]) as jvm:
        jvm.send("fill", 20)
        jvm.send("gc")
        core, lost = core_without_the_end_of_old(jvm)
        answer = gcatlas_json("replay", core, "--set", "G1HeapRegionSize=2m", status=3)
    assert answer["regions"][lost["index"]]["fate"] == "untouched"
    assert answer["replay"]["reclaimed_bytes"] is None


@pytest.mark.jdks(8)
def test_loaders_that_only_their_objects_name(jdk):
    with Jvm(jdk) as jvm:
        path = jvm.dir / "light"
        gcatlas("capture", jvm, "-o", path, "--no-objects")
        warning = gcatlas("metaspace", path, status=3).stderr
    assert "cannot name" in warning and "--no-objects" in warning
