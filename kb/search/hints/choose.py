"""The hints for one prompt, from the index as it is. Nothing here builds or updates one."""

import os

from kb.base.encoding import well_formed
from kb.base.files import MIB, append_line, make_private_dir, read_start, sweep
from kb.base.phrases import size_of
from kb.base.places import path_key
from kb.base.wiki_names import spelled_out
from kb.index.reader import Reader
from kb.results import Hint, Hints, Page, Passage, marked, page_info
from kb.search.hints.everyday import Rarity
from kb.search.hints.evidence import Prompt, likeliest
from kb.search.layout import passage_lines
from kb.search.pack import Packer, offers_of
from kb.search.ranking import Ranking
from kb.search.resolve import locate, name_to_type
from kb.search.retrieve import Candidate, Source
from kb.search.stretches import RemarksOf

_SESSION_SECONDS = 30 * 86400
_PASSAGE_BYTES = 700
_LIKELY = 0.5  # among its page's passages
_BEYOND_NAME = 0.1  # its BM25 for the words that are not in the page's names, out of 1


def hints_for(
    reader: Reader | None,
    prompt: str,
    session: str | None,
    remarks_of: RemarksOf,
    caller_in: str | None = None,
) -> Hints:
    """A page that an earlier prompt of the session brought up is left out, and none takes its place."""
    if not (reader and reader.state.pages and prompt.strip()):
        return Hints(hints=[], command="kb")
    read = Prompt(reader.without_records(), prompt, Rarity())
    config, weighed = reader.config, read.weighed()
    if caller_in:  # there, "the tests" or "the release" are not another project's, unless it is named
        weighed = [
            (page, clues)
            for page, clues in weighed
            if "own name" in clues or not page.repos or config.binds(page.repos, caller_in)
        ]
    pages = likeliest(weighed)[: 1 if config.is_checkout else None]
    pages = [page for page in pages if os.path.isfile(reader.config.file(page.path))]
    if pages and session:
        pages = _not_yet_shown(f"{reader.folder}/hinted", session, pages)
    hints = [_hint(reader, page, remarks_of) for page in pages]
    if hints and reader.is_current(pages[0], os.stat(hints[0].file)):
        hints[0].passage = _answering_passage(read.ranking, pages[0].path, remarks_of)
    return Hints(hints=hints, command=spelled_out(config.root) if hints and not config.is_checkout else "kb")


def _hint(reader: Reader, page: Page, remarks_of: RemarksOf) -> Hint:
    fields = page_info(reader.config, page)
    if not reader.is_current(page, os.stat(fields["file"])):
        fields["summary"] = ""
    elif address := reader.address_of(page.path):
        candidate = Candidate(Source(reader), address)
        fields["notes"] = remarks_of(candidate).notes_on_summary(candidate)
    name = marked(page.path, True) if fields["in_repo"] else name_to_type(page, locate(reader, page.slug)[0])
    return Hint(**fields, name=name, outdated=page.outdated)


def _answering_passage(ranking: Ranking, path: str, remarks_of: RemarksOf) -> Passage | None:
    """Nobody asked for it, so only if it is short, whole, clearly the one, and safe to show."""
    query, page = ranking.query, next(page for page in ranking.pages if page.path == path)
    offer = max(offers_of([page], query.weights, 1), key=lambda offer: offer.chance, default=None)
    if not offer or offer.chance < _LIKELY or page.features["unnamed"][offer.number] < _BEYOND_NAME:
        return None
    packer = Packer(
        _PASSAGE_BYTES, lambda _, chosen: size_of("\n".join(passage_lines(chosen, path))), query, remarks_of
    )
    packer.take(page.candidate, offer.number)
    codes, summary = query.tokenizer.codes, page.candidate.page.summary  # the hint has that already
    chosen = [each for each in packer.passages(page.candidate) if codes(each.text) != codes(summary)]
    if len(chosen) != 1 or chosen[0].more or chosen[0].embeds or page.candidate.page.private:
        return None
    return chosen[0]


def _not_yet_shown(folder: str, session: str, pages: list[Page]) -> list[Page]:
    make_private_dir(folder)
    file = f"{folder}/{path_key(well_formed(session))}"
    try:
        shown = read_start(file, MIB)[0].split(b"\0")
    except FileNotFoundError:
        shown = []
        sweep(folder, older_than=_SESSION_SECONDS)
    pages = [page for page in pages if os.fsencode(page.path) not in shown]
    append_line(file, b"".join(os.fsencode(page.path) + b"\0" for page in pages))
    return pages
