"""`make demo` is a newcomer's first sight of gcatlas: it must have things to show."""

import pytest

from harness import gcatlas, gcatlas_json
from scripts.demo import start_demo


@pytest.mark.jdks
def test_demo_shows_a_little_of_everything(jdk):
    with start_demo(jdk) as jvm:
        types = {row["type"] for row in gcatlas_json("regions", jvm)["regions"]}
        assert types >= {"free", "eden", "survivor", "old", "humongous-start"}
        report = gcatlas_json("report", jvm)
        assert report["cards"]["dirty"] > 0
        assert report["metaspace"]["loaders"] > 12


@pytest.mark.jdks(8, 17, 25)
def test_report_fits_one_screen(jdk):
    with start_demo(jdk) as jvm:
        lines = gcatlas("report", jvm, env={"COLUMNS": "80"}).stdout.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines[1:])) <= 80  # the first has the build's own version
    assert any(line.startswith("O  old ") for line in lines)
