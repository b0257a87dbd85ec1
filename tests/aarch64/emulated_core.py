"""A core of Debian's aarch64 JVM, run under qemu-user, opens here. `make aarch64`."""

import os
import signal
import subprocess
from pathlib import Path

from harness import Jdk, Jvm, gcatlas_json, need_program
from harness.jvm import need_kernel_cores
from harness.support import cached_directory
from target_forms import assert_reads, assert_refused

PACKAGES = ["libc6", "libstdc++6", "libgcc-s1", "zlib1g"]


def unpack_runtime(directory):
    """apt keeps its state in the directory, so the system learns of no architecture."""
    for name in ("lists/partial", "cache/archives/partial"):
        (directory / name).mkdir(parents=True)
    (directory / "status").touch()
    settings = ["APT::Architecture=arm64", "APT::Architectures=arm64"]
    settings += [
        f"Dir::State::lists={directory}/lists",
        f"Dir::Cache={directory}/cache",
    ]
    settings += [f"Dir::State::status={directory}/status"]
    options = [word for setting in settings for word in ("-o", setting)]
    subprocess.run(["apt-get", "-qq", *options, "update"], check=True)
    needs = subprocess.check_output(
        ["apt-cache", *options, "depends", "default-jre-headless"], text=True
    )
    runtime = next(word for word in needs.split() if word.startswith("openjdk-"))
    subprocess.run(
        ["apt-get", "-qq", *options, "download", runtime, *PACKAGES],
        cwd=directory,
        check=True,
    )
    root = directory / "root"
    for package in directory.glob("*.deb"):
        subprocess.run(["dpkg-deb", "-x", package, root], check=True)
        package.unlink()
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        destination = link.readlink()
        if destination.is_absolute():
            link.unlink()
            link.symlink_to(
                os.path.relpath(root / destination.relative_to("/"), link.parent)
            )


def test_aarch64_core():
    need_kernel_cores()
    qemu = need_program("qemu-aarch64-static")
    root = cached_directory("aarch64", " ".join(PACKAGES), unpack_runtime) / "root"
    libjvm = next(
        p for p in root.glob("usr/lib/jvm/java-*-openjdk-*/lib/server/libjvm.so")
    )
    libjvm = libjvm.resolve()
    home = libjvm.parents[2]
    feature = int(home.name.split("-")[1])
    jdk = Jdk("aarch64", feature, str(feature), home, libjvm)
    flags = ["-Xmx32m", "-XX:+UseG1GC", "-Xint"]
    with Jvm(
        jdk, "Counted", flags=flags, collector=None, wrapper=[qemu, "-L", str(root)]
    ) as jvm:
        # Or the kernel would write a core of qemu itself as well.
        Path(f"/proc/{jvm}/coredump_filter").write_text("0")
        os.kill(jvm.pid, signal.SIGABRT)
        jvm.wait()
        core = next(jvm.dir.glob("qemu_*.core"))
        assert_refused(core, "libjvm.so", "--jdk")
        assert_reads(core, "--jdk", home, partly=True)
        report = gcatlas_json("report", core, "--sysroot", root, status=(0, 3))
        assert report["jvm"]["feature"] == feature
        assert report["heap"]["reserved"] == 32 << 20
        assert report["metaspace"]["classes"] > 400
