"""The marks that apps read in running text: #tags and the ^ids of blocks."""

import re
from bisect import bisect_right
from itertools import islice, pairwise, takewhile
from unicodedata import category

from kb.pages.body import Body
from kb.pages.markdown import BLOCK_ID, Block, Container

_MOST = 500
_LONGEST_ITEM = 2000  # lines
_TAG = re.compile(r"#(?<![^\s*>|,]#)(?:\[\[([^\[\]\n]{1,200})\]\]|([^\x00-,.:-@\[-^`{-\xbf]{1,200}))")
_HTML_TAG = re.compile(r"<[a-zA-Z][^<>]*>")
_ID = re.compile(BLOCK_ID + r"|^[ \t]*id:: ([0-9a-f-]{36})$", re.MULTILINE)


def inline_tags(outside_code: str) -> list[str]:
    """A tag needs more than digits, so that issue #417 is none."""
    text = _HTML_TAG.sub("<>", outside_code) if " #" in outside_code and "<" in outside_code else outside_code
    tags = (spaced.strip() or _tag_start(word) for spaced, word in _TAG.findall(text)[: _MOST * 4])
    return list(dict.fromkeys(tag for tag in tags if tag.strip("0123456789/-")))[:_MOST]


def _tag_start(word: str) -> str:
    """Up to any punctuation or space outside ASCII."""
    ends = (at for at, char in enumerate(word) if char > "~" and category(char)[0] in "PZ")
    return word[: next(ends, None)].rstrip("/")


def block_ids(body: Body, first_line: int) -> list[tuple[str, int, int]]:
    """Each id with the first and the last line of its block."""
    if "^" not in body.prose and "id:: " not in body.prose:
        return []
    lines, found = body.written.split("\n"), []
    number = position = 0
    for match in islice(_ID.finditer(body.prose), _MOST * 10):
        number, position = number + body.prose.count("\n", position, match.start()), match.start()
        if not (match[1] and body.is_unshown(position)):
            first, last = _lines_named(body.blocks, lines, number)
            found.append((match[1] or match[2], first + first_line, last + first_line))
    return found


def _lines_named(blocks: list[Block], lines: list[str], number: int) -> tuple[int, int]:
    """By an id on the line `number`. On a line of its own, it names the whole list, table or quote above."""
    stands_alone = lines[number].lstrip(" \t>").startswith("^")
    after = bisect_right(blocks, number - 1 if stands_alone else number, key=lambda block: block.start)
    if not after:
        return number, number
    block = blocks[after - 1]
    if stands_alone:
        return block.top, number
    if block.within and (item := block.within[-1]).kind == "item":
        return item.start, max(number, _last_line(item, lines))
    return block.start, number


def _last_line(item: Container, lines: list[str]) -> int:
    """To the parser, a comment or text at the margin goes on with the item. To an outliner it does not."""
    below = range(item.start + 1, min(item.end, item.start + _LONGEST_ITEM))
    indented = takewhile(lambda number: not lines[number][:1].strip(), below)
    return max((number for number in indented if lines[number].strip()), default=item.start)


def bullet_sections(body: Body, first_line: int) -> list[tuple[int, int]]:
    """A heading in a bullet ends with that bullet. One with no bullets under it heads those after it."""
    parents = {
        outer.start
        for block in body.blocks
        for outer, inner in pairwise(block.within)
        if inner.kind == "item"
    }
    items = [b.within[-1] for b in body.blocks if b.kind == "heading" and b.within and b.start in parents]
    lines = body.written.split("\n") if items else []
    return [(item.start + first_line, _last_line(item, lines) + first_line) for item in items]
