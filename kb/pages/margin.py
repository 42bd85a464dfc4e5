"""A page's `#` headings and code fences, found by their lines alone: in linear time, without a parser."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING = re.compile(r"^( {0,3})(?:(#{1,6})(?:[ \t]+(.*))?|(`{3,})[^`\n]*|(~{3,}).*)$", re.MULTILINE)
_CLOSING = re.compile(r"^ {0,3}(`{3,}|~{3,})[ \t]*$", re.MULTILINE)


class Mark(NamedTuple):
    level: int  # of a heading; 0 for a fenced block
    text: str  # of a heading
    start: int  # offsets; `end` is past the last line's end
    end: int
    lines: range  # from 0
    is_certain: bool  # else it is indented, and may belong to a list, or it is never closed


def find_marks(body: str) -> Iterator[Mark]:
    """`body` has LF line ends."""
    position = line = 0
    while match := _OPENING.search(body, position):
        line += body.count("\n", position, match.start())
        last: re.Match[str] | None = match
        if fence := match[4] or match[5]:
            last = next((end for end in _CLOSING.finditer(body, match.end()) if fence in end[1]), None)
        position = last.end() + 1 if last else len(body)
        lines = range(line, line + body.count("\n", match.start(), position - 1) + 1)
        text = (match[3] or "").rstrip(" \t")
        bare = text.rstrip("#")
        text = bare if not bare or bare[-1] in " \t" else text
        is_certain = bool(last) and not match[1]
        yield Mark(len(match[2] or ""), text.strip(), match.start(), position, lines, is_certain)
        line = lines.stop
