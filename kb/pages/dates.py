"""Days in front matter, file names and running text, in the spellings people use. Nothing is guessed."""

import re
import time
from datetime import date, datetime

from kb.base.clock import day_start, local_day, local_time
from kb.base.settings import period_days
from kb.errors import KbError

_MONTHS = "january february march april may june july august september october november december".split()
_TIME = r"(?:[Tt ,]+(?:at )?\d{1,2}[:.]?\d\d.*)?"
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. 年] ?(\d{1,2})[-/. 月] ?(\d{1,2})[日.]?|(\d\d)(\d\d))" + _TIME)
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4})" + _TIME)
_EPOCH = re.compile(r"1[0-9]{9}(?:[0-9]{3}|\.[0-9]+)?")  # seconds or milliseconds, from 2001 to 2033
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
    if _EPOCH.fullmatch(text):
        return time.localtime(int(text[:10]))[:3]
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(group) for group in match.groups() if group)
        return year, month, day
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError("is ambiguous: either number could be the month")
        return year, min(first, second), max(first, second)
    for pattern in _NAMED:
        if (match := pattern.fullmatch(text)) and (month := _month_number(match["month"])):
            return int(match["year"]), month, int(match["day"])
    raise ValueError("is not a date")


def _month_number(start: str) -> int:
    """0 if no month's name starts so."""
    return next((month for month, name in enumerate(_MONTHS, 1) if name.startswith(start)), 0)


_NAME = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + r"|sept)\b"
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
_IN_TEXT = re.compile(
    r"(?<![a-z0-9.])(?:"
    r"\d{4}(?:([-/_])\d\d?\1\d\d?|\.\d\d\.\d\d|年\d\d?月\d\d?日)|\d\d?([-/.])\d\d?\2\d{4}|20\d\d[01]\d[0-3]\d"
    rf"|{_ORDINAL}\.?[ -](?:of )?{_NAME}(?:\.?,?[ -]\d{{4}})?|{_NAME}\.?[ -]{_ORDINAL}(?:,?[ -]\d{{4}})?"
    rf"|\d{{4}}[ -]{_NAME}[ -]\d\d?)(?![\d%]|\.\d|[a-su-z])"
)
_DIGIT = re.compile(r"\d")
_ANY_YEAR = 2000  # a leap year

Date = tuple[int, int, list[str]]  # where it stands, and the days that it may mean: `--MM-DD` lacks a year


def find_days(text: str) -> list[Date]:
    """The dates in running text."""
    found = []
    for match in _IN_TEXT.finditer(text.replace("İ", "I").lower()) if _DIGIT.search(text) else ():
        written, has_year = match[0].replace("_", "-"), re.search(r"\d{4}", match[0])
        spellings = [written if has_year else f"{written} {_ANY_YEAR}"]
        if match[2]:
            first, second, year = written.split(match[2])
            spellings = [f"{year}-{first}-{second}", f"{year}-{second}-{first}"]
        days = {day if has_year else "-" + day[4:] for day in map(day_or_none, spellings) if day}
        if days:
            found.append((*match.span(), sorted(days)))
    return found


_PERIOD = re.compile(
    rf"\W{{0,4}}(?:[a-z]{{1,5}} ){{0,2}}?(?:(?P<name>{_NAME})\.?,? |q(?P<before>[1-4])[ -])?"
    r"(?P<year>(?:19|20)\d\d)(?:-(?P<month>0[1-9]|1[0-2])|[ -]?q(?P<after>[1-4]))?(?=$|[,:)]| [^\w\s])"
)


def leading_period(text: str) -> str | None:
    """A month or quarter that opens the text, or a year that is all of it. Unknown parts are 00."""
    if not (match := _PERIOD.match(text[:40].lower())):
        return None
    if match["name"]:
        month = _month_number(match["name"])
    else:
        quarter = match["before"] or match["after"]
        month = 3 * int(quarter) - 2 if quarter else int(match["month"] or 0)
    return f"{match['year']}-{month:02}-00" if month or text == match["year"] else None


def day_or_none(text: str) -> str | None:
    try:
        return parse_day(text)
    except ValueError:
        return None


def moment_or_none(text: str) -> int | None:
    """In seconds, if it has a time of day. Midnight is how programs write a mere day."""
    if _EPOCH.fullmatch(text):
        return int(text[:10])
    try:
        moment = datetime.fromisoformat(text)
        return int(moment.timestamp()) if moment.time() != datetime.min.time() else None
    except (ValueError, OverflowError, OSError):
        return None


def first_day(text: str) -> str | None:
    """The first date in the text that is whole and can mean only one day."""
    return next((days[0] for _, _, days in find_days(text) if len(days) == 1 and days[0][0] != "-"), None)


def moment_of(since: str) -> int:
    """In seconds, for a period before now such as `7d` or `12h`, or for the start of a day."""
    text = since.strip().lower().removesuffix(" ago")
    if hours := re.fullmatch(r"(\d{1,6}) ?h(?:ours?)?", text):
        return max(int(time.time()) - int(hours[1]) * 3600, 0)
    if text in ("today", "yesterday"):
        return day_start(local_day(), -(text == "yesterday"))
    if day := day_or_none(text):
        return day_start(day)
    if days := period_days(text):
        return max(int(time.time()) - days * 86400, 0)
    raise KbError(f"--since {since!r} is neither a period nor a day. Give one such as 7d or 2026-03-14")


def now_spelled_like(written: str | None, with_time: bool = False) -> str:
    """Today, or this moment where a page counts seconds or milliseconds, which its app relies on."""
    if written and _EPOCH.fullmatch(written):
        return str(time.time_ns() // (10**6 if written.isdigit() and len(written) > 10 else 10**9))
    return local_time() if with_time else local_day()


def journal_name(day: str) -> str:
    """As Logseq's links name a day: Mar 4th, 2026."""
    year, month, number = map(int, day.split("-"))
    ending = "th" if 11 <= number <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{_MONTHS[month - 1][:3].title()} {number}{ending}, {year}"
