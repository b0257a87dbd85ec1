"""Fixtures and markers for all tests; docs/testing.md shows their use."""

import os
import shutil
import signal

import pytest

from harness import Jdk, find_jdks
from harness.jdks import default_jdk, missing_features

NO_JDK = pytest.mark.skip(reason="none of the JDKs under test fits this test")


def pytest_configure():
    # A shell's background job ignores these, and so would every program under test.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGQUIT, signal.SIGTSTP, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    if os.environ.get("GCATLAS_REQUIRE_JDKS") and missing_features():
        raise pytest.UsageError(f"required JDKs are missing: {missing_features()}")


def pytest_terminal_summary(terminalreporter):
    line = "JDKs: " + ", ".join(jdk.name for jdk in find_jdks(every_build=True))
    if missing_features():
        line += "; skipped: " + ", ".join(map(str, missing_features()))
    terminalreporter.write_line(line)


def pytest_generate_tests(metafunc):
    if "jdk" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("jdks")
    if marker is None:
        jdks = find_jdks(every_build=True)
    else:
        jdks = find_jdks(*marker.args, **marker.kwargs)
    params = [pytest.param(jdk, id=f"jdk{jdk.name}") for jdk in jdks]
    params = params or [pytest.param(None, id="nojdk", marks=NO_JDK)]
    metafunc.parametrize("jdk", params, indirect=True, scope="module")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Runs a file's tests JDK by JDK, so that each module fixture is built once.

    pytest groups by position in the parameter list, which differs between markers.
    """

    def place(item):
        jdk = item.callspec.params.get("jdk") if hasattr(item, "callspec") else None
        return (item.path, (jdk.feature, jdk.name) if jdk else (0, ""))

    items.sort(key=place)


@pytest.fixture(scope="module")
def jdk(request) -> Jdk:
    """Every JDK found, or those that the test's `jdks` marker selects."""
    return request.param


@pytest.fixture(scope="session")
def any_jdk() -> Jdk:
    """One JDK, for tests whose subject does not depend on the version."""
    return default_jdk()


@pytest.fixture
def work(tmp_path):
    """For large files: it is deleted after the test, not after the run."""
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def remove_temporary_files(request, tmp_path_factory):
    """pytest would keep three runs' worth of cores; keep only a failed run's."""
    yield
    if not request.session.testsfailed:
        shutil.rmtree(tmp_path_factory.getbasetemp(), ignore_errors=True)
