"""Whether two sentences say the same, or give one subject different figures. By their words alone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from kb.base.tokens import Tokenizer, chunk_words
from kb.notes.figures import Figure, find_figures

_CLAUSE_END = re.compile(r"[.;!?](?=\s|$)|, | [—–-] |[()]|\b(?:and|but|because|so|since|while|which)\b")
_NAME_BEFORE = re.compile(r"\b(?!Version|About|Only|The)([A-Z][\w.+#]{2,}) $")
_NEGATION = re.compile(r"\b(?:not|no|never|without|cannot)\b|n['’]t\b")
# They say that a value holds, or changed, and nothing of whose it is.
_FILLER = frozenset(
    """now currently actually really still again just only about around roughly approximately new set use
    uses used using changed raised lowered increased decreased reduced bumped cut moved upgraded updated went
    up down get gets got fyi note confirmed each every per""".split()
)
_TELLING_LETTERS = 6  # so that Postgres is PostgreSQL
_SAME_SUBJECT = 0.6
_SAME_WORDS_WITH_FIGURES = 0.5


@dataclass(frozen=True)
class Claim:
    figure: Figure
    subject: list[str]  # the stems of its clause, in order
    product: str | None  # the name before a version, as in "Django 5.2"


class Statement:
    """`about` is what its place already says: the page's title, a heading, a table's header."""

    def __init__(self, tokenizer: Tokenizer, text: str, about: Iterable[str] = ()) -> None:
        figures, bare = find_figures(text)
        self.about = frozenset(about)
        self.is_negated = bool(_NEGATION.search(bare.lower())) and not any(f.is_former for f in figures)
        cuts = [0, *(end.end() for end in _CLAUSE_END.finditer(bare)), len(bare) + 1]
        clauses = [(a, b, terms_of(tokenizer, bare[a:b])) for a, b in pairwise(cuts)]
        self.words = [term for _, _, terms in clauses for term in terms]
        self.terms = set(self.words)
        self.clauses = [set(terms) for _, _, terms in clauses]
        self.claims = [
            Claim(figure, terms if set(terms) - self.about else self.words, _product(text, figure))
            for start, end, terms in clauses
            for figure in figures
            if start <= figure.start < end
        ]
        self.held = [claim for claim in self.claims if not claim.figure.is_former]

    def share_in(self, other: "Statement") -> float:
        """How much of its own words the other has."""
        own = self.terms - self.about or self.terms
        return len(own & (other.terms | other.about)) / len(own) if own & other.terms else 0.0

    def is_said_by(self, other: "Statement") -> bool:
        if self.is_negated != other.is_negated or _are_rivals(self.words, other.words, other.about):
            return False
        if not all(any(own.figure.equals(its.figure) for its in other.held) for own in self.held):
            return False
        if self.held:
            return self.share_in(other) >= _SAME_WORDS_WITH_FIGURES
        # "A reload drops connections" has only words of "a restart drops connections; a reload does not".
        is_covered = (
            any(own - self.about <= its | other.about for its in other.clauses) for own in self.clauses
        )
        return self.share_in(other) > 0 and all(is_covered)


def _product(text: str, figure: Figure) -> str | None:
    is_version = figure.kind == "number" and "." in figure.written
    name = _NAME_BEFORE.search(text, max(0, figure.start - 40), figure.start) if is_version else None
    return name[1].lower() if name else None


def terms_of(tokenizer: Tokenizer, text: str) -> list[str]:
    terms = []
    for words, joined in map(chunk_words, text.split()):
        if joined and any(map(str.isdigit, words)):  # SEV1 and SEV2 have nothing in common
            terms += joined[-1:]
        else:
            telling = (word for word in words if not (word in _FILLER or tokenizer.is_stop_word(word)))
            terms += [tokenizer.stem(word)[:_TELLING_LETTERS] for word in telling]
    return terms


def disagreements(said: Statement, others: list[Statement]) -> Iterator[tuple[int, Figure, Figure]]:
    """For each figure whose closest counterpart differs: that one's number in `others`, and the two."""
    former = [claim.figure for claim in said.claims if claim.figure.is_former]
    for claim in said.held:
        matches = [
            (closeness, its.figure.equals(claim.figure), -number, its.figure)
            for number, other in enumerate(others)
            for its in other.held
            if its.figure.kind == claim.figure.kind
            and (closeness := _closeness(said, claim, other, its, former)) >= _SAME_SUBJECT
        ]
        if matches:
            _, agrees, number, figure = max(matches)
            also_said = any(own.figure.equals(figure) for own in said.held)
            if not (
                agrees or also_said or any(claim.figure.equals(c.figure) for c in others[-number].claims)
            ):
                yield -number, claim.figure, figure


def _closeness(said: Statement, claim: Claim, other: Statement, its: Claim, former: list[Figure]) -> float:
    own, theirs = (set(each.subject) - said.about or set(each.subject) for each in (claim, its))
    if not (said.terms & other.terms):
        return 0.0
    if any(map(its.figure.equals, former)):  # "raised from 30" names the very figure
        return 1 + len(own & theirs)
    if claim.product and its.product:
        return float(claim.product == its.product)
    if not own & theirs or _are_rivals(claim.subject, its.subject, other.terms | other.about):
        return 0.0
    covered = len(own & (other.terms | other.about)) / len(own)
    covering = len(theirs & said.terms) / len(theirs)
    return 0.7 * max(covered, covering) + 0.3 * min(covered, covering)


def _are_rivals(own: list[str], theirs: list[str], around: Iterable[str]) -> bool:
    """As "read timeout" and "connect timeout": one word stands for another, in much the same sentence."""
    steps, known = SequenceMatcher(None, own, theirs, autojunk=False).get_opcodes(), {*theirs, *around}
    differing = len({*own} ^ {*theirs})
    for number, (step, start, end, their_start, their_end) in enumerate(steps):
        if step == "replace" and own[end - 1] not in known and theirs[their_end - 1] not in own:
            is_swap = end - start == 1 == their_end - their_start
            names_the_rest = number == 0 and len(steps) > 1 and (is_swap or len({*own} & {*theirs}) < 3)
            if names_the_rest or (is_swap and differing <= 3):
                return True
    return False
