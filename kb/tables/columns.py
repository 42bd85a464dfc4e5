"""A log's records as columns, each with only the cells that it has."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from kb.pages.logs.cells import NULL_MARKS
from kb.pages.logs.doubt import Doubt
from kb.pages.logs.ids import own_id
from kb.pages.logs.log import Log

Readings = Mapping[str, Any]  # what a cell means, by decimal mark or by order of day and month


@dataclass
class Column:
    name: str
    values: dict[int, Any]  # by line, without nulls
    type: str = "TEXT"  # as SQLite declares it
    kind: str = "text"  # or number, or date
    doubt: Doubt | None = None
    readings: dict[str, Readings] = field(default_factory=dict)  # by cell, in the order of the file
    convention: str | None = None  # the decimal mark or the order that holds

    def first_of(self, cells: Container[str]) -> tuple[int, str]:
        return next((line, cell) for line, cell in self.values.items() if cell in cells)


def columns_of(log: Log) -> list[Column]:
    """SQL ignores a name's case. So `ms` and `MS` are one column, unless a record has both."""
    cells: dict[str, dict[int, Any]] = defaultdict(dict, {name: {} for name in log.header})
    ids = {}
    for entry in log.entries.values():
        given = entry.row.get("id")
        ids[entry.line] = given if type(given) is int else own_id(entry.row) or entry.id
        for name, value in entry.row.items():
            cells[name][entry.line] = value
    spellings: dict[str, list[str]] = defaultdict(list, {"id": []})
    for name in cells:
        spellings[name.lower()].append(name)
    columns = []
    for key, names in spellings.items():
        merged = {line: value for name in names for line, value in cells[name].items()}
        are_apart = len(merged) < sum(len(cells[name]) for name in names) or (log.is_csv and len(names) > 1)
        if key == "id":
            columns.append(Column("id", ids))
        if are_apart:
            for number, name in enumerate(names, 1):
                numbered = f"{name}_{number}"
                while numbered.lower() in spellings:
                    numbered += "_"
                columns.append(Column(numbered, _plain(cells[name], log.is_csv)))
        elif key != "id":
            columns.append(Column(names[0], _plain(merged, log.is_csv)))
    # Spreadsheets leave empty columns without a name.
    return [column for column in columns if column.values or not re.fullmatch(r"column_\d+", column.name)]


def _plain(cells: dict[int, Any], is_csv: bool) -> dict[int, Any]:
    values: dict[int, Any] = {}
    for line, value in cells.items():
        if isinstance(value, str):
            if value.strip() not in NULL_MARKS:
                values[line] = _as_shown(value) if is_csv else value
        elif value is not None:
            values[line] = value if isinstance(value, (int, float)) else orjson.dumps(value).decode()
    return values


def _as_shown(text: str) -> str:
    """What looks the same in a sheet compares as the same."""
    if not text.isascii() and len(text) < 1000:  # normalizing can take quadratic time
        text = unicodedata.normalize("NFC", text).replace("\u00a0", " ")
    return text.rstrip(" ")
