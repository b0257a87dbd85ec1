"""`owners` and `object` on a heap of known contents."""

import pytest
from harness import Jvm, gcatlas, gcatlas_json

ORDERS, LINKS, JOBS = 20_000, 100_000, 15_000

pytestmark = pytest.mark.jdks(8, 17, 25)


@pytest.fixture(scope="module")
def jvm(jdk):
    with Jvm(jdk, "Estate", ORDERS, LINKS, JOBS) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def owners(jvm):
    return {owner["name"]: owner for owner in gcatlas_json("owners", jvm)["owners"]}


def instance_of(jvm, name):
    return gcatlas_json("histogram", jvm, "--class", name)["instances"][0]["address"]


def test_a_map_is_named_by_its_field_and_its_insides_are_folded(owners):
    orders = next(iter(owners.values()))
    assert orders["name"] == "Estate.ORDERS"
    assert orders["objects"] == 6 * ORDERS + 2
    assert orders["fields"] == ".table[*].value"
    assert orders["content"]["class"] == "Estate$Order"
    assert orders["content"]["objects"] == ORDERS
    assert "static Estate.ORDERS -> java.util.HashMap" in orders["path"]
    assert sum(orders["by_type"].values()) == orders["retained"]
    assert not orders["shared"]


def test_a_chain_is_one_owner(owners):
    chain = owners["Estate.chain"]
    assert (chain["retained"], chain["objects"]) == (16 * LINKS, LINKS)
    assert chain["content"]["objects"] == LINKS


def test_shared_objects_name_both_holders(owners):
    (jobs,) = [o for o in owners.values() if o["content"]["class"] == "Estate$Job"]
    assert jobs["content"]["objects"] == JOBS
    assert jobs["shared"]
    assert {jobs["name"], jobs["shared_with"]} == {"Estate.KNOWN", "Estate.WAITING"}


def test_every_live_byte_is_counted_once(jvm):
    answer = gcatlas_json("owners", jvm)
    listed = sum(owner["retained"] for owner in answer["owners"])
    assert listed + answer["other_bytes"] == answer["live_bytes"]
    assert answer["live_bytes"] == gcatlas_json("histogram", jvm, "--live")["bytes"]


def test_text_is_shortened_and_can_be_sorted(jvm):
    text = gcatlas("owners", jvm, "--top", 1).stdout
    assert "static Estate.ORDERS  (HashMap)" in text and "Estate.chain" not in text
    table = gcatlas("owners", jvm, "--sort", "name").stdout
    assert table.index("Estate.KNOWN") < table.index("Estate.ORDERS")


def test_an_object_shows_its_fields_referrers_and_path(jvm):
    address = instance_of(jvm, "Estate$Sample")
    answer = gcatlas_json("object", jvm, hex(int(address, 16) + 13))
    assert answer["object"]["address"] == address
    values = {field["name"]: field["value"] for field in answer["fields"]}
    assert '"caf\u00e9?"' in values.pop("title")
    assert values == {
        "open": "true",
        "tiny": "-3",
        "letter": "'x'",
        "small": "-300",
        "number": "-70000",
        "big": "-5000000000",
        "half": "0.5",
        "quarter": "0.25",
        "nothing": "null",
    }
    assert "[2]" in [referrer["reference"] for referrer in answer["referrers"]]
    assert answer["path"][-2:] == [
        "static Estate.SHELF -> java.lang.Object[]",
        "[2] -> Estate$Sample",
    ]
    assert answer["card"] in ("clean", "dirty", "young")


def test_addresses_without_an_object(jvm):
    regions = gcatlas_json("regions", jvm)["regions"]
    free = next(region for region in regions if region["type"] == "free")
    answer = gcatlas_json("object", jvm, free["start"])
    assert answer["object"] is None and answer["region"]["index"] == free["index"]
    for address in ("0", "ffffffffffffffff"):
        assert "outside the heap" in gcatlas("object", jvm, address).stdout
    gcatlas("object", jvm, "nowhere", status=2)


def test_files_give_the_same_answer_as_memory(any_jdk, tmp_path):
    with Jvm(any_jdk, "Estate", ORDERS, LINKS, JOBS) as jvm:
        core = jvm.abort()
        limited = ("owners", core, "--memory-limit", "2m")
        answer = gcatlas_json(*limited, env={"TMPDIR": str(tmp_path)})
        assert "temporary files" in answer["warnings"][0]
        assert answer["owners"] == gcatlas_json("owners", core)["owners"]
        assert not list(tmp_path.iterdir())
        missing = {"TMPDIR": str(tmp_path / "missing")}
        assert "TMPDIR" in gcatlas(*limited, env=missing, status=1).stderr
