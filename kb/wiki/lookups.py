"""Wiki's ways of finding and reading pages."""

from __future__ import annotations

from kb.wiki.base import WikiBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.index.reader import Reader
    from kb.lookup.scope import Texts
    from kb.records import Excerpt, SearchResult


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
        from kb.lookup.search import Ranking

        def run(reader: Reader) -> SearchResult:
            within = None
            if public or type or tag or folder:
                from kb.lookup.scope import filtered, visible

                reader = visible(reader, public=public)
                within = filtered(reader, type, tag, folder)
            return Ranking(reader, query, n, within).result(explain)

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
