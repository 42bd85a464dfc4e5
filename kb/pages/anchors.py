"""The marks that apps read in running text: #tags and the ^ids of blocks."""

import re
from unicodedata import category

from kb.pages.markdown import BLOCK_ID

_MOST = 500
_TAG = re.compile(r"#(?<!\S#)(?:\[\[([^\[\]\n]{1,200})\]\]|([^\x00-,.:-@\[-^`{-\xbf]{1,200}))")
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


def block_ids(outside_code: str, body: str, first_line: int) -> list[tuple[str, int, int]]:
    """Each id with the first and the last line of its block."""
    if "^" not in body and "id:: " not in body:
        return []
    lines, found = body.split("\n"), []
    number = position = 0
    for match in _ID.finditer(outside_code):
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
    if not stands_alone and (item := _ITEM.match(lines[first])):  # with the items under it
        below = lines[last + 1 : last + 500]
        last += next(
            (n for n, line in enumerate(below) if not line.startswith((item[1] + " ", item[1] + "\t"))),
            len(below),
        )
    return first, last
