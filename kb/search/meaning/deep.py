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
from kb.index.state import SILENT_SECONDS, Progress
from kb.search.meaning.closeness import find_meaning, meant_text
from kb.search.meaning.hub import model_stamp
from kb.search.meaning.model import Model
from kb.search.meaning.store import is_damage
from kb.search.meaning.vectors import WikiVectors, store_file
from kb.search.ranking import Ranking
from kb.search.retrieve import Meaning, Source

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
        work = partial(self._embed, reader, inf, usable_cores(), progress=progress, tidy=tidy)
        return self._with_vectors(reader, work)

    def update_for(self, reader: Reader, seconds: float) -> bool:
        """Embed for a while, leaving a core to lookups. False if nothing waited."""
        if waited := self.waiting(reader):
            threads = max(usable_cores() - 1, 1)
            self._with_vectors(reader, partial(self._embed, reader, time.monotonic() + seconds, threads))
        return bool(waited)

    def meaning_of(self, ranking: Ranking, source: Source, seconds: float = 0) -> Meaning | None:
        """For one of its wikis, from the vectors that exist once it has embedded for so many seconds."""
        query, found = ranking.query, [page.path for page in ranking.pages if page.candidate.source is source]

        def work(vectors: WikiVectors) -> Meaning | None:
            with suppress(LockBusy):
                if seconds:
                    self._embed(source.reader, time.monotonic() + seconds, usable_cores(), vectors)
            embedded = self._model.embed_query(well_formed(meant_text(query)))
            return find_meaning(query, embedded, vectors, source.within, found, ranking.limit)

        return self._with_vectors(source.reader, work) if query.text.strip() else None

    def _embed(
        self,
        reader: Reader,
        deadline: float,
        threads: int,
        vectors: WikiVectors,
        progress: Progress | None = None,
        tidy: bool = False,
    ) -> int:
        """With a deadline, it does not wait for another process either."""
        if not (tidy or vectors.waiting):
            return 0
        from kb.search.meaning.embedding import Embedder, names_first

        when_hung = "a stopped kb process is embedding this wiki. Resume or end it"
        report = progress and partial(progress, "embedding", 0, len(vectors.waiting))
        patience = SILENT_SECONDS if deadline == inf else 0
        with Lock(vectors.own.file + ".lock", patience, when_hung, pulse=True, on_long_wait=report):
            if tidy:
                vectors.tidy()
            vectors.catch_up(reader)
            embedder = Embedder(reader, self._model, vectors, deadline)
            embedder.run(names_first(vectors), threads, progress)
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
