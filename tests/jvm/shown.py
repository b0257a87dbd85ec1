"""Comparing the figures of the JSON with what people are shown."""

import re

UNITS = {"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}
SIZE = r"([\d.]+ [KMG]?B)"


def _is_size(text, wanted):
    """The text may be off by its last digit."""
    number, unit = text.split()
    return abs(float(number) - wanted / UNITS[unit]) < (0.1 if "." in number else 1)


def wait_sizes(terminal, pattern, *wanted):
    """Waits for a pattern in which each {} stands for the next of these sizes."""
    __tracebackhide__ = True

    def shows(screen):
        match = re.search(pattern.replace("{}", SIZE), screen, re.MULTILINE)
        return bool(match) and all(map(_is_size, match.groups(), wanted))

    terminal.wait_for(shows, f"{pattern} with {wanted}")


def count(number):
    return f"{number:,}"
