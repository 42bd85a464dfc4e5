"""`kb context`: the best sections of several pages, packed into a token budget."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal, NamedTuple

from kb.errors import KbError
from kb.lookup.answers import NO_ANSWER
from kb.lookup.answers.confidence import confidence_of
from kb.lookup.answers.current import age_factor
from kb.lookup.answers.evidence import Evidence
from kb.lookup.answers.reading import Reading
from kb.lookup.chunks import Chunk, split_chunks
from kb.lookup.context_source import IsStale, Opener, Source
from kb.lookup.links import LinkResolver
from kb.records import Confidence, Note, Record
from kb.text.budget import count_tokens
from kb.text.escape import single_line
from kb.text.wording import clip

PAGES_CONSIDERED = 20
_CHUNK_CHARS = 700
_MOST_CHUNKS = 2000
_BY_SENTENCES = 2.0
_OPENING_SHARE = _NOTE_SHARE = 0.4  # of the room that is left
_NOTE_BYTES = 600
_UNSURE_TOKENS = 400
_PAGE_FALLOFF = 4  # a page with 90% of the top score gets two thirds of its claim to room
_WORTH_LOADING = 0.02  # of the best chunk's value
_LINKED_PAGES = 5


class Loaded(Record):
    path: str
    lines: tuple[int, int]
    heading: str | None
    updated: str | None
    stale: bool
    private: bool
    reason: Literal["match", "link"]  # a link is a page that a loaded passage links to
    wiki: str | None = None  # its name, where several were searched


class Excluded(Record):
    path: str | None  # null for pages that the caller may not see: not even their names are given
    reason: Literal["budget", "duplicate", "unreadable", "limits"]
    wiki: str | None = None


class Context(Record):
    query: str
    budget: int
    text: str
    tokens: int
    loaded: list[Loaded]
    excluded: list[Excluded]
    confidence: Confidence = "medium"
    meaning: bool = False  # whether it was used
    notes: Sequence[Note] = ()  # the pending ones that are in the text


class _Packer:
    def __init__(self, budget: int) -> None:
        self.room = budget
        self._seen: set[str] = set()

    def take(self, text: str, share: float = 1.0) -> bool:
        """Whether it fits in this share of the room, which it then takes."""
        fits = (cost := count_tokens(text)) <= share * self.room
        self.room -= cost * fits
        return fits

    def add(self, source: Source, chunk: Chunk, may_cut: bool, share: float = 1.0) -> None:
        """Load the chunk if it fits in this share of the room. With `may_cut`, as many of its lines as do."""
        wording, room = " ".join(chunk.text.lower().split()), share * self.room
        if wording in self._seen:
            source.left_out = "duplicate"
            return
        before = count_tokens(source.render(source.spans)) if source.spans else 0
        for last in range(chunk.last, chunk.first - 1 if may_cut else chunk.last - 1, -1):
            if sum(map(len, source.lines[chunk.first - 1 : last])) > 3 * room:
                continue
            if not source.spans and source.is_bare_heading(chunk.first, last):
                return
            spans = source.with_span(chunk.first, last)
            cost = count_tokens(source.render(spans)) - before
            if cost <= room and source.lines[last - 1].strip():
                self.room -= cost
                source.spans = spans
                self._seen.update([wording] * (last == chunk.last))
                return


def pack_context(
    reading: Reading,
    notes: list[tuple[float, Note]],
    budget: int,
    half_life: float | None,
    follow_links: bool,
    is_stale: IsStale,
) -> Context:
    """`notes` are the pending ones that match, each with its share of the query."""
    if budget < 1:
        raise KbError("--budget must be more than 0")
    ranking, confidence = reading.ranking, confidence_of(reading, notes)
    packer = _Packer(min(budget, _UNSURE_TOKENS) if confidence == "low" else budget)
    warning = f"{NO_ANSWER}\n\n" if confidence == "low" and packer.take(f"{NO_ANSWER}\n\n") else ""
    packed = [note for _, note in notes if packer.take(_note_text(note), _NOTE_SHARE)]
    opener = Opener(packer.room, is_stale)
    claims = _claims(reading, half_life)
    opened = [(claim, page, opener.open(page.candidate.home, page.page)) for claim, page in claims]
    sources = [source for _, _, source in opened if source]
    excluded = [
        Excluded(path=page.page.path, reason="unreadable", wiki=page.candidate.home.label)
        for _, page, source in opened
        if not source
    ]
    _fill(packer, _valued_chunks(reading, opened, half_life, packer.room))
    if follow_links and confidence != "low":
        sources += _add_linked(opener, sources, packer)
    excluded += [
        Excluded(path=s.page.path, reason=s.left_out, wiki=s.home.label) for s in sources if not s.spans
    ]
    if any(part.reader.is_restricted for part in ranking.parts):
        excluded.append(Excluded(path=None, reason="limits"))
    # Each part ends in a newline, so counting them apart never undercounts the whole.
    parts = [warning, *(source.render(source.spans) for source in sources), *map(_note_text, packed)]
    text = "".join(parts).removesuffix("\n")
    return Context(
        query=ranking.text,
        budget=budget,
        text=text,
        tokens=count_tokens(text),
        loaded=[_loaded(source, span) for source in sources for span in source.spans],
        excluded=excluded,
        confidence=confidence,
        meaning=ranking.by_meaning,
        notes=packed,
    )


def _note_text(note: Note) -> str:
    source = f" (source: {clip(note.source, 200)})" if note.source else ""
    wiki = f"wiki {note.wiki}, " if note.wiki else ""
    header = f"== note on {note.path or note.page} ({wiki}unreviewed {note.kind}, {note.created[:10]})"
    return f"{single_line(header)}\n{single_line(clip(note.text, _NOTE_BYTES) + source)}\n\n"


def _claims(reading: Reading, half_life: float | None) -> list[tuple[float, Evidence]]:
    """Each page's claim to room, the greatest first."""
    candidates = reading.ranking.candidates()[:PAGES_CONSIDERED]
    top = max([candidate.score for candidate in candidates] + [1e-9])
    claims = []
    for position, candidate in enumerate(candidates):
        page = reading.evidence(candidate)
        claim = 2.0 if candidate.is_named else (max(candidate.score, 0) / top) ** _PAGE_FALLOFF
        claim *= age_factor(page.page, half_life) if half_life else 1
        claims.append((claim / (1 + position / 10), page))
    return sorted(claims, key=lambda item: -item[0])


class _Valued(NamedTuple):
    value: float
    source: Source
    chunk: Chunk
    is_opening: bool  # of the first page


def _valued_chunks(
    reading: Reading, opened: list[tuple[float, Evidence, Source | None]], half_life: float | None, room: int
) -> list[_Valued]:
    """The best first: by the chance that its sentences hold the answer, and by its page and its section."""
    chances: dict[Evidence, list[tuple[int, float]]] = {page: [] for _, page, _ in opened}
    for chance, page, number in reading.odds(list(chances)):
        chances[page].append((page.sentences.lines[number], chance))
    valued: list[_Valued] = []
    firsts: dict[str, float] = {}
    for claim, page, source in opened:
        if not source:
            continue
        source.evidence, is_named = page, page.candidate.is_named
        sections = reading.ranking.section_scores(page.candidate)
        chunks = split_chunks(source.page, source.lines, min(max(room // 2, 200), _CHUNK_CHARS))
        starts, held = [chunk.first for chunk in chunks], [0.0] * len(chunks)
        for line, chance in chances[page] if chunks else ():
            held[max(bisect_right(starts, line) - 1, 0)] += chance
        opening = next(
            (each for each in chunks[:5] if not source.is_bare_heading(each.first, each.last)), None
        )
        left, is_first = age_factor(page.page, half_life) if half_life else 1, not valued
        asked = page.asked_fields()
        fields = [(source.field_at(line), chance) for line, chance in chances[page] if line in asked]
        for chunk, chance in [*zip(chunks, held, strict=True), *fields]:
            worth = max((sections[chunk.section] / (max(sections) or 1)) ** 2, 0.3 if is_named else 0.06)
            worth = max(worth, 2.0 if is_named else 0.2) if chunk is opening else worth
            value = claim * worth + _BY_SENTENCES * left * chance**0.5
            value = min(value, firsts.setdefault(chunk.text, value))  # a copy never passes its original
            valued.append(_Valued(value, source, chunk, is_first and chunk is opening))
    return sorted(valued, key=lambda each: -each.value)[:_MOST_CHUNKS] + [v for v in valued if v.is_opening]


def _fill(packer: _Packer, valued: list[_Valued]) -> None:
    """The best chunk, then the first page's opening, which says what that page is, then the rest."""
    for _, source, chunk, _ in valued[:1]:
        packer.add(source, chunk, may_cut=True)
    for _, source, chunk, is_opening in valued[-1:]:
        if is_opening and not source.has(chunk):
            packer.add(source, chunk, may_cut=True, share=_OPENING_SHARE)
    for position, (value, source, chunk, _) in enumerate(valued):
        if value < _WORTH_LOADING * valued[0].value or packer.room < 20:
            break
        if not source.has(chunk):
            packer.add(source, chunk, may_cut=position < 3 and not source.spans)


def _add_linked(opener: Opener, sources: list[Source], packer: _Packer) -> list[Source]:
    """The openings of pages that the loaded lines link to."""
    resolvers = {source.home: LinkResolver(source.home.reader) for source in sources}
    known = {(source.home, source.page.path): source for source in sources}
    added: list[Source] = []
    links = [
        (source.home, (source.page.path, style, target))
        for source in sources
        for style, target, _, line in source.page.links
        if any(first <= line <= last for first, last in source.spans)
    ]
    for home, link in links[:50]:
        if packer.room < 50 or len(added) == _LINKED_PAGES:
            break
        page = resolvers[home].resolve(*link)
        source = page and (known.get((home, page.path)) or opener.open(home, page))
        if not source or source.spans:
            continue
        source.reason = "link"
        for chunk in split_chunks(source.page, source.lines[:500], _CHUNK_CHARS)[:1]:
            packer.add(source, chunk, may_cut=False)
        if source.spans and known.setdefault((home, source.page.path), source) not in sources:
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
        wiki=source.home.label,
    )
