"""The ranked list that `kb lint contradictions` prints."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from math import sqrt

from kb.base.credentials import redacted
from kb.errors import KbError
from kb.index.reader import Reader
from kb.lint.contradictions.candidates import candidates
from kb.lint.contradictions.comparison import Difference, Pair, compare
from kb.lint.contradictions.statements import Statement, Statements
from kb.lint.rules import places_without
from kb.lint.survey import Survey
from kb.results import Record

MAX_PAIRS = 1000
_LEAST_SCORE = 0.08
_ABOUT_AS_ALIKE = 0.9
_PAGES_KEPT = 100


class Quote(Record):
    path: str
    line: int
    text: str  # exactly as the page has it


class Contradiction(Record):
    """A suspected one: kb has only compared words."""

    differs: Difference
    score: float
    sides: list[Quote]  # two


class Contradictions(Record):
    pairs: list[Contradiction]  # the likeliest first
    truncated: bool


def find_contradictions(reader: Reader, limit: int) -> Contradictions:
    if not 1 <= limit <= MAX_PAIRS:
        raise KbError(f"-n must be from 1 to {MAX_PAIRS}")
    survey = Survey(reader)
    survey.switch_off(places_without(reader, "claims"))
    statements = Statements(reader, [page for page in survey.written_pages() if not page.outdated])
    found = list(islice(_quoted(reader, ranked_pairs(statements)), limit + 1))
    return Contradictions(pairs=found[:limit], truncated=len(found) > limit)


def ranked_pairs(statements: Statements) -> list[Pair]:
    """A statement with many variants is a form, and two pages with many such pairs are written on one."""
    compared = {sides: pair for sides in candidates(statements) if (pair := compare(statements, *sides))}
    likenesses: dict[object, list[float]] = defaultdict(list)
    for pair in sorted(compared.values(), key=lambda pair: pair.likeness):
        for key in (pair.one, pair.other, (pair.one.page.path, pair.other.page.path)):
            likenesses[key].append(pair.likeness)

    def as_alike(key: object, pair: Pair) -> int:
        return len(likenesses[key]) - bisect_left(likenesses[key], _ABOUT_AS_ALIKE * pair.likeness)

    for pair in compared.values():
        pair.score /= sqrt(as_alike(pair.one, pair) + as_alike(pair.other, pair) - 1)
        if pair.one.page is not pair.other.page:
            pair.score /= sqrt(as_alike((pair.one.page.path, pair.other.page.path), pair))
    listed = (pair for pair in compared.values() if pair.score >= _LEAST_SCORE)
    return sorted(listed, key=lambda pair: (-round(pair.score, 6), _place(pair.one), _place(pair.other)))


def _place(statement: Statement) -> tuple[str, int, str]:
    return statement.page.path, statement.line, statement.text


def _quoted(reader: Reader, pairs: list[Pair]) -> Iterator[Contradiction]:
    """But for those that cannot be shown as written, since a credential or a comment stands in them."""

    @lru_cache(_PAGES_KEPT)
    def text_to_show(path: str) -> str:
        page = reader.page_at(path)
        return redacted(reader.text(page)) if page else ""

    for pair in pairs:
        sides = [
            Quote(path=each.page.path, line=each.line, text=each.text) for each in (pair.one, pair.other)
        ]
        if all(side.text in text_to_show(side.path) for side in sides):
            yield Contradiction(differs=pair.differs, score=round(pair.score, 3), sides=sides)
