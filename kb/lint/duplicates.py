"""Pages with nearly the same text.

Comparing all pairs would be quadratic. Each page is filed under the smallest few hashes of its runs
of words, which similar pages are almost sure to share, and is compared with a few pages filed there.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import nsmallest

from kb.lint.survey import Fault, Survey
from kb.lint.words import runs, words
from kb.results import Page

_RUN = 3
_MIN_RUNS = 20
_SIMILAR = 0.7
_NEAR_COPY = 0.9
_SKETCH = 16
_MAX_FILED = 20
_MAX_COMPARED = 3


def near_duplicates(survey: Survey) -> Iterator[Fault]:
    pages = survey.written_pages()
    filed: dict[int, list[int]] = defaultdict(list)
    for number, page in enumerate(pages):
        own = _runs(survey, page)
        if len(own) < _MIN_RUNS:
            continue
        sketch = nsmallest(_SKETCH, own)
        shared = Counter(earlier for key in sketch for earlier in filed[key])
        for earlier, count in shared.most_common(_MAX_COMPARED):
            other = pages[earlier]
            share = _similarity(own, _runs(survey, other)) if count >= _SKETCH // 4 else 0
            if share < _SIMILAR or _are_siblings(survey, page, other):
                continue
            if share >= _NEAR_COPY or not _are_described_apart(survey, page, other):
                message = f"{int(share * 100)}% the same text as {other.path}"
                yield Fault(page.path, page.body_line, message, "keep the text once: kb page merge THIN INTO")
                break
        for key in sketch:
            if len(filed[key]) < _MAX_FILED:
                filed[key].append(number)


def _runs(survey: Survey, page: Page) -> set[int]:
    return set(runs(words(_without_title(survey, page)), _RUN))


def _similarity(one: set[int], other: set[int]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared)


def _are_siblings(survey: Survey, one: Page, other: Page) -> bool:
    """Two subjects written up on one form: where the texts differ, each speaks of its own name."""
    names = [set(words(f"{page.title} {page.slug}")) for page in (one, other)]
    counts = [Counter(words(_without_title(survey, page))) for page in (one, other)]
    excess = [
        max(counts[own][word] - counts[1 - own][word] for word in distinct)
        for own in (0, 1)
        if (distinct := names[own] - names[1 - own])
    ]
    return bool(excess) and min(excess) >= (1 if len(excess) == 2 else 2)


def _are_described_apart(survey: Survey, one: Page, other: Page) -> bool:
    """An author who gave each its own description saw two subjects."""
    written = [survey.front_matter(page).first("summary", "description") for page in (one, other)]
    return all(written) and written[0] != written[1]


def _without_title(survey: Survey, page: Page) -> str:
    body = survey.body(page).lstrip()
    return body.partition("\n")[2] if body.startswith("# ") else body
