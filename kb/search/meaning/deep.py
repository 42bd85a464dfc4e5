"""The model and one wiki's vectors, loaded once for as many searches as a process makes."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from math import inf
from typing import TypeVar

from kb.base.cores import usable_cores
from kb.base.encoding import well_formed
from kb.base.lock import Lock, LockBusy
from kb.errors import FailsAs, KbError
from kb.index.reader import Reader
from kb.index.schema import exact_term
from kb.index.state import SILENT_SECONDS, Progress
from kb.search.meaning.closeness import find_meaning, meant_text
from kb.search.meaning.hub import model_stamp
from kb.search.meaning.model import Model
from kb.search.meaning.store import is_damage
from kb.search.meaning.vectors import WikiVectors, store_file
from kb.search.ranking import Ranking
from kb.search.retrieve import Meaning, Source

_LOOKUP_SECONDS = 0.5  # that an ordinary lookup may spend on embedding, waiting included
_FEW_WAITING = 10  # pages
_BEST_EMBEDDED = 5  # pages, where more wait

T = TypeVar("T")


@lru_cache(2)
def _load_model(folder: str, stamp: str) -> Model:
    return Model(folder)


class DeepSearch:
    def __init__(self, model_folder: str) -> None:
        self.model_stamp = model_stamp(model_folder)
        self._model = _load_model(model_folder, self.model_stamp)
        self._vectors: WikiVectors | None = None

    def waiting(self, reader: Reader) -> int:
        """How many pages are not wholly embedded."""
        return self._with_vectors(reader, lambda vectors: len(vectors.waiting))

    def update(self, reader: Reader, progress: Progress | None, *, tidy: bool = False) -> int:
        """Embed all that waits, and return how many passages that was."""

        def work(vectors: WikiVectors) -> int:
            return self._embed(reader, vectors, None, inf, SILENT_SECONDS, progress, tidy=tidy)

        return self._with_vectors(reader, work)

    def update_for(self, reader: Reader, seconds: float) -> bool:
        """Embed for a while, leaving a core to lookups. False if nothing waited."""

        def work(vectors: WikiVectors) -> bool:
            waited, threads = bool(vectors.waiting), max(usable_cores() - 1, 1)
            self._embed(reader, vectors, None, time.monotonic() + seconds, 0, threads=threads)
            return waited

        return self._with_vectors(reader, work)

    def meaning_of(self, ranking: Ranking, source: Source) -> Meaning | None:
        """For one of its wikis, from the vectors that exist and those of a few edited or likely pages."""
        deadline, query = time.monotonic() + _LOOKUP_SECONDS, ranking.query
        found = [page.path for page in ranking.pages if page.candidate.source is source]

        def work(vectors: WikiVectors) -> Meaning | None:
            best = list(map(exact_term, found[:_BEST_EMBEDDED]))
            is_few = len(vectors.waiting) <= _FEW_WAITING
            paths = list(dict.fromkeys(best + vectors.waiting if is_few else best))
            with suppress(LockBusy):
                self._embed(source.reader, vectors, paths, deadline, is_few * _LOOKUP_SECONDS / 2)
            embedded = self._model.embed_query(well_formed(meant_text(query)))
            return find_meaning(query, embedded, vectors, source.within, found, ranking.limit)

        return self._with_vectors(source.reader, work) if query.text.strip() else None

    def _embed(
        self,
        reader: Reader,
        vectors: WikiVectors,
        paths: list[str] | None,
        deadline: float,
        patience: float,
        progress: Progress | None = None,
        *,
        threads: int = 0,
        tidy: bool = False,
    ) -> int:
        if not tidy and (
            not vectors.waiting or (paths is not None and set(paths).isdisjoint(vectors.waiting))
        ):
            return 0
        from kb.search.meaning.embedding import Embedder, names_first

        when_hung = "a stopped kb process is embedding this wiki. Resume or end it"
        report = progress and partial(progress, "embedding", 0, len(vectors.waiting))
        with Lock(vectors.own.file + ".lock", patience, when_hung, pulse=True, on_long_wait=report):
            if tidy:
                vectors.tidy()
            vectors.catch_up(reader)
            waiting = set(vectors.waiting)
            jobs = names_first(vectors) if paths is None else [(p, True) for p in paths if p in waiting]
            embedder = Embedder(reader, self._model, vectors, deadline)
            embedder.run(jobs, threads or usable_cores(), progress)
        vectors.catch_up(reader)
        return embedder.embedded

    def _with_vectors(self, reader: Reader, work: Callable[[WikiVectors], T]) -> T:
        """A damaged store is begun again."""
        file = store_file(reader.folder, self._model.key)
        with FailsAs(f"cannot write {file}", "Free some space and try again"):
            try:
                try:
                    return work(self._current(reader))
                except sqlite3.DatabaseError as error:
                    if not is_damage(error):
                        raise
                    with suppress(FileNotFoundError):
                        os.unlink(file)
                    return work(self._current(reader, borrows=False))
            except sqlite3.DatabaseError as error:
                raise KbError(f"cannot use the vectors in {file}: {error}. Try again") from None

    def _current(self, reader: Reader, *, borrows: bool = True) -> WikiVectors:
        vectors = self._vectors
        if not (vectors and vectors.folder == reader.folder and vectors.is_in_place()):
            if vectors:
                vectors.close()
            self._vectors = None
            vectors = self._vectors = WikiVectors(reader, self._model.key, borrows)
        vectors.catch_up(reader)
        return vectors
