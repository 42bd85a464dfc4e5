"""The one reading of a log: JSON Lines or CSV to its records, and to the lines that are none."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from kb.base.config import Config
from kb.base.encoding import decode, split_lines
from kb.base.files import MIB, read_whole
from kb.base.names import CSV_LOG_SUFFIXES
from kb.base.phrases import counted
from kb.pages import privacy
from kb.pages.files import content_hash
from kb.pages.front_matter import flat_fields

MAX_LOG_BYTES = 256 * MIB
_TOP_LINES = 30
_QUOTED = re.compile(r'"[^"]*"')
Row = dict[str, Any]


@dataclass(slots=True)
class Entry:
    line: int
    id: str
    row: Row


class Log:
    def __init__(self, path: str, text: str) -> None:
        self.is_csv = path.lower().endswith(CSV_LOG_SUFFIXES)
        self.header: list[str] = []
        self.delimiter = "\t" if path.lower().endswith(".tsv") else ","
        self.problems: list[tuple[int, str]] = []  # each with its line
        self.entries: dict[str, Entry] = {}  # by id; of several with one id, the last
        self.superseded = 0
        lines, repeats = split_lines(text), Counter[str]()
        for line, row in self._csv_rows(lines) if self.is_csv else self._json_rows(lines):
            if not (id := own_id(row)):
                id = content_hash(orjson.dumps(row))
                repeats[id] += 1  # the same thing may have happened twice
                id += f"-{repeats[id]}" if repeats[id] > 1 else ""
            self.superseded += id in self.entries
            self.entries[id] = Entry(line, id, row)

    def _json_rows(self, lines: list[str]) -> Iterator[tuple[int, Row]]:
        for number, line in enumerate(lines, 1):
            try:
                if isinstance(row := orjson.loads(line.lstrip("\ufeff")), dict):
                    orjson.dumps(row)  # it reads deeper nesting than it writes
                    yield number, row
                else:
                    self.problems.append((number, "is not a JSON object"))
            except (ValueError, TypeError) as error:
                if line.strip():
                    self.problems.append((number, f"is not JSON ({getattr(error, 'msg', error)})"))

    def _csv_rows(self, lines: list[str]) -> Iterator[tuple[int, Row]]:
        """After a bad row it goes on from the next line, so that an open quote hides nothing."""
        start = self._find_header(lines)
        while start < len(lines):
            offset, rest = start, (lines[number] + "\n" for number in range(start, len(lines)))
            reader = csv.reader(rest, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    if "".join(cells).strip() and not self.header:
                        self.header = _distinct(cells)
                    elif "".join(cells).strip():
                        yield start + 1, self._named(cells)
                    start = offset + reader.line_num
            except csv.Error as error:
                start += 1
                self.problems.append((start, f"is not a row ({error})"))

    def _find_header(self, lines: list[str]) -> int:
        """Sets the delimiter. Above a table's header, a spreadsheet may put a title, comments or `sep=;`."""
        top = {n: _QUOTED.sub("x", line) for n, line in enumerate(lines[:_TOP_LINES]) if line.strip(" ,;\t")}
        texts = [line for line in top.values() if line[0] != "#"]
        # The mark that most lines have, and of several, the one that the first such line has most.
        self.delimiter = max(
            (self.delimiter, ",", ";", "\t"),
            key=lambda mark: (
                sum(mark in line for line in texts),
                next((line.count(mark) for line in texts if mark in line), 0),
            ),
        )
        wide = [
            number
            for number, line in top.items()
            if sum(bool(cell.strip()) for cell in line.split(self.delimiter)) > 1 and line[:2] != "# "
        ]
        return wide[0] if len(wide) > len(top) / 2 or (wide and lines[0].startswith("sep=")) else 0

    def _named(self, cells: list[str]) -> Row:
        if len(cells) != len(self.header):
            raise csv.Error(f"it has {counted(len(cells), 'cell')}, and the header {len(self.header)}")
        return dict(zip(self.header, cells, strict=True))


def read_log(config: Config, path: str) -> Log:
    """Raises OSError."""
    return Log(path, decode(read_whole(config.file(path), MAX_LOG_BYTES)))


def _distinct(names: list[str]) -> list[str]:
    header: list[str] = []
    for number, name in enumerate(map(str.strip, names), 1):
        header.append(name if name and name not in header else f"{name or 'column'}_{number}")
    return header


def own_id(row: Row) -> str | None:
    given = row["id"] if "id" in row else next((row[key] for key in row if key.lower() == "id"), None)
    return " ".join(str(given).split()) if type(given) in (str, int, float) else None


def marks_of(row: Row) -> tuple[bool, bool]:
    """Whether it is private, and whether a draft, as a page with that front matter would be."""
    if not privacy.may_hide(orjson.dumps(row).decode()):
        return False, False
    fields = flat_fields(row)
    return privacy.says_private(fields), privacy.says_draft(fields)
