"""Debian's OpenJDK 17 read through its debug file, against the built-in layouts."""

import subprocess
from collections import Counter

import pytest

from dwarf_samples import UNKNOWN_RELEASE, changeable_copy, pose_as_unknown_release
from harness import BINARY, ROOT, Jvm, gcatlas, gcatlas_json
from harness.debug_jdk import debug_jdk

# Each store is refined at once, and once is enough.
EVERY_CARD_IS_HOT = [
    "-XX:-G1UseAdaptiveConcRefinement",
    "-XX:G1ConcRefinementGreenZone=0",
    "-XX:G1ConcRefinementYellowZone=1",
    "-XX:G1ConcRefinementRedZone=1",
    "-XX:G1UpdateBufferSize=1",
    "-XX:G1ConcRSHotCardLimit=1",
]


@pytest.fixture(scope="module", autouse=True)
def debug(tmp_path_factory):
    """The file is scanned once, by the binary under test."""
    found = debug_jdk()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield found


@pytest.fixture(scope="module")
def core(debug):
    with Jvm(debug.jdk, "Demo", 40, 20, flags=["-Xmx128m", *EVERY_CARD_IS_HOT]) as jvm:
        yield jvm.abort()


@pytest.fixture(scope="module")
def dwarf_only(debug):
    return ("--layouts", "exported,dwarf", "--debuginfo", debug.debug_directory)


def by_name(rows):
    return {row["name"]: row for row in rows}


def test_profiles_and_exports_agree_with_dwarf(core, debug):
    answer = gcatlas_json("symbols", core, "--check", "--debuginfo", debug.debug_file)
    good = ("same", "narrower")
    assert [row for row in answer["layouts"] if row["result"] not in good] == []
    assert answer["check"]["agreeing"] == len(answer["layouts"]) > 50
    assert answer["check"]["exports_compared"] > 400
    assert answer["check"]["exports_differing"] == 0


def test_check_finds_wrong_rows(core, debug, tmp_path):
    profile = tmp_path / "wrong.profile"
    profile.write_text(
        "jdk 17\nfield Metachunk::_level 1 4000\nfield Metachunk::_base 4 0\n"
        "constant NoSuchConstant 1\n"
    )
    args = ("--check", "--debuginfo", debug.debug_file, "--profile", profile)
    answer = gcatlas_json("symbols", core, *args, status=3)
    assert [(row["name"], row["result"]) for row in answer["layouts"][:3]] == [
        ("Metachunk::_base", "differs"),
        ("Metachunk::_level", "differs"),
        ("NoSuchConstant", "not-in-dwarf"),
    ]


@pytest.mark.parametrize("command", ["regions", "cards", "metaspace", "policy", "vm"])
def test_dwarf_gives_the_same_answer(core, dwarf_only, command):
    assert gcatlas_json(command, core, *dwarf_only) == gcatlas_json(command, core)


def test_hot_cards_are_found_through_dwarf(core, dwarf_only):
    assert gcatlas_json("cards", core, *dwarf_only)["cards"]["hot"] > 0


def test_dwarf_supplies_every_built_in_fact(core, dwarf_only):
    def facts(origin, *options):
        rows = gcatlas_json("symbols", core, *options)["layouts"]
        return Counter(
            (row["kind"], row["value"]) for row in rows if row["origin"] == origin
        )

    built_in = facts("builtin")
    assert len(built_in) > 20
    assert built_in - facts("dwarf", *dwarf_only) == Counter()


@pytest.mark.parametrize("collector", ["zgc", "shenandoah", "parallel", "serial"])
def test_other_collectors(debug, dwarf_only, collector):
    with Jvm(debug.jdk, collector=collector) as jvm:
        from_dwarf = gcatlas_json("regions", jvm, *dwarf_only)
        assert from_dwarf["regions"] != []
        assert from_dwarf["heap"]["reserved"] == (
            gcatlas_json("regions", jvm)["heap"]["reserved"]
        )


def test_type_with_values(core, dwarf_only):
    def listing(name, *options):
        return gcatlas_json("symbols", core, "--type", name, *options, *dwarf_only)

    address = by_name(listing("Universe")["statics"])["_collectedHeap"]["value"]
    heap = by_name(listing("G1CollectedHeap", "--at", address)["members"])
    regions = gcatlas_json("regions", core)
    assert heap["_reserved._start"]["value"] == regions["regions"][0]["start"]
    assert heap["_reserved._word_size"]["value"] * 8 == regions["heap"]["reserved"]
    assert heap["_is_gc_active"]["value"] is False
    assert heap["_gc_cause"]["meaning"] == "_no_gc"
    assert "G1CollectedHeap" in heap["_vptr.CollectedHeap"]["meaning"]


def test_generated_profile_is_right_and_usable(core, debug, tmp_path):
    profile = tmp_path / "new.profile"
    variables = [f"DEBUG_FILE={debug.debug_file}", "JDK=17", f"OUTPUT={profile}"]
    command = ["make", "-s", "-o", BINARY, "profile", f"BUILD={BINARY.parent}"]
    subprocess.run([*command, *variables], cwd=ROOT, check=True)
    args = ("--profile", profile, "--check", "--debuginfo", debug.debug_file)
    rows = gcatlas_json("symbols", core, *args)["layouts"]
    generated = {row["name"] for row in rows if row["profile"] == str(profile)}
    assert generated == {row["name"] for row in rows}
    for command in ["metaspace", "policy"]:
        with_profile = gcatlas_json(command, core, "--profile", profile)
        assert with_profile == gcatlas_json(command, core)


def test_cut_debug_file(core, debug, tmp_path):
    cut = tmp_path / "cut.debug"
    with open(debug.debug_file, "rb") as whole:
        cut.write_bytes(whole.read(1 << 20))
    message = gcatlas("metaspace", core, "--debuginfo", cut, status=1).stderr
    assert f"{cut} is cut short: it has 1,048,576 of its" in message


def test_release_without_a_profile_finds_its_debug_file(debug, tmp_path):
    jdk = changeable_copy(debug.jdk, tmp_path / "jdk")
    pose_as_unknown_release(jdk)
    jdk.libjvm.with_name("libjvm.debuginfo").symlink_to(debug.debug_file)
    with Jvm(jdk, flags=["-Xshare:off"]) as jvm:
        jvm.send("gc")
        core = jvm.abort()
        for command in ["regions", "cards", "metaspace"]:
            answer = gcatlas_json(command, core)
            assert answer["jvm"]["feature"] == UNKNOWN_RELEASE
            assert answer == gcatlas_json(command, core, "--layouts", "exported,dwarf")


def test_capture_carries_the_layouts_from_dwarf(debug, tmp_path):
    jdk = changeable_copy(debug.jdk, tmp_path / "jdk")
    pose_as_unknown_release(jdk)
    debug_file = jdk.libjvm.with_name("libjvm.debuginfo")
    debug_file.symlink_to(debug.debug_file)
    with Jvm(jdk, flags=["-Xshare:off"]) as jvm:
        jvm.send("gc")
        capture = jvm.dir / "capture"
        gcatlas("capture", jvm, "-o", capture, "--max-pause", "10m")
        live = gcatlas_json("metaspace", jvm)["metaspace"]
        debug_file.unlink()
        jdk.libjvm.unlink()
        no_cache = {"XDG_CACHE_HOME": str(tmp_path / "empty")}
        assert gcatlas_json("metaspace", capture, env=no_cache)["metaspace"] == live
        assert not (tmp_path / "empty").exists()
