"""Adding meaning to a lexical ranking. Exact names stay first."""

import numpy as np

from kb.index.schema import exact_term
from kb.lookup.answers.evidence import Coverage
from kb.lookup.meaning.closeness import ClosePage, CloseWords, SentenceCosines
from kb.lookup.meaning.model import Embedding
from kb.lookup.meaning.vectors import WikiVectors
from kb.lookup.meaning.words import unit
from kb.lookup.search import Candidate, Likeness, Ranking

_PAGES_COMPARED = 30
_PAGES_ADDED = 12
_PAGES_BY_WORD = 12
_LEAST_SIMILARITY = 0.2  # below this, a page with none of the words is no hit
_FEEDBACK_PAGES = 3
_LEAST_FEEDBACK = 0.3
_SAME_WORD = 0.7  # the usual cosine of a word with itself in another text


def meant_text(ranking: Ranking) -> str:
    """The query with its spelling repaired, since a misspelt word embeds as nonsense."""
    repairs = {repair.word: repair.to for repair in ranking.query.repairs if repair.kind == "spelling"}
    return " ".join(repairs.get(word.lower().strip("?,."), word) for word in ranking.text.split())


class Fusion:
    def __init__(self, ranking: Ranking, vectors: WikiVectors, query: Embedding) -> None:
        self._ranking, self._vectors, self._query = ranking, vectors, query
        self._topic = query.whole
        self._pages: dict[str, ClosePage | None] = {}
        self._words = CloseWords(vectors, query)
        self._best_similarity = 0.0, 0.0
        self._best_by_words = max([candidate.score for candidate in ranking.candidates()], default=0.0)
        coverage, codes = Coverage(ranking), ranking.query.tokenizer.codes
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
        known = {exact_term(candidate.tokens.path) for candidate in ranking.candidates()}
        self._load({*near, *known})
        found = sorted([(-page.similarity, path) for path in near if (page := self._pages[path])])
        added = found[: max(_PAGES_ADDED, ranking.limit)]
        keys = ["id:" + path for far, path in added if -far >= _LEAST_SIMILARITY and path not in known]
        for candidate in map(ranking.candidate, ranking.within.addresses(keys, len(keys))):
            if not candidate.signals and not candidate.is_named:
                candidate.match = "meaning"
        candidates = sorted(ranking.candidates(), key=lambda each: not self.has_read(each))
        for candidate in candidates:
            self.weigh(candidate, by_words=False)
        best = set(ranking.candidates()[:_PAGES_BY_WORD])  # this takes longer, and the rest stay behind them
        self._words.load(key for page in map(self._page_of, best) if page for key in page.closest_keys())
        for candidate in filter(best.__contains__, candidates):
            self.weigh(candidate)

    def has_read(self, candidate: Candidate) -> bool:
        return self._vectors.is_whole(exact_term(candidate.tokens.path))

    def weigh(self, candidate: Candidate, *, by_words: bool = True) -> None:
        page, weights, signals = self._page_of(candidate), self._ranking.weights, candidate.signals
        whole, by_word = (
            (page.similarity, page.by_word(self._shares) if by_words else 0.0) if page else (0.0, 0.0)
        )
        self._best_similarity = max(self._best_similarity, (whole, by_word))
        if not self.has_read(candidate):  # it keeps the place that its words gave it
            lexical = sum([value for name, value in signals.items() if not name.endswith("meaning")])
            share = min(lexical / (self._best_by_words or 1), 1)
            whole = max(whole, share * self._best_similarity[0])
            by_word = max(by_word, share * self._best_similarity[1] * by_words)
        if self._topic is self._query.whole or not candidate.by_word:  # feedback flatters the best pages
            candidate.by_word = by_word
        signals["meaning"] = self._scale * max(whole - weights.meaning_floor, 0)
        signals["word_meaning"] = self._scale * weights.word_meaning * max(by_word - weights.meaning_floor, 0)
        candidate.score = sum(signals.values())
        if page and by_words:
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
            found = SentenceCosines(page.cosines[0] if page else self._best_similarity[0], around, around)
        present = met_share = missing = passage = 0.0
        for mask, share, own, near in zip(self._masks, self._shares, found.words, found.around, strict=True):
            passage += share * near
            if mask & met:
                present, met_share = present + share * own, met_share + share
            else:
                missing += share * own
        present, weakest = present / (met_share or 1), min(found.around, default=0.0)
        return Likeness(whole=found.whole, present=present, missing=missing, passage=passage, weakest=weakest)

    def _page_of(self, candidate: Candidate) -> ClosePage | None:
        if (path := exact_term(candidate.tokens.path)) not in self._pages:
            self._load({path})
        return self._pages[path]

    def _load(self, paths: set[str]) -> None:
        paths = paths.difference(self._pages)
        self._pages |= dict.fromkeys(paths)
        for path, stored in self._vectors.pages(paths).items():
            page = self._pages[path] = ClosePage(stored, self._words)
            page.compare(self._topic, self._ranking.weights)
