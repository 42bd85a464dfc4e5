"""The card that an agent boots with: how to use kb, the active projects and the pinned pages."""

import os
import re
import shlex
from functools import cache

from kb.config import Config
from kb.data_folder import CARD, card_file, data_dirs, first_line, save_report
from kb.errors import KbError
from kb.freshness.judge import is_project
from kb.freshness.stale import read_repos
from kb.index.reader import Reader
from kb.lookup.resolve import locate
from kb.lookup.scope import visible
from kb.records import Page, Record
from kb.settings import MANY_PINS
from kb.system.clock import day_start, days_since, local_day
from kb.text.budget import count_tokens
from kb.text.escape import code_span, escape_markdown, single_line
from kb.text.wording import clip, counted

MAX_TOKENS = 2000
MAX_CHARACTERS = 8000
_SUMMARY_BYTES = (160, 80)  # shorter summaries are tried before any page is left out
_MOST_ENTRIES = 250  # of each list; more never fit
_PUBLIC_MARK = " (public pages)"
_MENTION = re.compile(r"(?<!\S)[^\s@]*?(?<!\w)@\S+")
_USAGE = """\
Look here first, before searching code or asking.
- `kb WORDS` answers, or says that the wiki cannot. `kb get NAME` reads a page.
- `kb note NAME "fact" --source "where from"` queues what you learn, from any folder.
- A page marked stale, and any pending note, may be wrong: check before relying on it."""


class CardEntry(Record):
    path: str
    name: str  # what to type after `kb get`
    title: str
    summary: str
    private: bool
    last_active: str | None  # the day of the newest commit, else `updated:`; null for a pin


class Card(Record):
    active: list[CardEntry]
    pinned: list[CardEntry]
    left_out: int  # entries for which there was no room
    warnings: list[str]
    tokens: int
    text: str
    file: str | None = None  # where it was written


def make_card(reader: Reader, public: bool, write: bool) -> Card:
    reader = visible(reader, public=public)
    pages = [page for page in reader.pages() if not page.copy]
    projects, pins = _active_projects(reader.config, pages), [page for page in pages if page.pinned]
    # Once for each name: a lookup takes time in step with the pages that share it.
    owners = cache(lambda name: [match.page.path for match in locate(reader, name)[0]])
    active = [_entry(page, owners(page.slug), day) for page, day in projects[:_MOST_ENTRIES]]
    pinned = [_entry(page, owners(page.slug), None) for page in pins[:_MOST_ENTRIES]]
    name = _prose(clip(reader.config.settings["name"], 60))
    title = "# Wiki" + (f": {name}" if name else "") + (_PUBLIC_MARK if public else "")
    budget = min(reader.config.settings["card.max_tokens"], MAX_TOKENS)

    def shown(count: int) -> tuple[list[CardEntry], list[CardEntry]]:
        """The lists share the room, so that neither crowds the other out."""
        pin_count = min(len(pinned), max(count // 2, count - len(active)))
        return active[: count - pin_count], pinned[:pin_count]

    def render(count: int, summary_bytes: int) -> str:
        return _render(title, *shown(count), len(projects), len(pins), summary_bytes)

    def fits(text: str) -> bool:
        return len(text) <= MAX_CHARACTERS and count_tokens(text) <= budget

    count = len(active) + len(pinned)
    text = next(filter(fits, (render(count, size) for size in _SUMMARY_BYTES)), None)
    if text is None:
        most, count = count, 0
        while count < most and fits(render(count + 1, _SUMMARY_BYTES[-1])):
            count += 1
        text = render(count, _SUMMARY_BYTES[-1])
    if not fits(text):
        raise KbError(f"an empty card takes {count_tokens(text)} tokens. Raise `card.max_tokens` in kb.toml")
    warnings = []
    if len(pins) >= MANY_PINS:
        warnings.append(f"{len(pins)} pages are pinned, and every session pays for each. Unpin some")
    active, pinned = shown(count)
    left_out = len(projects) + len(pins) - count
    return Card(
        active=active,
        pinned=pinned,
        left_out=left_out,
        warnings=warnings,
        tokens=count_tokens(text),
        text=text,
        file=_write_card(reader.config, text) if write else None,
    )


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


def _entry(page: Page, slug_owners: list[str], day: str | None) -> CardEntry:
    name = page.slug if slug_owners == [page.path] and page.slug[:1] != "-" else page.path
    return CardEntry(
        path=page.path,
        name="./" + name if name[0] == "-" else name,
        title=page.title,
        summary=page.summary,
        private=page.private,
        last_active=day,
    )


def _prose(text: str) -> str:
    """Outside backticks, Claude Code reads `@name` as a file to import."""
    return escape_markdown(_MENTION.sub(lambda match: f"`{match[0]}`", single_line(text).replace("`", "'")))


def _render(
    title: str, active: list[CardEntry], pinned: list[CardEntry], projects: int, pins: int, summary_bytes: int
) -> str:
    above = {entry.path for entry in active}

    def line(entry: CardEntry) -> str:
        name = code_span(entry.name if entry.name.isalnum() else shlex.quote(entry.name))
        if entry.last_active is None and entry.path in above:
            return f"- {name}: see above"
        facts = ", ".join(filter(None, [entry.last_active, "private" if entry.private else None]))
        summary = _prose(clip(entry.summary or entry.title, summary_bytes))
        return f"- {name}{f' ({facts})' if facts else ''}: {summary}"

    parts = [title, _USAGE]
    for heading, entries in (("Active projects", active), ("Pinned", pinned)):
        if entries:
            parts.append("\n".join([f"## {heading}", *map(line, entries)]))
    missing = ((projects - len(active), "active project"), (pins - len(pinned), "pinned page"))
    if left_out := " and ".join(counted(count, noun) for count, noun in missing if count):
        parts.append(f"Left out for room: {left_out}. `kb WORDS` finds them.")
    return "\n\n".join(parts) + "\n"


def _write_card(config: Config, text: str) -> str:
    for earlier in _card_files(config):  # an agent set up before the wiki got its name still reads that one
        if earlier != card_file(config):
            save_report(earlier, text)
    return save_report(card_file(config), text)


def _card_files(config: Config) -> list[str]:
    return [file for folder in data_dirs(config) if os.path.isfile(file := f"{folder}/{CARD}")]


def written_card_is_public(config: Config) -> bool:
    """So that a refresh does not bring back the private pages that `--write --public` left out."""
    return any(first_line(file).endswith(_PUBLIC_MARK) for file in _card_files(config)[:1])
