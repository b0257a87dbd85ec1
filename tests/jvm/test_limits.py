"""Counts and lists of a real core, set past their limits, are refused under caps."""

import struct
from array import array

import core_files
import pytest
from harness import SANITIZED, Jvm, gcatlas, gcatlas_json

pytestmark = pytest.mark.jdks(17)

# The sanitizers reserve terabytes of address space.
CAPS = ["prlimit", "--cpu=10"] + ([] if SANITIZED else [f"--data={128 << 20}"])
MAX_LOADERS, MAX_CLASSES = 1 << 21, 1 << 22
SPARE_ADDRESS = 1 << 48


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

    def add_memory(self, data):
        """At SPARE_ADDRESS, in place of the last segment, which is never read."""
        end = -(-self.path.stat().st_size // 4096) * 4096
        core_files.write_at(self.path, end, data)
        last = max(self.segments, key=lambda segment: segment.address)
        size = len(data)
        added = last._replace(offset=end, address=SPARE_ADDRESS, stored=size, size=size)
        layout = core_files.PROGRAM_HEADER
        place = core_files.HEADER.size + self.segments.index(last) * layout.size
        core_files.write_at(self.path, place, layout.pack(*added))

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


def chain(length, stride, link):
    """The words of nodes that overlap, `stride` apart, and the first one's address."""
    first = SPARE_ADDRESS + -link % stride
    words = array("Q", bytes(length * stride + 4096))
    start = (first - SPARE_ADDRESS + link) // 8
    nodes = range(first + stride, first + length * stride, stride)
    words[start : start + len(nodes) * stride // 8 : stride // 8] = array("Q", nodes)
    return words, first


def test_too_many_loaders(core):
    words, first = chain(MAX_LOADERS + 1, 8, core.facts["ClassLoaderData::_next"])
    core.add_memory(words.tobytes())
    core.set("ClassLoaderDataGraph::_head", 0, first)
    for command in "metaspace", "histogram":
        assert "longer than any real JVM's" in core.complaint(command)


def test_too_many_classes(core):
    link = core.facts["Klass::_next_link"]
    assert (core.facts["Klass::_class_loader_data"] - link) % 16 == 8
    loader = core.word("ClassLoaderDataGraph::_head")
    words, first = chain(MAX_CLASSES + 1, 16, link)
    words[1::2] = array("Q", [loader]) * (len(words) // 2)
    core.add_memory(words.tobytes())
    core.set("ClassLoaderData::_klasses", loader, first)
    assert "cannot count the classes of 1 loader" in core.complaint("metaspace")
    assert "longer than any real JVM's" in core.complaint("histogram")
