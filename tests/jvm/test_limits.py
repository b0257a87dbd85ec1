"""Counts and lists of a real core, set past their limits, are refused under caps."""

import struct

import core_files
import pytest
from harness import SANITIZED, Jvm, gcatlas, gcatlas_json

pytestmark = pytest.mark.jdks(17)

# The sanitizers reserve terabytes of address space.
CAPS = ["prlimit", "--cpu=10"] + ([] if SANITIZED else [f"--data={128 << 20}"])


class Core:
    """Follows and changes words by the names that `gcatlas symbols` gives."""

    def __init__(self, path):
        self.path = path
        self.segments = core_files.segments(path)
        self.facts = {
            fact["name"]: int(str(fact["value"]), 0)
            for fact in gcatlas_json("symbols", path)["layouts"]
            if fact["value"] is not None
        }

    def offset(self, address):
        loads = [s for s in self.segments if s.type == core_files.PT_LOAD]
        holder = next(s for s in loads if 0 <= address - s.address < s.stored)
        return holder.offset + address - holder.address

    def word(self, name, base=0):
        data = core_files.read_at(self.path, self.offset(base + self.facts[name]), 8)
        return struct.unpack("<Q", data)[0]

    def set(self, name, base, value, form="<Q"):
        offset = self.offset(base + self.facts[name])
        core_files.write_at(self.path, offset, struct.pack(form, value))

    def complaint(self, *command):
        return gcatlas(*command, self.path, status=(1, 3), wrapper=CAPS).stderr


@pytest.fixture(scope="module")
def original(jdk):
    with Jvm(jdk, "Counted", flags=["-Xmx32m"]) as jvm:
        gcatlas("capture", jvm, "-o", jvm.dir / "capture", "--max-pause", "10m")
        yield jvm.dir / "capture"


@pytest.fixture
def core(original):
    return Core(core_files.sparse_copy(original, original.with_name("damaged")))


def test_regions(core):
    manager = (
        core.word("Universe::_collectedHeap") + core.facts["G1CollectedHeap::_hrm"]
    )
    table = manager + core.facts["HeapRegionManager::_regions"]
    core.set("G1HeapRegionTable::_length", table, 1 << 40)
    assert "its regions do not add up to the heap" in core.complaint("regions")


def test_threads(core):
    threads = core.word("ThreadsSMRSupport::_java_thread_list")
    core.set("ThreadsList::_length", threads, 1 << 30, "<I")
    assert "longer than any real JVM's" in core.complaint("vm")
    assert "longer than any real JVM's" in core.complaint("histogram", "--live")


def test_endless_loaders(core):
    first = core.word("ClassLoaderDataGraph::_head")
    core.set("ClassLoaderData::_next", first, first)
    assert "runs in a circle" in core.complaint("metaspace")


def test_endless_classes(core):
    loader = core.word("ClassLoaderDataGraph::_head")
    first = core.word("ClassLoaderData::_klasses", loader)
    core.set("Klass::_next_link", first, first)
    assert "runs in a circle" in core.complaint("histogram")
