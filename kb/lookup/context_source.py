"""A page that `kb context` draws on: its lines, which of them are loaded, and how those are printed."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from kb.config import Config
from kb.index.schema import day_text
from kb.lookup.answers.evidence import Evidence
from kb.lookup.chunks import Chunk
from kb.lookup.search import Ranking
from kb.pages.key_lines import find_entries
from kb.pages.unshown import without_data
from kb.records import Page, standing_of
from kb.text.encoding import split_lines
from kb.text.wording import clip, clip_around

IsStale = Callable[[Config, Page], object]


@dataclass
class Source:
    home: Ranking  # that of its wiki
    page: Page
    lines: list[str]
    check_stale: IsStale
    reason: Literal["match", "link"] = "match"
    spans: list[tuple[int, int]] = field(default_factory=list)
    clipped: set[int] = field(default_factory=set)
    evidence: Evidence | None = None
    left_out: Literal["budget", "duplicate"] = "budget"

    @cached_property
    def stale(self) -> bool:
        return bool(self.check_stale(self.home.reader.config, self.page))

    def is_bare_heading(self, first: int, last: int) -> bool:
        """Whether these lines hold only headings, on a page that has more to say."""
        headings = {line for _, _, line in self.page.outline}

        def has_text(numbers: range) -> bool:
            return any(n not in headings and self.lines[n - 1].strip(" \t-=") for n in numbers)

        return not has_text(range(first, last + 1)) and has_text(
            range(self.page.body_line, len(self.lines) + 1)
        )

    def field_at(self, first: int) -> Chunk:
        """A line of the front matter, with those that go on from it."""
        rest = "\n".join([*self.lines[first - 1 : self.page.body_line - 1], ""])
        entry = next(find_entries(rest, 0, len(rest)), None)
        last = first - 1 + (rest.count("\n", 0, entry.end) if entry else 1)
        return Chunk(first, last, 0, "\n".join(self.lines[first - 1 : last]))

    def has(self, chunk: Chunk) -> bool:
        return any(first <= chunk.first and chunk.last <= last for first, last in self.spans)

    def with_span(self, first: int, last: int) -> list[tuple[int, int]]:
        """The spans with one more, and neighbours joined so that they share a header."""
        joined: list[tuple[int, int]] = []
        for start, end in sorted([*self.spans, (first, last)]):
            if joined and not any(line.strip() for line in self.lines[joined[-1][1] : start - 1]):
                start, end = joined[-1][0], max(end, joined.pop()[1])
            joined.append((start, end))
        return joined

    def heading_at(self, line: int) -> str | None:
        return next((text for _, text, at in reversed(self.page.outline) if at <= line), None)

    def _day_of(self, first: int, last: int) -> str | None:
        """If the first and the last of these lines have the same."""
        if not self.evidence:
            return self.page.date
        lines, days = self.evidence.sentences.lines, self.evidence.sentences.days
        own = days[bisect_left(lines, first) : bisect_right(lines, last)]
        return day_text(own[0]) if own and own[0] == own[-1] else None

    def render(self, spans: list[tuple[int, int]]) -> str:
        page = self.page
        marks = ["stale"] * self.stale + ["private"] * page.private + ["linked"] * (self.reason == "link")
        successor = self.evidence.successor if self.evidence else None
        marks += [f"superseded by {successor}"] if successor else ["outdated"] * page.outdated
        marks += filter(None, [standing_of(page)])
        pieces = []
        for first, last in spans:
            clipped = ["clipped"] * any(first <= line <= last for line in self.clipped)
            days = [f"dated {day}"] if (day := self._day_of(first, last)) else []
            days += [f"checked {page.updated}"] if page.updated else []
            facts = (
                [f"wiki {self.home.label}"] * bool(self.home.label) + (days or ["undated"]) + marks + clipped
            )
            header = f"== {page.path}:{first}-{last} ({', '.join(facts)})"
            pieces.append("\n".join([header.replace("\n", " "), *self.lines[first - 1 : last], "\n"]))
        return "".join(pieces)


class Opener:
    """Reads pages, and clips any line that could never fit to the stretch around the query's words."""

    def __init__(self, budget: int, is_stale: IsStale) -> None:
        self._longest = max(budget, 300)  # bytes
        self._is_stale = is_stale

    def open(self, home: Ranking, page: Page) -> Source | None:
        if "unreadable" in dict(page.problems):
            return None
        lines = split_lines(without_data(home.reader.text(page)))
        source = Source(home, page, lines, self._is_stale)
        for number, line in enumerate(lines):
            if len(line) * 4 > self._longest and clip(line, self._longest) != line:
                lines[number] = clip_around(line, [term.stem for term in home.query.terms], self._longest)
                source.clipped.add(number + 1)
        return source
