"""The numbers and dates that one cell may mean. Its column decides among them."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from math import isfinite

from kb.pages.dates import day_or_none

NULL_MARKS = frozenset(
    ["", *"N/A n/a NaN nan NULL null \\N #N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #ERROR!".split()]
) | {"#SPILL!", "#CALC!", "#NV", "#WERT!", "#BEZUG!", "#ZAHL!"}
# Among texts these may be values: NA is also Namibia.
_GAP = re.compile(r" *[$€£]? *(?:[-–—]+|\?|n\.?/?a\.?|k\. ?a\.|nan|none|null|nil) *€? *", re.IGNORECASE)
FORMULA_START = re.compile(r"'*\s*[=+\-@]")  # behind one more `'`, a spreadsheet takes it for text

_LONGEST = 60
_AS_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–’￥\u00a0\u202f\u2009\u3000", "--'¥    "
)
_CURRENCY = (
    r"[A-Z]{0,2}[$¢-¥\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR"
    r"|kr\.?|zł|Kč|Fr\.|円|元"
)
UNIT = (
    rf"{_CURRENCY}|%|°[CF]?|[mk]?g|lbs?|oz|[mck]?m|mi|ft|m?[lL]|[mµn]?s|sec|min|h|[kKMGT]i?B|k?Wh?|kcal|pcs"
)
_NUMBER = re.compile(
    rf"([-+( ]*)(?:({_CURRENCY})([-+( ]*))?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d{1,3})?)"
    rf"([-) ]*)(?:({UNIT})([-) ]*))?"
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_WHOLE = r"(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:[%s' ]\d{3}){1,4}|[1-9]\d?(?:,\d\d){1,4},\d{3})"
_SCIENTIFIC = r"\d+(?:[%s]\d+[eE][-+]?|[eE][-+])\d+"  # a hash such as 12e45 is none
# By its decimal mark. The other may group the thousands.
_FORMS = {
    mark: re.compile(rf"{_WHOLE % other}?[{mark}]\d+|{_WHOLE % other}|{_SCIENTIFIC % mark}")
    for mark, other in (".,", ",.")
}
_PHONE_OR_ADDRESS = re.compile(r"\+[\d ]{8,}|\d+(?:\.\d{3}){3}")

_ISO = re.compile(r"\d{4}-(?:0\d|1[0-2])(?:-[0-3]\d(?:[T ]\d\d:\d\d[\d:.,]* ?(?:Z|UTC|[-+][\d:]+)?)?)?")
_CLOCK = re.compile(
    r"[T ,]+(?:at )?(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?([ap])\.?m\.?)?( ?(?:Z|[A-Z]{3,4}|[-+][\d:]+))?$",
    re.IGNORECASE,
)
# With points and a short year, only full days and months tell it from a version.
_IN_DIGITS = re.compile(r"(\d\d?)(?:/|-|\. ?(?=.*\d{4})|(?<=\d\d)\.(?=\d\d))(\d\d?)[-/.] ?(\d\d|\d{4})")
_YEAR_FIRST = re.compile(r"\d{4}[-/. 年]+\d\d?[-/. 月]+\d\d?[日.]?")
_WITH_NAME = re.compile(r"(?=.*[A-Za-z]{3})[A-Za-z ,.-]*\d+\D+\d+")
_MONTH = re.compile(r"[A-Za-z]{3,9}\.?[ -]\d{4}")
_SERIAL = re.compile(r"[3-5][0-9]{4}")  # from 1982 to 2064
_SERIAL_ZERO = date(1899, 12, 30)


@dataclass(slots=True)
class Number:
    readings: dict[str, int | float]  # by decimal mark
    digits: str
    unit: str


def is_gap(text: str) -> bool:
    return len(text) < 16 and (text in NULL_MARKS or bool(_GAP.fullmatch(text)))


def read_number(cell: str) -> Number | None:
    """A percentage is the number that is shown: 12% is 12."""
    text = cell.translate(_AS_ASCII).strip() if len(cell) < _LONGEST else ""
    if not (match := _NUMBER.fullmatch(text)) or _PHONE_OR_ADDRESS.fullmatch(text):
        return None
    lead, prefix, inner, digits, after, suffix, end = match.groups("")
    sign = _SIGNS.get((lead + inner + after + end).replace(" ", ""), 0)
    values = {mark: _value(digits, mark) for mark, form in _FORMS.items() if form.fullmatch(digits)}
    readings = {mark: sign * value for mark, value in values.items() if sign and isfinite(value)}
    return Number(readings, digits, prefix + suffix) if readings else None


def _value(digits: str, mark: str) -> int | float:
    plain = digits.replace("," if mark == "." else ".", "").replace(" ", "").replace("'", "")
    return int(plain) if plain.isdecimal() else float(plain.replace(",", "."))


def read_date(cell: str) -> dict[str, str]:
    """In ISO's spelling, by the order of day and month. The order is "" where the spelling tells it."""
    text = cell.translate(_AS_ASCII).strip() if len(cell) < _LONGEST else ""
    if _ISO.fullmatch(text):
        return {"": text} if day_or_none((text + "-01")[:10]) else {}
    clock = _CLOCK.search(text)
    days = _days(text[: clock.start()] if clock else text)
    return {order: day + (_time(clock) if clock else "") for order, day in days.items() if day}


def _days(text: str) -> dict[str, str | None]:
    if match := _IN_DIGITS.fullmatch(text):
        first, second, year = match.groups()
        year = _full_year(year)
        return {
            "dmy": day_or_none(f"{year}-{second}-{first}"),
            "mdy": day_or_none(f"{year}-{first}-{second}"),
        }
    if _MONTH.fullmatch(text):
        return {"": (day_or_none(f"1 {text}") or "")[:7]}
    if _YEAR_FIRST.fullmatch(text):
        return {"": day_or_none(text)}
    if _WITH_NAME.fullmatch(text):
        return {"": day_or_none(text) or day_or_none(text[:-2] + _full_year(text[-2:]))}
    return {}


def _full_year(year: str) -> str:
    return year if len(year) > 2 else ("19" if year >= "69" else "20") + year


def _time(clock: re.Match[str]) -> str:
    hour, rest, half, zone = clock.groups("")
    return f" {int(hour) % 12 + 12 * (half in 'pP') if half else int(hour):02}{rest}{zone}"


def read_time(cell: str) -> dict[str, str]:
    """A time of day alone, so spelt that it sorts."""
    clock = _CLOCK.match(" " + cell)
    return {"": _time(clock).lstrip()} if clock else {}


def read_serial_day(cell: str) -> dict[str, str]:
    """A sheet counts days, and exports the count where a column has lost its format."""
    return {"": str(_SERIAL_ZERO + timedelta(int(cell)))} if _SERIAL.fullmatch(cell) else {}


def serial_day(day: str) -> str:
    return str((date.fromisoformat(day) - _SERIAL_ZERO).days)


def is_value(cell: str) -> bool:
    """Whether it is a number or a date, as the name of a column seldom is."""
    return bool(read_number(cell) or read_date(cell))
