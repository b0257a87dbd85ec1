"""An option is obeyed or refused before any work, and a status is about the answer."""

import re

import pytest
from dwarf_samples import build_sample
from harness import Jvm, gcatlas, gcatlas_json
from harness.jdks import default_jdk
from target_forms import SMALL_HEAP, items_counted


@pytest.fixture(scope="module")
def jvm():
    with Jvm(default_jdk(), "Counted", flags=SMALL_HEAP) as jvm:
        yield jvm


@pytest.mark.parametrize("command", ["capture", "export", "record"])
def test_nothing_is_written_on_wrong_usage(jvm, tmp_path, command):
    count = ["--count", "1"] if command == "record" else []
    args = (command, jvm, *count, "--max-pause", "10m", "-o", tmp_path / "file")
    assert "leave out --sort" in gcatlas(*args, "--sort", "used", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_frame(jvm, tmp_path):
    path = tmp_path / "recording"
    gcatlas("record", jvm, "-o", path, "--count", "3", "--interval", "10ms")
    times = [
        gcatlas_json("regions", path, "--frame", frame)["recording"]["taken_at"]
        for frame in (1, 2, 3)
    ]
    diff = gcatlas_json("diff", path, path, "--frame", "2", "--no-objects")
    assert [diff["before"]["taken_at"], diff["after"]["taken_at"]] == times[:2]
    ignored = gcatlas("histogram", jvm, "--frame", "2", "--max-pause", "10m")
    assert "--frame does not apply" in ignored.stderr


@pytest.mark.jdks(17, 25)
def test_a_whole_capture_is_complete_whatever_figure_is_missing(jdk):
    with Jvm(jdk, "Counted", flags=SMALL_HEAP) as jvm:
        options = ("--layouts", "exported", "--max-pause", "10m")
        assert "live bytes" in gcatlas("regions", jvm, *options, status=3).stderr
        answer = gcatlas_json("capture", jvm, "-o", jvm.dir / "file", *options)
        assert answer["complete"]
        assert items_counted(jvm.dir / "file") == 1000


@pytest.mark.parametrize(
    "text, options, status, message",
    [
        ("jdk 8+\nfield A::_b 3 0\n", [], 2, "expected a width of 1, 2, 4 or 8"),
        ("jdk 8+\nfield A::_b 8 -8\n", [], 2, "expected an offset or size"),
        ("jdk 8+\nsize A 0x100000008\n", [], 2, "expected an offset or size"),
        ("jdk 999\nsize A 8\n", [], 0, "has no rows for JDK"),
        ("jdk 8+\nsize A 8\n", ["--layouts", "exported"], (0, 1, 3), "add builtin"),
    ],
)
def test_a_profile_is_never_bent_or_dropped_silently(
    jvm, tmp_path, text, options, status, message
):
    profile = tmp_path / "my.profile"
    profile.write_text(text)
    result = gcatlas("regions", jvm, "--profile", profile, *options, status=status)
    assert re.search(f"my.profile.*{message}", result.stderr)


def test_no_profile_is_made_for_another_processor(tmp_path):
    sample = build_sample(tmp_path / "sample", "")
    with open(sample, "r+b") as file:
        file.seek(18)
        file.write(b"\x15\0")  # ppc64
    result = gcatlas("symbols", sample, "--make-profile", "26", status=1)
    assert "another processor" in result.stderr
