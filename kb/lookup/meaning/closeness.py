"""How close one page, its passages and their sentences come to a query."""

from bisect import bisect_right
from collections.abc import Iterable
from math import log
from operator import mul
from sqlite3 import DatabaseError
from typing import NamedTuple

import numpy as np

from kb.lookup.meaning.model import Embedding
from kb.lookup.meaning.store import StoredPage, StoredPassage
from kb.lookup.meaning.vectors import WikiVectors
from kb.lookup.meaning.words import Vectors, unit, word_directions
from kb.lookup.weights import Weights

_CLOSEST_PASSAGES = 3


class SentenceCosines(NamedTuple):
    whole: float  # of its words together, with the query
    words: list[float]  # of each word of the query, with the closest of its own
    around: list[float]  # and with the closest in its passage


class CloseWords:
    """The words of passages against those of one query."""

    def __init__(self, vectors: WikiVectors, query: Embedding) -> None:
        self._vectors, self._query = vectors, query
        self._stored: dict[bytes, StoredPassage] = {}
        self._best: dict[bytes, list[float]] = {}
        self._sentences: dict[bytes, dict[int, SentenceCosines]] = {}

    def load(self, keys: Iterable[bytes]) -> None:
        """Only saves time, by reading them together."""
        wanted = set(keys).difference(self._stored)
        self._stored |= self._vectors.passages(wanted)
        if not wanted.issubset(self._stored):
            raise DatabaseError("a page's passage is missing")

    def _words(self, key: bytes) -> Vectors:
        if key not in self._stored:
            self.load([key])
        return word_directions(self._stored[key].words, self._query.words.shape[1])

    def best(self, key: bytes) -> list[float]:
        """For each word of the query, its cosine with the closest in the passage."""
        if key not in self._best:
            self._best[key] = (self._query.words @ self._words(key).T).max(axis=1, initial=0).tolist()
        return self._best[key]

    def sentences(self, key: bytes) -> dict[int, SentenceCosines]:
        """By their places in the passage, from 0."""
        if key not in self._sentences:
            found = self._sentences[key] = {}
            words, parts = self._words(key), self._stored[key].parts
            if parts:
                numbers = list(dict.fromkeys(parts))  # the words are in their parts' order
                by_word = np.maximum.reduceat(words @ self._query.words.T, list(map(parts.index, numbers)))
                is_own_part = np.frombuffer(parts, np.uint8) == np.array(numbers)[:, None]
                wholes = unit(is_own_part.astype("f4") @ words) @ self._query.in_words
                around = by_word.max(axis=0).tolist()
                for part, whole, own in zip(numbers, wholes.tolist(), by_word.tolist(), strict=True):
                    if part:  # the first is the title and heading
                        found[part - 1] = SentenceCosines(whole, own, around)
        return self._sentences[key]


class ClosePage:
    def __init__(self, stored: StoredPage, words: CloseWords) -> None:
        self.stored, self._words = stored, words
        self.vectors = unit(np.frombuffer(stored.vectors, np.int8).reshape(len(stored.keys), -1).astype("f4"))
        self.cosines: list[float] = []  # of each passage
        self.closest: list[int] = []  # the numbers of the best ones
        self.similarity = 0.0

    def compare(self, topic: Vectors, weights: Weights) -> None:
        cosines = self.cosines = (self.vectors @ topic).tolist()
        self.closest = sorted(range(len(cosines)), key=cosines.__getitem__, reverse=True)[:_CLOSEST_PASSAGES]
        # A long page has more chances of one close passage, which says less about it.
        best = cosines[self.closest[0]] - weights.meaning_length_norm * log(len(cosines))
        self.similarity = best + weights.meaning_of_names * (cosines[0] - best)

    def closest_keys(self) -> list[bytes]:
        return [self.stored.keys[number] for number in self.closest]

    def by_word(self, shares: list[float]) -> float:
        """How close its best passages come to each word of the query, by the words' shares of it."""
        best = map(max, zip(*map(self._words.best, self.closest_keys()), strict=True))
        return float(sum(map(mul, best, shares)))

    def closest_sentences(self) -> list[int]:
        keys, firsts = self.stored.keys, self.stored.firsts
        return [firsts[n] + place for n in self.closest if n for place in self._words.sentences(keys[n])]

    def sentence(self, number: int) -> SentenceCosines | None:
        """None for one that is in no passage, such as a heading."""
        keys, firsts = self.stored.keys, self.stored.firsts
        passage = bisect_right(firsts, number, 1) - 1
        return self._words.sentences(keys[passage]).get(number - firsts[passage]) if passage else None
