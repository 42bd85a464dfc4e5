"""A log's typed columns, kept in the cache, and extended while new rows leave the others as they read."""

import os
from dataclasses import astuple, dataclass, replace
from typing import Any

from kb.base import __version__
from kb.base.cached import load_cached, pack, save_cached, unpack
from kb.base.config import Config
from kb.base.encoding import decode
from kb.base.files import read_whole
from kb.base.places import path_key
from kb.errors import FailsAs
from kb.index.reader import Reader
from kb.pages.logs.doubt import Doubt
from kb.pages.logs.log import MAX_LOG_BYTES, Entry, Log
from kb.pages.logs.tail import Mark, mark_of, read_tail
from kb.pages.scan import stamp_of
from kb.tables.columns import Column
from kb.tables.kinds import typed_columns
from kb.tables.unchanged import conclusions, may_mislead, sample_of

_FORMAT = 4


@dataclass(frozen=True)
class CachedColumn:
    name: str
    type: str
    is_public: bool  # the header has it, or some record that is neither private nor a draft
    packed: list[bytes]  # so that a query unpacks only its own columns, and a tail none

    def values(self) -> dict[int, Any]:
        values: dict[int, Any] = unpack(self.packed[0])
        for tail in self.packed[1:]:
            values.update(unpack(tail))
        return values


@dataclass(frozen=True)
class CachedLog:
    lines: list[int]
    public_lines: list[int]
    guess: Doubt | None
    columns: list[CachedColumn]
    doubts: list[tuple[str, Doubt]]  # each with its column's name, or "" if it is about the rows
    # What it takes to read on:
    mark: Mark | None
    ids: str  # one a line
    conclusions: list[tuple[object, ...]]
    packed_sample: bytes  # empty if no rows can stand for all

    def sample(self, config: Config, path: str) -> Log:
        log = Log(config, path, "")
        log.entries = {id: Entry(line, id, row, False, False) for line, id, row in unpack(self.packed_sample)}
        return log


def cached_log(reader: Reader, path: str) -> CachedLog:
    config = reader.config
    file = _cache_file(config, reader.folder, path)
    with FailsAs(f"cannot read {path} into {file}", "Check the log, and the free space"):
        stamp = stamp_of(os.stat(config.file(path)))
        cached, its_stamp = load_log(config, reader.folder, path)
        if cached and its_stamp == stamp:
            return cached
        data = read_whole(config.file(path), MAX_LOG_BYTES)
        if cached and (grown := extended(config, path, cached, data)):
            cached = grown[0]
        else:
            log = Log(config, path, decode(data))
            cached = as_cached(log, typed_columns(log), data)
        save_log(config, reader.folder, path, cached, stamp)
    return cached


def as_cached(log: Log, columns: list[Column], data: bytes) -> CachedLog:
    entries, mark = log.entries.values(), mark_of(log, data)
    public = {entry.line for entry in entries if not (entry.private or entry.draft)}
    names = {"id", *log.header}.union(*(entry.row for entry in entries if entry.line in public))
    shown = {each.name for each in columns if each.name in names or not public.isdisjoint(each.values)}
    return CachedLog(
        sorted(entry.line for entry in entries),
        sorted(public),
        log.guess,
        [CachedColumn(each.name, each.type, each.name in shown, [pack(each.values)]) for each in columns],
        [("", doubt) for doubt in log.doubts] + [(each.name, each.doubt) for each in columns if each.doubt],
        mark,
        "\n".join(log.entries) if mark else "",
        conclusions(columns),
        _packed_sample(log, columns) if mark else b"",
    )


def extended(
    config: Config, path: str, cached: CachedLog, data: bytes
) -> tuple[CachedLog, list[Column]] | None:
    """The log that `data` holds and the columns of its new rows, or None if it must be read whole."""
    if not (cached.mark and cached.packed_sample):
        return None
    ids = cached.ids.split("\n")
    if not (tail := read_tail(config, path, data, cached.mark, lambda new: not new.isdisjoint(ids))):
        return None
    sample = cached.sample(config, path)
    sample.entries |= tail.entries
    columns = typed_columns(sample)
    if conclusions(columns) != cached.conclusions or any(map(may_mislead, columns)):
        return None
    lines = {entry.line for entry in tail.entries.values()}
    own = [replace(each, values={n: v for n, v in each.values.items() if n in lines}) for each in columns]
    new = as_cached(tail, own, data)
    joined = [
        replace(old, is_public=old.is_public or more.is_public, packed=old.packed + more.packed)
        for old, more in zip(cached.columns, new.columns, strict=True)
    ]
    return replace(
        cached,
        lines=cached.lines + new.lines,
        public_lines=cached.public_lines + new.public_lines,
        columns=joined,
        mark=new.mark,
        ids="\n".join([cached.ids, *tail.entries]),
        packed_sample=_packed_sample(sample, columns),
    ), own


def _packed_sample(log: Log, columns: list[Column]) -> bytes:
    rows = [(entry.line, entry.id, entry.row) for entry in sample_of(log, columns)]
    return pack(rows) if rows else b""


def _cache_file(config: Config, folder: str, path: str) -> str:
    return os.path.join(folder, "tables", path_key(config.file(path)))


def load_log(config: Config, folder: str, path: str) -> tuple[CachedLog | None, int | None]:
    """As it was last read, with the file's stamp then."""
    saved = load_cached(_cache_file(config, folder, path))
    if not saved or saved[0] != (_FORMAT, __version__, config.settings["logs"]):
        return None, None
    _, stamp, (lines, public_lines, guess, columns, doubts, *rest) = saved
    columns = [CachedColumn(*column) for column in columns]
    doubts = [(name, Doubt(*doubt)) for name, doubt in doubts]
    return CachedLog(lines, public_lines, guess and Doubt(*guess), columns, doubts, *rest), stamp


def save_log(config: Config, folder: str, path: str, cached: CachedLog, stamp: int | None) -> None:
    plain = vars(cached) | {
        "guess": cached.guess and astuple(cached.guess),
        "columns": [list(vars(column).values()) for column in cached.columns],
        "doubts": [(name, astuple(doubt)) for name, doubt in cached.doubts],
    }
    made_from = _FORMAT, __version__, config.settings["logs"]
    save_cached(_cache_file(config, folder, path), (made_from, stamp, list(plain.values())))
