"""Finding, verifying, reading and caching debug files, against the compiler's word."""

import random
import shutil
import stat

import pytest

from dwarf_samples import (
    UNKNOWN_RELEASE,
    build_id,
    build_sample,
    changeable_copy,
    compilers_layout,
    pose_as_unknown_release,
    run,
    section_extent,
)
from harness import Jvm, Unavailable, find_jdks, gcatlas, gcatlas_json
from target_forms import beside_debuginfod


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """The samples share a build-id with a real JVM, so each test has its own cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/gcatlas"


@pytest.fixture(scope="module")
def jvm():
    jdks = [jdk for jdk in find_jdks(every_build=True) if build_id(jdk.libjvm)]
    if not jdks:
        raise Unavailable("no JDK under test has a build-id")
    with Jvm(jdks[-1]) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def identity(jvm):
    return build_id(jvm.jdk.libjvm)


@pytest.fixture(scope="module")
def plain(identity, tmp_path_factory):
    return build_sample(tmp_path_factory.mktemp("sample") / "plain", identity)


@pytest.fixture
def sample(plain, tmp_path):
    return shutil.copy(plain, tmp_path / "sample.debug")


def describe(jvm, debuginfo, name="space::Sample"):
    return gcatlas_json("symbols", jvm, "--type", name, "--debuginfo", debuginfo)


def refusal(jvm, debuginfo, name="Sample"):
    args = ("symbols", jvm, "--type", name, "--debuginfo", debuginfo)
    return gcatlas(*args, status=1).stderr


def assert_reads_sample(jvm, debuginfo, plain):
    answer = describe(jvm, debuginfo)
    members = {row["name"]: row for row in answer["members"]}
    expected = compilers_layout(plain)
    assert answer["type"]["size"] == expected.pop("sizeof")[1]
    found = {
        name: (members[name]["offset"], members[name]["size"]) for name in expected
    }
    assert found == expected
    assert members["_inherited"]["declared_in"] == "space::Base"
    assert members["_nested"]["type"] == "space::Sample::Alias"
    assert members["_far"]["type"] == "space::Sample::OutOfLine*"
    assert members["_high"]["offset"] == members["_low"]["offset"] + 1
    assert [row["name"] for row in answer["statics"]] == ["_instance"]
    assert describe(jvm, debuginfo, "Sample::OutOfLine")["type"]["size"] == 16
    levels = describe(jvm, debuginfo, "Level")["members"]
    assert levels == [{"name": "LOWEST", "value": -1}, {"name": "HIGHEST", "value": 14}]


@pytest.mark.parametrize(
    "flags", ["-gdwarf-2", "-gdwarf-4", "-gdwarf-5", "-gdwarf64", "-flto"]
)
def test_dwarf_versions(jvm, identity, plain, tmp_path, flags):
    assert_reads_sample(jvm, build_sample(tmp_path / "built", identity, flags), plain)


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(jvm, plain, sample, method):
    run("objcopy", "--only-keep-debug", f"--compress-debug-sections={method}", sample)
    assert b"_payload" not in sample.read_bytes()
    assert_reads_sample(jvm, sample, plain)


def test_dwz_within_one_file(jvm, plain, sample):
    run("dwz", sample)
    assert "DW_TAG_partial_unit" in run("readelf", "--debug-dump=info", sample)
    assert_reads_sample(jvm, sample, plain)


def share_with_dwz(sample, *options):
    shared = sample.with_name("shared.dwz")
    run("dwz", *options, "-m", shared, sample, shutil.copy(sample, f"{sample}.twin"))
    assert b"_payload" not in sample.read_bytes()
    return shared


@pytest.mark.parametrize("options", [[], ["--relative"]])
def test_dwz_shared_file(jvm, plain, sample, options):
    share_with_dwz(sample, *options)
    assert_reads_sample(jvm, sample, plain)


def test_dwz_shared_file_of_an_unpacked_package(jvm, identity, plain, sample, tmp_path):
    shared = share_with_dwz(sample, "-M", "/usr/lib/debug/.dwz/jdk.debug")
    assert "/usr/lib/debug/.dwz/jdk.debug, which is missing" in refusal(jvm, sample)
    directory = tmp_path / "debug"
    for file, name in [
        (sample, f".build-id/{identity[:2]}/{identity[2:]}.debug"),
        (shared, ".dwz/jdk.debug"),
    ]:
        (directory / name).parent.mkdir(parents=True)
        file.rename(directory / name)
    assert_reads_sample(jvm, directory, plain)


def test_dwz_references_that_libdwarf_cannot_follow(jvm, sample):
    share_with_dwz(sample, "--dwarf-5")
    assert "written by dwz --dwarf-5" in refusal(jvm, sample)


def test_dwz_shared_file_of_another_build(jvm, plain, sample):
    shutil.copy(plain, share_with_dwz(sample))
    assert "shared.dwz is of another build" in refusal(jvm, sample)


def test_names_that_are_not_one_type(jvm, sample):
    assert "different types that are all called Twice" in refusal(jvm, sample, "Twice")
    assert "space::List<int>" in refusal(jvm, sample, "List")
    assert "did you mean space::Sample?" in refusal(jvm, sample, "space::Simple")


def test_another_build_is_refused_even_with_a_warm_cache(jvm, identity, sample):
    describe(jvm, sample)
    message = refusal(jvm, build_sample(sample, "abcdef0123456789"))
    assert "is of another build: its build-id is abcdef0123456789" in message
    assert identity in message


def test_files_that_are_no_use(jvm, identity, sample, tmp_path):
    assert "No such file" in refusal(jvm, tmp_path / "absent")
    assert f"no debug file for this libjvm.so (build-id {identity})" in refusal(
        jvm, tmp_path
    )
    assert "is not an ELF file" in refusal(jvm, __file__)
    assert "describes no types" in refusal(jvm, build_sample(sample, identity, "-g1"))
    build_sample(sample, identity, "-fdebug-types-section")
    assert "-fdebug-types-section" in refusal(jvm, sample)


@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_cut_file(jvm, sample, share):
    whole = sample.read_bytes()
    sample.write_bytes(whole[: int(len(whole) * share)])
    assert "is cut short: it has" in refusal(jvm, sample)


def test_damaged_compressed_section_is_refused(jvm, sample, cache):
    run("objcopy", "--compress-debug-sections=zlib", sample)
    content = bytearray(sample.read_bytes())
    content[section_extent(sample, ".debug_info")[-1]] ^= 1
    sample.write_bytes(content)
    assert "its section .debug_info is damaged" in refusal(jvm, sample)
    assert not cache.exists()


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev"])
def test_random_damage_never_crashes(jvm, plain, sample, cache, section):
    chance = random.Random(section)
    extent = section_extent(plain, section)
    # libdwarf itself leaks on some of its error paths.
    env = {"LSAN_OPTIONS": "detect_leaks=0"}
    statuses = set()
    for _ in range(40):
        content = bytearray(plain.read_bytes())
        for place in chance.sample(extent, 3):
            content[place] = chance.randrange(256)
        sample.write_bytes(content)
        shutil.rmtree(cache, ignore_errors=True)
        args = ("symbols", jvm, "--type", "Sample", "--debuginfo", sample)
        statuses.add(gcatlas(*args, status=(0, 1), env=env).status)
    assert 1 in statuses


def test_cache_is_private_and_spares_the_scan(jvm, identity, sample, cache):
    first = describe(jvm, sample)
    assert stat.S_IMODE((cache / f"{identity}.types").stat().st_mode) == 0o600
    content = bytearray(sample.read_bytes())
    for place in section_extent(sample, ".debug_info"):
        content[place] = 0
    sample.write_bytes(content)
    assert describe(jvm, sample)["members"] == first["members"]


def test_damaged_cache_is_rebuilt(jvm, identity, sample, cache):
    first = describe(jvm, sample)
    file = cache / f"{identity}.types"
    whole = file.read_bytes()
    versions = [b"", whole[:20], whole[:-1], whole + b"\0"]
    for place in [0, 8, 16, 40, len(whole) // 2, len(whole) - 2]:
        versions.append(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
    for damaged in versions:
        file.write_bytes(damaged)
        assert describe(jvm, sample)["members"] == first["members"]
        assert file.read_bytes() == whole


def test_unwritable_cache_is_harmless(jvm, plain, sample, cache):
    cache.parent.write_text("a file where the directory should be")
    assert_reads_sample(jvm, sample, plain)
    assert describe(jvm, sample)["warnings"] == []


@pytest.fixture
def own_jdk(any_jdk, tmp_path):
    """A JDK whose libjvm.so has neither a build-id nor a debug link."""
    jdk = changeable_copy(any_jdk, tmp_path / "jdk")
    libjvm = jdk.libjvm
    if build_id(libjvm):
        with open(libjvm, "r+b") as file:
            file.seek(section_extent(libjvm, ".note.gnu.build-id")[8])
            file.write(b"\0")
    run("objcopy", "--remove-section=.gnu_debuglink", libjvm)
    return jdk


def test_debug_link(own_jdk, plain, tmp_path):
    linked = build_sample(own_jdk.libjvm.with_name("libjvm.debuginfo"), "")
    run("objcopy", f"--add-gnu-debuglink={linked}", own_jdk.libjvm)
    with Jvm(own_jdk, flags=["-Xshare:off"]) as jvm:
        answer = gcatlas_json("symbols", jvm, "--type", "Sample")
        assert answer["type"]["size"] == compilers_layout(plain)["sizeof"][1]

        image = tmp_path / "debug-image"
        (image / "lib/server").mkdir(parents=True)
        moved = linked.rename(image / "lib/server/libjvm.debuginfo")
        assert_reads_sample(jvm, image, plain)
        build_sample(moved, "", "-O1")
        assert "is of another build: its checksum" in refusal(jvm, moved)


def test_nothing_to_verify_by(own_jdk, sample):
    with Jvm(own_jdk, flags=["-Xshare:off"]) as jvm:
        assert "neither a build-id nor a debug link" in refusal(jvm, sample)


def test_debug_file_serves_a_stripped_library(own_jdk, tmp_path):
    symbols = tmp_path / "libjvm.debuginfo"
    run("objcopy", "--only-keep-debug", own_jdk.libjvm, symbols)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={symbols}", own_jdk.libjvm)

    def from_symtab(*options):
        answer = gcatlas_json("symbols", jvm, *options, status=(0, 3))
        return [row for row in answer["layouts"] if row["origin"] == "symtab"]

    with Jvm(own_jdk, flags=["-Xshare:off"]) as jvm:
        assert from_symtab() == []
        named = from_symtab("--debuginfo", symbols)
        assert named != []
        symbols.rename(own_jdk.libjvm.with_name(symbols.name))
        assert from_symtab() == named


def test_unknown_jdk_names_the_cause_and_the_fix(own_jdk):
    pose_as_unknown_release(own_jdk)
    with Jvm(own_jdk, flags=["-Xshare:off"]) as jvm:
        answer = gcatlas_json("regions", jvm, status=(0, 3))
        assert answer["jvm"]["feature"] == UNKNOWN_RELEASE and answer["regions"] != []
        message = gcatlas("policy", jvm, status=3).stderr
    assert "this JVM does not export" in message
    assert "no debug symbols were found" in message and "--debuginfo" in message


def test_debuginfod_serves_a_debug_file(tmp_path):
    """The JDK gets a build-id of its own, for which no debug package is installed."""
    jdks = [jdk for jdk in find_jdks(every_build=True) if build_id(jdk.libjvm)]
    if not jdks:
        raise Unavailable("no JDK under test has a build-id")
    own = changeable_copy(jdks[-1], tmp_path / "jdk")
    with open(own.libjvm, "r+b") as file:
        file.seek(section_extent(own.libjvm, ".note.gnu.build-id")[16])
        file.write(b"private!")
    how = beside_debuginfod(tmp_path)
    sample = build_sample(tmp_path / "sample", build_id(own.libjvm))
    shutil.copy(sample, tmp_path / "served")
    with Jvm(own, flags=["-Xshare:off"]) as jvm:
        question = ("symbols", jvm.abort(), "--type", "space::Sample")
        assert "--debuginfo" in gcatlas(*question, status=1, **how).stderr
        assert "/buildid/" not in (tmp_path / "log").read_text()
        (tmp_path / "log").unlink()
        answer = gcatlas_json(*question, "--debuginfod", **how)
    assert answer["type"]["size"] == compilers_layout(sample)["sizeof"][1]
