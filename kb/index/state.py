"""Where the cache is, and the small file that lets a lookup trust the index without reading it."""

import os
import sys

import tantivy

from kb.base import __version__
from kb.base.cached import load_cached, save_cached
from kb.base.config import Config
from kb.base.files import read_start
from kb.index.schema import FORMAT
from kb.light_typing import Callable, Sequence
from kb.pages.ignored import ignored_builds
from kb.results import Record

Progress = Callable[[str, int, int], None]  # what is being done, how much is done, out of how much
Walk = tuple[int, dict[str, int]]  # a fingerprint, and the stamps that give it
SILENT_SECONDS = 4.0  # after which the holder of a lock in the cache counts as hung
_MERGED_AT_ONCE = 8  # segments, by Tantivy
_RECORDS_WEIGHED = 200
Seal = list[tuple[str, int, int]]


class State(Record):
    signature: tuple[object, ...]
    generation: str  # the index's folder; a rebuild makes a new one, so readers are never disturbed
    fingerprint: int = 0  # of the files that the index was made from
    seal: Seal  # empty while its first build is under way
    seeded_from: Seal | None  # in a temporary cache: the seal of what it links to
    pages: int = 0
    records: int = 0
    replaced: int = 0  # deleted documents that are still in the segments
    average_length: float = 1.0
    languages: Sequence[str] = ()  # of the pages' words in Latin script, the commonest first
    unreadable: Sequence[str] = ()  # paths
    unmerged: int = 0  # commits that did not wait for their merges

    @property
    def documents(self) -> int:
        return self.pages + self.records

    @property
    def size(self) -> int:
        """In pages, against which a word's rarity is judged. Many records weigh as much as a few."""
        return self.pages + min(self.records, max(self.pages, _RECORDS_WEIGHED))

    @property
    def needs_merge(self) -> bool:
        return self.unmerged >= _MERGED_AT_ONCE

    def save(self, folder: str) -> None:
        save_cached(os.path.join(folder, "state"), vars(self))

    def is_sealed(self, folder: str) -> bool:
        names = [name for name, _, _ in self.seal]
        return bool(names) and seal_of(os.path.join(folder, self.generation), names) == self.seal

    def readable_again(self, config: Config) -> list[str]:
        """macOS grants access to a file without changing its stamp."""
        return [path for path in self.unreadable if _can_read(config.file(path))]


def _can_read(file: str) -> bool:
    try:
        read_start(file, 1)
    except OSError:
        return False
    return True


def signature_of(config: Config) -> tuple[object, ...]:
    """Whatever, besides the pages, decides what an index holds."""
    settings = [config.settings[key] for key in ("exclude", "private", "language", "sources", "raw", "logs")]
    settings += [config.private_scopes, [app for app, _ in config.dialect.apps], ignored_builds(config)]
    engine = tantivy.__version__  # type: ignore[attr-defined]
    return FORMAT, __version__, engine, sys.version_info[:2], config.pages, settings


def seal_of(index_dir: str, names: list[str]) -> Seal:
    """Changes with any write to the index's files: a commit or damage."""
    try:
        statuses = [os.stat(f"{index_dir}/{name}") for name in names]
    except OSError:
        return []
    return [(name, each.st_size, each.st_mtime_ns) for name, each in zip(names, statuses, strict=True)]


def load_state(folder: str, config: Config) -> State | None:
    fields = load_cached(os.path.join(folder, "state"))
    is_ours = isinstance(fields, dict) and fields.get("signature") == signature_of(config)
    return State(**fields) if is_ours else None


def current_state(folder: str, config: Config, wanted: int) -> State | None:
    """If the index is whole, and was made from files with this fingerprint."""
    state = load_state(folder, config)
    return state if state and state.fingerprint == wanted and state.is_sealed(folder) else None
