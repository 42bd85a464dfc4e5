"""A log as an SQLite table, kept in the cache for as long as the log is unchanged."""

import os
import re
import sqlite3
from contextlib import closing
from typing import Any, NamedTuple

import orjson

from kb.errors import FailsAs
from kb.index.reader import Reader
from kb.pages.logs import Log, marks_of, read_log
from kb.pages.scan import stamp_of
from kb.places import path_key
from kb.system.cached import load_cached, save_cached
from kb.version import __version__

_FORMAT = 1
_MOST_COLUMNS = 1000
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")


class Column(NamedTuple):
    name: str
    type: str
    is_public: bool  # some record that is neither private nor a draft has it


class CachedLog(NamedTuple):
    """The table `records` has the line as its rowid, `hidden`, and the columns as c0, c1 and so on."""

    data: bytes
    columns: list[Column]


def cached_log(reader: Reader, path: str) -> CachedLog:
    file = os.path.join(reader.folder, "tables", path_key(reader.config.file(path)))
    with FailsAs(f"cannot read {path} into {file}", "Check the log, and the free space"):
        made_from = _FORMAT, __version__, stamp_of(os.stat(reader.config.file(path)))
        if not (saved := load_cached(file)) or saved[0] != made_from:
            data, columns = _built(read_log(reader.config, path))
            saved = made_from, data, list(map(tuple, columns))
            save_cached(file, saved)
    return CachedLog(saved[1], [Column(*column) for column in saved[2]])


def _built(log: Log) -> CachedLog:
    entries = list(log.entries.values())
    hidden = [any(marks_of(entry.row)) for entry in entries]
    names = {name.lower(): name for name in ["id", *log.header]}  # SQL ignores their case
    cells: dict[str, list[Any]] = {key: [None] * len(entries) for key in names}
    public = set(names)
    for number, entry in enumerate(entries):
        for name, value in entry.row.items():
            if (key := name.lower()) not in names and len(names) < _MOST_COLUMNS:
                names[key], cells[key] = name, [None] * len(entries)
            if key in cells:
                cells[key][number] = value
        public.update(() if hidden[number] else map(str.lower, entry.row))
    cells["id"] = [
        own if type(own) is int else entry.id for own, entry in zip(cells["id"], entries, strict=True)
    ]
    typed = {key: _typed(values, log.is_csv) for key, values in cells.items()}
    with closing(sqlite3.connect(":memory:")) as database:
        numbered = ", ".join(f"c{number}" for number in range(len(names)))
        database.execute(f"CREATE TABLE records (line INTEGER PRIMARY KEY, hidden, {numbered})")
        rows = zip(
            (entry.line for entry in entries), hidden, *(values for _, values in typed.values()), strict=True
        )
        database.executemany(f"INSERT INTO records VALUES (?, ?{', ?' * len(names)})", rows)
        database.commit()
        columns = [Column(name, typed[key][0], key in public) for key, name in names.items()]
        return CachedLog(database.serialize(), columns)


def _typed(values: list[Any], is_csv: bool) -> tuple[str, list[Any]]:
    """A column is numeric if all that it has are numbers, or texts that spell them."""
    values = [None if is_csv and value == "" else _plain(value) for value in values]
    texts = {value for value in values if isinstance(value, str)}
    numbers = {text: _number(text, is_csv) for text in texts if _DECIMAL.fullmatch(text)}
    if len(numbers) == len(texts) and None not in numbers.values() and any(v is not None for v in values):
        return "NUMERIC", [numbers.get(value, value) for value in values]
    return "" if any(isinstance(value, int | float) for value in values) else "TEXT", values


def _plain(value: Any) -> Any:
    is_too_long = isinstance(value, int) and value >= 2**63
    return orjson.dumps(value).decode() if is_too_long or isinstance(value, list | dict) else value


def _number(text: str, is_csv: bool) -> int | float | None:
    """Where JSON has the text "1.10", that is no 1.1. CSV has no other way to write a price."""
    number = float(text) if "." in text else int(text)
    return number if is_csv or str(number) == text else None
