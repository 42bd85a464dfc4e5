"""Which of a CSV file's first rows names its columns, and whether a row of units follows it."""

import re
from dataclasses import dataclass
from itertools import pairwise

from kb.pages.logs.cells import UNIT, is_gap, is_value, read_date, read_number
from kb.pages.logs.csv_rows import Cells
from kb.pages.logs.doubt import Doubt

_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(rf"{UNIT}|[(\[].*[)\]]|[-–—]|units?:?|einheit|text|[ymd]+[-/.][ymd]+[-/.][ymd]+", re.I)


@dataclass
class Header:
    names: list[str]
    last_line: int
    doubt: Doubt | None = None


def given_header(top: list[Cells], lines: list[int]) -> Header:
    """The names in several rows are joined. One above a merged group stands for all of its columns."""
    rows = [row for row in top if row.line in lines]
    width = max((len(row.cells) for row in rows or top), default=0)
    levels = [[row.at(place) for place in range(width)] for row in rows]
    for level in levels[:-1]:
        for place in range(1, width):
            level[place] = level[place] or level[place - 1]
    names = [" ".join(filter(None, (level[place] for level in levels))) for place in range(width)]
    return Header(_distinct(names), rows[-1].last_line if rows else 0)


def find_header(top: list[Cells]) -> Header:
    if not top:
        return Header([], 0)
    rows = [row for row, below in pairwise([*top, top[-1]]) if not _is_comment(row, below)] or top
    first, *below = rows[(count := _titles(rows)) :]
    if below and _is_upper_row(first, below[0], below[1:]):
        cause = "may be the first row of a two-row header"
        setting = (
            f"header = {below[0].line}, or [{first.line}, {below[0].line}] to join both, or {first.line}"
        )
        return Header(_distinct(below[0].cells), below[0].last_line, Doubt(first.line, cause, setting))
    header = Header(_distinct(first.cells), first.last_line)
    if sum(len(row.filled) > 2 and not _is_title(row) for row in rows[:count]) > 1:
        setting = f"header = {first.line}, or header = {rows[0].line} for the table above"
        header.doubt = Doubt(first.line, "may start a second table", setting)
    elif below and _is_record(first, below[0]):
        setting = f"header = 0 if there is none, else header = {first.line}"
        header.doubt = Doubt(first.line, "reads like a record, and not like a header", setting)
    elif below and _is_units(below[0], below[1:]):
        header.last_line = below[0].last_line
    return header


def _is_comment(row: Cells, below: Cells) -> bool:
    """`# of items,cost` right above numbers is a header."""
    is_as_wide = len(row.filled) == len(below.cells) > 1
    return row.is_comment and not (is_as_wide and any(map(_kind, below.cells)))


def _titles(rows: list[Cells]) -> int:
    """How many rows stand above the header: titles, and details such as `Account:,123`."""
    count, width = 0, 0  # of the widest row so far that is no title
    for number, row in enumerate(rows):
        fits_next = any(len(other.cells) >= len(row.filled) for other in rows[number + 1 : number + 2])
        is_set_apart = row.follows_gap and len(row.filled) > width and fits_next
        # In a file of one column, a stray delimiter makes no header.
        is_usual = 2 * sum(len(other.cells) > 1 for other in rows[number:]) > len(rows) - number
        if _has_names(row) and is_usual and (is_set_apart or not width):
            count = number
        if not _is_title(row):
            width = max(width, row.filled[-1] + 1)
    return count


def _is_title(row: Cells) -> bool:
    first, *others = row.filled
    if others:
        return row.at(first).endswith(":") and not row.at(others[0]).endswith(":")
    return first == 0 or " " in row.at(first)


def _has_names(row: Cells) -> bool:
    """Dates may name the later columns."""
    return len(row.filled) > 1 and not _is_title(row) and not _kind(row.at(row.filled[0]))


def _kind(cell: str) -> str:
    """Years may name columns."""
    return "date" if read_date(cell) else "number" if read_number(cell) and not _YEAR.fullmatch(cell) else ""


def _is_record(row: Cells, below: Cells) -> bool:
    return any(_kind(row.at(place)) == (_kind(below.at(place)) or None) for place in row.filled)


def _words_above_values(row: Cells, below: list[Cells]) -> list[int]:
    """The places where it has a word, and the rows below it numbers or dates, if it has none itself."""
    if any(_kind(row.at(place)) for place in row.filled):
        return []
    columns = {place: [other.at(place) for other in below[:5]] for place in row.filled}
    given = {place: [cell for cell in cells if not is_gap(cell)] for place, cells in columns.items()}
    return [p for p, cells in given.items() if cells and all(map(is_value, cells)) and not is_gap(row.at(p))]


def _is_upper_row(row: Cells, lower: Cells, below: list[Cells]) -> bool:
    words = _words_above_values(lower, below)
    names = [row.at(place) for place in lower.filled]
    if "" in names or len(set(names)) < len(names):  # as merged cells leave them
        return _has_names(lower) and (bool(words) or ("" in names[1:] and len(row.cells) >= len(lower.cells)))
    is_detail = any(map(_kind, row.cells))  # such as the day of an export
    return len(words) > (0 if is_detail else 1) and not _is_units(lower, below)


def _is_units(row: Cells, below: list[Cells]) -> bool:
    """A word that is no known unit counts as one where only numbers follow it."""
    words = _words_above_values(row, below)
    others = {row.at(place) for place in row.filled if place not in words}
    return all(map(_UNIT.fullmatch, others)) and bool(words or others == {"-"} or not (below or row.at(0)))


def _distinct(names: list[str]) -> list[str]:
    header: dict[str, None] = {}
    for number, name in enumerate(map(str.strip, names), 1):
        while not name or name in header:
            name = f"{name or 'column'}_{number}"
        header[name] = None
    return list(header)
