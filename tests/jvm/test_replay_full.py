"""A replayed full cycle against the JVM's own, on the collectors that slide."""

import class_histogram
import core_files
import pytest
from harness import Jvm, gcatlas, gcatlas_json

pytestmark = pytest.mark.jdks

MB = 1 << 20


@pytest.mark.parametrize("collector", ["g1", "parallel", "serial", "cms", "shenandoah"])
def test_full_cycle_keeps_what_the_jvm_keeps(jdk, collector):
    # Otherwise the JVM leaves dead objects behind as int[], and lists them as live.
    flags = ["-Xmx128m", "-XX:MarkSweepDeadRatio=0"]
    with Jvm(jdk, "Fragments", flags=flags, collector=collector) as jvm:
        jvm.jcmd("VM.version")
        jvm.send("fill", 20)
        jvm.send("ballast", 5)
        jvm.send("loaders", 7)
        jvm.send("gc")
        jvm.send("thin")
        answer = gcatlas_json("replay", jvm, "--verify")
        result = answer["replay"]
        theirs = class_histogram.from_jcmd(jvm.jcmd("GC.class_histogram"))

        assert result["verified"] is True
        assert result["live_bytes"] == pytest.approx(
            sum(b for _, b in theirs.values()), rel=0.005
        )
        assert result["reclaimed_bytes"] > 9 * MB
        used_after = sum(region["used"] for region in answer["after"])
        assert result["live_bytes"] <= used_after < result["live_bytes"] + 3 * MB

        without = gcatlas_json("replay", jvm, "--without", "Fragments.loaders")[
            "replay"
        ]
        unloaded = {group["class"]: group["loaders"] for group in without["unloaded"]}
        assert unloaded["java.net.URLClassLoader"] == 7


@pytest.mark.jdks(17)
@pytest.mark.parametrize("collector", ["g1", "serial"])
def test_soft_references_go_before_an_allocation_fails(jdk, collector):
    with Jvm(jdk, "Fragments", flags=["-Xmx128m"], collector=collector) as jvm:
        jvm.send("soft", 60)
        assert gcatlas_json("replay", jvm)["replay"]["live_bytes"] > 60 * MB
        for megabytes, fits in ((200, False), (75, True)):
            result = gcatlas_json("replay", jvm, "--allocate", f"{megabytes}m")[
                "replay"
            ]
            assert (result["allocation_fits"], result["last_resort"]) == (fits, True)
        assert jvm.send("allocate", 75) == "fits"
        assert jvm.send("allocate", 200) == "does not fit"


def test_a_core_gives_a_readable_replay(jdk):
    with Jvm(jdk, "Fragments", flags=["-Xmx128m"]) as jvm:
        jvm.send("fill", 10)
        live = gcatlas_json("replay", jvm)["replay"]
        core = jvm.abort()
        assert (
            gcatlas_json("replay", core)["replay"]["live_bytes"] == live["live_bytes"]
        )
        text = gcatlas("replay", core).stdout
        for part in ("Before", "After", "Reclaimed", "Exact:", "A model:"):
            assert part in text


@pytest.mark.jdks(17)
def test_epsilon_says_that_it_never_collects(jdk):
    with Jvm(jdk, "Fragments", collector="epsilon") as jvm:
        assert "never collects" in gcatlas("replay", jvm, "--verify").stdout
        assert (
            "--cycle full"
            in gcatlas("replay", jvm, "--cycle", "young", status=2).stderr
        )


@pytest.mark.jdks(17)
def test_what_a_core_lacks_is_not_taken_for_dead(jdk):
    with Jvm(jdk, "Fragments", flags=["-Xms64m"]) as jvm:
        jvm.send("fill", 20)
        jvm.send("gc")
        before = gcatlas_json("replay", jvm)["regions"]
        lost = next(r for r in reversed(before) if r["type"] == "old")
        core = jvm.abort()
        core_files.cut_segment_at(core, int(lost["start"], 16))
        answer = gcatlas_json("replay", core, "--allocate", "1m", status=3)
        region = answer["regions"][lost["index"]]
        assert (region["live"], region["fate"]) == (None, "untouched")
        assert answer["replay"]["allocation_fits"] is None
        assert "Exact:" not in gcatlas("replay", core, status=3).stdout
        verdict = gcatlas_json("why", core, status=3)
        assert verdict["verdict"] == "unknown"
        assert verdict["heap"]["reclaimable"] is None


@pytest.mark.jdks(17)
def test_regions_that_are_too_large(jdk):
    with Jvm(jdk, "Fragments", flags=["-Xmx48m"]) as jvm:
        jvm.send("ballast", 17)
        refusal = gcatlas("replay", jvm, "--set", "G1HeapRegionSize=64m", status=2)
        assert "too large" in refusal.stderr
        jvm.send("fill", 17)
        options = ["--set", "G1HeapRegionSize=16m", "--allocate", "1k", "--verify"]
        result = gcatlas_json("replay", jvm, *options)["replay"]
        assert result["failed_bytes"] > 0
        assert (result["reclaimed_bytes"], result["allocation_fits"]) == (None, False)


@pytest.mark.jdks(17)
def test_no_loader_goes_in_a_marking_that_unloads_none(jdk):
    with Jvm(jdk, "Fragments", flags=["-XX:-ClassUnloadingWithConcurrentMark"]) as jvm:
        jvm.send("loaders", 3)
        for cycle, unloaded in ("mixed", 0), ("full", 3):
            options = ["--cycle", cycle, "--without", "Fragments.loaders"]
            result = gcatlas_json("replay", jvm, *options)["replay"]
            assert result["unloaded_loaders"] == unloaded
