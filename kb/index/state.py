"""The small file that lets a lookup trust the index without reading it."""

from __future__ import annotations

import os
import sys

import tantivy

from kb.index.schema import FORMAT
from kb.records import Record
from kb.storage import load_cached, save_cached
from kb.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.config import Config

Seal = list[tuple[str, int, int]]


class State(Record):
    signature: tuple[object, ...]
    generation: str  # the index's folder; a rebuild makes a new one, so readers are never disturbed
    fingerprint: int  # of the files that the index was made from
    seal: Seal
    seeded_from: Seal | None  # for a stand-in of a read-only cache: the seal of what it links to
    pages: int
    replaced: int  # deleted documents that are still in the segments
    average_length: float


def signature_of(config: Config) -> tuple[object, ...]:
    """Whatever, besides the pages, decides what an index holds."""
    settings = [config.settings[key] for key in ("exclude", "private", "language")] + [config.private_scopes]
    engine = tantivy.__version__  # type: ignore[attr-defined]
    return FORMAT, __version__, engine, sys.version_info[:2], config.pages, settings


def seal_of(index_dir: str) -> Seal:
    """Changes with any write to the index's files: a commit, a crash or damage."""
    seal = []
    try:
        for entry in os.scandir(index_dir):
            if entry.name[0] != ".":
                status = entry.stat()
                seal.append((entry.name, status.st_size, status.st_mtime_ns))
    except OSError:
        return []
    return sorted(seal)


def load_state(folder: str, config: Config) -> State | None:
    fields = load_cached(os.path.join(folder, "state"))
    if isinstance(fields, dict) and fields.get("signature") == signature_of(config):
        return State(**fields)
    return None


def save_state(folder: str, state: State) -> None:
    save_cached(os.path.join(folder, "state"), state.__dict__)


def is_sealed(folder: str, state: State) -> bool:
    return seal_of(os.path.join(folder, state.generation)) == state.seal
