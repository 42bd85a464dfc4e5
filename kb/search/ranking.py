"""A search, in four stages. None changes what an earlier one made.

1. query.py parses the words.
2. retrieve.py finds the pages that may answer.
3. page_scores.py scores each page, by its words and by its best passage.
4. pack.py gives each passage its chance of holding the answer, and spends the budget on the best.
"""

from kb.errors import KbError
from kb.light_typing import Literal
from kb.search.page_scores import score_pages
from kb.search.query import ParsedQuery
from kb.search.retrieve import Source, retrieve

MAX_HITS = 1000


class Ranking:
    """The best pages for a query, in one wiki or several. `half_life` is in days."""

    def __init__(
        self, query: ParsedQuery, sources: list[Source], limit: int, half_life: float | None = None
    ) -> None:
        if not 1 <= limit <= MAX_HITS:
            raise KbError(f"-n must be from 1 to {MAX_HITS}")
        self.query, self.sources, self.limit, self.half_life = query, sources, limit, half_life
        self.by_meaning = any(source.meaning for source in sources)
        candidates = [each for source in sources for each in retrieve(query, source, limit)]
        self.pages = score_pages(query, candidates, half_life)

    @property
    def searched(self) -> "list[Literal['wiki', 'repo']]":
        return [*{"repo" if each.reader.config.is_checkout else "wiki": 0 for each in self.sources}]

    @property
    def is_named(self) -> bool:
        return bool(self.pages) and self.pages[0].candidate.is_named
