"""The harness must notice failures, or the tests built on it could not fail."""

import re
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import Jvm, gcatlas
from harness.quiet import is_at_rest


def run_shell(script, **options):
    return gcatlas("-c", script, binary=Path("/bin/sh"), **options)


def test_jvm_answers_and_matches_its_jdk(jdk):
    with Jvm(jdk) as jvm:
        assert jvm.send("ping") == "pong"
        assert str(jdk.libjvm.resolve()) in Path(f"/proc/{jvm}/maps").read_text()
        assert "-XX:+UseG1GC" in jvm.jcmd("VM.flags")
        with pytest.raises(RuntimeError, match="unknown command: nonsense"):
            jvm.send("nonsense")
        jvm.process.stdin.close()
        assert jvm.wait() == 0


def test_cores_go_with_their_jvm(any_jdk):
    with Jvm(any_jdk, gc_log="gc") as jvm:
        jvm.send("gc")
        assert "System.gc()" in jvm.gc_log.read_text()
        cores = [jvm.gcore(), jvm.abort()]
        assert cores[0] != cores[1] and all(core.exists() for core in cores)
    assert not any(core.exists() for core in cores)


@pytest.mark.jdks
def test_a_quiet_jvm_starts_no_cycle_by_itself(jdk):
    """Each of these would, with more than half of its heap in use."""
    concurrent = jdk.collectors.keys() - {"serial", "parallel", "epsilon"}
    options = {"flags": ["-Xms256m", "-Xmx256m", "-Xmn16m"], "gc_log": "gc,gc+start"}
    with ExitStack() as stack:
        jvms = {
            name: stack.enter_context(Jvm(jdk, "Fragments", collector=name, **options))
            for name in concurrent
        }
        for jvm in jvms.values():
            jvm.send("fill", 150)
        time.sleep(0.25)  # ZGC decides ten times a second
        for name, jvm in jvms.items():
            log = jvm.gc_log.read_text()
            cycle = r"(?i)GC\(\d+\) .*(concurrent|collection)|initial.mark"
            assert not re.search(cycle, log), name


def test_a_reply_waits_for_the_cycle_that_its_command_began(any_jdk):
    flags = ["-XX:InitiatingHeapOccupancyPercent=0"]
    with Jvm(any_jdk, "Browsed", 20, flags=flags, gc_log="gc") as jvm:
        last = jvm.gc_log.read_text().splitlines()[-1]
        assert re.search(r"Concurrent \w* ?Cycle \d|cleanup", last)


def test_a_busy_jvm_is_not_at_rest_and_is_not_waited_for(any_jdk):
    with Jvm(any_jdk, "Menagerie") as jvm:
        jvm.send("spin")
        assert not is_at_rest(jvm.pid)
        assert jvm.send("ping") == "pong"


def test_failed_start_shows_the_reason(any_jdk):
    with pytest.raises(RuntimeError, match="Unrecognized VM option"):
        Jvm(any_jdk, flags=["-XX:+NoSuchFlag"])


def test_runner_checks_the_status():
    assert run_shell("echo [1]; exit 3", status=(0, 3)).json == [1]
    with pytest.raises(AssertionError, match="status 3, expected 0"):
        run_shell("exit 3")


@pytest.mark.parametrize(
    "report",
    ["==1==ERROR: LeakSanitizer: detected memory leaks", "a.c:1:2: runtime error: x"],
)
def test_runner_fails_on_a_sanitizer_report(report):
    with pytest.raises(AssertionError, match="sanitizer report"):
        run_shell(f"echo '{report}' >&2; exit 1", status=1)
