"""The browser on the forms of target that the other commands are tested on."""

import os
import signal
import subprocess
from pathlib import Path

import core_files
import pytest
from harness import gcatlas, gcatlas_json, wait_until
from harness.jdks import default_jdk
from harness.terminal import Terminal
from target_forms import (
    FILE_BITS_OFF,
    counted,
    only_child,
    other_build,
    private_jdk,
    unshare,
    with_launcher,
)


@pytest.fixture(scope="module")
def core():
    with counted(default_jdk()) as jvm:
        yield jvm.abort()


def assert_browses(target, *options):
    """It draws the heap, finds the workload's objects, and quits."""
    heap = gcatlas_json("regions", target, *options, status=(0, 3))["heap"]
    with Terminal() as terminal:
        terminal.browse(target, "--max-pause", "10m", *options)
        terminal.press("2")
        terminal.wait(f"row 1 of {heap['region_count']}$")
        terminal.press("4", "y")
        terminal.wait("objects of")
        terminal.enter("fCounted$Item")
        terminal.wait(r" 1,000 +Counted\$Item$")
        terminal.press("q", "q")
        assert terminal.status() in (0, 3)


def assert_refuses(target, phrase):
    with Terminal() as terminal:
        terminal.start("browse", target)
        assert terminal.status() == 1
        assert phrase in terminal.stderr()


def is_stopped(jvm):
    return "State:\tT" in Path(f"/proc/{jvm}/status").read_text()


def test_stopped_stays_stopped(any_jdk):
    with counted(any_jdk) as jvm:
        os.kill(jvm.pid, signal.SIGSTOP)
        try:
            wait_until(lambda: is_stopped(jvm), "the JVM to stop")
            assert_browses(jvm)
            wait_until(lambda: is_stopped(jvm), "it to be as before")
        finally:
            os.kill(jvm.pid, signal.SIGCONT)


def test_container_with_spaces_and_a_deleted_library(any_jdk, work):
    own = private_jdk(any_jdk, work / "my jdk")
    wrapper = unshare("-m", "-p", "--mount-proc", "--kill-child")
    with counted(own, ["-XX:+PerfDisableSharedMem"], wrapper=wrapper) as jvm:
        own.libjvm.unlink()
        assert_browses(only_child(jvm.pid))


def test_custom_launcher(any_jdk, work):
    jdk = with_launcher(any_jdk, work / "app")
    with counted(jdk, ["-XX:+UseG1GC"], collector=None) as jvm:
        assert_browses(jvm)


def test_gcore(any_jdk):
    with counted(any_jdk) as jvm:
        assert_browses(jvm.gcore())


@pytest.mark.jdks(17)
def test_core_that_needs_its_library(jdk, work):
    own = private_jdk(jdk, work / "jdk")
    with counted(own, FILE_BITS_OFF) as jvm:
        core = jvm.abort()
        own.libjvm.unlink()
        own.libjvm.symlink_to(other_build(jdk))
        assert_refuses(core, "is a different build")
        assert_browses(core, "--jdk", jdk.home)


@pytest.mark.jdks(17)
def test_stripped_library_and_then_none(jdk, work):
    own = private_jdk(jdk, work / "jdk")
    subprocess.run(["strip", own.libjvm], check=True)
    with counted(own) as jvm:
        core = jvm.abort()
        assert_browses(core)
        own.libjvm.unlink()
        assert_browses(core)


def test_no_list_of_files(core, work):
    copy = core_files.sparse_copy(core, work / "core")
    note = next(n for n in core_files.notes(copy) if n.type == core_files.NT_FILE)
    core_files.write_at(copy, note.offset + 8, b"none")
    assert_browses(copy)


def test_truncated(core, work):
    copy = core_files.sparse_copy(core, work / "core")
    os.truncate(copy, copy.stat().st_size - (1 << 20))
    assert_browses(copy)
    os.truncate(copy, 1 << 20)
    assert_refuses(copy, "truncated")


def test_wrong_kind_of_file(work):
    (work / "dump").write_bytes(b"JAVA PROFILE 1.0.2\0" + bytes(100))
    assert_refuses(work / "dump", "HPROF")


def test_a_collector_without_a_policy_says_so(any_jdk):
    with counted(any_jdk, collector="serial") as jvm, Terminal() as terminal:
        assert "has no policy to show" in gcatlas("policy", jvm).stdout
        terminal.browse(jvm)
        terminal.press("6")
        terminal.wait("runs Serial, which has no policy to show")
