"""`gcatlas symbols` without debug symbols, on every JDK."""

import pytest

from harness import Jvm, gcatlas, gcatlas_json

NO_DWARF = ("--layouts", "exported,builtin")


@pytest.fixture(scope="module")
def jvm(jdk):
    with Jvm(jdk) as jvm:
        yield jvm


def test_layouts_of_every_part_with_their_origins(jvm):
    answer = gcatlas_json("symbols", jvm)
    rows = {row["name"]: row for row in answer["layouts"]}
    assert rows["Universe::_collectedHeap"]["origin"] == "exported"
    assert rows["Klass::_layout_helper"]["width"] == 4
    assert any("Metachunk::" in name for name in rows)
    assert "InstanceKlass::_nonstatic_oop_map_size" in rows
    origins = [row["origin"] for row in answer["layouts"]]
    assert "builtin" in origins
    assert {row["origin"]: row["facts"] for row in answer["origins"]} == {
        name: origins.count(name)
        for name in ["exported", "symtab", "dwarf", "builtin", "shape"]
    }


def test_exported_type_with_values(jvm):
    def members(table, *options):
        answer = gcatlas_json("symbols", jvm, "--type", *options, *NO_DWARF)
        assert answer["type"]["origin"] == "exported"
        return {row["name"]: row for row in answer[table]}

    address = members("statics", "Universe")["_collectedHeap"]["value"]
    heap = members("members", "G1CollectedHeap", "--at", address)
    before = heap["_total_collections"]
    assert before["declared_in"] == "CollectedHeap"
    jvm.send("gc")
    after = members("members", "CollectedHeap", "--at", address)["_total_collections"]
    assert after["value"] == before["value"] + 1


@pytest.mark.jdks(17)
@pytest.mark.parametrize(
    "options, status, message",
    [
        (["--type", "Universs"], 1, "did you mean Universe?"),
        (["--type", "Klass", "--at", "8"], 1, "no readable memory at 0x8"),
        (["--type", "Klass", "--at", "nowhere"], 2, "nowhere"),
        (["--at", "0x1000"], 2, "--at needs --type"),
        (["--check", "--type", "Klass"], 2, "only one of"),
        (["--check"], 1, "--layouts leaves out debug symbols"),
    ],
)
def test_bad_requests(jvm, options, status, message):
    assert message in gcatlas("symbols", jvm, *options, *NO_DWARF, status=status).stderr
