"""What a search returns: its hits, each with the passages that answer."""

from os.path import basename, splitext

from kb.base.names import is_rst
from kb.base.phrases import clip, counted, size_of
from kb.base.wiki_names import handle, wiki_name
from kb.index.reader import Reader
from kb.light_typing import Callable
from kb.pages.outline import open_headings
from kb.pages.scan import is_page_name
from kb.results import Explanation, Hit, Note, Passage, SearchResult, Section, page_info, standing_of
from kb.search.confidence import confidence_of
from kb.search.layout import NOTES_SHOWN, hit_text, loose_note_line, notes_beside, render_hits
from kb.search.pack import ANSWER_BYTES, Packer, checked_budget
from kb.search.page_scores import ScoredPage
from kb.search.page_words import where_found
from kb.search.passage_fit import features_of, passage_fits
from kb.search.ranking import Ranking
from kb.search.retrieve import Candidate
from kb.search.stretches import RemarksOf

SHOWN = 5  # hits that may have passages
_SHOWN_IF_UNSURE, _UNSURE_SHARE = 3, 0.45  # of the budget
_NAMES_SHARE = 0.5  # of the budget, at most


def search_result(
    ranking: Ranking,
    notes: list[tuple[float, Note]],
    remarks_of: RemarksOf,
    explain: bool,
    budget: int | None,
    repo: Reader | None = None,
    pointer: str | None = None,
) -> SearchResult:
    """`notes` are the pending ones that match, each with its share of the query. `budget` is in tokens.

    `repo` is the caller's, even if it has no docs. `pointer` says where else the answer is.
    """
    query, pages = ranking.query, ranking.pages[: ranking.limit]
    confidence, codes = confidence_of(ranking, notes), query.tokenizer.codes
    noted = codes(" ".join(note.text for _, note in notes))
    result = SearchResult(
        query=query.text,
        hits=_hits(ranking, pages),
        repairs=[] if ranking.is_named and len(pages) == 1 else query.repairs,
        unmatched=[] if ranking.is_named else [word for word in query.missing if codes(word) not in noted],
        hint=_unread_note(repo) + _hint(ranking) if confidence == "low" else pointer,
        confidence=confidence,
        meaning=ranking.by_meaning,
        notes=[note for _, note in notes],
        wikis={each.label: handle(each.reader.config.root) for each in ranking.sources if each.label},
        searched=ranking.searched,
        printed=len(pages[:_SHOWN_IF_UNSURE] if confidence == "low" and len(pages) <= SHOWN else pages),
    )
    for hit, page in zip(result.hits, pages, strict=True):
        remarks = remarks_of(page.candidate)
        hit.stale, hit.pending = bool(remarks.stale), len(remarks.notes)
        hit.notes = remarks.notes_on_summary(page.candidate) if page.candidate.is_named else []
    _add_passages(ranking, result, remarks_of, budget)
    for hit, page, raised in zip(result.hits, pages, _scores(pages), strict=True) if explain else ():
        signals = page.signals | {"exact_name": raised - page.score}
        rounded = {name: round(value, 4) for name, value in signals.items() if round(value, 4)}
        hit.explain = Explanation(signals=rounded, words=where_found(query, page.candidate.tokens))
    return result


def _add_passages(ranking: Ranking, result: SearchResult, remarks_of: RemarksOf, budget: int | None) -> None:
    """Sets how many hits are printed too."""
    room, measure = _room_of(budget)
    places = {page.candidate: number for number, page in enumerate(ranking.pages[: len(result.hits)])}

    def cost(candidate: Candidate, passages: list[Passage]) -> int:
        hit = result.hits[places[candidate]]
        beside = notes_beside(passages)
        moved = [note for note in result.notes[:NOTES_SHOWN] if note.id in beside]  # and already paid for
        saved = sum([measure(loose_note_line(result, note) + "\n") for note in moved])
        return measure(hit_text(result, places[candidate] + 1, hit, passages) + "\n") - saved

    spent, printed = 0, result.printed or 0
    for candidate, number in list(places.items())[:printed]:
        spent += cost(candidate, [])
        if number and spent > _NAMES_SHARE * room:
            printed = number
            break
    result.printed = printed
    while (left := room - measure(render_hits(result) + "\n")) < 0 and result.printed:
        result.printed -= 1
    if ranking.is_named:  # the page was asked for, and the others only mention it
        return
    pages = ranking.pages[: min(result.printed, SHOWN)]
    left = min(left, int(_UNSURE_SHARE * room)) if result.confidence == "low" else left
    packer = Packer(left, cost, ranking.query, remarks_of)
    packer.fill(pages, pages[0].candidate if pages else None, budget)
    for page, hit in zip(pages, result.hits, strict=False):
        passages = packer.passages(page.candidate)
        hit.passage, hit.more_passages = next(iter(passages), None), passages[1:]


def _room_of(budget: int | None) -> tuple[int, Callable[[str], int]]:
    """With what measures it."""
    if budget is None:
        return ANSWER_BYTES, size_of
    from kb.base.budget import count_tokens

    return checked_budget(budget), count_tokens


def _hits(ranking: Ranking, pages: list[ScoredPage]) -> list[Hit]:
    names = {source: source.label or wiki_name(source.reader.config) for source in ranking.sources}
    return [
        Hit(
            **page_info(page.candidate.source.reader.config, page.candidate.page),
            score=score,
            match=page.match,
            section=_best_section(ranking, page),
            outdated=page.candidate.page.outdated or bool(page.successor),
            superseded_by=page.successor,
            standing=standing_of(page.candidate.page),
            wiki=names[page.candidate.source],
        )
        for page, score in zip(pages, _scores(pages), strict=True)
    ]


def _scores(pages: list[ScoredPage]) -> list[float]:
    """An exact name is first by rule, and its score says so too."""
    scores = [0.0]
    for page in reversed(pages):
        scores.append(round(max(page.score, scores[-1]) + 1 if page.candidate.is_named else page.score, 4))
    return scores[:0:-1]


def _best_section(ranking: Ranking, page: ScoredPage) -> Section | None:
    candidate = page.candidate
    if candidate.is_named or not candidate.page.outline:
        return None
    query = ranking.query
    fits = page.fits or passage_fits(query, candidate, features_of(query, [candidate])[candidate])
    if not fits:
        return None
    first = candidate.passages.runs[fits.index(max(fits))][0]
    trail = open_headings(candidate.page, candidate.passages.lines[first])
    return Section(heading=trail[-1][1], line=trail[-1][2]) if trail else None


def _unread_note(repo: Reader | None) -> str:
    if not (paths := repo.unread_paths() if repo else []):
        return ""
    kinds = sorted(
        {
            "generated" if is_page_name(path) or is_rst(path) else splitext(path)[1] or basename(path)
            for path in paths
        }
    )
    which = (
        f"{counted(len(paths), 'file')} here ({clip(', '.join(kinds), 60)}), such as {clip(paths[0], 100)}"
    )
    return f"It may be in prose that kb does not read: {which}. Search those with rg.\n"


def _hint(ranking: Ranking) -> str:
    first = ranking.sources[0]
    if first.reader.unfollowed:
        return first.reader.unfollowed[0]
    if not any(source.reader.state.size for source in ranking.sources):
        if first.reader.config.is_checkout:
            return f"The repo {first.reader.config.pages} has no Markdown or reStructuredText docs."
        return f"There are no pages in {first.reader.config.pages}. Check --wiki, or add a .md file."
    is_filtered = first.within is not first.reader and not ranking.pages
    return "Try dropping a filter, or other words" if is_filtered else "Try other words"
