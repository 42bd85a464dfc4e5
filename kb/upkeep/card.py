"""The card that an agent boots with: which pages it holds, and how they share its room."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from kb.base.budget import count_tokens
from kb.base.clock import day_start, days_since, local_day
from kb.base.config import Config
from kb.base.credentials import redacted, redacted_all
from kb.base.data_folder import CARD, card_file, data_dirs, save_report
from kb.base.encoding import split_lines
from kb.base.limits import PUBLIC_ONLY
from kb.base.places import IN_A_RUN, working_directory
from kb.base.settings import MANY_PINS
from kb.base.wiki_names import command_for, short_name
from kb.base.worktrees import first_line
from kb.errors import KbError
from kb.index.reader import Reader
from kb.notes.leases import list_leases
from kb.pages.scan import Scan
from kb.pages.unshown import without_data
from kb.results import WHOLE_ON_CARD, Lease, Note, Page, Record, is_project
from kb.search.resolve import locate, name_to_type
from kb.search.view import View
from kb.search.visibility import visible
from kb.upkeep.card_parts import (
    MOST_ON_MAP,
    Here,
    WikiMap,
    make_map,
    newest_handovers,
    pages_here,
    route_lines,
)
from kb.upkeep.card_text import PUBLIC_MARK, CardEntry, CardText, repo_card
from kb.upkeep.freshness.stale import read_repos
from kb.upkeep.last_run import LastRun, runs_to_show

MAX_TOKENS = 2000
MAX_CHARACTERS = 8000
_SUMMARY_BYTES = (160, 80)  # shorter summaries are tried before any page is left out
_DOCS_INDEXED = 600
_MOST_ENTRIES = 250  # of each list; more never fit
_KEPT_FOR_LISTS = 4  # entries, for which a whole page has to leave room
_FAILURE_DAYS = 7
_NOTES_HERE = (3, 1, 0)
_SHORT_LISTS = {"routes_shown": 20, "failures_shown": 3, "leases_shown": 10, "handovers_shown": 3}


class Card(Record):
    active: list[CardEntry]
    pinned: list[CardEntry]
    left_out: int  # entries for which there was no room
    warnings: list[str]
    tokens: int
    text: str
    file: str | None = None  # where it was written
    wiki: str | None = None  # its short name
    here: Sequence[Here] = ()  # never on a written card
    whole: Sequence[str] = ()  # the paths of the pinned pages that it holds whole
    map: WikiMap | None = None  # where no project is active and nothing is pinned
    routes: Mapping[str, str] = {}
    leases: Sequence[Lease] = ()  # these and the handovers are never on a written card
    handovers: Sequence[Note] = ()  # each page's newest
    failed_runs: Sequence[LastRun] = ()  # of the last week
    repo_docs: int = 0  # how many the caller's repo has, where lookups cover those


def make_card(reader: Reader, public: bool, write: bool, repo: View | None = None) -> Card:
    """`repo` is that beside the wiki. Its docs are indexed now, since the hints never do that."""
    if reader.config.is_checkout:
        words = repo_card(reader.state.pages)
        empty: dict[str, Any] = {"active": [], "pinned": [], "left_out": 0, "warnings": []}
        return Card(**empty, tokens=count_tokens(words), text=words, repo_docs=reader.state.pages)
    docs = _count_docs(repo) if repo else 0
    reader, config = visible(reader, PUBLIC_ONLY) if public else reader, reader.config
    pages = {page.path: page for page in reader.pages() if not page.copy}
    projects = _active_projects(config, list(pages.values()))
    pins = [page for page in pages.values() if page.pinned]
    # Once for each name: a lookup takes time in step with the pages that share it.
    owners = cache(lambda name: locate(reader, name)[0])

    def entry(page: Page, day: str | None = None) -> CardEntry:
        fields = {name: getattr(page, name) for name in ("path", "title", "summary", "private")}
        return CardEntry(**fields, name=name_to_type(page, owners(page.slug)), last_active=day)

    cwd = None if write else working_directory(config.cwd)
    # The index holds no key. What comes from elsewhere is redacted here, before a cut can disguise one.
    here = redacted_all(pages_here(reader, list(pages.values()), cwd)) if cwd else []
    wiki_map = None if projects or pins or not pages else make_map(reader, list(pages.values()))
    name = short_name(config.root)
    command = command_for(config.root, cwd or "/")
    text = CardText(name or redacted(config.settings["name"]), command, public, reader.limit_options)
    text.repo_docs = docs
    text.here = [(entry(pages[each.path]), each) for each in here]
    text.active = [entry(page, day) for page, day in projects[:_MOST_ENTRIES]]
    text.pinned = [entry(page) for page in pins[:_MOST_ENTRIES]]
    text.routes, first = redacted_all(route_lines(reader)), [each.path for each in here]
    leases = (
        [] if write else sorted(redacted_all(list_leases(reader)), key=lambda lease: lease.path not in first)
    )
    handovers = [] if write else redacted_all(newest_handovers(reader, first))
    text.leases = [(entry(pages[each.path]), each) for each in leases if each.path in pages]
    text.handovers = [(entry(pages[each.path]), each) for each in handovers if each.path in pages]
    failed = [] if reader.is_restricted or os.environ.get(IN_A_RUN) else runs_to_show(config).failed.values()
    text.failed_runs = [each for each in failed if days_since(each.finished[:10]) <= _FAILURE_DAYS]
    text.totals = len(projects), len(pins)
    if wiki_map:
        text.map = wiki_map, [entry(pages[path]) for path in wiki_map.most_linked]
    whole = [
        pin for pin in text.pinned if pages[pin.path].fields.get("card", [""])[0].lower() == WHOLE_ON_CARD
    ]
    warnings = _fit(text, [(pin, _body(reader, pages[pin.path])) for pin in whole], config)
    if len(pins) >= MANY_PINS:
        warnings.append(f"{len(pins)} pages are pinned, and every session pays for each. Unpin some")
    active, pinned = text.listed()
    pinned = [*(pin for pin, _ in text.whole), *pinned]
    return Card(
        active=active,
        pinned=pinned,
        left_out=len(projects) + len(pins) - len(active) - len(pinned),
        warnings=warnings,
        tokens=count_tokens(str(text)),
        text=str(text),
        file=_write_card(config, str(text)) if write else None,
        wiki=name,
        here=[each for _, each in text.here],
        whole=[pin.path for pin, _ in text.whole],
        map=wiki_map,
        routes=text.routes,
        leases=leases,
        handovers=handovers,
        failed_runs=text.failed_runs,
        repo_docs=docs,
    )


def _count_docs(repo: View) -> int:
    """A session's start does not wait for a long first index, nor fail for a repo that cannot be read."""
    try:
        count = len(Scan(repo.cache.config).stamps)
        repo.cache.has_chores = repo.uses_meaning()
        return repo.reader().state.pages if 0 < count <= _DOCS_INDEXED else count
    except KbError:
        return 0


def _body(reader: Reader, page: Page) -> str:
    lines = split_lines(redacted(without_data(reader.text(page))))
    return "\n".join(lines[page.body_line - 1 :]).strip("\n")


def _fit(text: CardText, bodies: list[tuple[CardEntry, str]], config: Config) -> list[str]:
    """The caller's project comes first, then short lists, whole pages and long lists. Returns warnings."""
    budget = min(config.settings["card.max_tokens"], MAX_TOKENS)

    def fits(**sizes: int) -> bool:
        vars(text).update(sizes)
        return len(written := str(text)) <= MAX_CHARACTERS and count_tokens(written) <= budget

    if not any(fits(notes=notes) for notes in _NOTES_HERE):
        text.here = []
    if not fits():
        raise KbError(
            f"an empty card takes {count_tokens(str(text))} tokens. Raise `card.max_tokens` in kb.toml"
        )
    for name, most in _SHORT_LISTS.items():
        for count in range(most, -1, -1):
            if fits(**{name: count}):
                break
    warnings = []
    for pin, body in bodies:
        text.whole.append((pin, body))
        if not fits(entries=_KEPT_FOR_LISTS, summary_bytes=_SUMMARY_BYTES[-1]):
            text.whole.pop()
            warnings.append(f"{pin.path} does not fit on the card whole, so it is only listed. Shorten it")
    most = MOST_ON_MAP if text.map else len(text.active) + len(text.pinned)
    if not any(fits(entries=most, summary_bytes=size) for size in _SUMMARY_BYTES):
        text.entries = next(count for count in range(most) if not fits(entries=count + 1))
    return warnings


def _active_projects(config: Config, pages: list[Page]) -> list[tuple[Page, str]]:
    """Each with its last day of activity, the newest first."""
    projects = [p for p in pages if (p.repos or is_project(p)) and (p.status or "").lower() != "archived"]
    since = day_start(local_day(), -min(config.settings["card.quiet_days"], 36_500))
    answers = read_repos(config, [(repo, since) for page in projects for repo in page.repos], 1)
    active = []
    for page in projects:
        readable = [found for repo in page.repos if not isinstance(found := answers[repo, since], str)]
        times = [commit[0] for commits in readable for commit in commits]
        # A mistyped year must not keep a page on top for good.
        if not readable and page.updated and days_since(page.updated) >= -1:
            times = [day_start(page.updated)]
        if times and max(times) >= since:
            active.append((max(times), page))
    return [(page, local_day(seconds)) for seconds, page in sorted(active, key=lambda pair: -pair[0])]


def _write_card(config: Config, text: str) -> str:
    for earlier in _card_files(config):  # an agent set up before the wiki got its name still reads that one
        if earlier != card_file(config):
            save_report(config, earlier, text)
    return save_report(config, card_file(config), text)


def _card_files(config: Config) -> list[str]:
    return [file for folder in data_dirs(config) if os.path.isfile(file := f"{folder}/{CARD}")]


def written_card_is_public(config: Config) -> bool:
    """So that a refresh does not bring back the private pages that `--write --public` left out."""
    return any(first_line(file).endswith(PUBLIC_MARK) for file in _card_files(config)[:1])
