"""The day in an `updated:` value, in the spellings people use. Nothing is guessed."""

import re
from datetime import date

_MONTHS = "january february march april may june july august september october november december".split()
_TIME = r"(?:[Tt ,]+(?:at )?\d{1,2}[:.]?\d\d.*)?"
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. 年] ?(\d{1,2})[-/. 月] ?(\d{1,2})[日.]?|(\d\d)(\d\d))" + _TIME)
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4})" + _TIME)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_NAMED = [
    re.compile(pattern + _TIME)
    for pattern in (
        rf"{_DAY}[ -](?:of )?{_MONTH},?[ -](?P<year>\d{{4}})",
        rf"{_MONTH}[ -]{_DAY},?[ -](?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[ -]{_MONTH}[ -]{_DAY}",
    )
]


def parse_day(text: str) -> str:
    """`YYYY-MM-DD`. Raises ValueError, with the reason, for an impossible or ambiguous date."""
    year, month, day = _numbers(_WEEKDAY.sub("", " ".join(text.strip("[]").lower().split())))
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        raise ValueError("is an impossible date") from None


def _numbers(text: str) -> tuple[int, int, int]:
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(group) for group in match.groups() if group)
        return year, month, day
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError("is ambiguous: either number could be the month")
        return year, min(first, second), max(first, second)
    for pattern in _NAMED:
        if match := pattern.fullmatch(text):
            for month, name in enumerate(_MONTHS, 1):
                if name.startswith(match["month"]):
                    return int(match["year"]), month, int(match["day"])
    raise ValueError("is not a date")
