"""How much two statements look like one fact with two values. By their words alone."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from math import sqrt
from typing import Literal

from kb.lint.contradictions.statements import NOT, SHORT, Statement, Statements, is_figure

Difference = Literal["figure", "name", "negation"]

_LEAST_LIKENESS = 0.5
_SWAPPED_WEIGHT = 20  # about three words, which the first, quick look allows for
_TELLING_WEIGHT = 30  # about five words: shared words of this weight get half the score
_LIGHT_REWORDING = 30  # the weight of the words that it changes
_SUBJECT_WEIGHT = 6  # about one word, for a subject that is left unsaid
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
class _Value:
    """A run of figures or of names that only one statement has, such as a date or "Cloud Watch"."""

    kind: Difference
    words: frozenset[str]
    before: str
    after: str


@dataclass(frozen=True)
class _Swap:
    """What each statement has in the place where they differ."""

    differs: Difference
    neighbours: int
    own: frozenset[str] = frozenset([NOT])
    theirs: frozenset[str] = frozenset([NOT])


def compare(statements: Statements, one: Statement, other: Statement) -> Pair | None:
    """None if they are unlike, or differ in no figure, name or negation."""
    own, theirs = set(one.words), set(other.words)
    shared, rest = statements.weight(own & theirs), own ^ theirs
    if min(len(own), len(theirs)) < SHORT:  # "It" on the page Atlas is as good as "Atlas"
        named = (own - theirs).intersection(other.title) | (theirs - own).intersection(one.title)
        rest -= named
        shared += _SUBJECT_WEIGHT if shared and (named or one.page is other.page) else 0
    if _likeness(shared, max(0, statements.weight(rest) - _SWAPPED_WEIGHT)) < _LEAST_LIKENESS:
        return None
    names = statements.names_in(one), statements.names_in(other)
    swaps = [*_swaps(one, other, *names), *_negations(one, other), *_negations(other, one)]
    if not swaps:
        return None
    swap = max(swaps, key=lambda each: (each.neighbours, each.differs != "name"))
    rest -= swap.own | swap.theirs
    if (likeness := _likeness(shared, statements.weight(rest))) < _LEAST_LIKENESS:
        return None
    # Where a second value differs too, as in two rows of a table, the first is about something else.
    values = {word for word in rest if is_figure(word) or word in names[0] or word in names[1]}
    further = min(len(values & own), len(values & theirs))
    score = sqrt(likeness) * shared / (shared + _TELLING_WEIGHT) * _BY_NEIGHBOURS[swap.neighbours]
    score *= _discount(statements, one, other, swap) / (1 + further)
    if swap.differs != "figure":  # much rewording swaps some name or negation by chance, but keeps figures
        score /= max(1, statements.weight(rest) / _LIGHT_REWORDING)
    return Pair(one, other, swap.differs, likeness, score)


def _likeness(shared: float, unshared: float) -> float:
    return shared / (shared + unshared / 2) if shared else 0.0


def _values(statement: Statement, other: Statement, names: set[str]) -> Iterator[_Value]:
    surplus = Counter(statement.words) - Counter(other.words)

    def kind_of(word: str) -> Difference | None:
        if word not in surplus:
            return None
        return "figure" if is_figure(word) else "name" if word in names else None

    runs = [(kind, list(words)) for kind, words in groupby(("", *statement.words, ""), kind_of)]
    for (_, before), (kind, words), (_, after) in zip(runs, runs[1:], runs[2:], strict=False):
        if kind:
            yield _Value(kind, frozenset(words), before[-1], after[0])


def _swaps(one: Statement, other: Statement, names: set[str], their_names: set[str]) -> Iterator[_Swap]:
    for own, theirs in product(_values(one, other, names), _values(other, one, their_names)):
        neighbours = (own.before == theirs.before) + (own.after == theirs.after)
        if own.kind == theirs.kind and (neighbours or own.kind == "figure"):
            yield _Swap(own.kind, neighbours, own.words, theirs.words)


def _negations(denying: Statement, other: Statement) -> Iterator[_Swap]:
    if denying.words.count(NOT) <= other.words.count(NOT):
        return
    adjacent, words = set(pairwise(("", *other.words, ""))), ("", *denying.words, "")
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        if word == NOT and (NOT, after) not in adjacent:
            is_near = before in other.words or after in other.words
            yield _Swap("negation", 2 if (before, after) in adjacent else int(is_near))


def _discount(statements: Statements, one: Statement, other: Statement, swap: _Swap) -> float:
    discount = 1.0
    label, their_label = _label(statements, one), _label(statements, other)
    if label - their_label and their_label - label:
        discount *= _OWN_LABELS
    if _names_own_subject(one, other) and _names_own_subject(other, one):
        discount *= _OWN_SUBJECTS
    if swap.differs == "name" and statements.recur(one, swap.own) and statements.recur(other, swap.theirs):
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
