"""`make demo`: starts a small Java program and prints gcatlas's report on it."""

import subprocess
import sys

from harness import BINARY, Jdk, Jvm
from harness.jdks import default_jdk


def start_demo(jdk: Jdk) -> Jvm:
    # A fixed young size, so that the picture does not depend on this machine's speed.
    heap = ["-Xms192m", "-Xmx256m", "-Xmn48m", "-XX:G1HeapRegionSize=1m"]
    return Jvm(jdk, "Demo", flags=heap, small=False)


def main() -> int:
    with start_demo(default_jdk()) as jvm:
        print(f"Started tests/workloads/Demo.java on JDK {jvm.jdk.version}.\n")
        print(f"$ gcatlas {jvm}", flush=True)
        return subprocess.run([str(BINARY), str(jvm)]).returncode


if __name__ == "__main__":
    sys.exit(main())
