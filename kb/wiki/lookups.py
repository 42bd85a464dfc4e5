"""Wiki's ways of finding and reading pages."""

from __future__ import annotations

from kb.wiki.base import WikiBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.index.reader import Reader
    from kb.lookup.context import Context
    from kb.lookup.link_graph import PageLinks
    from kb.lookup.scope import Texts
    from kb.lookup.search import Ranking
    from kb.records import Excerpt, Page, SearchResult


class Lookups(WikiBase):
    def search(
        self,
        query: str,
        n: int = 5,
        *,
        type: Texts = None,
        tag: Texts = None,
        folder: Texts = None,
        public: bool = False,
        explain: bool = False,
        deep: bool = False,
    ) -> SearchResult:
        """The `n` best pages with one of the types, all of the tags, and in one of the folders."""

        def run(reader: Reader) -> SearchResult:
            within = None
            if public or type or tag or folder:
                from kb.lookup.scope import filtered, visible

                reader = visible(reader, public=public)
                within = filtered(reader, type, tag, folder)
            return self._rank(reader, query, n, within, deep).result(explain)

        return self._read(run)

    def get(
        self,
        name: str,
        *,
        lines: int | None = None,
        section: str | None = None,
        start: int | None = None,
        full: bool = False,
    ) -> Excerpt:
        """A page's first 50 lines, or a section, or the lines from `start`; with `full`, no limit.

        Raises PageNotFound or AmbiguousName.
        """
        from kb.lookup.excerpt import make_excerpt
        from kb.lookup.find import find_page
        from kb.lookup.links import heading_line
        from kb.upkeep.page_status import add_status

        def run(reader: Reader) -> Excerpt:
            match, heading = find_page(reader, name)
            # A link to a heading that has gone still opens its page.
            found = heading if heading and heading_line(match.page, heading) else None
            excerpt = make_excerpt(reader, match, name, section or found, lines, start, full)
            excerpt.missing_heading = None if found else heading
            add_status(reader, match.page, excerpt)
            return excerpt

        return self._read(run)

    def context(
        self,
        query: str,
        *,
        budget: int = 4000,
        half_life: float | None = None,
        links: bool = True,
        deep: bool = False,
    ) -> Context:
        """The best sections of several pages, in at most `budget` tokens. `half_life` is in days."""
        from kb.lookup.context import PAGES_CONSIDERED, pack_context
        from kb.upkeep.freshness import page_staleness

        def is_stale(page: Page) -> bool:
            return page_staleness(self.config, page) is not None

        def run(reader: Reader) -> Context:
            ranking = self._rank(reader, query, PAGES_CONSIDERED, None, deep)
            return pack_context(ranking, budget, half_life, links, is_stale)

        return self._read(run)

    def links(self, name: str, *, depth: int = 1) -> PageLinks:
        """The pages within `depth` links out of a page and into it, and the links that lead nowhere."""
        from kb.lookup.find import find_page
        from kb.lookup.link_graph import page_links

        return self._read(lambda reader: page_links(reader, find_page(reader, name)[0].page, depth))

    def _rank(self, reader: Reader, query: str, n: int, within: Reader | None, deep: bool) -> Ranking:
        from kb.lookup.search import Ranking

        ranking = Ranking(reader, query, n, within)
        if deep:
            self._deep_search().deepen(ranking)
        return ranking
