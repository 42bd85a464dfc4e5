"""How close one page, its passages and their sentences come to a query."""

from bisect import bisect_right
from collections.abc import Callable
from math import log
from typing import NamedTuple

import numpy as np

from kb.lookup.meaning.model import Embedding
from kb.lookup.meaning.store import StoredPage, StoredPassage
from kb.lookup.meaning.words import Vectors, unit, word_directions
from kb.lookup.weights import Weights

_CLOSEST_PASSAGES = 3


class SentenceCosines(NamedTuple):
    whole: float  # of its words together, with the query
    words: list[float]  # of each word of the query, with the closest of its own
    around: list[float]  # and with the closest in its passage


class ClosePage:
    def __init__(
        self, stored: StoredPage, query: Embedding, load: Callable[[bytes], StoredPassage | None]
    ) -> None:
        self.stored, self._query, self._load = stored, query, load
        self.vectors = unit(np.frombuffer(stored.vectors, np.int8).reshape(len(stored.keys), -1).astype("f4"))
        self.cosines: list[float] = []  # of each passage
        self.closest: list[int] = []  # the numbers of the best ones
        self.similarity = 0.0
        self._best_words: dict[int, Vectors] = {}
        self._sentences: dict[int, dict[int, SentenceCosines]] = {}

    def compare(self, topic: Vectors, weights: Weights) -> None:
        cosines = self.cosines = (self.vectors @ topic).tolist()
        self.closest = sorted(range(len(cosines)), key=cosines.__getitem__, reverse=True)[:_CLOSEST_PASSAGES]
        # A long page has more chances of one close passage, which says less about it.
        best = cosines[self.closest[0]] - weights.meaning_length_norm * log(len(cosines))
        self.similarity = best + weights.meaning_of_names * (cosines[0] - best)

    def by_word(self) -> float:
        """How close its best passages come to each word of the query, on average."""
        for number in self.closest:
            if number not in self._best_words:
                self._best_words[number] = (self._words(number)[0] @ self._query.words.T).max(0, initial=0)
        best = np.maximum.reduce([self._best_words[number] for number in self.closest])
        return float(best.sum()) / max(len(best), 1)

    def closest_sentences(self) -> list[int]:
        return [sentence for number in self.closest if number for sentence in self._sentences_of(number)]

    def sentence(self, number: int) -> SentenceCosines | None:
        """None for one that is in no passage, such as a heading."""
        passage = bisect_right(self.stored.firsts, number, 1) - 1
        return self._sentences_of(passage).get(number) if passage else None

    def _words(self, passage: int) -> tuple[Vectors, bytes]:
        stored = self._load(self.stored.keys[passage])
        if not stored:
            raise ValueError("a page's passage is missing")
        return word_directions(stored.words, self._query.words.shape[1]), stored.parts

    def _sentences_of(self, passage: int) -> dict[int, SentenceCosines]:
        if passage not in self._sentences:
            found = self._sentences[passage] = {}
            words, parts = self._words(passage)
            if parts:
                numbers = list(dict.fromkeys(parts))  # the words are in their parts' order
                starts = list(map(parts.index, numbers))
                by_word = np.maximum.reduceat(words @ self._query.words.T, starts)
                is_own_part = np.frombuffer(parts, np.uint8) == np.array(numbers)[:, None]
                wholes = unit(is_own_part.astype("f4") @ words) @ self._query.in_words
                around, before = by_word.max(axis=0).tolist(), self.stored.firsts[passage] - 1
                for part, whole, own in zip(numbers, wholes.tolist(), by_word.tolist(), strict=True):
                    if part:  # the first is the title and heading
                        found[before + part] = SentenceCosines(whole, own, around)
        return self._sentences[passage]
