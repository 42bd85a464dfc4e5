"""The log as events, with each search tied to the page that was opened after it."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from kb.base.config import Config
from kb.upkeep.usage_log import read_lines

_OPENED_WITHIN = 600  # seconds
_TRIED_AGAIN_WITHIN = 120
_LOOKED_BACK = 20  # events, since agents work side by side
_LAST_TIME = 2**33


@dataclass
class Event:
    time: float
    kind: str
    query: str  # for `get`, the name; a prompt is never logged
    paths: list[str]  # the best first
    confidence: str | None
    cwd: str
    opened: str | None = None  # afterwards, from the same folder
    is_guess: bool = (
        False  # another lookup came in between, so the two may have nothing to do with each other
    )

    @property
    def found_nothing(self) -> bool:
        return self.confidence == "low" or not self.paths


def read_events(config: Config, since: float) -> list[Event]:
    """Oldest first."""
    events = [event for event in map(_event, read_lines(config)) if event and event.time >= since]
    for _, same_folder in groupby(sorted(events, key=lambda e: (e.cwd, e.time)), lambda event: event.cwd):
        _tie_openings(list(same_folder))
    return sorted(events, key=lambda event: event.time)


def _event(fields: dict[str, Any]) -> Event | None:
    match fields:
        case {"time": int() | float() as time, "kind": str(kind), "query": str(query), "paths": list(paths)}:
            if 0 < time < _LAST_TIME and all(isinstance(path, str) for path in paths):
                return Event(time, kind, query, paths, fields.get("confidence"), str(fields.get("cwd")))
    return None


def _tie_openings(events: list[Event]) -> None:
    """Only the first page that is opened after a search counts."""
    for place, opening in enumerate(events):
        if opening.kind != "get" or not opening.paths:
            continue
        page, before = opening.paths[0], events[max(place - _LOOKED_BACK, 0) : place][::-1]
        waiting = [e for e in before if not e.opened and opening.time - e.time <= _OPENED_WITHIN]
        waiting = [event for event in waiting if event.kind != "get" or not event.paths]
        if offering := next((event for event in waiting if page in event.paths), None):
            offering.opened = page
        for event in waiting:
            is_last = not offering and event is before[0]
            if event.kind != "hint" and not event.opened and (event.found_nothing or is_last):
                is_soon = opening.time - event.time <= _TRIED_AGAIN_WITHIN
                event.opened, event.is_guess = (page, not is_last) if is_soon else (None, False)
