"""A query to its hits: exact names by rule, then Tantivy's candidates in the ranker's order."""

from __future__ import annotations

from tantivy import DocAddress, Occur, Query

from kb.errors import KbError
from kb.index.reader import Reader
from kb.index.schema import FRONT
from kb.lookup.query import ParsedQuery, check_query
from kb.lookup.rank import Scorer, where_found
from kb.lookup.resolve import bare_name, find_matches
from kb.lookup.sections import section_scores
from kb.lookup.weights import WEIGHTS, Weights
from kb.records import Explanation, Hit, MatchKind, Page, SearchResult, Section, page_info

MAX_HITS = 1000
_CANDIDATES = 24
_ALWAYS_SCORED = 10
_WORTH_SCORING = 0.5  # of Tantivy's top score; below it, a page all but never reaches the top five
_MAX_TIED = 300
_CLOSE_ENOUGH_TO_SEEK = 0.25
_FRONT_SHARE = 0.6
_STAND_IN_SHARE = 0.8


class Candidate:
    __slots__ = ("address", "match", "name_rank", "score", "section_bonus", "signals", "tokens")

    def __init__(self, ranking: Ranking, address: DocAddress) -> None:
        self.address = address
        self.tokens = ranking.reader.tokens(address)
        self.signals = ranking.scorer.signals(self.tokens)
        self.score = sum(self.signals.values())
        self.section_bonus: dict[int, float] = {}
        self.match: MatchKind = "text"
        self.name_rank: tuple[int, ...] = (2,)  # after every rank of an exact name

    @property
    def is_named(self) -> bool:
        return self.match not in ("text", "meaning")

    def order(self) -> tuple[object, ...]:
        # Rounded, then by path, so that ties fall the same way in every build.
        return self.name_rank, -round(self.score, 4), self.tokens.path


class Ranking:
    """The best pages for a query. `reader` sees the whole wiki, and `within` what the filters leave."""

    def __init__(
        self, reader: Reader, text: str, limit: int, within: Reader | None = None, weights: Weights = WEIGHTS
    ) -> None:
        check_query(text)
        if not 1 <= limit <= MAX_HITS:
            raise KbError(f"-n must be from 1 to {MAX_HITS}")
        self.reader = reader
        self.within = within or reader
        self.text = text
        self.limit = limit
        self.weights = weights
        self.query = ParsedQuery(reader, text, weights)
        self.scorer = Scorer(self.query, weights, reader.state.average_length)
        self.by_meaning = False
        self._found: dict[tuple[int, int], Candidate] = {}
        self._add_exact_names()
        self._add_text_matches()

    def candidate(self, address: DocAddress) -> Candidate:
        """The page's place in this ranking, made if it has none yet."""
        key = address.segment_ord, address.doc
        if key not in self._found:
            self._found[key] = Candidate(self, address)
        return self._found[key]

    def candidates(self) -> list[Candidate]:
        matching = [found for found in self._found.values() if found.signals or found.match != "text"]
        return sorted(matching, key=Candidate.order)

    def _add_exact_names(self) -> None:
        name = bare_name(self.text)
        matches = find_matches(self.within, name)
        if not matches and name != self.text.strip():
            matches = find_matches(self.within, name.partition("#")[0])
        for match in matches:
            candidate = self.candidate(match.address)
            candidate.match, candidate.name_rank = match.via, match.rank

    def _add_text_matches(self) -> None:
        own, standing_in = _weighted_tokens(self.query)
        if not own:
            return
        words = self._add_best_of(own | standing_in)
        if standing_in and len(self.candidates()) < self.limit:  # pages with only stand-ins took the places
            self._add_best_of(own)
        for phrase in (stems for forms in self.query.phrases for stems in forms.values()):
            both = [(Occur.Must, self.within.phrase(phrase)), (Occur.Should, words)]
            for _, address in self.within.top(Query.boolean_query(both), max(_CANDIDATES, self.limit)):
                self.candidate(address)

    def _add_best_of(self, tokens: dict[str, float]) -> Query:
        reader, depth = self.within, max(_CANDIDATES, self.limit + 10)
        # Nothing but term queries: then Tantivy can skip whole blocks of pages that cannot win.
        words = Query.boolean_query([(Occur.Should, reader.term(*entry)) for entry in tokens.items()])
        hits = reader.top(words, depth)
        if len(hits) == depth and hits[-1][0] == hits[self.limit - 1][0]:  # which ties were cut is chance
            hits = [hit for hit in reader.top(words, depth + _MAX_TIED) if hit[0] >= hits[-1][0]]
        elif len(hits) > (always := max(_ALWAYS_SCORED, self.limit)):
            hits[always:] = [hit for hit in hits[always:] if hit[0] >= _WORTH_SCORING * hits[0][0]]
        for _, address in hits:
            self.candidate(address)
        return words

    def section_scores(self, candidate: Candidate) -> list[float]:
        scores = section_scores(candidate.tokens, self.query, self.weights)
        return [score + candidate.section_bonus.get(number, 0.0) for number, score in enumerate(scores)]

    def result(self, explain: bool = False) -> SearchResult:
        best = self.candidates()[: self.limit]
        hits = [self._hit(candidate, explain) for candidate in best]
        # An exact name is first by rule, and its score says so too.
        for position in reversed(range(len(hits))):
            if best[position].is_named:
                below = hits[position + 1].score if position + 1 < len(hits) else 0.0
                hit = hits[position]
                raised = round(max(hit.score, below) + 1, 4)
                if hit.explain:
                    hit.explain.signals["exact_name"] = round(raised - hit.score, 4)
                hit.score = raised
        named = bool(best) and best[0].is_named
        return SearchResult(
            query=self.text,
            hits=hits,
            repairs=[] if named and len(hits) == 1 else self.query.repairs,
            unmatched=[] if named else self.query.unmatched,
            hint=None if named else self._hint(best),
        )

    def _hit(self, candidate: Candidate, explain: bool) -> Hit:
        page = self.reader.page(candidate.address)
        explanation = None
        if explain:
            shown = {name: round(value, 4) for name, value in candidate.signals.items() if value}
            explanation = Explanation(signals=shown, words=where_found(candidate.tokens, self.query))
        return Hit(
            **page_info(self.reader.config, page),
            score=round(candidate.score, 4),
            match=candidate.match,
            section=None if candidate.is_named else self._best_section(page, candidate),
            explain=explanation,
        )

    def _best_section(self, page: Page, candidate: Candidate) -> Section | None:
        if not page.outline:
            return None
        scores = self.section_scores(candidate)
        opening = 2 if page.outline[0][:2] == (1, page.title) else 1  # an H1 title opens no section
        scores[:opening] = [max(scores[:opening]) * self.weights.section_opening] + [0.0] * (opening - 1)
        best = scores.index(max(scores))
        return Section(heading=page.outline[best - 1][1], line=page.outline[best - 1][2]) if best else None

    def _hint(self, best: list[Candidate]) -> str | None:
        if not self.reader.state.pages:
            return f"There are no pages in {self.reader.config.pages}. Check --wiki, or add a .md file."
        advice = "other words" if self.by_meaning else "other words, or a search by meaning: kb --deep WORDS"
        if not best:
            return f"Try {'dropping a filter, or ' if self.within is not self.reader else ''}{advice}"
        page = best[0].tokens
        text = "".join([*page.names, page.summary, page.folder, page.tags, page.extra, page.body])
        found = [any(code in text for code, _ in term.forms) for term in self.query.terms if term.share == 1]
        is_weak = found and sum(found) * 2 <= len(found) and not self.by_meaning
        return f"A weak match. Try {advice}" if is_weak else None


def _weighted_tokens(query: ParsedQuery) -> tuple[dict[str, float], dict[str, float]]:
    """The query's own tokens and its stand-ins, each with a boost that brings Tantivy near the ranker."""
    own: dict[str, float] = {}
    standing_in = {}
    rarest = query.rarity(1)
    for term in query.terms:
        for code, share in term.forms:
            stem = query.stems[code]
            own[stem] = own.get(stem, 0.0) + share * term.weight / term.rarity
        own[FRONT + term.stem] = _FRONT_SHARE * term.weight / rarest
    for code, meanings in query.stand_ins.items():
        closeness, number = max((closeness, number) for number, closeness in meanings)
        if closeness > _CLOSE_ENOUGH_TO_SEEK:
            boost = _STAND_IN_SHARE * closeness * query.terms[number].weight / rarest
            standing_in[FRONT + query.stems[code]] = boost
    return own, standing_in
