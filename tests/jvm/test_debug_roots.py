"""The paths that lead to a target's debug files resolve inside its root."""

import shutil

import pytest
from dwarf_samples import build_id, build_sample, changeable_copy, run
from harness import Jvm, Unavailable, find_jdks, gcatlas
from target_forms import only_child, unshare


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The sample shares a build-id with a real JVM, so it needs a cache of its own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.fixture
def sample(work, image):
    return build_sample(work / "libjvm.debuginfo", build_id(image.libjvm))


@pytest.fixture
def image(work):
    """A JDK whose libjvm.so links to libjvm.debuginfo, and has no debug package."""
    jdks = [jdk for jdk in find_jdks(every_build=True) if build_id(jdk.libjvm)]
    if not jdks:
        raise Unavailable("no JDK under test has a build-id")
    jdk = changeable_copy(jdks[-1], work / "image")
    known = bytes.fromhex(build_id(jdk.libjvm))
    jdk.libjvm.write_bytes(jdk.libjvm.read_bytes().replace(known, known[::-1]))
    link = work / "libjvm.debuginfo"
    link.touch()
    run("objcopy", "--remove-section=.gnu_debuglink", jdk.libjvm)
    run("objcopy", f"--add-gnu-debuglink={link}", jdk.libjvm)
    return jdk


@pytest.fixture
def container(work, image):
    """The pid of a JVM that sees work/image at work/jdk, where we have other files."""
    (work / "jdk" / image.libjvm.parent.relative_to(image.home)).mkdir(parents=True)
    script = f"mount --bind {image.home} {work}/jdk && shift"
    script += f' && exec {work}/jdk/bin/java "$@"'
    wrapper = [*unshare("-m", "--kill-child"), "sh", "-c", script, "sh"]
    with Jvm(image, flags=["-Xshare:off"], wrapper=wrapper) as jvm:
        yield only_child(jvm.pid)


def finds_sample(pid, work, *options):
    shutil.rmtree(work / "cache", ignore_errors=True)
    args = ("symbols", pid, "--type", "space::Sample", *options)
    return gcatlas(*args, status=(0, 1, 2)).status == 0


def test_debug_link(work, image, sample, container):
    ours = work / "jdk" / image.libjvm.parent.relative_to(image.home)
    shutil.copy(sample, ours)
    assert not finds_sample(container, work)

    shutil.copy(image.libjvm, ours)
    assert finds_sample(container, work, "--jdk", work / "jdk")

    shutil.copy(sample, image.libjvm.parent)
    assert finds_sample(container, work)


@pytest.mark.parametrize("absolute", [True, False])
def test_shared_file_of_dwz(work, image, sample, container, absolute):
    shared = work / "shared.dwz"
    named = work / "jdk/dwz/shared.dwz" if absolute else "../dwz/shared.dwz"
    run("dwz", "-m", shared, "-M", named, sample, shutil.copy(sample, work / "twin"))
    for home in (work / "jdk", image.home):
        (home / "dwz").mkdir()
        (home / "real").mkdir()
        shutil.copy(sample, home / "real")
        link = home / image.libjvm.relative_to(image.home).with_name(sample.name)
        link.symlink_to(work / "jdk/real" / sample.name)

    ours = shutil.copy(shared, work / "jdk/dwz")
    assert not finds_sample(container, work)

    shutil.move(ours, image.home / "dwz")
    assert finds_sample(container, work)
