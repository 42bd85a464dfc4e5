"""The check before a row is appended: the log, read as it would then be, must tell the same of the others."""

from kb.errors import Refused
from kb.pages.logs.doubt import Doubt, advice, toml_key
from kb.pages.logs.ids import SUPERSEDE, Row
from kb.pages.logs.log import Entry, Log
from kb.tables.columns import Column
from kb.tables.kinds import typed_columns


def check_reads_as_before(
    log: Log, columns: list[Column], after: Log, line: int, superseded: Entry | None, may_quote: bool
) -> Row:
    """Returns the new row at `line` as SQL has it, with its names in lower case."""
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
    return {name: column.values.get(line) for name, column in typed.items()}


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
