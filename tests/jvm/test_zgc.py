"""ZGC's pages, remembered sets and last selection against the JVM's own, live and from a core."""

import re
from types import SimpleNamespace

import pytest

from collector_lists import (
    MB,
    bounds,
    is_generational_zgc,
    undisturbed,
    zgc_flags,
    zgc_pages,
)
from harness import gcatlas_json

pytestmark = pytest.mark.jdks(collector="zgc")

STORES = 100
OFFSET_MASK = (1 << 42) - 1
COMMANDS = {"regions": "heap", "cards": "cards", "policy": "policy"}


def prepare(jvm):
    # Three cycles end ZGC's warm-up, in which it collects unasked.
    for _ in range(3):
        jvm.send("gc")
    cells = int(jvm.send("sift"))
    jvm.send("gc")
    return cells


def observe(jvm, cells):
    seen = SimpleNamespace(cells=cells, cards_before=gcatlas_json("cards", jvm))
    jvm.send("store", STORES)
    seen.info = jvm.jcmd("VM.info")
    seen.live = {command: gcatlas_json(command, jvm) for command in COMMANDS}
    seen.core = jvm.abort()
    seen.log = jvm.gc_log.read_text()
    return seen


@pytest.fixture(scope="module", params=["zgc", "zgc-generational"])
def seen(jdk, request):
    if request.param == "zgc-generational" and not 21 <= jdk.feature <= 23:
        pytest.skip("this JDK has only one flavour of ZGC")
    flags, log = zgc_flags(jdk, request.param), "gc,gc+start,gc+reloc=trace"
    with undisturbed(jdk, request.param, prepare, observe, flags, log) as seen:
        seen.jdk = jdk
        seen.generational = is_generational_zgc(jdk, request.param)
        seen.last_cycle = last_cycle(seen.log, "O: " if seen.generational else "")
        yield seen


def last_cycle(log, prefix):
    """The lines of the last whole cycle, or of its old half, without their decorations."""
    lines = re.findall(rf"GC\((\d+)\) {prefix}(.*)", log)
    last = max(int(number) for number, _ in lines)
    return "\n".join(text for number, text in lines if int(number) == last)


def logged_set_pages(seen):
    sets = re.findall(
        r"^Relocation Set \((\w+) Pages\): (\d+)->", seen.last_cycle, re.M
    )
    return {name.lower(): int(pages) for name, pages in sets}


def test_pages_are_the_jvms(seen):
    answer = seen.live["regions"]
    rows = answer["regions"]
    totals = re.search(
        r"ZHeap +used (\d+)M, capacity (\d+)M, max capacity (\d+)M", seen.info
    )
    ours = [answer["heap"][key] for key in ("used", "committed", "reserved")]
    assert ours == [int(megabytes) * MB for megabytes in totals.groups()]
    assert (
        sum(bounds(row)[2] - bounds(row)[0] for row in rows) == answer["heap"]["used"]
    )
    assert {row["type"] for row in rows} == {"small", "medium", "large"}
    for row in rows:
        assert (row["live"] is None) == (row["state"] == "allocating")
        assert (row["age"] == 15) == (row["generation"] == "old")
    assert any(row["forwarding"] == "reused" for row in rows)
    if "ZGC Page Table" in seen.info or seen.jdk.feature >= 17:
        offsets = [
            tuple(address & OFFSET_MASK for address in bounds(row)) for row in rows
        ]
        assert zgc_pages(seen.info) == [
            (row["type"], offset, row["generation"], row["state"])
            for row, offset in zip(rows, offsets)
        ]


def test_remembered_sets_gain_the_stored_fields(seen):
    before, after = seen.cards_before["cards"], seen.live["cards"]["cards"]
    assert after["dirty"] is None and after["size"] is None
    if seen.generational:
        # Reading the command stores a few more.
        assert STORES <= after["remembered"] - before["remembered"] <= STORES + 100


def logged_figures(seen, page_type):
    """Candidates, and the megabytes of total, empty and relocate."""
    line = re.search(rf"^{page_type.title()} Pages:(.*)", seen.last_cycle, re.M)[1]
    numbers = [int(number) for number in re.findall(r"\d+", line)]
    return numbers[:4] if "Empty:" in line else [numbers[0], *numbers[3:]]


def test_policy_is_the_logged_selection(seen):
    policy = seen.live["policy"]["policy"]
    generation = policy["generations"][-1]
    rows = [
        row
        for row in policy["selection"]
        if row["generation"] == generation["generation"]
    ]
    assert [row["type"] for row in rows] == ["small", "medium", "large"]
    set_pages = logged_set_pages(seen)
    assert generation["relocation_set_pages"] == sum(set_pages.values()) > 3
    assert generation["limit_percent"] == (5 if seen.generational else 25)
    assert generation["phase"] == "idle"
    for row in rows:
        if seen.jdk.feature >= 21:
            accepted = rf"\({row['type'].title()} Pages\).* Selected"
            assert row["selected"] == len(re.findall(accepted, seen.last_cycle))
        else:
            assert row["selected"] == set_pages.get(row["type"], 0)
        if seen.jdk.feature >= 17:
            megabytes = [row[key] // MB for key in ("total", "empty", "relocate")]
            assert [row["candidates"], *megabytes] == logged_figures(seen, row["type"])
    if seen.generational:
        logged = re.findall(r"Using tenuring threshold: (\d+)", seen.log)
        assert policy["tenuring_threshold"] == int(logged[-1])


@pytest.mark.parametrize("command", COMMANDS)
def test_core_gives_what_the_live_jvm_gave(seen, command):
    live, dead = seen.live[command], gcatlas_json(command, seen.core)
    for key in COMMANDS[command], "regions":
        assert dead.get(key) == live.get(key)
