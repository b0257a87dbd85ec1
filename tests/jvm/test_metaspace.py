"""`gcatlas metaspace` against jcmd, and what it does with a layout that is wrong."""

import csv
import io

import pytest
from harness import Jvm, gcatlas, gcatlas_json
from metaspace_oracle import Oracle
from stripped import stripped_launcher

PLUGINS = 60

# Compilers allocate metadata in the background, which would move the figures.
STILL = ["-Xint"]


def start(jdk, *flags, **options):
    return Jvm(jdk, "Loaders", PLUGINS, flags=[*STILL, *flags], **options)


@pytest.fixture(scope="module")
def jvm(jdk):
    with start(jdk) as jvm:
        yield jvm


def test_live_and_core_equal_the_jvms_own_figures(jdk):
    with start(jdk) as jvm:
        oracle = Oracle(jvm)
        live = gcatlas_json("metaspace", jvm)
        oracle.check(live)
        assert live["metaspace"]["non_class"]["free_list_bytes"] > 0
        assert live["metaspace"]["non_class"]["deallocated_bytes"] > 0
        dead = gcatlas_json("metaspace", jvm.abort())
        assert dead["complete"]
        for key in ("metaspace", "chunk_types", "loaders", "loader_groups"):
            assert dead[key] == live[key]


def test_loaders_are_grouped_by_class_and_name(jvm):
    answer = gcatlas_json("metaspace", jvm)
    groups = {
        (group["class"], group["name"]): group
        for group in answer["loader_groups"]
        if group["kind"] == "standard"
    }
    plugins = groups["Loaders$Plugin", None]
    assert (plugins["loaders"], plugins["classes"]) == (PLUGINS, PLUGINS * 2)
    assert groups["Loaders$Giant", None]["loaders"] == 3
    name = "search" if jvm.jdk.feature >= 11 else None
    assert groups["java.net.URLClassLoader", name]["classes"] == 1
    used = [group["used"] for group in answer["loader_groups"]]
    assert used == sorted(used, reverse=True)
    assert sum(used) == answer["metaspace"]["used"]
    assert {"boot", "hidden"} <= {loader["kind"] for loader in answer["loaders"]}


@pytest.mark.jdks(8, 25)
def test_text_csv_and_report(jvm):
    answer = gcatlas_json("metaspace", jvm)
    count = answer["metaspace"]["loaders"]
    text = gcatlas("metaspace", jvm).stdout
    assert f"{count} loaders, " in text and text.count("Loaders$Plugin") == 1
    each = gcatlas("metaspace", "--loaders", jvm).stdout
    assert each.count("Loaders$Plugin") == PLUGINS
    table = gcatlas("metaspace", "--format", "csv", jvm).stdout
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [int(row["used"]) for row in rows] == [
        loader["used"] for loader in answer["loaders"]
    ]
    assert gcatlas_json("report", jvm)["metaspace"] == answer["metaspace"]


VARIANTS = {
    8: [("parallel", "-XX:-UseCompressedOops"), ("cms", "-Xshare:off")],
    11: [("serial", "-XX:-UseCompressedClassPointers"), ("epsilon", "-Xshare:off")],
    17: [("zgc", "-XX:MetaspaceReclaimPolicy=aggressive")],
    21: [("shenandoah", "-XX:-UseCompressedClassPointers")],
    25: [("zgc", "-Xshare:off"), ("serial", "-XX:+UseCompactObjectHeaders")],
}


@pytest.mark.jdks(*VARIANTS)
def test_other_collectors_and_options(jdk):
    for collector, flag in VARIANTS[jdk.feature]:
        with start(jdk, flag, collector=collector) as jvm:
            Oracle(jvm).check(gcatlas_json("metaspace", jvm))


@pytest.mark.jdks(8, 11, 21)
def test_stripped_libjvm(jdk, tmp_path):
    with start(jdk, *stripped_launcher(jdk, tmp_path)) as jvm:
        oracle = Oracle(jvm)
        answer = gcatlas_json("metaspace", jvm)
        assert answer["metaspace"]["gc_threshold"] is None
        oracle.check(answer)


WRONG_ROWS = {
    "classic": [
        "field ClassLoaderData::_metaspace 8 24",
        "field SpaceManager::_lock 8 16",
        "field Metachunk::_top 8 24",
        "field Metachunk::_word_size 8 8",
        "field VirtualSpaceNode::_virtual_space 8 56",
        "field ChunkManager::_free_chunks 8 8",
        "size Metachunk 512",
    ],
    "elastic": [
        "field ClassLoaderData::_metaspace 8 24",
        "field ClassLoaderMetaspace::_non_class_space_arena 8 24",
        "field Metachunk::_used_words 8 16",
        "field Metachunk::_committed_words 8 8",
        "field Metachunk::_level 1 25",
        "field Metachunk::_next 8 64",
        "field VirtualSpaceNode::_used_words 8 0",
    ],
}


@pytest.mark.jdks(11, 25)
def test_a_wrong_profile_is_refused(jvm, tmp_path):
    profile = tmp_path / "wrong.profile"
    for row in WRONG_ROWS[gcatlas_json("metaspace", jvm)["metaspace"]["allocator"]]:
        profile.write_text(f"jdk 8+\n{row}\n")
        result = gcatlas("metaspace", "--profile", profile, jvm, status=1)
        assert not result.stdout and "metaspace" in result.stderr, row


@pytest.mark.jdks(11, 25)
def test_a_wrong_name_field_costs_only_the_names(jvm, tmp_path):
    profile = tmp_path / "wrong.profile"
    profile.write_text("jdk 8+\nfield ClassLoaderData::_class_loader_klass 8 24\n")
    answer = gcatlas_json("metaspace", "--profile", profile, jvm, status=3)
    assert {loader["class"] for loader in answer["loaders"]} == {None}
    assert answer["metaspace"] == gcatlas_json("metaspace", jvm)["metaspace"]


@pytest.mark.jdks(8, 21)
def test_sums_hold_while_classes_come_and_go(jdk):
    with start(jdk, quiet=False) as jvm:
        jvm.send("churn")
        answers = [gcatlas_json("metaspace", jvm, status=(0, 3)) for _ in range(20)]
    complete = [answer["metaspace"] for answer in answers if answer["complete"]]
    assert complete
    for metaspace in complete:
        space = metaspace["non_class"]
        parts = sum(space[key] for key in ("used", "free", "waste", "overhead"))
        assert parts == space["committed_in_chunks"] <= space["committed"]
