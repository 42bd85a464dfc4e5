"""How close pages and their passages come to a query."""

from math import log
from sqlite3 import DatabaseError

import numpy as np

from kb.index.reader import Reader
from kb.index.schema import exact_term
from kb.search.meaning.model import Embedding
from kb.search.meaning.store import StoredPage
from kb.search.meaning.vectors import WikiVectors
from kb.search.meaning.words import Vectors, unit, word_directions
from kb.search.query import ParsedQuery
from kb.search.retrieve import Closeness, Meaning

_PAGES_COMPARED, _PAGES_ADDED = 30, 12
_LEAST_SIMILARITY = 0.2  # below this, a page with none of the words is no hit
_CLOSEST_TEXTS = 3  # of a page: these are matched word by word
_LENGTH_NORM = 0.025  # a long page has more chances of one close text, which says less about it
_OF_NAMES = 0.3  # the share of its names and summary in a page's closeness


def meant_text(query: ParsedQuery) -> str:
    """With its spelling repaired, since a misspelt word embeds as nonsense."""
    repairs = {repair.word: repair.to for repair in query.repairs if repair.kind == "spelling"}
    return " ".join(repairs.get(word.lower().strip("?,."), word) for word in query.text.split())


def find_meaning(
    query: ParsedQuery,
    embedded: Embedding,
    vectors: WikiVectors,
    within: Reader,
    paths: list[str],
    limit: int,
) -> Meaning | None:
    """Of the pages at `paths`, and of the nearest others. None if no page has vectors yet."""
    near = vectors.near(embedded.whole, max(_PAGES_COMPARED, limit), within)
    known = {exact_term(path): path for path in paths}
    stored = vectors.pages({*near, *known})
    cosines = {term: _cosines(page, embedded.whole) for term, page in stored.items()}
    wholes = {term: _of_page(own) for term, own in cosines.items()}
    near = sorted(filter(stored.__contains__, near), key=lambda term: (-wholes[term], term))
    near = [term for term in near[: max(_PAGES_ADDED, limit)] if wholes[term] >= _LEAST_SIMILARITY]
    keys = {
        term: [stored[term].keys[number] for number in np.argsort(-cosines[term])[:_CLOSEST_TEXTS]]
        for term in {*near, *known}.intersection(stored)
    }
    texts = vectors.passages({key for own in keys.values() for key in own})
    shares, pages = _word_shares(query, embedded), {}
    for term, own in keys.items():
        if not all(map(texts.__contains__, own)):
            raise DatabaseError("a page's passage is missing")
        words = word_directions(b"".join(texts[key].words for key in own), embedded.words.shape[1])
        by_word = (embedded.words @ words.T).max(axis=1, initial=0)
        pages[term] = Closeness(
            whole=wholes[term],
            by_word=float(by_word @ shares),
            weakest=float(by_word.min(initial=1)),
            passages={
                n: cosine
                for cosine, n in sorted(zip(cosines[term].tolist(), stored[term].numbers, strict=True))
            },
            is_whole=vectors.is_whole(term),
        )
    addresses = within.addresses(["id:" + term for term in near], len(near)) if near else []
    return Meaning(near=addresses, pages=pages) if stored else None


def _cosines(page: StoredPage, topic: Vectors) -> Vectors:
    return unit(np.frombuffer(page.vectors, np.int8).reshape(len(page.keys), -1).astype("f4")) @ topic


def _of_page(cosines: Vectors) -> float:
    best = float(cosines.max()) - _LENGTH_NORM * log(len(cosines))
    return best + _OF_NAMES * (float(cosines[0]) - best)


def _word_shares(query: ParsedQuery, embedded: Embedding) -> Vectors:
    """Each word counts as it does in the search by words."""
    usual = query.total_weight / len(query.terms) if query.terms else 1.0
    codes = map(query.tokenizer.codes, embedded.spelled)
    weights = [sum([term.weight for term in query.words if term.is_in(own)]) or usual / 2 for own in codes]
    return np.array(weights, np.float32) / np.float32(sum(weights) or 1)
