"""The pairs of statements that are worth comparing.

Comparing all would be quadratic. Two that say nearly the same are almost sure to share two of their rarest
words. Two words that many statements share are a form that is filled in, and bring none together.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from kb.lint.contradictions.statements import SHORT, Statement, Statements

_RAREST = 6
_MOST_ALIKE = 12


def candidates(statements: Statements) -> Iterator[tuple[Statement, Statement]]:
    """The earlier of the two comes first. A pair may come more than once."""
    distinct: dict[object, Statement] = {}
    for each in statements.all:
        distinct.setdefault(
            (each.words, each.page.path if len(each.words) < SHORT else ""), each
        )  # copies are one
    filed: dict[str, list[tuple[Statement, list[str]]]] = defaultdict(list)
    for each in distinct.values():
        entry = each, _keys(statements, each)
        for key in entry[1]:
            filed[key].append(entry)
    for first, entries in filed.items():
        by_second = defaultdict(list)
        for each, keys in entries:
            for second in keys:
                if second > first:
                    by_second[second].append(each)
        yield from {
            pair
            for alike in by_second.values()
            if len(alike) <= _MOST_ALIKE
            for pair in combinations(alike, 2)
        }


def _keys(statements: Statements, statement: Statement) -> list[str]:
    """Its rarest words that are not its alone. Where it has too few, those of its page's title."""
    counts = statements.counts
    own = [word for word in dict.fromkeys(statement.words) if counts[word] > 1]
    rarest = sorted(own, key=counts.__getitem__) + sorted(statement.title, key=counts.__getitem__)
    return list(dict.fromkeys(rarest))[:_RAREST]
