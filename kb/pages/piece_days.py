"""The day of which each piece of a page speaks."""

import re
from dataclasses import dataclass

from kb.pages.dates import Date, find_days, leading_period
from kb.pages.markdown import plain_text
from kb.pages.pieces import LONGEST, Piece

_LEADS_WITHIN = 12  # characters, as in "As of 2026-03-14"
_ONE_WORD = re.compile(r"\W*+\w*+\W*+")
_UNDER_HEADINGS = 7


@dataclass(slots=True)
class Days:
    """A day ends in 00 where only the month is known."""

    under: str | None  # the one that leads the piece, its parent or its heading
    own: str | None  # that, or the latest in its text
    mentioned: list[str]


def days_of(pieces: list[Piece], parents: list[int | None], page_day: str | None) -> list[Days]:
    found: list[Days] = []
    headings: list[tuple[int, str | None]] = []  # the open ones' levels, with their days
    for piece, parent in zip(pieces, parents, strict=True):
        if piece.kind == "heading":
            headings = [entry for entry in headings if entry[0] < piece.indent]
        under = next((day for _, day in reversed(headings) if day), None)
        latest = None if piece.kind == "heading" else under or page_day
        if piece.goes_on:
            under = found[-1].under
        elif parent is not None and pieces[parent].kind != "row":
            under = found[parent].under
        text = piece.bare.lstrip("#| ")
        dates = find_days(text)
        if dates and (plain := plain_text(text, LONGEST)) != text:
            text, dates = plain, find_days(plain)
        own, leads = None, True
        if dates and piece.kind not in ("code", "field", "definition"):
            own, leads = _own_day(dates, latest)
        elif not (dates or latest or page_day or piece.kind == "code"):
            own = leading_period(text.strip("*_"))
        under = own if own and (leads or piece.kind == "heading") else under
        found.append(Days(under, own or under, [day for _, _, readings in dates for day in readings]))
        if piece.kind == "heading":
            headings.append((piece.indent, under))
        elif piece.kind == "prose" and own and dates and _ONE_WORD.fullmatch(_without(text, dates[0])):
            headings.append((_UNDER_HEADINGS, own))  # "Friday, 3 April 2026" heads what follows it
    return found


def _without(text: str, date: Date) -> str:
    return text[: date[0]] + text[date[1] :]


def _own_day(dates: list[Date], latest: str | None) -> tuple[str | None, bool]:
    """With whether it leads the text. Further in, a day after the section's own is a plan, not its date."""
    latest = latest and latest.replace("-00", "-99")  # a month lasts to its end
    days = [(at, day) for at, _, (day, *others) in dates if not others and day[0] != "-"]
    if days and days[0][0] <= _LEADS_WITHIN:
        return days[0][1], True
    return max((day for _, day in days if not latest or day <= latest), default=None), False
