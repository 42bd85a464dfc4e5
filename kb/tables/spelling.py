"""A new row as its log writes it: the delimiter, the decimal mark, the unit and the form of dates."""

import calendar
import csv
import io
import re
from typing import Any

import orjson

from kb.errors import Refused
from kb.pages.logs.cells import FORMULA_START, read_date, read_number, read_serial_day, serial_day
from kb.tables.columns import Column
from kb.tables.kinds import meaning

_DAY_PARTS = re.compile(r"(\d+|[A-Za-z]+)([-/., ]+)(\d+|[A-Za-z]+)([-/., ]+)(\d+)(?![\d:])")


def spelled(value: Any, column: Column | None) -> str:
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    if column and column.kind == "number":
        return _number_like(text, column, is_exact=not isinstance(value, str))
    return _date_like(text, column) if column and column.kind == "date" else text


def _number_like(text: str, column: Column, is_exact: bool) -> str:
    if not (number := read_number(text)):
        return text
    mark = column.convention
    if mark == "," and "." in text and len({*number.readings.values()}) > 1 and not is_exact:
        raise Refused(
            "ambiguous",
            f"the column {column.name} has decimal commas, so {text!r} may mean two numbers, and nothing "
            "was added. Write it with a decimal comma, and no mark for thousands",
        )
    text, digits = text.removeprefix("+"), number.digits
    if mark and (mark == "," if is_exact else mark not in number.readings):
        digits = digits.translate(str.maketrans(".,", ",."))
    sample = next(reversed(column.readings), "")
    usual = read_number(sample)
    if usual and usual.unit and re.fullmatch(r"-?[\d.,]+", text):
        form = re.sub(r"[-+−()]", "", sample.replace(usual.digits, "{}"))
        if "{}" in form:
            return text.removesuffix(number.digits) + form.format(digits)
    return text.replace(number.digits, digits)


def _date_like(text: str, column: Column) -> str:
    """Where the order of day and month is still open, ISO's spelling leaves it so."""
    readings, sample = read_date(text), next(reversed(column.readings), "")
    if not readings or (len({*readings.values()}) > 1 and not column.convention):
        return text
    moment = str(meaning(readings, column.convention))
    day, time = moment[:10], moment[10:]
    if read_serial_day(sample) and len(moment) == 10:
        return serial_day(day)
    if len(day) < 10 or not (parts := _DAY_PARTS.match(sample)):
        return moment
    first, lead, second, middle, third = parts.groups()
    by_shape = (
        "ymd" if first[3:].isdecimal() else "mdy" if first.isalpha() else "dmy" if second.isalpha() else None
    )
    if not (order := by_shape or column.convention):
        return moment
    is_padded = not any(re.match(r"(?:\w+[-/. ]+)?\d\b", cell) for cell in column.readings)
    written = dict(zip("ymd", day.split("-"), strict=True))
    one, two, three = (
        _part_like(written[role], part, role, is_padded)
        for role, part in zip(order, (first, second, third), strict=True)
    )
    like = one + lead + two + middle + three + time.replace("T", " ")
    is_same = str(meaning(read_date(like) or {"": ""}, column.convention)) == moment
    return like if is_same else moment  # a short year may lose its century


def _part_like(digits: str, part: str, role: str, is_padded: bool) -> str:
    if part.isalpha() and role == "m":
        return (calendar.month_abbr if len(part) == 3 else calendar.month_name)[int(digits)]
    return digits[-len(part) :] if role == "y" else digits if is_padded else digits.lstrip("0")


def csv_line(cells: list[str], delimiter: str, quote_all: bool = False) -> str:
    texts = ["'" + cell if _would_be_formula(cell) else cell for cell in cells]
    # Or a reader would skip a space after a delimiter, or take another mark for the delimiter.
    is_unclear = any(text[:1] == " " or {*text} & {*";\t|"} - {delimiter} for text in texts)
    quoting: Any = csv.QUOTE_ALL if quote_all or is_unclear else csv.QUOTE_MINIMAL
    csv.writer(out := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(texts)
    return out.getvalue().removesuffix("\r\n") + "\n"


def _would_be_formula(cell: str) -> bool:
    number = read_number(cell) if cell.startswith("-") else None
    return bool(FORMULA_START.match(cell)) and cell != "-" and not (number and not number.unit.isalpha())
