"""A fresh clone of the last commit, built the way a packager would."""

import os
import subprocess

import pytest

from harness import ROOT, Jvm, Unavailable, need_program


class Clone:
    def __init__(self, path):
        self.path = path

    def make(self, *arguments):
        # An outer make passes its variables on, BUILD among them.
        outer = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "BUILD")
        environment = {key: os.environ[key] for key in os.environ if key not in outer}
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        command = ["make", "-s", jobs, *arguments]
        subprocess.run(command, cwd=self.path, env=environment, check=True)


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """Built by clang, with flags that leave marks in the binary."""
    if not (ROOT / ".git").exists():
        raise Unavailable("this is not a git checkout")
    clone = Clone(tmp_path_factory.mktemp("clone"))
    subprocess.run([need_program("git"), "clone", "-q", ROOT, clone.path], check=True)
    clone.make(
        f"CC={need_program('clang')}",
        "CFLAGS=-O2 -frecord-gcc-switches",
        "LDFLAGS=-Wl,-z,now",
    )
    return clone


@pytest.fixture(scope="session")
def prefix(clone, tmp_path_factory):
    path = tmp_path_factory.mktemp("prefix")
    clone.make("install", f"PREFIX={path}")
    return path


@pytest.fixture(scope="session")
def jvm(any_jdk):
    with Jvm(any_jdk) as jvm:
        yield jvm
