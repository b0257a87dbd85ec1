"""What tests and benchmarks share: JDKs, workloads, running JVMs and the binary."""

from harness.jdks import Jdk, find_jdks
from harness.jvm import Jvm
from harness.runner import Result, gcatlas, gcatlas_json
from harness.support import (
    BINARY,
    CACHE,
    ROOT,
    SANITIZED,
    Unavailable,
    need_program,
    wait_until,
)
from harness.workloads import compile_workload

__all__ = [
    "BINARY",
    "CACHE",
    "ROOT",
    "SANITIZED",
    "Jdk",
    "Jvm",
    "Result",
    "Unavailable",
    "compile_workload",
    "find_jdks",
    "gcatlas",
    "gcatlas_json",
    "need_program",
    "wait_until",
]
