"""A CSV file's lines to rows of cells."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

DELIMITERS = ",;\t|"
TOP_LINES = 50
_TOP_CHARS = 256 * 1024
_SNIFFED_CHARS = 1000  # of a line
_QUOTED = re.compile(rf'(?<![^{DELIMITERS}\n ])"(?:[^"]|"")*+"(?![^{DELIMITERS}\n])')
_COMMENT = ("# ", "```", "sep=")


@dataclass(slots=True)
class Cells:
    line: int
    last_line: int
    cells: list[str]
    follows_gap: bool  # an empty row stands above it

    @property
    def filled(self) -> list[int]:
        return [place for place, cell in enumerate(self.cells) if cell.strip()]

    def at(self, place: int) -> str:
        return self.cells[place].strip() if place < len(self.cells) else ""

    @property
    def is_comment(self) -> bool:
        """Or a code fence, or Excel's note of the delimiter."""
        return self.cells[0].startswith(_COMMENT)


def find_delimiter(text: str, usual: str) -> str:
    if declared := re.match(rf'"?sep=([{DELIMITERS}])', text):
        return declared[1]
    # Without quoted cells, since a sample that ends inside one would mislead.
    lines = _QUOTED.sub("x", text[:_TOP_CHARS].replace("\0", "")).split("\n")
    rows = [line[:_SNIFFED_CHARS] for line in lines if line.strip() and not line.startswith(_COMMENT)]
    sample = "\n".join(rows[:TOP_LINES]) + "\n"
    present = [mark for mark in DELIMITERS if mark in sample]
    if len(present) < 2:
        return present[0] if present else usual
    from clevercsv import Sniffer  # takes longer to import than most logs take to read

    dialect = Sniffer().sniff(sample, delimiters=present)
    return (dialect and dialect.delimiter) or usual


def split_rows(
    lines: list[str], delimiter: str, width: int | None, start: int, problems: list[tuple[int, str]]
) -> Iterator[Cells]:
    """Those that are not empty, from the line after `start`. A row with over `width` cells is a problem.

    The lines that a bad row swallowed are read again, so that an open quote hides nothing. Each is then
    read alone, or a quote on every line would take quadratic time.
    """
    swallowed, follows_gap = 0, False
    while start < len(lines):
        offset, stop = start, start + 1 if start < swallowed else len(lines)
        rest = (lines[number] + "\n" for number in range(start, stop))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if width and "".join(cells[width:]).strip():
                    raise csv.Error(f"it has {len(cells)} cells, and the header {width}")
                if not (is_empty := not "".join(cells).strip()):
                    yield Cells(start + 1, offset + reader.line_num, cells, follows_gap)
                start, follows_gap = offset + reader.line_num, is_empty
        except csv.Error as error:
            start, swallowed = start + 1, max(swallowed, offset + reader.line_num - 1)
            problems.append((start, f"is not a row ({error})"))
