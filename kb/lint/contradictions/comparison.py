"""How much two statements look like one fact with two values. By their words alone."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from math import sqrt
from typing import Literal

from kb.lint.contradictions.statements import NOT, SHORT, Statement, Statements, is_figure

Difference = Literal["figure", "name", "negation"]

_LEAST_LIKENESS = 0.5
_SWAPPED_WEIGHT = 16  # about the most that two words weigh
_TELLING_WEIGHT = 30  # about five words: shared words of this weight get half the score
_SAME_PAGE_WEIGHT = 6  # about one word, for the subject that the two leave unsaid
_BY_NEIGHBOURS = (0.3, 0.6, 1.0)  # by how many of the two words around the difference are the same
# What is left of the score where the two are probably about different things or times.
_OWN_LABELS = 0.2
_OWN_SUBJECTS = 0.3
_NAMES_IN_USE = 0.5
_ENTRIES_OF_A_LOG = 0.3
_NO_SENTENCES = 0.4

_LABEL = re.compile(r"[|\s]*([^\n:|]{1,40}?)\s*(?::[*_]*\s|\||\s[-–—]\s)")
_SENTENCE_END = re.compile(r"[.!。][\"”’*_)]*$")


@dataclass(slots=True)
class Pair:
    one: Statement
    other: Statement
    differs: Difference
    likeness: float
    score: float


@dataclass(frozen=True)
class _Swap:
    """A word of each statement, which may stand for one another."""

    neighbours: int
    differs: Difference
    own: str
    theirs: str


def compare(statements: Statements, one: Statement, other: Statement) -> Pair | None:
    """None if they are unlike, or differ in no figure, name or negation."""
    own, theirs = set(one.words), set(other.words)
    common, unsaid = own & theirs, 0
    if min(len(own), len(theirs)) < SHORT:  # "It" on the page Atlas is as good as "Atlas"
        common |= own.intersection(other.title) | theirs.intersection(one.title)
        unsaid = _SAME_PAGE_WEIGHT if one.page is other.page else 0
    shared, rest = statements.weight(common) + unsaid, (own | theirs) - common
    if _likeness(shared, max(0, statements.weight(rest) - _SWAPPED_WEIGHT)) < _LEAST_LIKENESS:
        return None
    names = statements.names_in(one), statements.names_in(other)
    swaps = [*_swaps(one, other, *names), *_negations(one, other), *_negations(other, one)]
    if not swaps:
        return None
    swap = max(swaps, key=lambda each: (each.neighbours, each.differs != "name"))
    rest -= {swap.own, swap.theirs}
    if (likeness := _likeness(shared, statements.weight(rest))) < _LEAST_LIKENESS:
        return None
    # Where a second value differs too, as in two rows of a table, the first is about something else.
    values = {word for word in rest if is_figure(word) or word in names[0] or word in names[1]}
    further = min(len(values & own), len(values & theirs))
    score = sqrt(likeness) * shared / (shared + _TELLING_WEIGHT) * _BY_NEIGHBOURS[swap.neighbours]
    score *= _discount(statements, one, other, swap) / (1 + further)
    return Pair(one, other, swap.differs, likeness, score)


def _likeness(shared: float, unshared: float) -> float:
    return shared / (shared + unshared / 2) if shared else 0.0


def _in_context(statement: Statement) -> Iterator[tuple[str, str, str]]:
    """Each word between its neighbours."""
    return zip(("", *statement.words), statement.words, (*statement.words[1:], ""), strict=False)


def _swaps(one: Statement, other: Statement, names: set[str], their_names: set[str]) -> Iterator[_Swap]:
    surplus = Counter(one.words)
    surplus.subtract(other.words)
    own = [place for place in _in_context(one) if surplus[place[1]] > 0]
    theirs = [place for place in _in_context(other) if surplus[place[1]] < 0]
    for (before, word, after), (their_before, their_word, their_after) in product(own, theirs):
        neighbours = (before == their_before) + (after == their_after)
        if is_figure(word) and is_figure(their_word):
            yield _Swap(neighbours, "figure", word, their_word)
        elif neighbours and word in names and their_word in their_names:
            yield _Swap(neighbours, "name", word, their_word)


def _negations(denying: Statement, other: Statement) -> Iterator[_Swap]:
    if denying.words.count(NOT) <= other.words.count(NOT):
        return
    adjacent = set(pairwise(("", *other.words, "")))
    for before, word, after in _in_context(denying):
        if word == NOT and (NOT, after) not in adjacent:
            neighbours = (
                2 if (before, after) in adjacent else int(before in other.words or after in other.words)
            )
            yield _Swap(neighbours, "negation", NOT, NOT)


def _discount(statements: Statements, one: Statement, other: Statement, swap: _Swap) -> float:
    discount = 1.0
    label, their_label = _label(statements, one), _label(statements, other)
    if label - their_label and their_label - label:
        discount *= _OWN_LABELS
    if _names_own_subject(one, other) and _names_own_subject(other, one):
        discount *= _OWN_SUBJECTS
    counts, their_counts = (statements.counts_in_page(each.page.path) for each in (one, other))
    if swap.differs == "name" and counts[swap.own] > 1 and their_counts[swap.theirs] > 1:
        discount *= _NAMES_IN_USE
    if one.page is other.page and one.when and other.when and one.when != other.when:
        discount *= _ENTRIES_OF_A_LOG
    if not (_SENTENCE_END.search(one.text) or _SENTENCE_END.search(other.text)):
        discount *= _NO_SENTENCES
    return discount


def _label(statements: Statements, statement: Statement) -> set[str]:
    """The words of the term, lead-in or first cell that opens it."""
    match = _LABEL.match(statement.text)
    return set(statements.words_of(match[1]) if match else ())


def _names_own_subject(one: Statement, other: Statement) -> bool:
    """Whether it has a word of its own title or heading that the other lacks."""
    named = {*one.title, *one.heading}.intersection(one.words)
    return bool(named.difference(other.words, other.title, other.heading))
