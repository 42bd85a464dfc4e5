"""A page's text in pieces small enough for `kb context` to load one at a time."""

from typing import NamedTuple

from kb.pages.margin import find_marks
from kb.records import Page


class Chunk(NamedTuple):
    first: int  # lines of the file, from 1
    last: int
    section: int  # 0 before the first heading, else the heading's place in the outline, from 1
    text: str


def split_chunks(page: Page, lines: list[str], size: int) -> list[Chunk]:
    """Each section, cut between lines (at a blank one where it can be) into about `size` characters."""
    starts = [page.body_line, *(line for _, _, line in page.outline)]
    ends = [*(line - 1 for line in starts[1:]), len(lines)]
    chunks = []
    for section, (start, end) in enumerate(zip(starts, ends, strict=True)):
        for first, last in _cuts(lines, start, min(end, len(lines)), size):
            while first <= last and not lines[first - 1].strip():
                first += 1
            while first <= last and not lines[last - 1].strip():
                last -= 1
            if first <= last:
                chunks.append(Chunk(first, last, section, "\n".join(lines[first - 1 : last])))
    return chunks


def _cuts(lines: list[str], start: int, end: int, size: int) -> list[tuple[int, int]]:
    spans = []
    first, length = start, 0
    unindented = "\n".join(line.lstrip() for line in lines[start - 1 : end])  # so that fences in lists count
    fenced = {start + line for mark in find_marks(unindented) for line in mark.lines}
    for number in range(start, end + 1):
        line = lines[number - 1]
        if length > size // 4 and (length + len(line) > 2 * size):
            spans.append((first, number - 1))
            first, length = number, 0
        length += len(line) + 1
        if length >= size and number not in fenced and not line.strip():
            spans.append((first, number))
            first, length = number + 1, 0
    return [*spans, (first, end)]
