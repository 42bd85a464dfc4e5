"""The blocks that indexing needs, without parsing the text that can hold none of them.

markdown-it is most of the cost of indexing. A heading or fence at the margin, or a letter there
after a blank line, closes every open block, so the pieces between them can be parsed apart, or skipped.
"""

import re
from collections.abc import Callable, Iterator

from kb.pages.margin import find_marks
from kb.pages.markdown import Block, block_at, is_parseable, parse_blocks

_PARAGRAPH_START = re.compile(r"(?<=\n\n)(?=[A-Za-z])")
# HTML and an indented fence can run on through a line at the margin.
_RUNS_ON = re.compile(r"^ {0,3}(?:<|```|~~~)", re.MULTILINE)
_RUNS_ON_AT_ANY_DEPTH = re.compile(r"^[ \t]*(?:<|```|~~~)", re.MULTILINE)
_MAY_HOLD_HEADING_OR_CODE = re.compile(
    r"^(?:\[\^.*?\])?[ >*+\-0-9.):~]*(?:[#\t]|```|~~~|    )|^ *[=-]+[ \t]*$", re.MULTILINE
)
_MAX_PIECES_PARSED = 300


def skim_blocks(body: str, is_enough: Callable[[list[Block]], bool], indented_code: bool) -> list[Block]:
    """Of `parse_blocks(body)`: every heading and code block, and all others until `is_enough` of them."""
    pieces = list(_pieces(body)) if is_parseable(body) and "\0" not in body else None
    runs_on = _RUNS_ON if indented_code else _RUNS_ON_AT_ANY_DEPTH
    if pieces is None or any(isinstance(piece, str) and runs_on.search(piece) for _, piece in pieces):
        return parse_blocks(body, indented_code)
    blocks: list[Block] = []
    enough, parsed = False, 0
    for line, piece in pieces:
        if isinstance(piece, Block):
            blocks.append(piece)
            continue
        if piece.isspace() or (enough and not _MAY_HOLD_HEADING_OR_CODE.search(piece)):
            continue
        for part in _PARAGRAPH_START.split(piece):
            if not enough or _MAY_HOLD_HEADING_OR_CODE.search(part):
                parsed += 1
                if parsed > _MAX_PIECES_PARSED:
                    return parse_blocks(body, indented_code)
                blocks += [_moved(block, line) for block in parse_blocks(part, indented_code)]
                enough = enough or is_enough(blocks)
            line += part.count("\n")
    return blocks


def _moved(block: Block, lines: int) -> Block:
    opened = block.level + lines if block.kind in ("quote", "item", "aside") else block.level
    return Block(block.kind, block.start + lines, block.end + lines, block.text, opened)


def _pieces(body: str) -> Iterator[tuple[int, Block | str]]:
    """The headings and fences at the margin, and the text between them, each with its first line."""
    position = line = 0
    for mark in find_marks(body):
        if mark.is_certain and not mark.text.startswith("$$"):  # others are for the parser to judge
            yield line, body[position : mark.start]
            yield mark.lines.start, block_at(mark)
            position, line = mark.end, mark.lines.stop
    yield line, body[position:]
