"""Wiki's ways of measuring its own lookups and health."""

from __future__ import annotations

import os

from kb.wiki.base import WikiBase
from kb.wiki.lookups import Lookups

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from kb.evaluation.results import AddedLookup, Evaluation
    from kb.evaluation.scoring import Render
    from kb.lookup.scope import Texts
    from kb.upkeep.doctor import Check, Diagnosis

    File = str | os.PathLike[str]


class Measuring(WikiBase):
    def evaluate(
        self,
        sets: File | Iterable[File] = (),
        *,
        deep: bool = False,
        context: bool = False,
        baselines: bool = False,
        compare: File | None = None,
        save: File | None = None,
        trec: File | None = None,
        render: Render | None = None,
    ) -> Evaluation:
        """Score eval sets; by default the wiki's own. `render` gives the text whose bytes are counted.

        `save` is a file for this run's ranks, `compare` such a file from before, and `trec` a folder.
        """
        from kb.evaluation.harness import Harness

        files = [sets] if isinstance(sets, (str, os.PathLike)) else list(sets)
        places = [os.fspath(place) if place else None for place in (compare, save, trec)]

        def run() -> Evaluation:
            wiki = self._frozen_lookups()
            harness = Harness(wiki.reader(), lambda query, n: wiki.search(query, n, deep=deep), deep, render)
            harness.baselines, harness.progress = baselines, self._cache.progress
            if context:
                harness.load_context = lambda query, budget: wiki.context(query, budget=budget, deep=deep)
            return harness.evaluate(files, *places)

        return self._read(lambda _: run())

    def add_lookup(
        self,
        query: str,
        expect: Texts,
        *,
        section: str | None = None,
        kind: str | None = None,
        file: File | None = None,
    ) -> AddedLookup:
        """Add a lookup to the wiki's tuning set, or to the one in `file`. Never to a held-out set."""
        from kb.evaluation.adding import add_lookup
        from kb.lookup.scope import as_list

        wiki = self._frozen_lookups()
        return add_lookup(wiki.reader(), wiki.search, query, as_list(expect), section, kind, file)

    def doctor(self, only: str | Iterable[str] = ()) -> Diagnosis:
        """Check the index, settings, redirects, pages and retrieval, or `only` some. Repairs nothing."""
        from kb.errors import KbError
        from kb.upkeep.doctor import chosen_checks, diagnose, diagnose_unopened

        only = [only] if isinstance(only, str) else list(only)
        names = chosen_checks(only)
        try:
            config = self._current_cache().config
        except KbError as error:
            if diagnosis := diagnose_unopened(error, names):
                return diagnosis
            raise

        def retrieval() -> Check:
            from kb.evaluation.gate import check_retrieval

            return check_retrieval(config, self.evaluate, required=bool(only))

        return diagnose(config, names, lambda: self.reader(walk=True), retrieval)

    def _frozen_lookups(self) -> Lookups:
        wiki = self.snapshot()
        assert isinstance(wiki, Lookups)  # every Wiki is both
        return wiki
