"""One lookup from start to end: its pages, what notes, leases and repos add to them, and its log entry."""

from __future__ import annotations

import os

from kb.base.data_folder import has_notes, lease_files
from kb.errors import PageNotFound
from kb.light_typing import Callable, T
from kb.results import REPO_MARK, SOURCE_MARK, SearchResult
from kb.search.view import Filters, View
from kb.upkeep.usage_log import EventKind, record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.index.reader import Reader
    from kb.results import Excerpt, Hints, Note, Page
    from kb.search.context import Context
    from kb.search.ranking import Ranking
    from kb.search.retrieve import Candidate
    from kb.search.several import Other, Part
    from kb.search.stretches import Remarks, RemarksOf

    Notes = list[tuple[float, Note]]


class Question:
    """A query with all that decides its ranking. `others` are further wikis to search."""

    def __init__(
        self,
        view: View,
        text: str,
        filters: Filters,
        deep: bool | None = None,
        half_life: float | str | None = None,
        others: list[Other] | None = None,
        all_wikis: bool = False,
    ) -> None:
        self._view, self._text, self._filters, self._deep = view, text, filters, deep
        self._others, self._all_wikis = others or [], all_wikis
        self._has_others = bool(others or all_wikis)  # even if a filter leaves one wiki: hits must name it
        self._repo: Reader | None = None
        self._half_life = None
        if half_life is not None:
            from kb.base.settings import half_life_days

            self._half_life = half_life_days(half_life)

    def search(self, n: int, explain: bool = False, budget: int | None = None) -> SearchResult:
        from kb.search.result import search_result

        def answer(parts: list[Part]) -> SearchResult:
            name, pointer = self._changes(parts) or (self._text, None)
            if pointer and not name:
                return SearchResult(query=self._text, hits=[], repairs=[], unmatched=[], hint=pointer)
            ranking, notes = self._ranked(parts, 1 if pointer else n, name)
            result = search_result(ranking, notes, _remarks_once(), explain, budget, self._repo, pointer)
            result.query = self._text if pointer else result.query
            self._log("search", ranking, result.confidence)
            return result

        return self._read(answer)

    def context(self, budget: int, links: bool = True) -> Context:
        from kb.search.context import PAGES_CONSIDERED, pack_context
        from kb.upkeep.freshness.judge import page_staleness

        def answer(parts: list[Part]) -> Context:
            ranking, notes = self._ranked(parts, PAGES_CONSIDERED, self._text)
            context = pack_context(ranking, notes, budget, links, page_staleness, _remarks_once())
            self._log("context", ranking, context.confidence)
            return context

        return self._read(answer)

    def _read(self, answer: Callable[[list[Part]], T]) -> T:
        view, filters = self._view, self._filters

        def with_repo(parts: list[Part]) -> T:
            self._repo = next((reader for _, reader, _ in parts if reader.config.is_checkout), None)
            parts = [part for part in parts if part[1] is not self._repo or part[1].state.pages] or parts
            found = answer(parts)
            leave_chores(view, [each for each, _, _ in parts])
            return found

        if not ((repo := filters.repo_beside(view)) or self._has_others):
            return view.read(lambda reader: with_repo([(view, *filters.narrow(reader))]))
        from kb.search.several import read_together, views_with

        views = views_with(view, self._others, self._all_wikis) if self._has_others else [view]
        if repo and not any(each.cache.config.root == repo.cache.config.root for each in views[1:]):
            views.append(repo)
        return read_together(views, filters, with_repo)

    def _changes(self, parts: list[Part]) -> tuple[str, str] | None:
        text = self._text.lower()
        if not any(word in text for word in ("chang", "happen", "update", "new", "commits", "activity")):
            return None
        from kb.search.lately import where_changes_are

        return where_changes_are([reader for _, reader, _ in parts], self._text)

    def _ranked(self, parts: list[Part], n: int, text: str) -> tuple[Ranking, Notes]:
        """With the pending notes that match."""
        from kb.search.doubt import with_meaning
        from kb.search.query import ParsedQuery
        from kb.search.ranking import Ranking
        from kb.search.retrieve import Source

        views, readers = [part[0] for part in parts], [part[1] for part in parts]
        sources = [Source(*part[1:]) for part in parts]
        if self._has_others:
            from kb.base.wiki_names import distinct_names

            wikis = [each for each in sources if each.reader is not self._repo]
            for source, name in zip(
                wikis, distinct_names([each.reader.config for each in wikis]), strict=True
            ):
                source.label = name
        if (repo := self._repo) and readers != [repo] and (repo.state.pages or not repo.config.wiki_inside):
            for source in sources:
                source.caller_in = repo.config.root
        if len(readers) > 1:
            from kb.search.joint import joint_query

        query = joint_query(readers, text) if len(readers) > 1 else ParsedQuery(readers[0], text)
        notes = []
        if any(has_notes(source.reader.config) for source in sources):
            from kb.notes.search import matching_notes

            notes = matching_notes(query, sources)
        return with_meaning(views, Ranking(query, sources, n, self._half_life), self._deep), notes

    def _log(self, kind: EventKind, ranking: Ranking, confidence: str) -> None:
        """In the wiki that has the best page. What a repo answers says nothing of a wiki."""
        home = ranking.pages[0].candidate.source if ranking.pages else ranking.sources[0]
        home = ranking.sources[0] if confidence == "low" and home.reader is self._repo else home
        if self._view.is_logged and home.reader is not self._repo:
            paths = [page.path for page in ranking.pages if page.candidate.source is home]
            record(home.reader.config, kind, ranking.query.text, paths, confidence)


def leave_chores(caller: View, views: list[View]) -> None:
    for view in views if caller.may_detach else ():
        if view.cache.has_chores:
            from kb.search.chores import start_chores

            view.cache.has_chores = False
            start_chores(view)


def _remarks_once() -> RemarksOf:
    known: dict[tuple[str, str], Remarks] = {}
    noted: dict[str, bool] = {}  # by wiki

    def remarks_of(candidate: Candidate) -> Remarks:
        config = candidate.source.reader.config
        if config.root not in noted:
            noted[config.root] = has_notes(config)
        if (key := (config.root, candidate.page.path)) not in known:
            known[key] = _remarks(candidate, noted[config.root])
        return known[key]

    return remarks_of


def _remarks(candidate: Candidate, may_have_notes: bool) -> Remarks:
    """Each part is imported only for a page that can need it."""
    from kb.pages.outline import timelines
    from kb.search.stretches import Remarks

    reader, page, remarks = candidate.source.reader, candidate.page, Remarks()
    notes = []
    if may_have_notes:
        from kb.notes.filing import apart_from_handover, page_notes

        notes = apart_from_handover(page_notes(reader, page))[0]
    if notes or (timelines(page.outline) and any(SOURCE_MARK in text for text in candidate.passages.texts)):
        from kb.notes.nearest import PageWords

        words = PageWords(reader, page)
        remarks.notes, remarks.later = [(note, words.lines_of(note)) for note in notes], words.later_entries()
    if _may_be_stale(reader, page):
        from kb.upkeep.known_staleness import known_staleness

        remarks.stale = known_staleness(reader, page)
    return remarks


def _may_be_stale(reader: Reader, page: Page) -> bool:
    if reader.config.is_checkout:  # only once `kb stale` has looked
        return os.path.isdir(f"{reader.config.cache_dir}/stale")
    return bool(
        page.repos or page.review_every or page.revisit or reader.config.settings["freshness.review_every"]
    )


def open_page(
    view: View, name: str, section: str | None, lines: int | None, start: int | None, full: bool
) -> Excerpt:
    from kb.search.excerpt import make_excerpt

    if view.cache.config.is_checkout:
        name = name.removeprefix(REPO_MARK)
    elif repo := view.repo():
        from kb.search.several import home_of

        view, name = home_of(view, repo, name)
    try:
        excerpt = view.read(
            lambda reader: _annotated(reader, *make_excerpt(reader, name, section, lines, start, full))
        )
    except PageNotFound:
        _log(view, "get", name, [])
        raise
    _log(view, "get", name, [excerpt.path])
    if not excerpt.in_repo:
        view.readings.add_reading(view.cache.config, excerpt, goes_on=start is not None)
    return excerpt


def _annotated(reader: Reader, page: Page, excerpt: Excerpt) -> Excerpt:
    """Each part is imported only for a page that can need it."""
    config = reader.config
    if has_notes(config):
        from kb.notes.filing import apart_from_handover, page_notes

        excerpt.notes, excerpt.handover = apart_from_handover(page_notes(reader, page))
    if excerpt.notes:
        from kb.notes.nearest import PageWords

        words = PageWords(reader, page)
        for note in excerpt.notes:
            note.line = next((lines.start for lines in words.lines_of(note)), None)
    if lease_files(config):
        from kb.notes.leases import list_leases

        excerpt.lease = next((each for each in list_leases(reader) if each.path == page.path), None)
    if _may_be_stale(reader, page):
        from kb.upkeep.freshness.judge import page_staleness

        excerpt.stale = page_staleness(reader, page, with_drift=True)
    return excerpt


def prompt_hints(view: View, prompt: str, session: str | None) -> Hints:
    from kb.search.hints.choose import hints_for

    repo = view.repo()
    found = hints_for(
        view.as_indexed(), prompt, session, _remarks_once(), repo.cache.config.root if repo else None
    )
    if repo and not found.hints:
        return hints_for(repo.as_indexed(), prompt, session, _remarks_once())
    if found.hints:
        _log(view, "hint", "", [hint.path for hint in found.hints])
    return found


def _log(view: View, kind: EventKind, query: str, paths: list[str]) -> None:
    if view.is_logged and not view.cache.config.is_checkout:
        record(view.cache.config, kind, query, paths)
