"""A log's typed columns, kept in the cache for as long as the log and its settings are unchanged."""

import os
from dataclasses import astuple, dataclass
from typing import Any

from kb.base import __version__
from kb.base.cached import load_cached, pack, save_cached, unpack
from kb.base.encoding import decode
from kb.base.files import read_whole
from kb.base.places import path_key
from kb.errors import FailsAs
from kb.index.reader import Reader
from kb.pages.logs.doubt import Doubt
from kb.pages.logs.log import MAX_LOG_BYTES, Log
from kb.pages.scan import stamp_of
from kb.tables.kinds import typed_columns

_FORMAT = 3


@dataclass(frozen=True)
class CachedColumn:
    name: str
    type: str
    is_public: bool  # the header has it, or some record that is neither private nor a draft
    packed: bytes  # so that a query unpacks only its own columns

    def values(self) -> dict[int, Any]:
        values: dict[int, Any] = unpack(self.packed)
        return values


@dataclass(frozen=True)
class CachedLog:
    lines: list[int]
    public_lines: list[int]
    guess: Doubt | None
    columns: list[CachedColumn]
    doubts: list[tuple[str, Doubt]]  # each with its column's name, or "" if it is about the rows


def cached_log(reader: Reader, path: str) -> CachedLog:
    config = reader.config
    file = os.path.join(reader.folder, "tables", path_key(config.file(path)))
    with FailsAs(f"cannot read {path} into {file}", "Check the log, and the free space"):
        made_from = _FORMAT, __version__, stamp_of(os.stat(config.file(path))), config.settings["logs"]
        if not (saved := load_cached(file)) or saved[0] != made_from:
            log = Log(config, path, decode(read_whole(config.file(path), MAX_LOG_BYTES)))
            save_cached(file, saved := (made_from, *_as_plain_values(log)))
    _, lines, public_lines, guess, columns, doubts = saved
    return CachedLog(
        lines,
        public_lines,
        Doubt(*guess) if guess else None,
        [CachedColumn(*column) for column in columns],
        [(name, Doubt(*doubt)) for name, doubt in doubts],
    )


def _as_plain_values(log: Log) -> tuple[Any, ...]:
    entries, columns = log.entries.values(), typed_columns(log)
    public = {entry.line for entry in entries if not (entry.private or entry.draft)}
    names = {"id", *log.header}.union(*(entry.row for entry in entries if entry.line in public))
    return (
        sorted(entry.line for entry in entries),
        sorted(public),
        log.guess and astuple(log.guess),
        [
            (
                each.name,
                each.type,
                each.name in names or not public.isdisjoint(each.values),
                pack(each.values),
            )
            for each in columns
        ],
        [("", astuple(doubt)) for doubt in log.doubts]
        + [(each.name, astuple(each.doubt)) for each in columns if each.doubt],
    )
