"""What a search returns: its hits, each with the passages that answer."""

from kb.lookup.answers import ANSWER_BYTES, NOTE_BYTES, NOTES_SHOWN, SHOWN, SHOWN_IF_UNSURE, TITLE_BYTES
from kb.lookup.answers.confidence import confidence_of
from kb.lookup.answers.evidence import Evidence
from kb.lookup.answers.picker import Picker, size_of
from kb.lookup.answers.reading import Reading
from kb.lookup.rank import where_found
from kb.lookup.search import Ranking
from kb.records import (
    Confidence,
    Explanation,
    Hit,
    Note,
    Passage,
    SearchResult,
    Section,
    page_info,
    standing_of,
)
from kb.wiki_names import handle, wiki_name

_UNSURE_BYTES = 800
_LATER_HIT_BYTES = 250


def search_result(reading: Reading, notes: list[tuple[float, Note]], explain: bool = False) -> SearchResult:
    """`notes` are the pending ones that match, each with its share of the query."""
    ranking, query = reading.ranking, reading.ranking.query
    found = ranking.candidates()
    pages = [reading.evidence(candidate) for candidate in found[: max(ranking.limit, SHOWN)]]
    confidence = confidence_of(reading, notes)
    is_named = bool(found) and found[0].is_named
    noted = reading.ranking.reader.tokenizer.codes(" ".join(note.text for _, note in notes))
    result = SearchResult(
        query=ranking.text,
        hits=[],
        repairs=[] if is_named and len(pages[: ranking.limit]) == 1 else query.repairs,
        unmatched=[]
        if is_named
        else [w for w in query.unmatched if ranking.reader.tokenizer.codes(w) not in noted],
        hint=_hint(ranking, bool(found)) if confidence == "low" else None,
        confidence=confidence,
        meaning=ranking.by_meaning,
        notes=[note for _, note in notes],
        wikis={part.label: handle(part.reader.config.root) for part in ranking.parts if part.label},
    )
    passages = _passages(reading, pages, result, confidence)
    names = {part: part.label or wiki_name(part.reader.config) for part in ranking.parts}
    result.hits = [
        _hit(page, names[page.candidate.home], passages.get(page, []), explain)
        for page in pages[: ranking.limit]
    ]
    _raise_exact_names(result.hits)
    return result


def _passages(
    reading: Reading, pages: list[Evidence], result: SearchResult, confidence: Confidence
) -> dict[Evidence, list[Passage]]:
    """The first hits share one budget, whatever `-n` is."""
    first = pages[: SHOWN_IF_UNSURE if confidence == "low" else SHOWN]
    room = (_UNSURE_BYTES if confidence == "low" else ANSWER_BYTES) - sum(map(_headline_bytes, first))
    room -= sum([size_of(result.wikis[label]) + 8 for page in first if (label := page.candidate.home.label)])
    room -= sum([size_of(repair.word + repair.to) + 16 for repair in result.repairs])
    room -= size_of(", ".join(result.unmatched)) + 16 if result.unmatched else 0
    room -= sum(
        [min(size_of(note.text), NOTE_BYTES) + size_of(note.page) + 70 for note in result.notes[:NOTES_SHOWN]]
    )
    if pages and pages[0].candidate.is_named:  # the page was asked for, and the others are only mentions
        room = min(room, 0)
    picker = Picker(reading)
    passages: dict[Evidence, list[Passage]] = {}
    for group in [first, *([page] for page in pages[len(first) :])]:
        unnamed = [page for page in group if not page.candidate.is_named]
        picked = picker.pick(unnamed, room if group is first else _LATER_HIT_BYTES, confidence == "low")
        passages.update(zip(unnamed, picked, strict=True))
    return passages


def _headline_bytes(evidence: Evidence) -> int:
    page = evidence.page
    marks = (
        20 * bool(page.updated)
        + 11 * page.private
        + 10 * bool(standing_of(page))
        + 12 * (page.outdated or evidence.candidate.match != "text")
    )
    named = [
        page.path,
        page.type and f"{page.type}  ()",
        evidence.successor and f"superseded by {evidence.successor}",
    ]
    return 8 + marks + min(size_of(page.title), TITLE_BYTES) + size_of("".join(filter(None, named)))


def _hit(page: Evidence, wiki: str, passages: list[Passage], explain: bool) -> Hit:
    candidate, ranking, explanation = page.candidate, page.candidate.home, None
    if explain:
        shown = {name: round(value, 4) for name, value in candidate.signals.items() if value}
        explanation = Explanation(signals=shown, words=where_found(candidate.tokens, ranking.query))
    return Hit(
        **page_info(ranking.reader.config, page.page),
        score=round(candidate.score, 4),
        match=candidate.match,
        section=None if candidate.is_named else _best_section(ranking, page),
        explain=explanation,
        passage=passages[0] if passages else None,
        more_passages=passages[1:],
        outdated=page.page.outdated or bool(page.successor),
        superseded_by=page.successor,
        standing=standing_of(page.page),
        wiki=wiki,
    )


def _raise_exact_names(hits: list[Hit]) -> None:
    """An exact name is first by rule, and its score says so too."""
    below = 0.0
    for hit in reversed(hits):
        if hit.match not in ("text", "meaning", "link"):
            raised = round(max(hit.score, below) + 1, 4)
            if hit.explain:
                hit.explain.signals["exact_name"] = round(raised - hit.score, 4)
            hit.score = raised
        below = hit.score


def _best_section(ranking: Ranking, evidence: Evidence) -> Section | None:
    outline = evidence.page.outline
    if not outline:
        return None
    scores = ranking.section_scores(evidence.candidate)
    opening = 2 if outline[0][:2] == (1, evidence.page.title) else 1  # an H1 title opens no section
    scores[:opening] = [max(scores[:opening]) * ranking.weights.section_opening] + [0.0] * (opening - 1)
    best = scores.index(max(scores))
    return Section(heading=outline[best - 1][1], line=outline[best - 1][2]) if best else None


def _hint(ranking: Ranking, has_hits: bool) -> str:
    if not any(part.reader.state.size for part in ranking.parts):
        return f"There are no pages in {ranking.reader.config.pages}. Check --wiki, or add a .md file."
    advice = "other words" if ranking.by_meaning else "other words, or a search by meaning: kb --deep WORDS"
    is_filtered = ranking.within is not ranking.reader and not has_hits
    return f"Try {'dropping a filter, or ' * is_filtered}{advice}"
