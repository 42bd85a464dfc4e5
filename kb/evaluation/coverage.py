"""How often the right section is inside a token budget: `kb context` against printing pages whole."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from kb.base.budget import count_tokens
from kb.base.encoding import split_lines
from kb.evaluation.answers import Answer
from kb.evaluation.metrics import rate
from kb.evaluation.results import Coverage
from kb.evaluation.scoring import Search
from kb.index.reader import Reader
from kb.results import Page
from kb.search.context import PAGES_CONSIDERED, Context

BUDGETS = (1000, 4000)

LoadContext = Callable[[str, int], Context]
_Line = tuple[str, int]  # a path and a line number
_ReadLines = Callable[[str], list[str]]


def measure_coverage(
    reader: Reader, answers: Iterable[Answer], search: Search, load: LoadContext
) -> list[Coverage]:
    """Over the lookups that give a section; empty if none does."""

    @cache
    def lines_of(path: str) -> list[str]:
        page = reader.page_at(path)
        return split_lines(reader.text(page)) if page else []

    shares: dict[tuple[int, Any], list[float]] = {}
    for answer in answers:
        if not answer.section:
            continue
        query = answer.lookup.query
        sections = [_section_lines(page, at, lines_of(page.path)) for page, at in answer.headings()]
        top = [hit.path for hit in search(query, PAGES_CONSIDERED).hits]
        for budget in BUDGETS:
            pieces = load(query, budget).loaded
            packed = {(each.path, n) for each in pieces for n in range(each.lines[0], each.lines[1] + 1)}
            for method, loaded in (("context", packed), ("pages", _whole_pages(top, budget, lines_of))):
                share = max((len(section & loaded) / len(section) for section in sections), default=0.0)
                shares.setdefault((budget, method), []).append(share)
    return [
        Coverage(
            budget=budget,
            method=method,
            whole=rate([share == 1 for share in found]),
            part=rate([share > 0 for share in found]),
        )
        for (budget, method), found in shares.items()
    ]


def _section_lines(page: Page, position: int, lines: list[str]) -> set[_Line]:
    """The lines of text up to the next heading; where there are none, those of the subsections."""
    level, _, start = page.outline[position]
    later = page.outline[position + 1 :]
    headings = {line for _, _, line in later}
    for deepest in (6, level):
        end = min([line for depth, _, line in later if depth <= deepest] + [len(lines) + 1])
        # A line of only = or - underlines a heading or draws a rule.
        text = [n for n in range(start + 1, end) if n not in headings and lines[n - 1].strip(" \t=-")]
        if text:
            return {(page.path, n) for n in text}
    return {(page.path, start)}


def _whole_pages(paths: list[str], budget: int, lines_of: _ReadLines) -> set[_Line]:
    """The lines that printing the files one after another gets through."""
    printed: list[_Line] = []
    texts: list[str] = []
    size = 0
    for path in paths:
        for number, text in enumerate(lines_of(path), 1):
            size += len(text) + 1
            if size > 3 * budget + 1:  # no token is counted as more than three bytes
                break
            printed.append((path, number))
            texts.append(text)
    fitting = bisect_right(range(len(texts)), budget, key=lambda n: count_tokens("\n".join(texts[: n + 1])))
    return set(printed[:fitting])
