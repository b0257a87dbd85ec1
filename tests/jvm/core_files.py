"""Reads, builds and wraps ELF cores with no help from the code under test."""

import base64
import os
import random
import struct
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple, Sequence

from harness import BINARY, Unavailable

PT_LOAD, PT_NOTE = 1, 4
NT_PRSTATUS, NT_PRPSINFO, NT_FILE = 1, 3, 0x46494C45
HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
PROGRAM_HEADER = struct.Struct("<IIQQQQQQ")


class Segment(NamedTuple):
    type: int
    flags: int
    offset: int
    address: int
    physical: int
    stored: int
    size: int
    align: int


class Note(NamedTuple):
    name: bytes
    type: int
    content: bytes
    offset: int = 0  # of its header, in the file

    def packed(self) -> bytes:
        name = self.name + b"\0"
        header = struct.pack("<III", len(name), len(self.content), self.type)
        return header + _padded(name) + _padded(self.content)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def read_at(path: Path, offset: int, size: int) -> bytes:
    with open(path, "rb") as file:
        return os.pread(file.fileno(), size, offset)


def write_at(path: Path, offset: int, data: bytes) -> None:
    with open(path, "r+b") as file:
        os.pwrite(file.fileno(), data, offset)


def segments(path: Path) -> list[Segment]:
    header = HEADER.unpack(read_at(path, 0, HEADER.size))
    table = read_at(path, header[5], header[10] * PROGRAM_HEADER.size)
    return [Segment(*fields) for fields in PROGRAM_HEADER.iter_unpack(table)]


def notes(path: Path) -> list[Note]:
    segment = next(s for s in segments(path) if s.type == PT_NOTE)
    data, at, found = read_at(path, segment.offset, segment.stored), 0, []
    while at < len(data):
        name_size, size, kind = struct.unpack_from("<III", data, at)
        start = at + 12 + name_size + -name_size % 4
        name = data[at + 12 : at + 11 + name_size]
        found.append(Note(name, kind, data[start : start + size], segment.offset + at))
        at = start + size + -size % 4
    return found


def cut_segment_at(path: Path, address: int) -> None:
    """Leaves out of a core the rest of the segment that holds an address."""
    table = HEADER.unpack(read_at(path, 0, HEADER.size))[5]
    for number, segment in enumerate(segments(path)):
        if segment.address <= address < segment.address + segment.size:
            kept = address - segment.address
            cut = PROGRAM_HEADER.pack(*segment._replace(stored=kept, size=kept))
            write_at(path, table + number * PROGRAM_HEADER.size, cut)


def sparse_copy(source: Path, destination: Path) -> Path:
    subprocess.run(["cp", "--sparse=always", source, destination], check=True)
    return destination


def lose_memory(path: Path, address: int) -> None:
    """Makes a core lack the rest of the segment that holds an address, as if cut."""
    table = HEADER.unpack(read_at(path, 0, HEADER.size))[5]
    for index, segment in enumerate(segments(path)):
        if segment.type == PT_LOAD and 0 <= address - segment.address < segment.size:
            kept = (address - segment.address) // 4096 * 4096
            shorter = PROGRAM_HEADER.pack(*segment._replace(stored=kept, size=kept))
            write_at(path, table + index * PROGRAM_HEADER.size, shorter)


def file_note(mappings: Sequence[tuple[int, int, int, str]]) -> Note:
    """From (start, end, offset, path)."""
    entries = b"".join(struct.pack("<QQQ", *mapping[:3]) for mapping in mappings)
    names = b"".join(mapping[3].encode() + b"\0" for mapping in mappings)
    return Note(
        b"CORE", NT_FILE, struct.pack("<QQ", len(mappings), 1) + entries + names
    )


def build_core(
    memory: Sequence[tuple[int, int, bytes]],
    notes: Sequence[Note] = (),
    machine: int = 62,
) -> bytes:
    """From (address, size, stored bytes)."""
    count = len(memory) + 1
    ident = b"\x7fELF\2\1\1"
    header = HEADER.pack(ident, 4, machine, 1, 0, 64, 0, 0, 64, 56, count, 0, 0, 0)
    body = b"".join(note.packed() for note in notes)
    start = len(header) + count * PROGRAM_HEADER.size
    table = PROGRAM_HEADER.pack(PT_NOTE, 0, start, 0, 0, len(body), 0, 4)
    for address, size, data in memory:
        offset = start + len(body)
        table += PROGRAM_HEADER.pack(PT_LOAD, 6, offset, address, 0, len(data), size, 1)
        body += data
    return header + table + body


def apport_report(compressed: bytes, line_bytes: int = 100_000) -> bytes:
    """Each line is base64 by itself, so most of them end in padding."""
    lines = [
        b" " + base64.b64encode(compressed[at : at + line_bytes]) + b"\n"
        for at in range(0, len(compressed), line_bytes)
    ]
    before = b"ProblemType: Crash\nProcMaps:\n CoreDump: base64\nCoreDump: base64\n"
    return before + b"".join(lines) + b"Signal: 6\n"


def read_sites(core: Path, command_lines: Sequence[Sequence[str]]) -> list[int]:
    """Offsets of words that these commands read: a few for each place in the code."""
    traced = BINARY.with_name("gcatlas-traced")
    if not traced.exists():
        raise Unavailable(f"{traced} is not built; `make test` builds it")
    reads = defaultdict(list)
    with tempfile.TemporaryFile() as trace:
        for words in command_lines:
            subprocess.run(
                [traced, *words],
                env={**os.environ, "GCATLAS_TRACE_FD": str(trace.fileno())},
                pass_fds=[trace.fileno()],
                capture_output=True,
            )
        trace.seek(0)
        for line in trace:
            caller, offset, size = map(int, line.split())
            reads[caller].append((offset, size))
    chooser, sites = random.Random(0), []
    for group in reads.values():
        largest = max(size for _, size in group)
        for _ in range(3 if largest <= 8 else 12 if largest <= 1 << 16 else 200):
            offset, size = chooser.choice(group)
            sites.append(offset + chooser.randrange(max(size // 8, 1)) * 8)
    end = core.stat().st_size - 8
    return [site for site in dict.fromkeys(sites) if site <= end]
