"""Reading the best pages of a ranking sentence by sentence, and ordering them by what they say."""

from math import exp

from tantivy import Occur, Query

from kb.lookup.answers import SHOWN, current
from kb.lookup.answers.evidence import Coverage, Evidence
from kb.lookup.query import NOW_WORDS
from kb.lookup.search import Candidate, Ranking

_PAGES_READ = 10
_CLOSE = 0.6  # of the best score
_NEWEST_READ = 4
_MAY_BE_NAMED = 5
_MOST_WORDS_ASKED = 3


class Reading:
    """Changes the ranking's scores. `half_life` is in days."""

    def __init__(self, ranking: Ranking, half_life: float | None = None) -> None:
        self.ranking = ranking
        self.coverage = Coverage(ranking)
        self.pages: dict[Candidate, Evidence] = {}
        found = ranking.candidates()
        self._floor = _CLOSE * found[0].score if found else 0.0
        first = list(map(self.evidence, found[:SHOWN]))
        if any(map(current.has_own_days, first)):  # the newest may lie further down
            later = [each for each in found[SHOWN:_PAGES_READ] if each.score >= self._floor]
            for candidate in later + self._newest_matches(found[:SHOWN]):
                self.evidence(candidate)
        if found:
            self._reorder(first)
        if half_life:
            for candidate in ranking.candidates():
                left = current.age_factor(candidate.home.reader.page(candidate.address), half_life)
                candidate.add("age", candidate.score * (left - 1))

    def evidence(self, candidate: Candidate) -> Evidence:
        if candidate not in self.pages:
            self.pages[candidate] = Evidence(self.coverage, candidate, candidate.score >= self._floor)
        return self.pages[candidate]

    def odds(self, pages: list[Evidence]) -> list[tuple[float, Evidence, int]]:
        """Each scored sentence of these pages, with its share of the chance of holding the answer."""
        weights = self.ranking.weights
        for_page = weights.sentence_meaning_page if self.ranking.by_meaning else weights.sentence_page
        per_point = for_page / max([1e-9, *(page.candidate.score for page in pages)])
        logs = [(score + per_point * p.candidate.score, p, n) for p in pages for n, score in p.scores.items()]
        most = max([score for score, _, _ in logs], default=0.0)
        odds = [(exp(score - most), page, number) for score, page, number in logs]
        total = sum([value for value, _, _ in odds])
        return [(value / total, page, number) for value, page, number in odds]

    def _newest_matches(self, best: list[Candidate]) -> list[Candidate]:
        """Where logs answer, the latest may mention the subject too briefly to be among the best."""
        ranking = self.ranking
        if ranking.query.days or not any(candidate.tokens.is_chronicle for candidate in best):
            return []
        unwanted = NOW_WORDS.union(ranking.query.unmatched)
        terms = [term for term in self.coverage.terms if term.word not in unwanted]
        required = [(Occur.Must, ranking.within.term(term.stem)) for term in terms[: max(2, len(terms) - 1)]]
        found = [
            part.candidate(address)
            for part in (ranking.parts if required else ())
            for address in part.within.newest(Query.boolean_query(required), _NEWEST_READ)
        ]
        return [candidate for candidate in found if candidate.signals]

    def _reorder(self, first: list[Evidence]) -> None:
        ranking, coverage, weights = self.ranking, self.coverage, self.ranking.weights
        # This orders the first five. Letting others in by it lost as many pages as it won.
        for page in first if len(coverage.terms) > 1 else ():
            page.candidate.add("passage", weights.passage * ranking.query.total_weight * page.share**2)
        if named := self._named_page():
            from kb.lookup.answers.neighbours import weigh_neighbours

            weigh_neighbours(named[0].home, coverage, self.evidence, *named)
        alike = current.favour_newest(ranking, coverage, list(self.pages.values()))
        judged: set[Candidate] = set()
        while waiting := {*self.pages, *ranking.candidates()[: max(ranking.limit, SHOWN)]} - judged:
            judged |= waiting  # each one that sinks lets another up
            for candidate in sorted(waiting, key=Candidate.order):
                self._lower_if_outdated(self.evidence(candidate))
        current.put_owner_first(ranking, coverage, list(self.pages.values()))
        current.put_newest_first(coverage, list(self.pages.values()), alike)
        if not ranking.query.days:
            current.keep_last_word(self.evidence(ranking.candidates()[0]))

    def _named_page(self) -> tuple[Candidate, int] | None:
        """The page whose name is most of the query, and the terms that are left: what is asked about it."""
        coverage, found = self.coverage, self.ranking.candidates()[:_MAY_BE_NAMED]
        names = [(coverage.name_in_query(each.tokens.names), each) for each in found]
        mask, named = max(names, key=lambda pair: coverage[pair[0]])
        rest = ((1 << len(coverage.terms)) - 1) & ~mask
        is_about_it = mask and 0 < rest.bit_count() <= _MOST_WORDS_ASKED and not found[0].is_named
        return (named, rest) if is_about_it else None

    def _lower_if_outdated(self, page: Evidence) -> None:
        ranking, candidate = page.candidate.home, page.candidate
        successor = current.successor_of(ranking.reader, page.page)
        page.successor = successor.path if successor else None
        if successor or page.page.outdated:
            candidate.add("outdated", -ranking.weights.outdated * candidate.score)
        address = successor and ranking.within.address_of(successor.path)
        if address and (heir := ranking.candidate(address)).signals:
            self.evidence(heir)
            if candidate.score >= heir.score >= ranking.weights.owner * candidate.score:
                heir.add("successor", 1.01 * candidate.score - heir.score)
