"""What a playbook is to work on. Each piece has a key, so that no later run is given the same again."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from kb.base.quick_json import to_json
from kb.errors import KbError
from kb.index.reader import Reader
from kb.lint.contradictions.listing import find_contradictions
from kb.lint.survey import digest
from kb.notes.captures import list_captures
from kb.search.view import View
from kb.upkeep.freshness.stale import find_stale
from kb.upkeep.usage import page_uses
from kb.upkeep.usage_events import read_events
from kb.write.page_file import real_file

_USED_WITHIN = 90 * 86400
_PAIRS_WORTH_A_RUN = 50


@dataclass(frozen=True)
class Piece:
    key: str
    label: str  # what the agent calls it
    text: str
    paths: tuple[str, ...] = ()  # its pages
    quotes: tuple[str, ...] = ()  # a pair's
    name: str | None = None  # a capture's
    file: str | None = None  # to be copied into the agent's folder, the only one that some may read
    repos: tuple[str, ...] = ()


def _captures(view: View, reader: Reader) -> list[Piece]:
    view.need_no_limits("list captures")
    pieces = []
    for each in list_captures(view, reader, archived=False).captures:
        text = f"Capture {each.id}, from {each.origin}. Likely owners: {', '.join(each.owners) or 'none'}."
        with suppress(KbError):  # its symlink or sidecar leads out of the wiki, which `kb raw list` reports
            real_file(reader.config, each.file)
            pieces.append(Piece(each.id, each.id, text, name=each.name, file=each.file))
    return pieces


def _stale_pages(view: View, reader: Reader) -> list[Piece]:
    """The most used first, and otherwise the worst."""
    opened, found = page_uses(read_events(reader.config, time.time() - _USED_WITHIN))
    pieces = []
    for stale in sorted(find_stale(reader).stale, key=lambda each: -opened[each.path] - found[each.path]):
        page = reader.page_at(stale.path)
        repos = tuple(map(reader.config.repo_path, page.repos)) if page else ()
        facts = [stale.reason, *(f"line {each.line}: {each}" for each in stale.drift)]
        facts += [f"commit: {subject}" for subject in stale.subjects] + [f"repo: {repo}" for repo in repos]
        key = f"{stale.path} {stale.updated} {stale.newest_commit} {stale.commits}"
        pieces.append(Piece(key, stale.path, f"{stale.path}: {'; '.join(facts)}", (stale.path,), repos=repos))
    return pieces


def _contradictions(view: View, reader: Reader) -> list[Piece]:
    """A pair comes up again only if its words change."""
    pieces = []
    for pair in find_contradictions(reader, _PAIRS_WORTH_A_RUN).pairs:
        key = digest("\n".join(sorted(f"{side.path} {side.text}" for side in pair.sides)))
        quotes = (f"{side.path}:{side.line}: {to_json(side.text)}" for side in pair.sides)
        text = f"Pair {key[:8]}, with another {pair.differs}: {' against '.join(quotes)}"
        paths, said = tuple(side.path for side in pair.sides), tuple(side.text for side in pair.sides)
        pieces.append(Piece(key, key[:8], text, paths, said))
    return pieces


# A run gets a few pieces of each kind, so that many of one cannot keep the other waiting.
INPUTS: dict[str, list[Callable[[View, Reader], list[Piece]]]] = {
    "ingest": [_captures],
    "fact-check": [_stale_pages, _contradictions],
}
