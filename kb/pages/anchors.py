"""The marks that apps read in running text: #tags and the ^ids of blocks."""

import re
from unicodedata import category

from kb.pages.markdown import BLOCK_ID, Block

_MOST = 500
_TAG = re.compile(r"#(?<![^\s*>|,]#)(?:\[\[([^\[\]\n]{1,200})\]\]|([^\x00-,.:-@\[-^`{-\xbf]{1,200}))")
_HTML_TAG = re.compile(r"<[a-zA-Z][^<>]*>")
_ID = re.compile(BLOCK_ID + r"|^[ \t]*id:: ([0-9a-f-]{36})$", re.MULTILINE)
_ITEM = re.compile(r"([ \t]*)(?:[-+*]|\d{1,9}[.)])(?:[ \t]|$)")


def inline_tags(outside_code: str) -> list[str]:
    """A tag needs more than digits, so that issue #417 is none."""
    text = _HTML_TAG.sub("<>", outside_code) if " #" in outside_code and "<" in outside_code else outside_code
    tags = (spaced.strip() or _tag_start(word) for spaced, word in _TAG.findall(text)[: _MOST * 4])
    return list(dict.fromkeys(tag for tag in tags if tag.strip("0123456789/-")))[:_MOST]


def _tag_start(word: str) -> str:
    """Up to any punctuation or space outside ASCII."""
    ends = (at for at, char in enumerate(word) if char > "~" and category(char)[0] in "PZ")
    return word[: next(ends, None)].rstrip("/")


def block_ids(seen: str, outside_code: str, body: str, first_line: int) -> list[tuple[str, int, int]]:
    """Each id with the first and the last line of its block. `seen` has comments blanked too."""
    if "^" not in body and "id:: " not in body:
        return []
    lines, found = body.split("\n"), []
    number = position = 0
    for match in _ID.finditer(outside_code):
        if match[1] and seen[match.start()] != "^":
            continue
        number, position = number + body.count("\n", position, match.start()), match.start()
        first, last = _block_of(lines, number, stands_alone=lines[number].lstrip(" \t>").startswith("^"))
        found.append((match[1] or match[2], first + first_line, last + first_line))
        if len(found) == _MOST * 10:
            break
    return found


def _block_of(lines: list[str], number: int, stands_alone: bool) -> tuple[int, int]:
    """An id on a line of its own names the whole list, table or quote above it."""
    first = last = number
    if stands_alone and first > 1 and not lines[first - 1].strip():
        first -= 2
    in_fence = False
    while first and number - first < 500:
        in_fence ^= lines[first].lstrip().startswith(("```", "~~~"))
        is_start = not lines[first - 1].strip() or re.match(r"#{1,6} ", lines[first - 1])
        if not in_fence and (is_start or (_ITEM.match(lines[first]) and not stands_alone)):
            break
        first -= 1
    return first, last if stands_alone else _end_of_item(lines, first, last)


def _end_of_item(lines: list[str], first: int, last: int) -> int:
    """With the lines under it, where a list item opens on the line `first`."""
    item = _ITEM.match(lines[first])
    for number in range(last + 1, min(last + 2000, len(lines))) if item else ():
        if item and lines[number].strip():
            if not lines[number].startswith((item[1] + " ", item[1] + "\t")):
                break
            last = number
    return last


def bullet_sections(body: str, headings: list[Block], first_line: int) -> list[tuple[int, int]]:
    """A heading in a bullet ends with that bullet. One with nothing under it heads the bullets after it."""
    lines = body.split("\n") if headings and ("- #" in body or "* #" in body) else []
    spans = [(h.start, _end_of_item(lines, h.start, h.start)) for h in headings if lines]
    return [
        (first + first_line, last + first_line)
        for first, last in spans
        if any(map(_ITEM.match, lines[first + 1 : last + 1]))
    ]
