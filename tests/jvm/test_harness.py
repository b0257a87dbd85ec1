"""The harness must notice failures, or the tests built on it could not fail."""

from pathlib import Path

import pytest

from harness import Jvm, gcatlas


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
