"""A JVM in which one thread holds up a safepoint."""

from harness import Jvm, gcatlas_json, wait_until


def find_holdouts(jvm):
    """C2 compiles the loop at once, and a safepoint is asked for until one sticks."""
    jvm.tell("spin")

    def stuck():
        answer = gcatlas_json("vm", jvm, status=(0, 3))
        safepoint = answer["vm"]["safepoint"]
        waited = safepoint["elapsed_ms"] or 0
        return safepoint["state"] == "gathering" and waited > 500 and answer

    return wait_until(stuck, "a safepoint that is held up")


SPINNING = ["-Xbatch", "-XX:-TieredCompilation", "-XX:-UseCountedLoopSafepoints"]


def start_spinning(jdk, *flags):
    # Revoking a bias takes a safepoint, which could be the one that sticks.
    unbiased = ["-XX:-UseBiasedLocking"] if jdk.feature < 15 else []
    return Jvm(jdk, "Troubled", flags=[*flags, *SPINNING, *unbiased])
