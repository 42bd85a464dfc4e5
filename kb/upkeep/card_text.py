"""The card as Markdown, at a size that `card.py` chooses."""

import re
import shlex
from collections.abc import Iterator

from kb.base.escape import code_block, code_span, escape_markdown, single_line
from kb.base.phrases import clip, counted, how_it_failed, lease_terms
from kb.results import Lease, Note, Record
from kb.search.layout import note_words
from kb.upkeep.card_parts import Here, WikiMap
from kb.upkeep.last_run import LastRun

PUBLIC_MARK = " (public pages)"
_HERE_BYTES = 240
_MENTION = re.compile(r"(?<!\S)[^\s@]*?(?<!\w)@\S+")
_USAGE = """\
Look here first, before searching code or asking.
- {search} answers, or says that the wiki cannot. {get} reads a page.
- {note} queues what you learn, from any folder. To correct a line, add `--replaces "its words"`.
- A page marked stale, and any pending note, may be wrong: check before relying on it."""
_REPO_DOCS = (
    "A search here also covers this repo's {docs}, and puts them first. "
    "Their paths start with `repo:`. To correct one, edit its file."
)


def repo_card(docs: int) -> str:
    """Where there is no wiki."""
    return (
        "# This repo's docs\n\nLook here first, before searching code or asking.\n"
        f"- `kb search WORDS` answers from its {counted(docs, 'doc')}, or says that they cannot. "
        "`kb get PATH` reads one.\n"
    )


class CardEntry(Record):
    path: str
    name: str  # what to type after `kb get`
    title: str
    summary: str
    private: bool
    last_active: str | None  # the day of the newest commit, else `updated:`; null for a pin


class CardText:
    def __init__(self, name: str, command: str, public: bool, limit_options: str) -> None:
        """`command` is `kb`, with whatever it needs to reach this wiki."""
        name = _prose(clip(name, 60))
        self._title = "# Wiki" + (f": {name}" if name else "") + (PUBLIC_MARK if public else "")
        self._kb, self._limit_options = command, limit_options or " --public" * public
        self.here: list[tuple[CardEntry, Here]] = []
        self.whole: list[tuple[CardEntry, str]] = []
        self.active: list[CardEntry] = []
        self.pinned: list[CardEntry] = []
        self.totals = 0, 0  # of active projects and of pins, which may be more than the two lists hold
        self.map: tuple[WikiMap, list[CardEntry]] | None = None
        self.routes: dict[str, str] = {}
        self.leases: list[tuple[CardEntry, Lease]] = []
        self.handovers: list[tuple[CardEntry, Note]] = []
        self.failed_runs: list[LastRun] = []
        self.repo_docs = 0
        self.notes = self.entries = 0  # how many are shown
        self.routes_shown = self.leases_shown = self.handovers_shown = self.failures_shown = 0
        self.summary_bytes = 0

    def listed(self) -> tuple[list[CardEntry], list[CardEntry]]:
        """The two lists share the room, so that neither crowds the other out."""
        whole = {entry.path for entry, _ in self.whole}
        pinned = [entry for entry in self.pinned if entry.path not in whole]
        pin_count = min(len(pinned), max(self.entries // 2, self.entries - len(self.active)))
        return self.active[: self.entries - pin_count], pinned[:pin_count]

    def __str__(self) -> str:
        commands = {
            "search": "search WORDS",
            "get": "get NAME",
            "note": 'note NAME "fact" --source "where from"',
        }
        if self.repo_docs and self._kb != "kb":  # naming a wiki would leave the repo out
            commands["search"] += " --with-repo"
        usage = _USAGE.format(**{key: self._command(words) for key, words in commands.items()})
        if self.repo_docs:
            usage += "\n- " + _REPO_DOCS.format(docs=counted(self.repo_docs, "doc"))
        parts = [self._title, usage, *(self._here(*each) for each in self.here), *self._short_lists()]
        parts += [f"## {_name(entry)}{_facts(entry)}\n{code_block(body, '')}" for entry, body in self.whole]
        above = {entry.path for entry, _ in self.here} | {entry.path for entry, _ in self.whole}
        active, pinned = self.listed()
        for heading, entries in (("Active projects", active), ("Pinned", pinned)):
            if entries:
                lines = [f"- {_name(e)}: see above" if e.path in above else self._line(e) for e in entries]
                parts.append("\n".join([f"## {heading}", *lines]))
                above.update(entry.path for entry in entries)
        if self.map and self.entries:
            parts.append(self._map(*self.map))
        missing = self.totals[0] - len(active), self.totals[1] - len(pinned) - len(self.whole)
        nouns = zip(missing, ("active project", "pinned page"), strict=True)
        if left_out := " and ".join(counted(count, noun) for count, noun in nouns if count):
            parts.append(f"Left out for room: {left_out}. A search finds them.")
        return "\n\n".join(parts) + "\n"

    def _short_lists(self) -> Iterator[str]:
        handovers = [
            f"- {_name(entry)} ({_day(note)}): "
            + _prose(clip(note.text, _HERE_BYTES if place else 2 * _HERE_BYTES))
            for place, (entry, note) in enumerate(self.handovers)
        ]
        leases = [f"- {_name(entry)}: {_prose(lease_terms(lease))}" for entry, lease in self.leases]
        routes = [
            f"- {code_span(f'--route {shlex.quote(clip(name, 60))}')}"
            + (f": {_prose(clip(about, 120))}" if about else "")
            for name, about in self.routes.items()
        ]
        failures = [
            f"- {code_span(f'kb run {each.playbook}')} ({each.finished[:10]}): "
            + _prose(how_it_failed(clip(each.failure or "", _HERE_BYTES), each.last_words))
            for each in self.failed_runs
        ]
        for heading, lines, count, where in (
            ("Runs that failed: tell the user", failures, self.failures_shown, self._command("status")),
            ("Where work stopped", handovers, self.handovers_shown, self._command("inbox")),
            ("Leases", leases, self.leases_shown, self._command("lease list")),
            ("Routes, which narrow any lookup", routes, self.routes_shown, "kb.toml"),
        ):
            if lines and count:
                rest = [f"- {len(lines) - count} more: see {where}."] if len(lines) > count else []
                yield "\n".join([f"## {heading}", *lines[:count], *rest])

    def _command(self, words: str) -> str:
        return code_span(f"{self._kb} {words}{self._limit_options}")

    def _line(self, entry: CardEntry) -> str:
        summary = _prose(clip(entry.summary or entry.title, self.summary_bytes))
        return f"- {_name(entry)}{_facts(entry)}: {summary}"

    def _here(self, entry: CardEntry, here: Here) -> str:
        lines = [
            f"## This repo: {_name(entry)}{_facts(entry)}",
            _prose(clip(entry.summary or entry.title, _HERE_BYTES)),
        ]
        if here.stale:
            lines.append(f"- Stale: {_prose(clip(here.stale.reason, _HERE_BYTES))}")
        shown = here.notes[::-1][: self.notes]
        for note in shown:
            lines.append(f"- Unreviewed note ({_day(note)}): {_prose(note_words(note, _HERE_BYTES))}")
        if rest := len(here.notes) - len(shown):
            lines.append(f"- Not shown: {counted(rest, 'pending note')}. Open the page for them.")
        return "\n".join(lines)

    def _map(self, wiki_map: WikiMap, linked: list[CardEntry]) -> str:
        lines = [f"## Map of its {counted(wiki_map.pages, 'page')}"]
        for label, flag, counts in (
            ("Folders", "--in", wiki_map.folders),
            ("Types", "--type", wiki_map.types),
        ):
            if counts:
                shown = [f"{code_span(clip(name, 60))} {count}" for name, count in counts.items()][
                    : self.entries
                ]
                lines.append(f"{label}, for `list {flag}`: {', '.join(shown)}.")
        if linked:
            lines += ["Most linked:", *map(self._line, linked[: self.entries])]
        return "\n".join(lines)


def _name(entry: CardEntry) -> str:
    return code_span(entry.name if entry.name.isalnum() else shlex.quote(entry.name))


def _day(note: Note) -> str:
    return f"{note.created[:10]}, received" if note.origin else note.created[:10]


def _facts(entry: CardEntry) -> str:
    facts = ", ".join(filter(None, [entry.last_active, "private" if entry.private else None]))
    return f" ({facts})" if facts else ""


def _prose(text: str) -> str:
    """Outside backticks, Claude Code reads `@name` as a file to import."""
    return escape_markdown(_MENTION.sub(lambda match: f"`{match[0]}`", single_line(text).replace("`", "'")))
