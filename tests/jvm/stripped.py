"""Runs a JDK on a copy of its libjvm.so that has no .symtab."""

import subprocess

from harness.support import need_program


def stripped_launcher(jdk, directory):
    """The flags for it. HotSpot finds its home by libjvm's path, so all is linked."""
    home = jdk.home.resolve()
    libjvm = jdk.libjvm.resolve()
    mirror = directory / "jdk"
    subprocess.run(["cp", "-rs", home, mirror], check=True)
    copy = mirror / libjvm.relative_to(home)
    copy.unlink()
    subprocess.run([need_program("strip"), "-o", copy, libjvm], check=True)
    return [f"-XXaltjvm={copy.parent}", f"-Djava.home={libjvm_home(copy)}"]


def libjvm_home(libjvm):
    return next(parent for parent in libjvm.parents if parent.name == "lib").parent
