"""`kb context`: the best passages of several pages, packed into a token budget."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

from kb.base.budget import count_tokens
from kb.base.escape import single_line
from kb.base.phrases import clip
from kb.index.reader import Reader
from kb.results import Confidence, Note, Page, Passage, Record, marked, standing_of
from kb.search.confidence import confidence_of
from kb.search.layout import (
    in_reading_order,
    no_answer,
    note_words,
    notes_beside,
    passage_body,
    printed_trail,
)
from kb.search.links import LinkResolver
from kb.search.pack import Packer, checked_budget
from kb.search.ranking import Ranking
from kb.search.retrieve import Candidate
from kb.search.stretches import RemarksOf

PAGES_CONSIDERED = 20
_NOTE_SHARE, _OPENING_SHARE = 0.4, 0.2  # of the room that is left
_NOTE_BYTES = 600
_UNSURE_TOKENS = 400
_LINKED_PAGES, _LINKS_TRIED = 5, 50


class Loaded(Record):
    path: str
    lines: tuple[int, int]
    heading: str | None
    updated: str | None
    stale: bool
    private: bool
    reason: Literal["match", "link"]  # a link is a page that a loaded passage links to
    wiki: str | None = None  # its name, where several were searched
    in_repo: bool = False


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


def pack_context(
    ranking: Ranking,
    notes: list[tuple[float, Note]],
    budget: int,
    follow_links: bool,
    staleness: Callable[[Reader, Page], object],
    remarks_of: RemarksOf,
) -> Context:
    """`notes` are the pending ones that match, each with its share of the query."""
    confidence, pages = confidence_of(ranking, notes), ranking.pages[:PAGES_CONSIDERED]
    successors = {page.candidate: page.successor for page in pages}

    @cache
    def is_stale(candidate: Candidate) -> bool:
        return bool(staleness(candidate.source.reader, candidate.page))

    def text_of(candidate: Candidate, passages: list[Passage]) -> str:
        marks = _marks(candidate, is_stale(candidate), successors) if passages else []
        return "".join(_passage_text(candidate, each, marks) for each in in_reading_order(passages))

    room = min(checked_budget(budget), _UNSURE_TOKENS if confidence == "low" else budget)

    def cost(candidate: Candidate, passages: list[Passage]) -> int:
        beside = notes_beside(passages)
        already_paid = sum(count_tokens(_note_text(note)) for note in packed if note.id in beside)
        return count_tokens(text_of(candidate, passages)) - already_paid

    packer = Packer(room, cost, ranking.query, remarks_of)
    warning = f"{no_answer(ranking.searched)}\n\n"
    warning = warning if confidence == "low" and _reserve(packer, warning) else ""
    packed = [note for _, note in notes if _reserve(packer, _note_text(note), _NOTE_SHARE)]
    for named in (page.candidate for page in pages if page.candidate.is_named):
        packer.take_from_top(named)
    sources = list(successors)
    if sources and not ranking.is_named and confidence != "low":  # its opening says what the page is
        packer.room -= (kept := int((1 - _OPENING_SHARE) * packer.room))
        packer.take_from_top(sources[0], most=1)
        packer.room += kept
    packer.fill(pages, next(iter(sources), None), budget)
    if follow_links and confidence != "low":
        sources += _add_linked(packer, sources)
    excluded = [
        Excluded(path=each.page.path, reason=_why_not(packer, each), wiki=each.source.label)
        for each in sources
        if not packer.passages(each)
    ]
    if any(source.reader.is_restricted for source in ranking.sources):
        excluded.append(Excluded(path=None, reason="limits"))
    beside = notes_beside([passage for each in sources for passage in packer.passages(each)])
    loose = [(note, _note_text(note)) for note in packed if note.id not in beside]
    if not (loose or any(map(packer.passages, sources))):  # a note's bare words may yet fit
        bare = [(note, single_line(f"== unreviewed note: {note.text}") + "\n") for _, note in notes]
        loose = [(note, text) for note, text in bare if _reserve(packer, text)]
    # Each part ends in a newline, so counting them apart never undercounts the whole.
    parts = [
        warning,
        *(text for _, text in loose),
        *(text_of(each, packer.passages(each)) for each in sources),
    ]
    text = "".join(parts).removesuffix("\n")
    return Context(
        query=ranking.query.text,
        budget=budget,
        text=text,
        tokens=count_tokens(text),
        loaded=[
            _loaded(each, passage, is_stale(each), each in successors)
            for each in sources
            for passage in in_reading_order(packer.passages(each))
        ],
        excluded=excluded,
        confidence=confidence,
        meaning=ranking.by_meaning,
        notes=[*(note for note, _ in loose), *beside.values()],
    )


def _reserve(packer: Packer, text: str, share: float = 1.0) -> bool:
    """Whether it fits in this share of the room, which it then takes."""
    if (cost := count_tokens(text)) > share * packer.room:
        return False
    packer.room -= cost
    return True


def _marks(candidate: Candidate, is_stale: bool, successors: dict[Candidate, str | None]) -> list[str]:
    """`successors` has an entry for each page that matched."""
    page, successor = candidate.page, successors.get(candidate)
    marks = {
        "stale": is_stale,
        "private": page.private,
        "linked": candidate not in successors,
        f"superseded by {successor}" if successor else "outdated": successor or page.outdated,
        standing_of(page): True,
    }
    return [mark for mark, holds in marks.items() if mark and holds]


def _passage_text(candidate: Candidate, passage: Passage, marks: list[str]) -> str:
    page, wiki = candidate.page, candidate.source.label
    days = [f"{name} {day}" for name, day in (("dated", passage.date), ("checked", page.updated)) if day]
    facts = [
        wiki and f"wiki {wiki}",
        *(days or ["undated"]),
        *marks,
        f"bears on line {passage.bears_on}" if passage.bears_on else None,
        "clipped" if passage.clipped else None,
        f"§ {printed_trail(passage.headings)}" if passage.headings else None,
    ]
    is_beside_wiki = bool(candidate.source.caller_in) and candidate.source.reader.config.is_checkout
    path = marked(page.path, is_beside_wiki)
    header = f"== {path}:{passage.line}-{passage.end_line} ({', '.join(filter(None, facts))})"
    return "\n".join([single_line(header), *passage_body(passage, page.path), "\n"])


def _note_text(note: Note) -> str:
    source = f" (source: {clip(note.source, 200)})" if note.source else ""
    wiki = f"wiki {note.wiki}, " if note.wiki else ""
    header = f"== note on {note.path or note.page} ({wiki}unreviewed {note.kind}, {note.created[:10]})"
    return f"{single_line(header)}\n{single_line(note_words(note, _NOTE_BYTES) + source)}\n\n"


def _add_linked(packer: Packer, sources: list[Candidate]) -> list[Candidate]:
    """The openings of pages that the loaded lines link to. Returns those that were no sources yet."""
    known = {(each.source, each.page.path): each for each in sources}
    links = [
        (each.source, (each.page.path, style, target))
        for each in sources
        for passage in packer.passages(each)
        for style, target, _, line in each.page.links
        if passage.line <= line <= passage.end_line
    ]
    added: list[Candidate] = []
    for source, link in links[:_LINKS_TRIED]:
        page = LinkResolver(source.reader).resolve(*link)
        if len(added) < _LINKED_PAGES and page and (address := source.reader.address_of(page.path)):
            linked = known.setdefault((source, page.path), Candidate(source, address))
            if not packer.passages(linked):
                packer.take_from_top(linked, most=1)
                added += [linked] if packer.passages(linked) and linked not in sources else []
    return added


def _why_not(packer: Packer, candidate: Candidate) -> Literal["budget", "duplicate", "unreadable"]:
    if "unreadable" in dict(candidate.page.problems):
        return "unreadable"
    return "duplicate" if candidate in packer.repeating else "budget"


def _loaded(candidate: Candidate, passage: Passage, is_stale: bool, is_match: bool) -> Loaded:
    page = candidate.page
    return Loaded(
        path=page.path,
        lines=(passage.line, passage.end_line),
        heading=passage.heading,
        updated=page.updated,
        stale=is_stale,
        private=page.private,
        reason="match" if is_match else "link",
        wiki=candidate.source.label,
        in_repo=candidate.source.reader.config.is_checkout,
    )
