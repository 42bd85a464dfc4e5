"""A page's passages as the index stores them."""

from bisect import bisect_right
from collections.abc import Iterator

from kb.base.encoding import well_formed
from kb.base.tokens import Tokenizer, token_code
from kb.index.schema import ASIDE, FIELD_KEY, PLAIN, STEPS, PagePassages, day_number, day_tokens
from kb.index.wording import searchable, without_destinations
from kb.pages.markdown import plain_text
from kb.pages.parse import ParsedPage
from kb.pages.passages import Bond, CutPage, cut_page, steps_under_headings
from kb.pages.sentences import split_sentences


def stored_passages(parsed: ParsedPage, length: int, tokenizer: Tokenizer) -> tuple[PagePassages, list[str]]:
    """Of the first `length` characters of its body, with the tokens of the dates in them."""
    cut = cut_page(parsed, length)
    pieces, written = cut.pieces, day_number(parsed.page.date)
    codes, destinations = [], []
    mentioned: dict[str, None] = {}
    for piece, days in zip(pieces, cut.days, strict=True):
        text, taken = without_destinations(piece.text)
        marked = [token for day in filter(None, [*days.mentioned, days.own]) for token in day_tokens(day)]
        mentioned |= dict.fromkeys(marked)
        if piece.kind == "field":
            marked += [FIELD_KEY + stem for stem in tokenizer.stems(text.partition(":")[0]).split()]
        codes.append(tokenizer.codes(searchable(text)) + "".join(map(token_code, marked)))
        destinations.append(tokenizer.codes(" ".join(taken)))
    trails = list(_trails(cut))
    headings, contexts = [], []
    for run in cut.passages:
        above, own = trails[run.start][:-1], trails[run.start][-1:]
        needed = {n for number in run for n in cut.needs[number] if n not in run}
        headings.append("".join([codes[n] for n in own]))
        contexts.append("".join([codes[n] for n in {*above, *needed}] + [destinations[n] for n in run]))
    stored = PagePassages(
        texts=[well_formed(piece.text) for piece in pieces],
        lines=[piece.line for piece in pieces],
        needs=cut.needs,
        bound={number for number, bond in enumerate(cut.bonds) if bond >= Bond.STEP}.union(
            steps_under_headings(pieces)
        ),
        runs=[(run.start, run.stop) for run in cut.passages],
        kinds="".join(_kind_of(cut, run) for run in cut.passages),
        codes=["".join(codes[run.start : run.stop]) for run in cut.passages],
        headings=headings,
        contexts=contexts,
        days=[max(day_number(cut.days[n].own) for n in run) or written for run in cut.passages],
        links=list(_links(parsed, cut, tokenizer, [codes[trail[-1]] if trail else "" for trail in trails])),
    )
    return stored, list(mentioned)


def _trails(cut: CutPage) -> Iterator[list[int]]:
    """For each piece, the headings that it stands under."""
    trail: list[int] = []
    for number, piece in enumerate(cut.pieces):
        if piece.kind == "heading":
            trail = [*(n for n in trail if cut.pieces[n].indent < piece.indent), number]
        yield trail


def _kind_of(cut: CutPage, run: range) -> str:
    kinds = {cut.pieces[number].kind for number in run}
    if kinds & {"field", "definition"}:
        return ASIDE
    return STEPS if "code" in kinds or Bond.STEP in cut.bonds[run.start : run.stop] else PLAIN


def _links(
    parsed: ParsedPage, cut: CutPage, tokenizer: Tokenizer, headings: list[str]
) -> Iterator[tuple[int, str, bool]]:
    """A piece may hold several sentences, so a link's is told by its label."""
    lines, sentences = [piece.line for piece in cut.pieces], {}
    for number, link in enumerate(parsed.links):
        place = bisect_right(lines, link.line) - 1
        if place < 0 or not link.target or number in parsed.page.commented_links:
            continue
        if place not in sentences:
            text = without_destinations(cut.pieces[place].text)[0]
            sentences[place] = [sentence for _, sentence in split_sentences(text)]
        label = plain_text(link.label) or link.target.rpartition("/")[2]
        holding = next((each for each in sentences[place] if label in each), "")
        yield number, tokenizer.codes(holding) + headings[place], link.embed
