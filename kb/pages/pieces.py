"""A page as the pieces between which it may be cut: paragraphs, list items, table rows, code and fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Literal

from kb.base.phrases import size_of
from kb.pages.markdown import ASIDE, Block, first_lines, with_gaps
from kb.pages.parse import TITLE_KEYS, ParsedPage
from kb.pages.sentences import split_sentences
from kb.pages.unshown import without_data

Kind = Literal["field", "heading", "prose", "item", "row", "code", "definition"]

LONGEST = 3000  # bytes: with its heading and a few names, it still fits in an answer
_PART = 700  # characters, of a block that is longer
_MOST_FIELDS = 100
_WHOLE: dict[str, Kind] = {"heading": "heading", "code": "code"}  # blocks that are one piece
IN_HEADLINE = (*TITLE_KEYS, "linktitle", "slug", "type")
QUOTE = re.compile(r"(?:[ \t]{0,8}> ?)*")
MARKER = re.compile(r"[ \t]*(?:[-+*]|(\d{1,9})[.)])[ \t]+(?=\S)")
DEFINITION = re.compile(r" {0,3}\[(\^[^\[\]]+(?=\]:)|[^\[\]]+(?=\]:\s*\S+(?:\s+[\"'(].*)?\s*$))\]:\s*")
RST_DEFINITION = re.compile(r"\.\. +(?:_`?([^:`]+)`?:|\[(\S+)\]|\|([^|]+)\|)\s")
OPENS_ASIDE = re.compile(rf"{ASIDE.pattern}|[ \t]*+\.\. [\w:-]+::")  # or a directive of reStructuredText
_RULE = re.compile(r"[\s*_=-]*$")
UNDER_HEADER = re.compile(r"(?=.*\|)[\s|:]*-[\s|:-]*$")


@dataclass
class Piece:
    kind: Kind
    line: int
    text: str  # as written, with the empty lines after it
    indent: int = 0  # or a heading's level
    goes_on: bool = False  # from the piece before, since their block is too long

    @cached_property
    def bare(self) -> str:
        """Without the marks of a quote or a list item that open it."""
        return self.text[self.start :].rstrip("> \t\n")

    @property
    def start(self) -> int:
        at = _end_of(QUOTE, self.text, 0)
        return _end_of(MARKER, self.text, at) if self.kind == "item" else at

    def statements(self) -> Iterator[tuple[int, str]]:
        """Its sentences or, where it has none, its lines. Each with its line."""
        if self.kind in ("prose", "item"):
            parts = list(split_sentences(self.text, self.start))
        else:
            parts = [(each.start(), each[0]) for each in re.finditer(".+", self.text)]
        for offset, part in parts:
            text = part.lstrip("> \t\n")
            if not (_RULE.match(text) or UNDER_HEADER.match(text) or text.startswith(("```", "~~~"))):
                yield self.line + self.text.count("\n", 0, offset + len(part) - len(text)), text.rstrip()


@dataclass(slots=True)
class _Span:
    kind: Kind
    start: int  # lines of the body
    end: int
    level: int = 0


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    return match.end() if (match := pattern.match(text, at)) else at


def find_pieces(parsed: ParsedPage, length: int | None = None) -> Iterator[Piece]:
    """In the page's order, without its comments. With `length`, of only so much of its body."""
    for piece in chain(_fields(parsed), _body_pieces(parsed, length)):
        yield from _parts(piece) if size_of(piece.text) > LONGEST else [piece]


def _fields(parsed: ParsedPage) -> Iterator[Piece]:
    line, position = 1, 0
    for entry in parsed.matter.entries(parsed.text)[:_MOST_FIELDS]:
        line, position = line + parsed.text.count("\n", position, entry.start), entry.start
        if (values := parsed.matter.values(entry.key)) and entry.key not in IN_HEADLINE:
            written = parsed.text[entry.start : entry.end]
            if written.count("#") > "".join(values).count("#"):  # it has a comment
                written = f"{entry.key}: {', '.join(values)}"
            yield Piece("field", line, without_data(written))


def _body_pieces(parsed: ParsedPage, length: int | None) -> Iterator[Piece]:
    written, lines = first_lines(parsed.body), first_lines(parsed.readable[:length])
    for span in _spans(parsed.blocks, lines):
        end = span.end
        # The empty lines after it, up to a comment or a rule.
        while end < len(lines) and lines[end] == written[end] and not lines[end].strip("> \t"):
            end += 1
        first = lines[span.start]
        first = first[_end_of(QUOTE, first, 0) :].expandtabs(4)
        text = "\n".join([*lines[span.start : end], ""])
        yield Piece(
            span.kind,
            parsed.page.body_line + span.start,
            text,
            span.level or len(first) - len(first.lstrip()),
        )


def _spans(blocks: list[Block], lines: list[str]) -> Iterator[_Span]:
    """One for each block, but that a table's rows, and items that the parser left as text, stand apart."""
    last = None
    for block in with_gaps(blocks, len(lines)):
        if block.kind in _WHOLE:
            yield from filter(None, [last, _Span(_WHOLE[block.kind], block.start, block.end, block.level)])
            last = None
            continue
        for number in range(block.start, block.end):
            line = lines[number]
            line = line[_end_of(QUOTE, line, 0) :]
            if _RULE.match(line):
                continue
            above = last if last and last.end == number else None
            if above and number == block.start and not _joins(above, block, line):
                above = None
            if above and UNDER_HEADER.match(line):
                above.kind, above.end = "row", number + 1
            elif kind := _kind_of(line, above.kind if above else None):
                yield from filter(None, [last])
                last = _Span(kind, number, number + 1)
            elif above:
                above.end += 1
    yield from filter(None, [last])


def _joins(above: _Span, block: Block, line: str) -> bool:
    """A footnote stays with its label, a definition with its term, and `>}}` with its shortcode."""
    return (above.kind == "definition" and bool(block.within)) or line.startswith((":", "}}"))


def _kind_of(line: str, above: Kind | None) -> Kind | None:
    """None for a line that goes on with the piece above it."""
    if MARKER.match(line):
        return "item"
    if line.lstrip().startswith("|") or (above == "row" and "|" in line):
        return "row"
    if DEFINITION.match(line) or RST_DEFINITION.match(line + "\n"):
        return "definition"
    return "prose" if above in (None, "row") or OPENS_ASIDE.match(line) else None


def _parts(piece: Piece) -> Iterator[Piece]:
    """Cut between lines of code or sentences, failing that between words, and failing that anywhere."""
    if piece.kind == "code":
        units = re.findall(r".*\n|.+", piece.text)
    else:
        units = [sentence for _, sentence in split_sentences(piece.text)]
    fitting = re.compile(rf"(?s).{{1,{_PART}}}\Z|.{{1,{_PART}}}\n|.{{1,{_PART}}}\s|.{{1,{_PART}}}")
    part = replace(piece, text="")
    for unit in (each for whole in units for each in fitting.findall(whole)):
        if len(part.text) + len(unit) > _PART and unit.strip() and part.text.strip():
            yield part
            kind: Kind = "code" if piece.kind == "code" else "prose"
            part = Piece(kind, part.line + part.text.count("\n"), "", piece.indent, goes_on=True)
        part.text += unit
    yield part
