"""Bringing a cache up to date: who does it, where, and whether by a change or a rebuild."""

import os
import shutil
from contextlib import suppress
from functools import partial

import tantivy

from kb.base.config import Config
from kb.base.data_folder import LOCK_FILE, temporary_cache, writable_folder
from kb.base.lock import Lock, LockBusy
from kb.base.names import is_log
from kb.errors import IndexDamaged, KbError
from kb.index import schema, write
from kb.index import state as states
from kb.index.integrity import committed_files, deleted_documents, find_damage
from kb.index.reader import Reader, guarded
from kb.index.state import SILENT_SECONDS, Progress, State, Walk, load_state
from kb.pages.scan import REDIRECTS_FILE, Scan, fingerprint
from kb.results import IndexReport

# Deleted documents skew Tantivy's scores, so past these shares a rebuild is better than a change.
_REPLACED_SHARE = 0.5
_REPLACED_SHARE_THOROUGH = 0.05
_MERGED_QUICKLY = 2000  # documents. A larger index leaves its merges to `merge_aside`,
_MOST_UNMERGED = 60  # unless that never comes to run


class Update:
    def __init__(self, config: Config, progress: Progress | None, earlier: Walk | None) -> None:
        self.config, self.progress, self.earlier = config, progress, earlier
        self.folder = writable_folder(config)
        self.indexed = self.removed = 0
        self.rebuilt = self._is_thorough = False

    def run(self, stamps: dict[str, int] | None, rebuild: bool, thorough: bool) -> tuple[Reader, IndexReport]:
        """`stamps` is a walk made just now, if the caller has one."""
        self._is_thorough = thorough
        try:
            try:
                reader = self._update(stamps, rebuild, thorough)
            except LockBusy:
                self.folder, self.earlier = temporary_cache(self.config), None
                reader = self._update(None, rebuild, thorough)
        except (OSError, IndexDamaged) as error:
            cause = error.strerror if isinstance(error, OSError) else error.cause
            if shutil.disk_usage(self.folder).free < 1_000_000:
                cause = "the disk is full"
            advice = "Free some space, or set XDG_CACHE_HOME"
            raise KbError(f"cannot write the index in {self.folder}: {cause}. {advice}") from None
        counts = {"pages": reader.state.pages, "indexed": self.indexed, "removed": self.removed}
        return reader, IndexReport(rebuilt=self.rebuilt, cache=self.folder, **counts)

    def _update(self, stamps: dict[str, int] | None, rebuild: bool, thorough: bool) -> Reader:
        seen = load_state(self.folder, self.config)
        when_hung = f"a stopped kb process holds the lock in {self.folder}. Resume or end it"
        waiting = self.progress and partial(self.progress, "indexing", 0, len(stamps or ()))
        file = os.path.join(self.folder, LOCK_FILE)
        with Lock(file, SILENT_SECONDS, when_hung, pulse=True, on_long_wait=waiting):
            state = load_state(self.folder, self.config)
            # If another process wrote while this one waited, the walk may be older than the index.
            if stamps is None or (state and state != seen and state.fingerprint != fingerprint(stamps)):
                stamps = Scan(self.config).stamps
            reader = None
            if not rebuild:
                try:
                    state = self._seeded(state)
                    state = self._change(state, stamps, thorough) if state else None
                    reader = Reader(self.config, self.folder, state) if state else None
                except IndexDamaged:
                    pass
            reader = reader or Reader(self.config, self.folder, self._rebuild(stamps))
            remove_all_but(self.folder, reader.state.generation)
        return reader

    def _change(self, state: State, stamps: dict[str, int], thorough: bool) -> State | None:
        """None where a rebuild is called for."""
        index_dir = os.path.join(self.folder, state.generation)
        sealed = state.is_sealed(self.folder)
        if (thorough or not sealed) and find_damage(index_dir):
            return None
        share = _REPLACED_SHARE_THOROUGH if thorough else _REPLACED_SHARE
        tolerated = max(20.0, state.documents * share)
        retried = [(path, stamps[path]) for path in state.readable_again(self.config) if path in stamps]
        if (
            sealed
            and state.fingerprint == fingerprint(stamps)
            and not (retried or (thorough and state.unmerged))
        ):
            return state if state.replaced <= tolerated else None
        index = guarded(tantivy.Index.open, index_dir)
        if not sealed and index.schema != schema.build_schema():
            return None
        if sealed and self.earlier and self.earlier[0] == state.fingerprint:
            before = self.earlier[1]
            differing = before.items() ^ stamps.items()
            gone = {schema.version_term(path, was) for path, was in differing if before.get(path) == was}
            jobs = [(path, stamp) for path, stamp in differing if stamps.get(path) == stamp]
        else:
            present = guarded(write.live_terms, index, schema.VERSION)
            wanted = {schema.version_term(path, stamp): path for path, stamp in stamps.items()}
            gone = present.difference(wanted)
            jobs = [(path, stamps[path]) for version, path in wanted.items() if version not in present]
        gone.update(schema.version_term(*job) for job in retried)
        jobs = list(dict.fromkeys(jobs + retried))
        if state.replaced + len(gone) > tolerated:
            return None
        replaced = {schema.exact_term(path) for path, _ in jobs}
        self.removed = sum(version.partition(" ")[2] not in replaced for version in gone)
        return self._commit(index, state, stamps, jobs, gone)

    def _rebuild(self, stamps: dict[str, int]) -> State:
        previous = load_state(self.folder, self.config)
        remove_all_but(self.folder, previous.generation if previous else "")
        self.rebuilt = True
        signature, source = states.signature_of(self.config), self._source()
        seeded_from = source.seal if source else None
        state = State(signature=signature, generation=new_generation(), seal=[], seeded_from=seeded_from)
        index_dir = os.path.join(self.folder, state.generation)
        try:
            os.mkdir(index_dir, 0o700)
            index = guarded(tantivy.Index, schema.build_schema(), index_dir)
            # Saved at once, so that a killed build resumes, unless readers still have use for the old index.
            if not states.current_state(self.folder, self.config, fingerprint(stamps)):
                state.pages = len(stamps)
                state.save(self.folder)
            return self._commit(index, state, stamps, sorted(stamps.items()), set())
        except (OSError, IndexDamaged) as error:
            full = shutil.disk_usage(self.folder).free < 1_000_000
            shutil.rmtree(index_dir, ignore_errors=True)
            raise IndexDamaged("the disk is full") if full else error from None

    def _commit(
        self,
        index: tantivy.Index,
        state: State,
        stamps: dict[str, int],
        jobs: list[tuple[str, int]],
        gone: set[str],
    ) -> State:
        stamps = dict(stamps)
        logs = list(filter(is_log, stamps)) if self.config.settings["records"] else []
        is_long_merge = bool(state.seal) and state.documents > _MERGED_QUICKLY
        merges = not is_long_merge or self._is_thorough or state.unmerged >= _MOST_UNMERGED
        read = guarded(write.apply_changes, self.config, index, jobs, gone, logs, self.progress, merges)
        for path, stamp in read.items():
            if stamp is None:
                del stamps[path]
            else:
                stamps[path] = stamp
                self.indexed += path != REDIRECTS_FILE and path not in logs
        seal(state, self.folder, is_merged=merges).fingerprint = fingerprint(stamps)
        state.average_length = guarded(write.average_length, index)
        reader = Reader(self.config, self.folder, state)
        state.pages = reader.count(reader.any_key([schema.IS_PAGE]))
        state.records = reader.count(reader.any_key([schema.IS_RECORD]))
        state.languages = reader.key_values(schema.LANGUAGE)
        state.unreadable = [page.path for page in reader.pages(schema.IS_UNREADABLE)]
        state.save(self.folder)
        return state

    def _source(self) -> State | None:
        """For a temporary cache, the state of the wiki's own."""
        own = self.config.cache_dir
        return None if self.folder == own else load_state(own, self.config)

    def _seeded(self, state: State | None) -> State | None:
        """A temporary cache starts from links to the read-only one's segments, and adds what differs."""
        source = self._source()
        if not (source and source.seal) or (state and state.seeded_from == source.seal):
            return state
        source_dir = os.path.join(self.config.cache_dir, source.generation)
        source.generation, source.seeded_from = new_generation(), source.seal
        index_dir = os.path.join(self.folder, source.generation)
        try:
            os.mkdir(index_dir, 0o700)
            for name, _, _ in source.seal:
                link = shutil.copy2 if name == "meta.json" else os.symlink
                link(os.path.join(source_dir, name), os.path.join(index_dir, name))
        except OSError:
            return state
        source.save(self.folder)
        return source


def seal(state: State, folder: str, *, is_merged: bool) -> State:
    """After a commit. A merge that was given up may have left other files, which the next writer deletes."""
    index_dir = os.path.join(folder, state.generation)
    for entry in os.scandir(index_dir):
        with suppress(FileNotFoundError):
            if not entry.is_symlink():
                os.chmod(entry.path, 0o600)
    state.seal = states.seal_of(index_dir, ["meta.json", *committed_files(index_dir)])
    state.replaced, state.unmerged = deleted_documents(index_dir), 0 if is_merged else state.unmerged + 1
    return state


def remove_all_but(folder: str, generation: str) -> None:
    for entry in os.scandir(folder):
        if entry.name.startswith("index-") and entry.name != generation:
            shutil.rmtree(entry.path, ignore_errors=True)


def new_generation() -> str:
    return f"index-{os.urandom(4).hex()}"
