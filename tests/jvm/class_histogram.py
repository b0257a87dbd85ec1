"""jcmd's class histogram and ours, in one form: {name: (objects, bytes)}."""

import re

PRIMITIVES = dict(
    zip("ZBCSIJFD", "boolean byte char short int long float double".split())
)
ROW = re.compile(r"^\s*\d+:\s+(\d+)\s+(\d+)\s+(\S+)", re.MULTILINE)

Histogram = dict[str, tuple[int, int]]


def _source_name(name: str) -> str:
    element = name.lstrip("[")
    dimensions = len(name) - len(element)
    if dimensions:
        element = PRIMITIVES.get(element) or element[1:-1]
    return element + "[]" * dimensions


def _summed(rows: list[tuple[str, int, int]]) -> Histogram:
    result: Histogram = {}
    for name, objects, size in rows:
        if "jdk.internal.vm.Filler" not in name:
            # A hidden class's suffix is an address or a hash, depending on who asks.
            name = re.sub(r"/(0x)?[0-9a-f]+", "", name)
            before = result.get(name, (0, 0))
            result[name] = (before[0] + objects, before[1] + size)
    return result


def from_jcmd(text: str) -> Histogram:
    rows = ROW.findall(text)
    assert rows, text
    return _summed([(_source_name(name), int(n), int(size)) for n, size, name in rows])


def from_json(answer: dict) -> Histogram:
    rows = answer["classes"]
    return _summed([(row["name"], row["objects"], row["bytes"]) for row in rows])


def excess(first: Histogram, second: Histogram) -> Histogram:
    """The classes of which the first has more objects or bytes, and how many more."""
    result = {}
    for name, (objects, size) in first.items():
        other = second.get(name, (0, 0))
        if objects > other[0] or size > other[1]:
            result[name] = (objects - other[0], size - other[1])
    return result
