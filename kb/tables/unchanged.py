"""Whether a log, read with more rows at its end, tells the same of the others."""

import re
from collections import Counter
from dataclasses import astuple
from itertools import islice

from kb.errors import Refused
from kb.pages.logs.cells import is_gap, is_value, read_date, read_time
from kb.pages.logs.doubt import Doubt, advice, toml_key
from kb.pages.logs.ids import SUPERSEDE, Row
from kb.pages.logs.log import Entry, Log
from kb.tables.columns import Column
from kb.tables.kinds import typed_columns

_ENOUGH_ALIKE = 100
_LARGEST_SAMPLE = 10_000  # rows, past which it saves little
# Wider than their like in kinds.py, which costs only speed.
_LIKE_A_NUMBER = re.compile(r"(?:R[sp])?[\W\deE]*(?: \w+\.?|[kKM])?")
_DIGIT = re.compile(r"\d")
_DATE_NAME = re.compile("date|day|datum|fecha", re.IGNORECASE)


def conclusions(columns: list[Column]) -> list[tuple[object, ...]]:
    """All that decides how a cell reads. While these stay the same, earlier cells keep their values."""
    return [
        (each.name, each.type, each.kind, each.convention, each.doubt and astuple(each.doubt), _is_text(each))
        for each in columns
    ]


def _is_text(column: Column) -> bool:
    return column.type == "TEXT" and all(isinstance(value, str) for value in column.values.values())


def sample_of(log: Log, columns: list[Column]) -> list[Entry]:
    """Records that stand for all, or none: new rows that change the log's `conclusions` change theirs too.

    Columns are typed by their distinct cells, so the first row with each is here, unless it only confirms.
    So is the last row with each field, from which a new row takes its types.
    """
    by_name = {column.name.lower(): column for column in columns}
    seen: set[tuple[str, str]] = set()
    confirming, lines, last_lines = Counter[str](), set[int](), dict[str, int]()
    for entry in log.entries.values():
        for name, value in entry.row.items():
            if value is not None:
                last_lines[name] = entry.line
            if (cell := (name, repr(value))) not in seen:
                seen.add(cell)
                confirms = _only_confirms(by_name.get(name.lower()), entry.line, value)
                confirming[name] += confirms
                if not confirms or confirming[name] <= _ENOUGH_ALIKE:
                    lines.add(entry.line)
        if len(lines) > _LARGEST_SAMPLE:
            return []
    if len({name.lower() for name in confirming}) < len(confirming):  # any row may part `ms` from `MS`
        return []
    lines.update(last_lines.values())
    # One id such as 007 makes them all text, and it may be a hash that no cell holds.
    ids = by_name["id"].values if by_name["id"].type == "TEXT" else {}
    lines.update(
        islice((line for line, id in ids.items() if _LIKE_A_NUMBER.fullmatch(str(id))), _ENOUGH_ALIKE)
    )
    return [entry for entry in log.entries.values() if entry.line in lines]


def _only_confirms(column: Column | None, line: int, cell: object) -> bool:
    """Whether more cells like this can only weigh for what the column is."""
    if not column or column.doubt:
        return False
    if column.kind == "number":
        return type(cell) in (int, float)
    if column.kind == "date":
        return isinstance(cell, str) and "" in column.readings.get(cell, ())  # in no order of day and month
    if column.name == "id":
        return True
    text = column.values.get(line)
    return isinstance(text, str) and not (
        _LIKE_A_NUMBER.fullmatch(text) or is_gap(text) or _has_meaning(text)
    )


def _has_meaning(text: str) -> bool:
    return bool(_DIGIT.search(text) and (is_value(text) or read_time(text)))


def may_mislead(column: Column) -> bool:
    """Of a sample's column. Beside dates, texts with digits weigh for dates, and it may lack most of them."""
    if column.kind != "text" or column.doubt or len(column.values) < _ENOUGH_ALIKE:
        return False
    texts = map(str, column.values.values())
    return bool(_DATE_NAME.search(column.name)) or any(read_date(text) or read_time(text) for text in texts)


def check_reads_as_before(
    log: Log, columns: list[Column], after: Log, line: int, superseded: Entry | None, may_quote: bool
) -> list[Column]:
    """Returns the columns with the new row, which is at `line`."""
    for doubt in after.doubts:
        if not doubt.may_list or after.problems != log.problems:
            raise _refusal(log, doubt, may_quote)
    if superseded and not after.supersedes:
        raise _refusal(log, Doubt(line, "has the `id` of an earlier row", SUPERSEDE), may_quote)
    kept = {entry.line: entry.row for entry in log.entries.values() if entry is not superseded}
    now = {entry.line: entry.row for entry in after.entries.values()}
    if now.pop(line, None) is None and now == kept:
        raise Refused(
            "ambiguous",
            "nothing was added, since the row would not be read as a record, but as a total, a remark or a "
            f"header. Change its first cell. Or: {advice(log.path, 'totals = false')}",
        )
    if now != kept or _hidden(log) - _hidden(after) - {superseded and superseded.line}:
        setting = "`delimiter`, `header`, `totals` and `supersede` as they are meant"
        raise _refusal(log, Doubt(line, "would change how the earlier rows read", setting), may_quote)
    typed = {column.name.lower(): column for column in typed_columns(after)}
    for column in columns:
        is_mended = (
            superseded and column.doubt and column.doubt.may_list and column.doubt.line == superseded.line
        )
        if not is_mended:  # without the cell that did not fit, the others may read as numbers at last
            _check_column(log, column, typed.get(column.name.lower()), kept, line, may_quote)
    return list(typed.values())


def _hidden(log: Log) -> set[object]:
    return {entry.line for entry in log.entries.values() if entry.private or entry.draft}


def _check_column(
    log: Log, was: Column, now: Column | None, kept: dict[int, Row], line: int, may_quote: bool
) -> None:
    if now and now.doubt and not was.doubt and was.kind != "text":
        raise _refusal(log, now.doubt, may_quote)
    values = now.values if now else {}
    if any(value != values.get(each) for each, value in was.values.items() if each in kept) or any(
        each != line and each not in was.values for each in values
    ):
        cause = f"would change how the column {was.name} reads in earlier rows"
        setting = (
            was.doubt.setting if was.doubt else f'columns.{toml_key(was.name)} = "text", "number" or "date"'
        )
        raise _refusal(log, Doubt(line, cause, setting), may_quote)


def _refusal(log: Log, doubt: Doubt, may_quote: bool) -> Refused:
    return Refused("ambiguous", f"nothing was added. With the new row, {doubt.message(log.path, may_quote)}")
