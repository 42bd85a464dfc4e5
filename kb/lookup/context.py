"""`kb context`: the best sections of several pages, packed into a token budget."""

from collections.abc import Callable
from datetime import date
from typing import Literal

from kb.errors import KbError
from kb.lookup.chunks import Chunk, split_chunks
from kb.lookup.context_source import Opener, Source
from kb.lookup.links import LinkResolver
from kb.lookup.search import Candidate, Ranking
from kb.records import Page, Record
from kb.text.budget import count_tokens

PAGES_CONSIDERED = 20
_PASSAGE_CHARS = 700
_PASSAGES_PER_PAGE = 200
_PAGE_FALLOFF = 4  # a page with 90% of the top score gets two thirds of its claim to room
_WORTH_LOADING = 0.04  # of the best passage's value
_LINKED_PAGES = 5


class Loaded(Record):
    path: str
    lines: tuple[int, int]
    heading: str | None
    updated: str | None
    stale: bool
    private: bool
    reason: Literal["match", "link"]  # a link is a page that a loaded passage links to


class Excluded(Record):
    path: str | None  # null for pages that the caller may not see: not even their names are given
    reason: Literal["budget", "duplicate", "unreadable", "limits"]


class Context(Record):
    query: str
    budget: int
    text: str
    tokens: int
    loaded: list[Loaded]
    excluded: list[Excluded]


class _Packer:
    def __init__(self, budget: int) -> None:
        self.room = budget
        self._seen: set[str] = set()

    def add(self, source: Source, passage: Chunk, may_cut: bool) -> None:
        """Load the passage if it fits. With `may_cut`, load as many of its lines as do."""
        wording = " ".join(passage.text.lower().split())
        if wording in self._seen:
            source.left_out = "duplicate"
            return
        before = count_tokens(source.render(source.spans)) if source.spans else 0
        for last in range(passage.last, passage.first - 1 if may_cut else passage.last - 1, -1):
            if sum(map(len, source.lines[passage.first - 1 : last])) > 3 * self.room:
                continue
            if not source.spans and source.is_bare_heading(passage.first, last):
                return
            spans = source.with_span(passage.first, last)
            cost = count_tokens(source.render(spans)) - before
            if cost <= self.room and source.lines[last - 1].strip():
                self.room -= cost
                source.spans = spans
                self._seen.add(wording)
                return


def pack_context(
    ranking: Ranking,
    budget: int,
    half_life: float | None,
    follow_links: bool,
    is_stale: Callable[[Page], bool],
) -> Context:
    if budget < 1 or (half_life is not None and not half_life > 0):
        raise KbError("--budget and --half-life must be more than 0")
    reader, excluded = ranking.reader, []
    opener = Opener(ranking, budget, is_stale)
    sources, valued = [], []
    for claim, candidate, page in _claims(ranking, half_life):
        if source := opener.open(page):
            sources.append(source)
            valued += [
                (claim * worth, source, passage) for worth, passage in _passages(ranking, candidate, source)
            ]
        else:
            excluded.append(Excluded(path=page.path, reason="unreadable"))
    valued.sort(key=lambda item: -item[0])
    packer = _Packer(budget)
    for position, (value, source, passage) in enumerate(valued):
        if value < _WORTH_LOADING * valued[0][0] or packer.room < 20:
            break
        packer.add(source, passage, may_cut=position < 3 and not source.spans)
    if follow_links:
        sources += _add_linked(opener, sources, packer)
    excluded += [Excluded(path=s.page.path, reason=s.left_out) for s in sources if not s.spans]
    if reader.is_restricted:
        excluded.append(Excluded(path=None, reason="limits"))
    # Each page's text ends in a newline, so counting the pages apart never undercounts the whole.
    text = "".join(source.render(source.spans) for source in sources if source.spans).removesuffix("\n")
    loaded = [_loaded(source, span) for source in sources for span in source.spans]
    return Context(
        query=ranking.text,
        budget=budget,
        text=text,
        tokens=count_tokens(text),
        loaded=loaded,
        excluded=excluded,
    )


def _claims(ranking: Ranking, half_life: float | None) -> list[tuple[float, Candidate, Page]]:
    """Each page's claim to room, the greatest first."""
    candidates = ranking.candidates()[:PAGES_CONSIDERED]
    top = max([candidate.score for candidate in candidates] + [1e-9])
    claims = []
    for position, candidate in enumerate(candidates):
        page = ranking.reader.page(candidate.address)
        claim = 2.0 if candidate.is_named else (max(candidate.score, 0) / top) ** _PAGE_FALLOFF
        if half_life:  # an undated page counts as two half-lives old
            age = (date.today() - date.fromisoformat(page.updated)).days if page.updated else 2 * half_life
            claim *= 0.5 ** min(max(age, 0) / half_life, 4)
        claims.append((claim / (1 + position / 10), candidate, page))
    return sorted(claims, key=lambda item: -item[0])


def _passages(ranking: Ranking, candidate: Candidate, source: Source) -> list[tuple[float, Chunk]]:
    """Each passage's worth within its page, up to 1: half for its section, half for its own words."""
    sections = ranking.section_scores(candidate)
    passages = split_chunks(source.page, source.lines, _PASSAGE_CHARS)
    passages = sorted(passages, key=lambda passage: -sections[passage.section])[:_PASSAGES_PER_PAGE]
    tokenizer, words = ranking.reader.tokenizer, []
    for passage in passages:
        codes = tokenizer.codes(passage.text[: 20 * _PASSAGE_CHARS])
        words.append(sum(t.weight for t in ranking.query.terms if any(form in codes for form, _ in t.forms)))
    opening = min((passage.first for passage in passages), default=0)
    worths = []
    for passage, found in zip(passages, words, strict=True):
        worth = (sections[passage.section] / (max(sections) or 1) + found / (max(words) or 1)) ** 2 / 4
        if passage.first == opening:  # it says what the page is about
            worth = max(worth, 1.0 if candidate.is_named or not any(words) else 0.2)
        worths.append((max(worth, 0.3 if candidate.is_named else 0.06), passage))
    return worths


def _add_linked(opener: Opener, sources: list[Source], packer: _Packer) -> list[Source]:
    """The openings of pages that the loaded lines link to."""
    resolver = LinkResolver(opener.reader)
    known = {source.page.path: source for source in sources}
    added: list[Source] = []
    links = [
        (source.page.path, style, target)
        for source in sources
        for style, target, _, line in source.page.links
        if any(first <= line <= last for first, last in source.spans)
    ]
    for link in links[:50]:
        if packer.room < 50 or len(added) == _LINKED_PAGES:
            break
        page = resolver.resolve(*link)
        source = page and (known.get(page.path) or opener.open(page))
        if not source or source.spans:
            continue
        source.reason = "link"
        for passage in split_chunks(source.page, source.lines[:500], _PASSAGE_CHARS)[:1]:
            packer.add(source, passage, may_cut=False)
        if source.spans and known.setdefault(source.page.path, source) not in sources:
            added.append(source)
    return added


def _loaded(source: Source, span: tuple[int, int]) -> Loaded:
    page = source.page
    return Loaded(
        path=page.path,
        lines=span,
        heading=source.heading_at(span[0]),
        updated=page.updated,
        stale=source.stale,
        private=page.private,
        reason=source.reason,
    )
