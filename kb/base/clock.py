"""Local days, without `datetime`, which is slow to import."""

import time


def local_day(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def local_time(seconds: float | None = None) -> str:
    """Such as 2026-03-14T09:30:00+01:00."""
    text = time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(seconds))
    return f"{text[:-2]}:{text[-2:]}"


def day_start(day: str, days_later: int = 0) -> int:
    """When a local day begins, in seconds. A day before 1970 counts as 1970."""
    year, month, date = map(int, day.split("-"))
    return int(time.mktime((year, month, date + days_later, 0, 0, 0, 0, 0, -1))) if year >= 1970 else 0


def days_since(day: str) -> int:
    return round((day_start(local_day()) - day_start(day)) / 86400)  # a day can have 23 or 25 hours
