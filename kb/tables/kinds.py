"""Which columns hold numbers or dates, and which decimal mark and order of day and month a log uses."""

import re
from collections.abc import Collection

from kb.pages.logs.cells import Number, is_gap, read_date, read_number, read_serial_day, read_time
from kb.pages.logs.doubt import Doubt, toml_key
from kb.pages.logs.log import Log
from kb.tables.columns import Column, Readings, columns_of

# By the words of a column's name.
_DATES = re.compile(r"\b(?:date|day|fecha)$|^date\b|datum\b")
_TIMES = re.compile(r"time|zeit|\b(?:start|end)\b")
_LABELS = re.compile(
    r"\b(?:id|version|ver|release|sku|isbn|ean|zip|postcode|plz|code|commit|sha|hash|ticket)$"
)
_PHONES = re.compile(r"phone|telefon|\b(?:tel|mobile|fax)\b")
_AMOUNTS = re.compile(r"price|cost|amount|total|sum|fee|rate|weight|preis|betrag|\b(?:kg|eur|usd)\b")

_DIGIT = re.compile(r"\d")
_PHONE = re.compile(r"\+?(?:[ ()/-]*\d){7,}")
_PLAIN_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_NUMERIC_TO_SQLITE = re.compile(r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\s*")
# Forms that are not read, such as 3 boxes, <0.5 or 5. März. 2026-W07 sorts well as it is.
_LOOKS_LIKE = {
    "number": re.compile(r"[-+]?\d[\d.,]*(?: [^\W\d]+\.?|[kKM])|(?:[<>~≈]|R[sp]\.?) ?\d[\d.,]*"),
    "date": re.compile(r"(?!\d{4})\D*\d.*"),
}
_POINT_FIRST = re.compile(r"\D*\d+[.．]")
_VERSION = re.compile(r"\d+\.\d\d?")
_QUESTIONS = {
    "number": ("a decimal mark or one for thousands", 'decimal = "." or decimal = ","'),
    "date": ("the day or the month first", 'dates = "dmy" or dates = "mdy"'),
}


def typed_columns(log: Log) -> list[Column]:
    """A column's own cells settle its convention, or else those of the other columns."""
    columns = columns_of(log)
    given = {name.lower(): kind for name, kind in log.settings["columns"].items()}
    for column in columns:
        _find_kind(column, given.get(column.name.lower()))
    for kind, setting in ("number", "decimal"), ("date", "dates"):
        alike = [column for column in columns if column.kind == kind]
        in_file = {convention for column in alike for convention in _needed_by(column)}
        # Where commas part the cells, 1.250 has a decimal point, unless a cell such as 1.250,5 says no.
        is_point_usual = kind == "number" and log.delimiter == "," and not any(map(_groups_by_points, alike))
        for column in alike:
            votes = _needed_by(column) or in_file
            has_points = any(_POINT_FIRST.match(cell) for cell in _ambiguous(column))
            if is_point_usual and (has_points or not votes):
                votes = votes | {"."}
            elif kind == "date" and has_points and not votes:
                votes = {"dmy"}  # no country writes the month first with points
            column.convention = log.settings[setting] or (min(votes) if len(votes) == 1 else None)
            _convert(column)
    return columns


def _needed_by(column: Column) -> set[str]:
    return {next(iter(each)) for each in column.readings.values() if len(each) == 1} - {""}


def _ambiguous(column: Column) -> set[str]:
    return {cell for cell, each in column.readings.items() if len({*each.values()}) > 1}


def _groups_by_points(column: Column) -> bool:
    return any("." in cell and "." not in each for cell, each in column.readings.items())


def _convert(column: Column) -> None:
    if not column.convention and (ambiguous := _ambiguous(column)):
        line, cell = column.first_of(ambiguous)
        question, setting = _QUESTIONS[column.kind]
        column.doubt = Doubt(line, f"may have {question} in the column {column.name}", setting, cell)
        return
    meanings = {cell: meaning(each, column.convention) for cell, each in column.readings.items()}
    column.values = {
        line: meanings.get(value, value)
        for line, value in column.values.items()
        if value in meanings or not isinstance(value, str)
    }


def meaning(readings: Readings, convention: str | None) -> object:
    return readings.get(convention or "", next(iter(readings.values())))


def _find_kind(column: Column, given: str | None) -> None:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", column.name).lower().strip()
    texts = dict.fromkeys(value for value in column.values.values() if isinstance(value, str))
    cells = [text for text in texts if not is_gap(text)]
    own_numbers = {value for value in column.values.values() if type(value) in (int, float)}  # of JSON
    if given == "text" or (
        not given and cells and _PHONES.search(words) and all(map(_PHONE.fullmatch, cells))
    ):
        return
    if not given and _LABELS.search(words) and (words == "id" or not any(map(read_date, cells))):
        _keep_as_labels(column, texts)
    elif given or cells or own_numbers:
        _read_cells(column, words, cells, len(own_numbers), given)
    elif not texts:
        column.type = "NUMERIC"  # it is empty, or has true and false as 1 and 0


def _keep_as_labels(column: Column, texts: Collection[str]) -> None:
    """7 may as well be a number, but not beside 007 or 3.10, which SQLite would then make numbers too."""
    ending = ".0" if column.name.lower().endswith("id") else ""  # as pandas writes them beside a gap
    wholes = {
        text: int(digits) for text in texts if _PLAIN_WHOLE.fullmatch(digits := text.removesuffix(ending))
    }
    if any(_NUMERIC_TO_SQLITE.fullmatch(text) for text in texts if text not in wholes):
        column.values = {line: str(value) for line, value in column.values.items()}
    else:
        column.type = "NUMERIC"
        column.values = {line: wholes.get(value, value) for line, value in column.values.items()}


def _read_cells(column: Column, words: str, cells: list[str], own_numbers: int, given: str | None) -> None:
    """If one does not fit the others, all stay as typed."""
    with_digits = list(filter(_DIGIT.search, cells))
    numbers = {cell: number for cell in with_digits if (number := read_number(cell))}
    may_count_days = given == "date" or _DATES.search(words)
    dates: dict[str, Readings] = {}
    for cell in with_digits:
        if cell in numbers:
            found = read_serial_day(cell) if may_count_days else {}
        else:
            found = read_date(cell) or (read_time(cell) if _TIMES.search(words) else {})
        if found:
            dates[cell] = found
    plain_numbers = len(numbers.keys() - dates.keys()) + own_numbers
    has_dates = len(dates) > plain_numbers or (may_count_days and not plain_numbers)
    kind = given or ("date" if has_dates else "number")
    readings: dict[str, Readings] = {cell: number.readings for cell, number in numbers.items()}
    readings = dates if kind == "date" else readings
    unread = set(cells) - readings.keys()
    odd = unread or (kind == "number" and (_in_other_units(numbers) or _like_versions(words, cells)))
    if given or not odd:
        column.kind, column.readings = kind, readings
        column.type = "NUMERIC" if kind == "number" else "TEXT"
        return
    column.type = "TEXT" if all(isinstance(value, str) for value in column.values.values()) else ""
    alike = sum(bool(_LOOKS_LIKE[kind].fullmatch(cell)) for cell in unread.intersection(with_digits))
    if len(readings) + own_numbers + alike >= len(unread) - alike:
        line, cell = column.first_of(odd)
        key = f"columns.{toml_key(column.name)}"
        cause = f"is not clearly a {kind} like the others in the column {column.name}"
        setting = f'{key} = "{kind}" to read what is no {kind} as null, or {key} = "text"'
        column.doubt = Doubt(line, cause, setting, cell, may_list=True)


def _in_other_units(numbers: dict[str, Number]) -> set[str]:
    """A bare 5 among dollars is five dollars, but a bare 0.5 among percentages may be a half."""
    usual = next((number.unit for number in numbers.values() if number.unit), "")
    fitting = (usual,) if usual == "%" else (usual, "")
    return {
        cell for cell, each in numbers.items() if each.unit not in fitting and any(each.readings.values())
    }


def _like_versions(words: str, cells: list[str]) -> set[str]:
    """Such as 3.10 beside 3.9, where a sheet would write 3.1, or else 3.90."""
    if _AMOUNTS.search(words) or not all(map(_VERSION.fullmatch, cells)):
        return set()
    short = {cell[:-2] for cell in cells if cell[-2] == "."}
    return {cell for cell in cells if cell.endswith((".10", ".20")) and (cell[:-3] in short or words == "v")}
