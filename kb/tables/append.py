"""`kb record add`: one more line at the end of a log. No byte before it is ever touched."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson

from kb.base.clock import local_day
from kb.base.config import Config
from kb.base.credentials import check_no_credential
from kb.base.encoding import decode, well_formed
from kb.base.files import MIB, append_whole, read_whole
from kb.base.in_a_run import check_may_edit
from kb.base.lock import Lock
from kb.base.names import is_database, is_log, log_name
from kb.errors import FailsAs, KbError, NoAnswer, Refused
from kb.index.reader import Reader
from kb.pages.dates import day_or_none
from kb.pages.logs.ids import CORRECTION_START, Row, new_id, own_id
from kb.pages.logs.log import MAX_LOG_BYTES, Entry, Log, marks_of
from kb.pages.scan import is_log_named, log_stamps
from kb.results import Record
from kb.search.resolve import record_matches
from kb.search.view import View
from kb.tables.columns import Column
from kb.tables.kinds import typed_columns
from kb.tables.log_cache import CachedLog, as_cached, extended, load_log, save_log
from kb.tables.spelling import csv_line, spelled
from kb.tables.unchanged import check_reads_as_before
from kb.write.page_file import Edit, PageFile, real_file

MAX_RECORD_BYTES = 64 * 1024


class AddedRecord(Record):
    """In JSON, the record's own fields stand beside these, unless they have the same names."""

    id: str
    date: str | None  # null in a CSV file with no such column
    log: str  # its path
    line: int
    record: dict[str, Any]
    supersedes: int | None  # the line of the earlier one with this id
    warnings: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        return self.record | super().to_dict()


@dataclass
class _Addition:
    row: Row
    line: int
    earlier: Entry | None  # the record that it supersedes
    data: bytes  # the whole file, with it


_Checked = tuple[_Addition, str, list[Column], CachedLog | None]  # with its id, its typed cells and the log


def add_record(view: View, name: str, given: Mapping[str, Any], new: bool, force: bool) -> AddedRecord:
    check_may_edit()
    config, fields = view.current_cache().config, _checked(given, force)
    if view.is_limited:
        path = view.read(lambda reader: _within_limits(reader, name, own_id(fields)))
    else:
        path = _find_log(config, list(log_stamps(config)), name) or _new_log(config, name, new)
    file = real_file(config, path)
    with FailsAs(f"cannot add to {file}", "Check its permissions and the free space, or queue a `kb note`"):
        os.makedirs(os.path.dirname(file), exist_ok=True)
        open(file, "ab").close()  # as the user's own files are, where the lock would make it private
        with Lock(file, 60, f"another kb is still adding to {file}. Try again later"):
            was = PageFile(path, read_whole(file, MAX_LOG_BYTES))
            new_row, id, columns, cached = _after_cached(config, was, fields) or _after_whole(
                config, was, fields, may_quote=not view.is_limited
            )
            append_whole(file, new_row.data[len(was.data) :])
    if cached and cached.packed_sample:
        with suppress(OSError):  # the row is added, and the cache only saves time
            save_log(config, config.cache_dir, path, cached, None)
    row, line, earlier = new_row.row, new_row.line, new_row.earlier
    typed = {column.name.lower(): column.values.get(line) for column in columns}
    lost = [key for key, value in earlier.row.items() if value and key not in _filled(row)] if earlier else []
    warnings = [f"the record that this supersedes also had: {', '.join(lost)}"] if lost else []
    date = next((str(typed.get(key.lower()) or row[key]) for key in row if key.lower() == "date"), None)
    if date and not day_or_none(date):
        warnings.append(f"{date!r} is not read as a date. Write YYYY-MM-DD")
    return AddedRecord(
        id=id,
        date=date,
        log=path,
        line=line,
        record=row,
        supersedes=earlier.line if earlier else None,
        warnings=warnings,
    )


def _after_cached(config: Config, was: PageFile, fields: Row) -> _Checked | None:
    """If the row is a tail that changes nothing before it, there is no more to check."""
    cached, _ = load_log(config, config.cache_dir, was.path)
    if not cached or any(not name and not doubt.may_list for name, doubt in cached.doubts):
        return None
    if not (current := extended(config, was.path, cached, was.data)) or not current[0].packed_sample:
        return None
    new = _addition(current[0].sample(config, was.path), [], was, fields)
    if not (grown := extended(config, was.path, current[0], new.data)):
        return None
    cached, columns = grown
    return new, cached.ids.rpartition("\n")[2], columns, cached


def _after_whole(config: Config, was: PageFile, fields: Row, may_quote: bool) -> _Checked:
    log = Log(config, was.path, was.text)
    columns = typed_columns(log)
    new = _addition(log, columns, was, fields)
    after = Log(config, was.path, decode(new.data))
    columns = check_reads_as_before(log, columns, after, new.line, new.earlier, may_quote)
    id = next(entry.id for entry in after.entries.values() if entry.line == new.line)
    return new, id, columns, None if log.is_csv else as_cached(after, columns, new.data)


def _addition(log: Log, columns: list[Column], was: PageFile, fields: Row) -> _Addition:
    row = _csv_row(log, columns, fields) if log.is_csv else _json_row(log, fields)
    earlier = log.entries.get(own_id(row) or "")
    _check_row(row, earlier, fields)
    earlier = None if log.supersedes is False else earlier
    # A line that a killed writer left without its end stays a bad line of its own.
    lead = "" if was.text[-1:] in ("", "\n") else "\n"
    lead += csv_line(list(row), log.delimiter) if log.is_csv and not log.header else ""
    text = lead + _written(log, row, is_correction=bool(earlier) and not log.settings["supersede"])
    now = was.edited([Edit(len(was.text), len(was.text), text)])
    if len(now.data) > MAX_LOG_BYTES:
        raise KbError(
            f"{log.path} would be over {MAX_LOG_BYTES // MIB} MiB, past which a log is not read, so "
            "nothing was added. Start another: kb record add NAME --new"
        )
    return _Addition(row, (was.text + lead).count("\n") + 1, earlier, now.data)


def _filled(row: Row) -> list[str]:
    return [key for key, value in row.items() if str(value).strip()]


def _check_row(row: Row, earlier: Entry | None, given: Row) -> None:
    if not _filled(row):
        raise Refused("empty", "every field is empty. Give one a value")
    says_so = any(key.lower() == "private" for key in given)
    if earlier and marks_of(earlier.row)[0] and not marks_of(row)[0] and not says_so:
        raise Refused(
            "private",
            "the record with this id is private, and the new one would be public, so nothing was added. "
            "Mark it as the earlier is, or add --set private=false",
        )


def _checked(given: Mapping[str, Any], force: bool) -> Row:
    fields = {
        well_formed(key).strip(): well_formed(v) if isinstance(v, str) else v for key, v in given.items()
    }
    if not fields or "" in fields:
        raise KbError("a record needs fields, each with a name. Use: kb record add LOG --set KEY=VALUE")
    try:
        text = orjson.dumps(fields)
    except TypeError as error:
        raise KbError(f"the record has no JSON form ({error}). Give texts, numbers and lists") from None
    if len(text) > MAX_RECORD_BYTES:
        raise KbError("the record is over 64 KiB. Keep the gist, and give the rest to `kb raw add`")
    if not force:
        check_no_credential("the record", "\n".join(f"{key}: {value}" for key, value in fields.items()))
    return {key: value for key, value in fields.items() if key.lower() != "id" or str(value).strip()}


def _find_log(config: Config, paths: list[str], name: str) -> str | None:
    found = [path for path in paths if is_log_named(config, path, name) and not is_database(path)]
    if len(found) > 1:
        raise NoAnswer(f"several logs are named {name!r}. Give one of these paths: {', '.join(found)}")
    return found[0] if found else None


def _within_limits(reader: Reader, name: str, id: str | None) -> str:
    if not (path := _find_log(reader.config, reader.log_paths(), name)):
        raise _no_log(name, reader.log_paths(), "")
    if id and not record_matches(reader, f"{path}#{id}"):  # it may be that of a hidden record
        raise KbError(
            "in a limited view, `id` can only name a visible record. Leave it out, and kb picks one"
        )
    return path


def _new_log(config: Config, name: str, is_asked: bool) -> str:
    """One that kb.toml names in full or, if asked for, one that a glob there would match."""
    globs = [glob for glob in config.settings["records"] if is_log(glob) and not is_database(glob)]
    stem = log_name(name) if is_log(name) else name.rpartition("/")[2]
    is_plain = stem.replace("-", "").replace("_", "").isalnum()
    for glob in globs if is_plain else ():
        file = glob.replace("**/", "").replace("*.", stem + ".") if is_asked else glob
        if is_log_named(config, file, name) and not {*"*?["} & {*file}:
            is_there = os.path.isdir(os.path.dirname(os.path.join(config.root, file)))
            in_pages = not is_there and os.path.isdir(os.path.dirname(config.file(file)))
            return file if in_pages else os.path.relpath(os.path.join(config.root, file), config.pages)
    example = 'Name logs in kb.toml, as in records = ["memory/*.jsonl"]'
    may_start = globs and is_plain and not is_asked
    raise _no_log(name, list(log_stamps(config)), "To start it, add --new" if may_start else example)


def _no_log(name: str, paths: list[str], advice: str) -> NoAnswer:
    known = ", ".join(log_name(path) for path in paths[:20] if not is_database(path))
    return NoAnswer(
        ". ".join(filter(None, [f"no log is named {name!r}", known and f"There are: {known}", advice]))
    )


def _own_fields() -> Row:
    return {"id": new_id(), "date": local_day()}


def _with_own_fields(fields: Row) -> Row:
    names = {key.lower(): key for key in fields}
    return {names.get(key, key): value for key, value in _own_fields().items()} | fields


def _json_row(log: Log, fields: Row) -> Row:
    """A text stays one, unless the log has a number, a flag or a list under that key and it spells one."""
    row = _with_own_fields(fields)
    for key, value in fields.items():
        held = next((e.row[key] for e in reversed(log.entries.values()) if e.row.get(key) is not None), "")
        if isinstance(value, str) and not isinstance(held, str):
            row[key] = [value] if isinstance(held, list) else value
            with suppress(ValueError):
                kinds = {type(parsed := orjson.loads(value)), type(held)}
                row[key] = parsed if len(kinds) == 1 or kinds == {int, float} else row[key]
    return row


def _csv_row(log: Log, columns: list[Column], fields: Row) -> Row:
    if not log.header:
        return {name: spelled(value, None) for name, value in _with_own_fields(fields).items()}
    names = {name.lower(): name for name in log.header}
    if unknown := [key for key in fields if key.lower() not in names]:
        raise KbError(
            f"the log has no column {unknown[0]!r}, and its header is never rewritten. "
            f"It has: {', '.join(log.header)}"
        )
    given = _own_fields() | fields
    values = {key if key in log.header else names.get(key.lower()): value for key, value in given.items()}
    by_name = {column.name: column for column in columns}
    return {name: spelled(values.get(name, ""), by_name.get(name)) for name in log.header}


def _written(log: Log, row: Row, is_correction: bool) -> str:
    if log.is_csv:
        return csv_line(list(row.values()), log.delimiter, quote_all=is_correction)
    line = orjson.dumps(row).decode() + "\n"
    return CORRECTION_START + line[1:] if is_correction else line
