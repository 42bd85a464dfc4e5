"""A page cut into passages: runs of pieces that belong together, and what each piece needs beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate, islice, pairwise

from kb.base.phrases import size_of
from kb.pages.markdown import MAX_LINES
from kb.pages.parse import ParsedPage
from kb.pages.piece_days import Days, days_of
from kb.pages.pieces import DEFINITION, LONGEST, OPENS_ASIDE, RST_DEFINITION, Piece, find_pieces

MAX_PIECES = 30_000
_USUAL = 800  # bytes of a passage
_SHORT = 400  # bytes of a lead-in or a warning that is worth repeating
_OPENS = re.compile(r"(?:<(?:Tab|TabItem|details)\b|\{[{%][<%]? *tab\b|(?<!:):::++ *+[^\s:])")
_CLOSES = re.compile(
    r"</(?:Tab|TabItem|details)>|\{[{%][<%]? *(?:/|end)tab\b|^[ \t]*+:::++[ \t]*+$", re.MULTILINE
)
_WARNS = re.compile(
    r"[\s>]*(?:\[!|!!! *|\?\?\?\+? *|:::+ *\{?|\.\. )(?:warning|caution|danger)", re.IGNORECASE
)
_LABEL = re.compile(r"(\*\*|__)[^\n]{1,200}\1:?|[^\n]{1,200}[?？][*_]*")
_LEADS_IN = re.compile(r"[:：][*_]*\Z")
_NUMBERED = re.compile(r"[\s>*_]*(?:(\d{1,3})[.)]\s|[^\W\d]+ (\d\d?)[*_]*(?:[:.)]\D|\n))")
_REFERENCE = re.compile(
    r"\[([^\[\]]{1,200})\](?![(:])|`([^`<]{1,200})`_|\b(\w[\w.-]{0,60}?)_\b|\|(\w{1,60})\|"
)


class Bond(IntEnum):
    """How firmly a piece holds to the one before it."""

    NONE = 0
    LOOSE = 1
    NEAR = 2
    STEP = 3
    FIRM = 4


# A run of pieces is cut at bonds of this strength only if it has more bytes than this.
_CUT_OVER = {Bond.NONE: 0, Bond.LOOSE: _USUAL, Bond.NEAR: 2 * _USUAL, Bond.STEP: LONGEST, Bond.FIRM: LONGEST}


@dataclass(slots=True)
class CutPage:
    """Pieces go by their numbers. But for `passages`, each list has an entry for every piece."""

    pieces: list[Piece]
    passages: list[range]
    needs: list[list[int]]  # its parent or lead-in, its section's warning, and its links' definitions
    bonds: list[Bond]
    days: list[Days]


def cut_page(parsed: ParsedPage, length: int) -> CutPage:
    pieces = list(islice(find_pieces(parsed, length), MAX_PIECES))
    if len(pieces) == MAX_PIECES:
        parsed.page.problems.append(("limit", f"has over {MAX_PIECES:,} blocks: no later one is shown"))
    elif parsed.shown.count("\n", 0, length) > MAX_LINES:
        parsed.page.problems.append(("limit", f"has over {MAX_LINES:,} lines: no later one is shown"))
    parents = list(_parents(pieces))
    days = days_of(pieces, parents, parsed.page.day)
    bonds = _bonds(pieces, parents, days)
    offsets = [0, *accumulate(size_of(piece.text) for piece in pieces)]
    runs = _cut(range(len(pieces)), Bond.NONE, bonds, offsets) if pieces else []
    needs = [
        sorted({*warnings, *definitions} | ({parent} if parent is not None else set()))
        for parent, warnings, definitions in zip(
            parents, _warnings(pieces, parents), _definitions(pieces), strict=True
        )
    ]
    return CutPage(pieces, [run for run in runs if _is_worth_showing(pieces, run.start)], needs, bonds, days)


def _is_worth_showing(pieces: list[Piece], first: int) -> bool:
    """A heading is shown with what it heads, so it is a passage only if it heads nothing."""
    piece, following = pieces[first], pieces[first + 1 : first + 2]
    return piece.kind != "heading" or all(p.kind == "heading" and p.indent <= piece.indent for p in following)


def _parents(pieces: list[Piece]) -> Iterator[int | None]:
    """For each, the piece that it makes no sense without: a parent item, lead-in, header row or label."""
    indenting: list[int] = []  # the open items and asides
    tagged: list[int] = []  # the open tabs and the like, which end at a closing tag
    label = lead_in = header = first = None
    for number, piece in enumerate(pieces):
        if piece.kind in ("heading", "field", "definition"):
            indenting, label, lead_in = [], None, None
            tagged = (
                tagged if piece.kind == "heading" and tagged and pieces[tagged[-1]].text[0] == "<" else []
            )
            first = None
            yield None
            continue
        if piece.goes_on:
            yield first
            continue
        while indenting and pieces[indenting[-1]].indent >= piece.indent:
            indenting.pop()
        is_label = piece.kind == "prose" and not indenting and bool(_LABEL.fullmatch(piece.bare))
        header = header if piece.kind == "row" and pieces[number - 1].kind == "row" else None
        is_aside = bool(OPENS_ASIDE.match(piece.text))
        near = (header, *indenting[-1:], lead_in if piece.kind != "prose" or is_aside else None)
        first = next((n for n in (*near, *tagged[-1:], None if is_label else label) if n is not None), None)
        yield first
        if piece.kind == "row" and header is None:
            header = number
        if piece.kind == "item" or is_aside:
            indenting.append(number)
        elif piece.kind == "prose" and not indenting:
            lead_in = number if _LEADS_IN.search(piece.bare) or size_of(piece.text) <= _SHORT else None
            label = number if is_label else label
        if piece.kind != "code":
            ends = [match.end() for match in _CLOSES.finditer(piece.text)]
            del tagged[max(len(tagged) - len(ends), 0) :]
            if _OPENS.search(piece.text, max(ends, default=0)):
                tagged.append(number)


def _bonds(pieces: list[Piece], parents: list[int | None], days: list[Days]) -> list[Bond]:
    bonds = [Bond.NONE]
    steps: dict[int, int] = {}  # by indent: the last numbered piece of this section
    for number, (before, piece) in enumerate(pairwise(pieces), 1):
        parent = parents[number]
        if {before.kind, piece.kind} & {"heading", "field", "definition"}:
            bond, steps = Bond.NONE, {}
        elif days[number].under != days[number - 1].under and not _introduces(before):
            bond = Bond.NONE
        elif _completes(before, piece) or parent == number - 1:
            bond = Bond.FIRM
        elif (
            _is_same_quote(before, piece)
            or before.kind == "code"
            or (parent is not None and pieces[parent].kind == "item")
        ):
            bond = Bond.NEAR
        else:
            bond = Bond.LOOSE
        bonds.append(bond)
        if piece.kind != "code" and (numbered := _NUMBERED.match(piece.text)):
            last = steps.get(piece.indent)
            if last is not None and (int(numbered[1] or numbered[2]) > 1 or parents[last] == parent):
                bonds[last + 1 :] = [each and max(each, Bond.STEP) for each in bonds[last + 1 :]]
            steps[piece.indent] = number
    return bonds


def steps_under_headings(pieces: list[Piece]) -> Iterator[int]:
    """The pieces that go on with a procedure whose steps are numbered headings. Long ones are chapters."""
    last: dict[int, tuple[int, int]] = {}  # by level: the open heading, if it is numbered, and its number
    for number, piece in enumerate(pieces):
        if piece.kind == "heading":
            before = last.get(piece.indent)
            last = {level: each for level, each in last.items() if level < piece.indent}
            if numbered := _NUMBERED.match(piece.text.lstrip("# ")):
                last[piece.indent] = number, int(numbered[1] or numbered[2])
                if before and before[1] + 1 == last[piece.indent][1]:
                    size = sum(size_of(each.text) for each in pieces[before[0] : number])
                    if size <= _USUAL:
                        yield from range(before[0] + 2, min(number + 2, len(pieces)))
                    elif size <= LONGEST:  # only the heading: the next step is pointed to, and not drawn in
                        yield number


def _completes(before: Piece, piece: Piece) -> bool:
    if piece.goes_on or piece.kind == "code" or _introduces(before) or _CLOSES.match(piece.bare):
        return True
    return (piece.indent > 0 and piece.kind != "item") or piece.text.startswith(": ")


def _introduces(piece: Piece) -> bool:
    is_prose = piece.kind == "prose"
    return is_prose and bool(_LEADS_IN.search(piece.bare) or _LABEL.fullmatch(piece.bare))


def _cut(run: range, at: Bond, bonds: list[Bond], offsets: list[int]) -> list[range]:
    """At its weakest bonds first. Short neighbours are joined again."""
    if offsets[run.stop] - offsets[run.start] <= _CUT_OVER[at]:
        return [run]
    starts = [run.start, *(number for number in run[1:] if bonds[number] <= at), run.stop]
    found: list[range] = []
    for start, stop in pairwise(starts):
        if found and at > Bond.NONE and _fit_together(found[-1].start, start, stop, offsets):
            found[-1] = range(found[-1].start, stop)
        elif at < Bond.FIRM:
            found += _cut(range(start, stop), Bond(at + 1), bonds, offsets)
        else:
            found.append(range(start, stop))
    return found


def _fit_together(first: int, second: int, stop: int, offsets: list[int]) -> bool:
    """A scrap joins its neighbour even if that is full."""
    sizes = offsets[second] - offsets[first], offsets[stop] - offsets[second]
    return sum(sizes) <= _USUAL or (min(sizes) <= _USUAL // 5 and sum(sizes) <= 2 * _USUAL)


def _warnings(pieces: list[Piece], parents: list[int | None]) -> list[list[int]]:
    """A quote or callout that opens a section holds for its subsections too. A warning holds for its own."""
    found: list[list[list[int]]] = []  # the lists are shared, since a warning may follow what it is about
    opening: list[tuple[int, list[int]]] = [(0, [])]  # by the level of each open heading
    own: list[int] = []
    aside = None
    for number, piece in enumerate(pieces):
        if piece.kind == "heading":
            opening = [*(entry for entry in opening if entry[0] < piece.indent), (piece.indent, [])]
            own, aside = [], None
        elif piece.kind in ("prose", "item"):
            is_first = number == 0 or pieces[number - 1].kind in ("heading", "field")
            if is_first and (piece.text[0] == ">" or piece.text[:3] in ("!!!", ":::")):
                aside = number, opening[-1][1]
            elif _WARNS.match(piece.text) and not own:
                aside = number, own
            elif aside and not (parents[number] == aside[0] or _is_same_quote(pieces[number - 1], piece)):
                aside = None
            if aside and sum(size_of(each.text) for each in pieces[aside[0] : number + 1]) <= _SHORT:
                aside[1].append(number)
            else:
                aside = None
        found.append([own, *(numbers for _, numbers in opening)] if piece.kind != "field" else [])
    return [[number for numbers in each for number in numbers] for each in found]


def _is_same_quote(before: Piece, piece: Piece) -> bool:
    return piece.text.lstrip()[0] == ">" and not before.text.endswith("\n\n")


def _definitions(pieces: list[Piece]) -> list[list[int]]:
    """Those of the reference links and footnotes in each piece."""
    defined = {
        _label_of(match): number
        for number, piece in enumerate(pieces)
        if piece.kind == "definition"
        and (match := DEFINITION.match(piece.bare.partition("\n")[0]) or RST_DEFINITION.match(piece.text))
    }
    return [
        [defined[label] for label in map(_label_of, _REFERENCE.finditer(piece.text)) if label in defined]
        if defined and piece.kind != "code"
        else []
        for piece in pieces
    ]


def _label_of(match: re.Match[str]) -> str:
    return " ".join(match[match.lastindex or 0].casefold().split())
