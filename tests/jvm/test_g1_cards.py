"""G1's card table, hot cards and remembered sets, after known stores."""

import pytest

from g1_oracles import (
    MB,
    QUIET,
    fragment_and_mark,
    logging,
    remembered_before_last_pause,
    table_regions,
)
from harness import Jvm, gcatlas, gcatlas_json, wait_until

CARDS_PER_REGION = MB // 512
SUMMARY = ["-XX:G1SummarizeRSetStatsPeriod=1"]

# Refine every buffer at once, so that cards are met again and again.
EAGER_REFINEMENT = [
    "-XX:-G1UseAdaptiveConcRefinement",
    "-XX:G1ConcRefinementGreenZone=0",
    "-XX:G1ConcRefinementYellowZone=1",
    "-XX:G1ConcRefinementRedZone=1",
]


@pytest.fixture(scope="module")
def jvm(jdk):
    options = logging(jdk, "gc+remset*=trace", "-XX:+G1SummarizeRSetStats")
    options["flags"] += SUMMARY
    with Jvm(jdk, "G1Shapes", **options) as jvm:
        yield jvm


def of_table(jvm, key):
    rows = gcatlas_json("cards", jvm)["regions"]
    return [
        rows[i][key] for i in table_regions(gcatlas_json("regions", jvm)["regions"])
    ]


def test_known_stores_are_exactly_the_dirty_cards(jvm):
    jvm.send("gc")
    assert of_table(jvm, "dirty") == [0] * 5
    # Too few to fill the thread's buffer, so that nothing refines them.
    jvm.send("store", 100, 64)
    assert of_table(jvm, "dirty") == [32, 32, 32, 4, 0]
    cards = gcatlas_json("cards", jvm)["cards"]
    assert gcatlas_json("policy", jvm)["policy"]["pending_cards"] == cards["dirty"]
    assert gcatlas_json("report", jvm)["cards"] == cards


def test_every_committed_card_is_counted_once(jvm):
    jvm.send("young")
    report = gcatlas_json("cards", jvm)
    for row in report["regions"]:
        expected = 0 if row["type"] == "uncommitted" else CARDS_PER_REGION
        assert row["clean"] + row["dirty"] + row["young"] == expected
        assert row["young"] == 0 or row["type"] in ("eden", "survivor")
    for key in ("clean", "dirty", "young"):
        assert report["cards"][key] == sum(row[key] for row in report["regions"])
    assert report["cards"]["size"] == 512 and report["cards"]["young"] > 0


@pytest.mark.jdks(until=17)
def test_young_remembered_sets_equal_the_jvms_summary(jvm):
    def equal():
        # The JVM counts as the next pause begins, and may go on refining until then.
        jvm.send("gc")
        jvm.send("link", 8000)
        ours = gcatlas_json("cards", jvm)["cards"]["remembered"]
        jvm.send("young")
        return ours == remembered_before_last_pause(jvm) > 1000

    wait_until(equal, "equal remembered sets")


@pytest.mark.jdks(since=11)
def test_rebuilt_remembered_sets_equal_the_jvms_summary(jdk):
    flags = QUIET + SUMMARY + ["-XX:+ExplicitGCInvokesConcurrent"]
    with Jvm(jdk, "G1Shapes", flags=flags, gc_log="gc,gc+remset*=trace") as jvm:
        fragment_and_mark(jvm)
        report = gcatlas_json("cards", jvm)
        jvm.send("young")
        theirs = remembered_before_last_pause(jvm)
        # JDK 24's summary leaves out some or all of the set that young regions share.
        young = [r["remembered"] for r in report["regions"] if r["type"] == "survivor"]
        slack = young[0] if jdk.feature == 24 else 0
        assert 0 < theirs <= report["cards"]["remembered"] <= theirs + slack


@pytest.mark.jdks(since=21)
def test_a_jvm_without_hot_counts_says_so(jvm):
    assert gcatlas_json("cards", jvm)["cards"]["hot"] is None
    assert "keeps no hot-card counts" in gcatlas("cards", jvm).stdout


@pytest.mark.jdks(until=17)
def test_cards_stored_to_again_and_again_are_hot(jdk):
    with Jvm(jdk, "G1Shapes", flags=QUIET + EAGER_REFINEMENT) as jvm:
        jvm.send("gc")
        assert of_table(jvm, "hot") == [0] * 5

        def heated():
            for _ in range(5):
                jvm.send("store", CARDS_PER_REGION, 1)
            return of_table(jvm, "hot")[0] >= 1000

        wait_until(heated, "hot cards")
        assert of_table(jvm, "hot")[1:] == [0] * 4
        report = gcatlas_json("cards", jvm)
        assert report["hot_counts"][-1] == {"count": 4, "cards": report["cards"]["hot"]}
        assert len(report["hottest"]) == 20
        for card in report["hottest"]:
            region = report["regions"][card["region"]]
            assert card["count"] == 4 and region["hot"] > 0
            assert 0 <= int(card["address"], 16) - int(region["start"], 16) < MB
        assert "has hot cards" in gcatlas("cards", jvm).stdout


@pytest.mark.jdks(17)
def test_hot_counts_that_are_turned_off_are_no_failure(jdk):
    with Jvm(jdk, flags=["-XX:G1ConcRSHotCardLimit=0"]) as jvm:
        cards = gcatlas_json("cards", jvm)["cards"]
        assert cards["hot"] is None and "G1ConcRSHotCardLimit" in cards["note"]


@pytest.mark.jdks(25)
def test_another_card_size(jdk):
    with Jvm(jdk, "G1Shapes", flags=QUIET + ["-XX:GCCardSizeInBytes=1024"]) as jvm:
        jvm.send("gc")
        jvm.send("store", 100, 1)
        assert gcatlas_json("cards", jvm)["cards"]["size"] == 1024
        assert of_table(jvm, "dirty") == [50, 0, 0, 0, 0]
