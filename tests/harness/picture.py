"""Turns a terminal's screen, as tmux captures it with colours, into an SVG picture."""

import html
import itertools
import re
from dataclasses import dataclass, replace
from typing import Iterator, Optional

WIDTH, HEIGHT, MARGIN = 9, 18, 10
BASIC = "000000 cd3131 0dbc79 c9b400 2472c8 bc3fbc 11a8cd e5e5e5".split()
FILLS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class Style:
    text: Optional[str] = None
    background: Optional[str] = None
    bold: bool = False
    dim: bool = False
    reverse: bool = False


def _color(number: int) -> str:
    if number < 16:
        return "#" + BASIC[number % 8]
    if number >= 232:
        return "#" + f"{8 + 10 * (number - 232):02x}" * 3
    levels = [(number - 16) // unit % 6 for unit in (36, 6, 1)]
    return "#" + "".join(f"{level and 55 + 40 * level:02x}" for level in levels)


def _apply(style: Style, parameters: str) -> Style:
    codes = iter(int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if 30 <= code <= 49:
            color = None if code % 10 == 9 else _color(code % 10)
            if code % 10 == 8 and next(codes) == 5:
                color = _color(next(codes))
            style = (
                replace(style, text=color)
                if code < 40
                else replace(style, background=color)
            )
        elif code in (1, 2, 22):
            style = replace(style, bold=code == 1, dim=code == 2)
        elif code in (7, 27):
            style = replace(style, reverse=code == 7)
        elif code == 0:
            style = Style()
    return style


def _cells(screen: str) -> Iterator[tuple[int, int, str, Style]]:
    style = Style()
    for y, line in enumerate(screen.splitlines()):
        x = 0
        for parameters, character in re.findall(r"\033\[([\d;]*)m|(.)", line):
            if character:
                yield y, x, character, style
                x += 1
            else:
                style = _apply(style, parameters)


def _box(x: int, y: int, cells: int, share: float, color: str) -> str:
    height = round((HEIGHT - 1) * share)
    return (
        f'<rect x="{x * WIDTH}" y="{(y + 1) * HEIGHT - 1 - height}" '
        f'width="{cells * WIDTH}" height="{height}" fill="{color}"/>'
    )


def _run(x: int, y: int, text: str, style: Style, ink: str, paper: str) -> str:
    ink, background = style.text or ink, style.background
    if style.reverse:
        ink, background = background or paper, ink
    shapes = _box(x, y, len(text), 1, background) if background else ""
    if text[0] in FILLS:
        return shapes + _box(x, y, len(text), (FILLS.index(text[0]) + 1) / 8, ink)
    shown = [(x + i, letter) for i, letter in enumerate(text) if letter != " "]
    if not shown:
        return shapes
    places = " ".join(str(column * WIDTH) for column, _ in shown)
    look = ' font-weight="bold"' * style.bold + ' opacity=".6"' * style.dim
    letters = html.escape("".join(letter for _, letter in shown))
    return (
        f'{shapes}<text x="{places}" y="{y * HEIGHT + 14}" fill="{ink}"{look}>'
        f"{letters}</text>"
    )


def picture(screen: str, columns: int, light: bool = False) -> str:
    ink, paper = ("#1c1e22", "#ffffff") if light else ("#d8dce2", "#16181d")
    width = columns * WIDTH + 2 * MARGIN
    height = len(screen.splitlines()) * HEIGHT + 2 * MARGIN
    runs = []
    for (y, style, _), group in itertools.groupby(
        _cells(screen), lambda cell: (cell[0], cell[3], FILLS.find(cell[2]))
    ):
        cells = list(group)
        text = "".join(cell[2] for cell in cells)
        runs.append(_run(cells[0][1], y, text, style, ink, paper))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-size="15" shape-rendering="crispEdges" '
        'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace">\n'
        f'<rect width="{width}" height="{height}" rx="6" fill="{paper}"/>\n'
        f'<g transform="translate({MARGIN} {MARGIN})">{"".join(runs)}</g></svg>\n'
    )
