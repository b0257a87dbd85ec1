"""`record`, and recordings as targets."""

import gzip
import json
import signal
import stat
import struct
import subprocess

import pytest

from harness import BINARY, ROOT, Jvm, gcatlas, gcatlas_json, wait_until

FIXTURE = ROOT / "tests/fixtures/version-1.rec"
HEADER_BYTES = 16


def frame_ends(data):
    """By docs/formats/recording.md."""
    ends, offset = [], HEADER_BYTES
    while offset + 8 <= len(data):
        offset += 8 + struct.unpack_from("<I", data, offset)[0]
        ends.append(offset)
    return [end for end in ends if end <= len(data)]


def frames_in(path):
    return len(frame_ends(path.read_bytes())) if path.exists() else 0


def start_recording(jvm, path):
    options = ["--interval", "20ms", "--format", "json", "-o", path]
    recorder = subprocess.Popen(
        [BINARY, "record", str(jvm.pid), *options], stdout=subprocess.PIPE
    )
    wait_until(lambda: frames_in(path) >= 2, "two frames")
    return recorder


def check_recording_equals_live(jvm):
    path = jvm.dir / "idle.rec"
    gcatlas("record", jvm, "-o", path, "--count", 2, "--interval", "10ms")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    for command, keys in {
        "regions": ["jvm", "heap", "regions"],
        "cards": ["cards", "regions"],
        "metaspace": ["metaspace", "chunk_types", "loader_groups"],
    }.items():
        live, recorded = gcatlas_json(command, jvm), gcatlas_json(command, path)
        assert {key: recorded[key] for key in keys} == {key: live[key] for key in keys}
        assert recorded["pause_ms"] is None and recorded["recording"]["frame"] == 2


@pytest.mark.jdks
def test_reports_of_a_recording_equal_the_live_ones(jdk):
    with Jvm(jdk, "Browsed", 5, flags=["-Xint"]) as jvm:
        jvm.send("serve", 20)
        check_recording_equals_live(jvm)


@pytest.mark.jdks(25)
@pytest.mark.parametrize("collector", ["zgc", "shenandoah", "serial"])
def test_other_collectors(jdk, collector):
    flags = ["-Xint", "-Xms512m", "-Xmx512m"]
    with Jvm(jdk, "Browsed", 5, flags=flags, collector=collector) as jvm:
        check_recording_equals_live(jvm)


@pytest.mark.parametrize("ending", ["interrupt", "kill", "exit"])
def test_every_ending_leaves_a_good_file(any_jdk, tmp_path, ending):
    path = tmp_path / "ended.rec"
    with Jvm(any_jdk, "Browsed", 5) as jvm, start_recording(jvm, path) as recorder:
        try:
            jvm.send("gc")
            seen = frames_in(path)
            wait_until(lambda: frames_in(path) > seen + 1, "a later frame")
        finally:
            if ending == "exit":
                jvm.process.kill()
            else:
                recorder.send_signal(
                    signal.SIGKILL if ending == "kill" else signal.SIGINT
                )
        output = recorder.communicate(timeout=120)[0]
    first, last = (gcatlas_json("regions", path, *n) for n in (["--frame", 1], []))
    assert last["heap"]["full_collections"] == first["heap"]["full_collections"] + 1
    if ending != "kill":
        summary = json.loads(output)["recording"]
        assert summary["frames"] == last["recording"]["frames"]
        assert ending in summary["ending"]


def test_version_1_stays_readable():
    report = gcatlas_json("report", FIXTURE, "--frame", 1)
    assert (report["jvm"]["feature"], report["recording"]["frames"]) == (17, 6)
    assert report["heap"]["used"] == 27146480
    assert report["cards"]["dirty"] == 53
    assert report["metaspace"]["classes"] == 515


def test_a_file_cut_short_opens_up_to_its_last_whole_frame(tmp_path):
    data, path = FIXTURE.read_bytes(), tmp_path / "cut.rec"
    ends = frame_ends(data)
    flipped = data[: ends[2] - 1] + bytes([data[ends[2] - 1] ^ 1]) + data[ends[2] :]
    for damaged in data[: ends[1] + 3], data[: ends[2] - 1], flipped:
        path.write_bytes(damaged)
        report = gcatlas_json("regions", path)
        assert report["recording"]["frames"] == 2
        assert "cut short or damaged after frame 2" in report["warnings"][0]
    for size in 12, HEADER_BYTES, ends[0] - 1:
        path.write_bytes(data[:size])
        assert "no whole frame" in gcatlas("regions", path, status=1).stderr
    path.write_bytes(data[:12] + struct.pack("<I", 2) + data[HEADER_BYTES:])
    assert "version 2" in gcatlas("regions", path, status=1).stderr


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["regions", "--frame", 7], 2, "frames 1 to 6"),
        (["regions", "--frame", 0], 2, "frames 1 to 6"),
        (["record"], 2, "-o FILE"),
        (["record", "-o", "-"], 2, "-o FILE"),
        (["record", "-o", FIXTURE], 1, "already exists"),
        (["record", "-o", "unused", "--interval", "0ms"], 2, "at least"),
        *(
            ([c], 1, "live JVM or a core")
            for c in ("vm", "policy", "symbols", "replay")
        ),
    ],
)
def test_refusals(arguments, status, message):
    assert message in gcatlas(*arguments, FIXTURE, status=status).stderr


def test_a_compressed_recording_is_named(tmp_path):
    path = tmp_path / "night.rec.gz"
    path.write_bytes(gzip.compress(FIXTURE.read_bytes()))
    error = gcatlas("regions", path, status=1).stderr
    assert "is a recording" in error and "unpack" in error
