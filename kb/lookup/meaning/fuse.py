"""Adding meaning to a lexical ranking. Exact names stay first."""

import numpy as np

from kb.lookup.meaning.model import Embedding
from kb.lookup.meaning.vectors import WikiVectors
from kb.lookup.meaning.words import Vectors, closest_words, unit
from kb.lookup.search import Ranking

_CANDIDATES = 30
_LEAST_SIMILARITY = 0.2  # below this, a page with none of the words is no hit
_FEEDBACK_PAGES = 3
_PASSAGES_BY_WORD = 3  # of each page: those closest to the query as a whole


def meant_text(ranking: Ranking) -> str:
    """The query with its spelling repaired, since a misspelt word embeds as nonsense."""
    repairs = {repair.word: repair.to for repair in ranking.query.repairs if repair.kind == "spelling"}
    return " ".join(repairs.get(word.lower().strip("?,."), word) for word in ranking.text.split())


def add_meaning(ranking: Ranking, vectors: WikiVectors, query: Embedding) -> None:
    ranking.by_meaning = True
    if not vectors.layout.paths:
        return
    fusion = _Fusion(ranking, vectors, query.words)
    fusion.score(query.whole)
    # A long query describes a topic, which its best pages describe more fully.
    share = ranking.weights.meaning_feedback * min(len(ranking.query.terms) / 8, 2) ** 2
    best = fusion.best_pages()
    if share > 0.1 and best:
        fusion.score(unit(query.whole + share * np.mean([fusion.page_vector(n) for n in best], axis=0)))


class _Fusion:
    def __init__(self, ranking: Ranking, vectors: WikiVectors, words: Vectors) -> None:
        self._ranking = ranking
        self._words = words
        self._layout = vectors.layout
        self._stored = vectors.stored
        self._number_of = {path: number for number, path in enumerate(self._layout.paths)}
        self._visible = set(ranking.within.versions()) if ranking.within.is_restricted else None

    def score(self, query: Vectors) -> None:
        """Add the pages closest to the query, and set the meaning signal of every candidate."""
        ranking, layout, weights = self._ranking, self._layout, self._ranking.weights
        passages = self._stored.similarities(query)[layout.rows]
        firsts = layout.starts[:-1]
        # A long page has more chances of one close passage, which says less about it.
        best = np.maximum.reduceat(passages, firsts) - weights.meaning_length_norm * np.log(
            np.diff(layout.starts)
        )
        pages = (1 - weights.meaning_of_names) * best + weights.meaning_of_names * passages[firsts]
        self._add_closest(pages)

        # Follows the lexical score, which grows with the query's weight and saturates later in a long query.
        length = max(len(ranking.query.terms), 1) / 4
        scale = weights.meaning * (ranking.query.total_weight or 1.0) / length**weights.long_query
        for candidate in ranking.candidates():
            if (number := self._number_of.get(candidate.tokens.path)) is None:
                continue
            whole, by_word = float(pages[number]), self._by_word(number, passages)
            if "meaning" not in candidate.signals:  # before feedback, which flatters the best pages
                candidate.similarity = whole, by_word
            candidate.signals["meaning"] = scale * whole
            candidate.signals["word_meaning"] = scale * weights.word_meaning * by_word
            candidate.score = sum(candidate.signals.values())
            span = slice(layout.starts[number] + 1, layout.starts[number + 1])
            by_similarity = sorted(zip(passages[span].tolist(), layout.sections[span].tolist(), strict=True))
            worth = weights.section_meaning * scale
            candidate.section_bonus = {section: worth * max(value, 0.0) for value, section in by_similarity}

    def _by_word(self, number: int, passages: Vectors) -> float:
        """How close the page's best passages come to each word of the query, on average."""
        if not len(self._words):
            return 0.0
        span = self._layout.span(number)
        rows = self._layout.rows[span][np.argsort(-passages[span], kind="stable")[:_PASSAGES_BY_WORD]]
        signs = np.concatenate([self._stored.signs(row) for row in rows])
        return float(closest_words(self._words, signs).mean())

    def _add_closest(self, pages: Vectors) -> None:
        ranking, layout, visible = self._ranking, self._layout, self._visible
        closest = (
            n for n in np.argsort(-pages, kind="stable") if visible is None or layout.versions[n] in visible
        )
        for _, number in zip(range(max(_CANDIDATES, ranking.limit)), closest, strict=False):
            if pages[number] >= _LEAST_SIMILARITY and (
                address := ranking.within.address_of(layout.paths[number])
            ):
                candidate = ranking.candidate(address)
                if not candidate.signals and not candidate.is_named:
                    candidate.match = "meaning"

    def best_pages(self) -> list[int]:
        paths = [candidate.tokens.path for candidate in self._ranking.candidates()[:_FEEDBACK_PAGES]]
        return [self._number_of[path] for path in paths if path in self._number_of]

    def page_vector(self, number: int) -> Vectors:
        layout = self._layout
        return self._stored.mean(layout.rows[layout.span(number)])
