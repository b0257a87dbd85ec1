"""`make demo` is a newcomer's first sight of gcatlas: it must have things to show."""

import pytest

from harness import gcatlas_json
from scripts.demo import start_demo


@pytest.mark.jdks
def test_demo_shows_a_little_of_everything(jdk):
    with start_demo(jdk) as jvm:
        types = {row["type"] for row in gcatlas_json("regions", jvm)["regions"]}
        assert types >= {"free", "eden", "survivor", "old", "humongous-start"}
        report = gcatlas_json("report", jvm)
        assert report["cards"]["dirty"] > 0
        assert report["metaspace"]["loaders"] > 12
