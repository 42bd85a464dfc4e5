"""`kb usage`: how much the wiki is used, what it lacks, and what to teach it."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable
from hashlib import blake2b
from typing import Literal

from kb.base.clock import local_day
from kb.base.credentials import HIDDEN, credential_in, redacted
from kb.base.encoding import well_formed
from kb.base.escape import single_line
from kb.base.names import caseless
from kb.errors import NoAnswer
from kb.evaluation.sets import load_set, own_set
from kb.index.reader import Reader
from kb.results import Record, SearchResult, Texts, as_list
from kb.upkeep.usage_events import Event, read_events
from kb.upkeep.usage_log import is_on, log_files

_MOST_LISTED = 100


class PageUse(Record):
    path: str
    opened: int
    found: int  # as the best page of a search, or as a hint


class Gap(Record):
    """Asked more than once, and the wiki still seems to have no answer."""

    query: str
    count: int
    last: str


class Detour(Record):
    """A search after which another page than its first was opened."""

    query: str
    first: str | None
    opened: str
    count: int


class Proposal(Record):
    """A detour that could be a lookup in the tuning set."""

    id: str
    kind: Literal["lookup"]
    query: str
    path: str
    private: bool


class Usage(Record):
    logging: bool
    files: list[str]
    first: str | None  # the day of the oldest entry
    lookups: int  # the next three together
    searches: int
    contexts: int
    gets: int
    unanswered: int  # of the searches and contexts
    hints: int
    hints_opened: int
    days: dict[str, int]  # lookups by day
    most_opened: list[PageUse]
    never_opened: list[str]
    gaps: list[Gap]
    detours: list[Detour]
    proposals: list[Proposal]


Search = Callable[[str], SearchResult]


def make_usage(reader: Reader, search: Search, since: float) -> Usage:
    events, paths = read_events(reader.config, since), set(reader.paths())
    lookups = [event for event in events if event.kind != "hint"]
    kinds = Counter(event.kind for event in events)
    opened, found = page_uses(events)
    used = sorted(paths & {*opened, *found}, key=lambda path: (-opened[path], -found[path], path))
    by_query: dict[str, list[Event]] = defaultdict(list)
    for event in lookups:
        by_query[_plain(event.query)].append(event)
    by_query.pop("", None)
    asked = sorted(by_query.values(), key=lambda same: (-len(same), -same[-1].time))
    detours = [detour for same in asked if (detour := _detour(same)) and detour.opened in paths][
        :_MOST_LISTED
    ]
    proposals = _proposals(reader, detours)
    for detour in detours:
        detour.query = redacted(detour.query)
    return Usage(
        logging=is_on(),
        files=log_files(reader.config),
        first=local_day(events[0].time) if events else None,
        lookups=len(lookups),
        searches=kinds["search"],
        contexts=kinds["context"],
        gets=kinds["get"],
        unanswered=sum(event.confidence == "low" for event in lookups),
        hints=kinds["hint"],
        hints_opened=sum(bool(event.opened) for event in events if event.kind == "hint"),
        days=dict(Counter(local_day(event.time) for event in lookups)),
        most_opened=[
            PageUse(path=path, opened=opened[path], found=found[path]) for path in used[:_MOST_LISTED]
        ],
        never_opened=sorted(paths - opened.keys()),
        gaps=_gaps(search, asked),
        detours=detours,
        proposals=proposals,
    )


def page_uses(events: list[Event]) -> tuple[Counter[str], Counter[str]]:
    """How often each page was opened, and how often it was a search's best page or a hint."""
    opened = Counter(event.paths[0] for event in events if event.kind == "get" and event.paths)
    return opened, Counter(
        event.paths[0] for event in events if event.kind != "get" and not event.found_nothing
    )


def _plain(query: str) -> str:
    return " ".join(caseless(query).strip("?. ").split())


def _gaps(search: Search, asked: list[list[Event]]) -> list[Gap]:
    failures = [[event for event in same if event.found_nothing] for same in asked]
    repeated = sorted([same for same in failures if len(same) > 1], key=lambda same: -len(same))
    return [
        Gap(query=redacted(same[-1].query), count=len(same), last=local_day(same[-1].time))
        for same in repeated[:_MOST_LISTED]
        if search(same[-1].query).confidence == "low"
    ]


def _detour(same: list[Event]) -> Detour | None:
    """To the page that was opened most often. It takes two guesses to count."""
    votes: dict[str, float] = defaultdict(float)
    for event in same:
        if event.opened:
            votes[event.opened] += 0.5 if event.is_guess else 1
    page = max(votes, key=votes.__getitem__, default="")
    detours = [event for event in same if event.opened == page and event.paths[:1] != [page]]
    if not detours or votes[page] < 1:
        return None
    last = detours[-1]
    query = single_line(well_formed(last.query)).strip()
    return Detour(query=query, first=next(iter(last.paths), None), opened=page, count=len(detours))


def _proposals(reader: Reader, detours: list[Detour]) -> list[Proposal]:
    """None that the wiki has taken already."""
    file = own_set(reader.config, "tuning")
    lookups = load_set(reader.config, file).lookups if detours and os.path.isfile(file) else []
    known, proposals = {_plain(lookup.query) for lookup in lookups}, []
    for detour in detours:
        query, page = detour.query, reader.page_at(detour.opened)
        if (
            page
            and _plain(query) not in known
            and not credential_in(query)
            and HIDDEN not in query
            and not query.endswith("…")
        ):
            id = blake2b(ascii(("lookup", _plain(query), page.path)).encode(), digest_size=4).hexdigest()
            proposals.append(
                Proposal(id=id, kind="lookup", query=query, path=page.path, private=page.private)
            )
    return proposals


def pick_proposals(usage: Usage, ids: Texts) -> list[Proposal]:
    """All of them, or an error."""
    proposals = {proposal.id: proposal for proposal in usage.proposals}
    wanted = dict.fromkeys(id.strip().lower() for given in as_list(ids) for id in given.split(","))
    if unknown := [id for id in wanted if id not in proposals]:
        raise NoAnswer(f"no proposal has the id {unknown[0]!r}, so nothing was changed. See `kb usage`")
    return [proposals[id] for id in wanted]
