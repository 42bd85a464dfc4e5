"""Adding meaning to a lexical ranking. Exact names stay first."""

import numpy as np

from kb.index.schema import exact_term
from kb.lookup.answers.evidence import Coverage
from kb.lookup.meaning.closeness import ClosePage, SentenceCosines
from kb.lookup.meaning.model import Embedding
from kb.lookup.meaning.vectors import WikiVectors
from kb.lookup.meaning.words import unit
from kb.lookup.search import Candidate, Likeness, Ranking

_PAGES_COMPARED = 30
_PAGES_ADDED = 12
_LEAST_SIMILARITY = 0.2  # below this, a page with none of the words is no hit
_FEEDBACK_PAGES = 3
_LEAST_FEEDBACK = 0.3
_SAME_WORD = 0.7  # the usual cosine of a word with itself in another text
_LIKE_WORD = 0.5  # and with one that can stand for it


def meant_text(ranking: Ranking) -> str:
    """The query with its spelling repaired, since a misspelt word embeds as nonsense."""
    repairs = {repair.word: repair.to for repair in ranking.query.repairs if repair.kind == "spelling"}
    return " ".join(repairs.get(word.lower().strip("?,."), word) for word in ranking.text.split())


class Fusion:
    def __init__(self, ranking: Ranking, vectors: WikiVectors, query: Embedding) -> None:
        self._ranking, self._vectors, self._query = ranking, vectors, query
        self._topic = query.whole
        self._pages: dict[str, ClosePage | None] = {}
        self._best_similarity = 0.0, 0.0
        self._best_by_words = max([candidate.score for candidate in ranking.candidates()], default=0.0)
        coverage, codes = Coverage(ranking), ranking.reader.tokenizer.codes
        self._masks = [coverage.mask_of(codes(word)) for word in query.spelled]
        shares = [coverage[mask] or 0.5 / max(len(coverage.terms), 1) for mask in self._masks]
        self._shares = [share / sum(shares) for share in shares]
        # Follows the lexical score, which grows with the query's weight and saturates later in a long query.
        weights, length = ranking.weights, max(len(ranking.query.terms), 1) / 4
        self._scale: float = (
            weights.meaning * (ranking.query.total_weight or 1.0) / length**weights.long_query
        )

    def add_meaning(self) -> None:
        ranking = self._ranking
        self._rank()
        if not any(self._pages.values()):
            return
        ranking.meaning = self
        # A long query describes a topic, which its best pages describe more fully.
        share = ranking.weights.meaning_feedback * min(len(ranking.query.terms) / 8, 2) ** 2
        best = list(filter(None, map(self._page_of, ranking.candidates()[:_FEEDBACK_PAGES])))
        if share > _LEAST_FEEDBACK and best:
            self._topic = unit(self._topic + share * np.mean([unit(p.vectors.sum(0)) for p in best], axis=0))
            for page in filter(None, self._pages.values()):
                page.compare(self._topic, ranking.weights)
            self._rank()

    def _rank(self) -> None:
        """Add the pages closest to the topic, and weigh every candidate."""
        ranking = self._ranking
        near = self._vectors.near(self._topic, max(_PAGES_COMPARED, ranking.limit), ranking.within)
        found = sorted([(-page.similarity, path) for path in near if (page := self._page(path))])
        for distance, path in found[: max(_PAGES_ADDED, ranking.limit)]:
            for address in (
                ranking.within.addresses(["id:" + path], 1) if -distance >= _LEAST_SIMILARITY else ()
            ):
                candidate = ranking.candidate(address)
                if not candidate.signals and not candidate.is_named:
                    candidate.match = "meaning"
        for candidate in sorted(ranking.candidates(), key=lambda each: not self.has_read(each)):
            self.weigh(candidate)

    def has_read(self, candidate: Candidate) -> bool:
        return self._vectors.is_whole(exact_term(candidate.tokens.path))

    def weigh(self, candidate: Candidate) -> None:
        page, weights, signals = self._page_of(candidate), self._ranking.weights, candidate.signals
        whole, by_word = (page.similarity, page.by_word()) if page else (0.0, 0.0)
        self._best_similarity = max(self._best_similarity, (whole, by_word))
        if not self.has_read(candidate):  # it keeps the place that its words gave it
            by_words = sum([value for name, value in signals.items() if not name.endswith("meaning")])
            share = min(by_words / (self._best_by_words or 1), 1)
            whole, by_word = max((whole, by_word), tuple(share * each for each in self._best_similarity))
        if "meaning" not in signals:  # before feedback, which flatters the best pages
            candidate.similarity = whole, by_word
        signals["meaning"] = self._scale * max(whole - weights.meaning_floor, 0)
        signals["word_meaning"] = self._scale * weights.word_meaning * max(by_word - weights.meaning_floor, 0)
        candidate.score = sum(signals.values())
        if page:
            by_similarity = sorted(zip(page.cosines[1:], page.stored.sections[1:], strict=True))
            worth = weights.section_meaning * self._scale
            candidate.section_bonus = {section: worth * max(value, 0.0) for value, section in by_similarity}

    def closest_sentences(self, candidate: Candidate) -> list[int]:
        page = self._page_of(candidate)
        return page.closest_sentences() if page else []

    def likeness(self, candidate: Candidate, sentence: int, met: int) -> Likeness:
        page = self._page_of(candidate)
        if not (found := page and page.sentence(sentence)):
            around = [_SAME_WORD * bool(mask & met) for mask in self._masks]
            found = SentenceCosines(page.cosines[0] if page else candidate.similarity[0], around, around)
        present = met_share = missing = gap = passage = 0.0
        for mask, share, own, near in zip(self._masks, self._shares, found.words, found.around, strict=True):
            passage += share * near
            if mask & met:
                present, met_share = present + share * own, met_share + share
            else:
                missing, gap = missing + share * own, gap + max(_LIKE_WORD - own, 0)
        present, weakest = present / (met_share or 1), min(found.around, default=0.0)
        return Likeness(
            whole=found.whole, present=present, missing=missing, gap=gap, passage=passage, weakest=weakest
        )

    def _page_of(self, candidate: Candidate) -> ClosePage | None:
        return self._page(exact_term(candidate.tokens.path))

    def _page(self, path: str) -> ClosePage | None:
        if path not in self._pages:
            stored = self._vectors.page(path)
            page = self._pages[path] = (
                ClosePage(stored, self._query, self._vectors.passage) if stored else None
            )
            if page:
                page.compare(self._topic, self._ranking.weights)
        return self._pages[path]
