"""A page as the pieces between which it may be cut: paragraphs, list items, table rows, code and fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from kb.base.phrases import size_of
from kb.pages.markdown import ASIDE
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
_RULE = re.compile(r"[\s*_=-]*$")
_FENCE = re.compile("```|~~~")
_UNDER_HEADER = re.compile(r"(?=.*\|)[\s|:]*-[\s|:-]*$")


@dataclass(slots=True)
class Piece:
    kind: Kind
    line: int
    text: str  # as written, with the empty lines after it
    indent: int = 0  # or a heading's level
    goes_on: bool = False  # from the piece before, since their block is too long

    @property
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
            if (text := part.lstrip("> \t\n")) and not (
                _FENCE.match(text) or _RULE.match(text) or _UNDER_HEADER.match(text)
            ):
                yield self.line + self.text.count("\n", 0, offset + len(part) - len(text)), text.rstrip()


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    return match.end() if (match := pattern.match(text, at)) else at


def find_pieces(parsed: ParsedPage) -> Iterator[Piece]:
    """In the page's order, without its comments."""
    for piece in (*_fields(parsed), *_blocks(parsed)):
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


def _blocks(parsed: ParsedPage) -> list[Piece]:
    written, lines = parsed.body.split("\n"), without_data(parsed.shown).split("\n")
    whole = {block.start: block for block in parsed.blocks if block.kind in _WHOLE}
    spans: list[tuple[Piece, list[str]]] = []
    # Open: the next line of text would belong to the last piece. Broken: a comment or a rule has followed it.
    is_open = is_broken = False
    number = 0
    while number < len(lines):
        block, line = whole.get(number), lines[number]
        end = max(block.end, number + 1) if block else number + 1
        bare = line[_end_of(QUOTE, line, 0) :]
        above = spans[-1][0].kind if is_open else None
        if not block and _RULE.match(bare):
            is_open = False
            is_broken = is_broken or line != written[number] or bool(bare.strip())
            if spans and not is_broken:
                spans[-1][1].append(line)
        elif above and not block and _UNDER_HEADER.match(bare):
            spans[-1][0].kind = "row"
            spans[-1][1].append(line)
        elif (kind := _WHOLE[block.kind] if block else _kind_of(bare, above)) is None:
            spans[-1][1].append(line)
        else:
            indent = len(bare.expandtabs(4)) - len(bare.expandtabs(4).lstrip())
            piece = Piece(kind, parsed.page.body_line + number, "", (block and block.level) or indent)
            spans.append((piece, lines[number:end]))
            is_open, is_broken = not (block or ASIDE.match(line)), False
        number = end
    return [replace(piece, text="\n".join([*own, ""])) for piece, own in spans]


def _kind_of(line: str, above: Kind | None) -> Kind | None:
    """None for a line that goes on with the piece above it."""
    if MARKER.match(line):
        return "item"
    if line.lstrip().startswith("|") or (above == "row" and "|" in line):
        return "row"
    if DEFINITION.match(line):
        return "definition"
    return "prose" if above in (None, "row") or ASIDE.match(line) else None


def _parts(piece: Piece) -> Iterator[Piece]:
    """Cut between lines of code or sentences, failing that between words, and failing that anywhere."""
    if piece.kind == "code":
        units = re.findall(r".*\n|.+", piece.text)
    else:
        units = [sentence for _, sentence in split_sentences(piece.text)]
    fitting = re.compile(rf"(?s).{{1,{_PART}}}\Z|.{{1,{_PART}}}\n|.{{1,{_PART}}}\s|.{{1,{_PART}}}")
    part = replace(piece, text="")
    for unit in (each for whole in units for each in fitting.findall(whole)):
        if len(part.text) + len(unit) > _PART and part.text.strip() and unit.strip():
            yield part
            kind: Kind = "code" if piece.kind == "code" else "prose"
            part = Piece(kind, part.line + part.text.count("\n"), "", piece.indent, goes_on=True)
        part.text += unit
    yield part
