"""What is embedded for a page: its names and summary, then its stored sentences in passages."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from kb.index.schema import PageSentences
from kb.records import FIELD, HEADING, SUMMARY, Page
from kb.text.encoding import well_formed

_PASSAGE_CHARS = 600
_MOST_SENTENCES = 60


class PassageText(NamedTuple):
    section: int  # 0 before the first heading, else the heading's place in the outline, from 1
    first: int  # the number of its first sentence
    parts: list[str]  # what it stands under, then its sentences


def names_text(page: Page) -> PassageText:
    """Stands for the page as a whole."""
    folder = page.path.split("/")[-2:-1]
    names = ", ".join([page.title, *page.aliases[:5]])
    above = f"{names} ({folder[0]}):" if folder else f"{names}:"
    return PassageText(0, 0, [well_formed(above), well_formed(page.summary)])


def passage_texts(page: Page, sentences: PageSentences) -> Iterator[PassageText]:
    texts, heading_lines = sentences.texts.split("\n"), [line for _, _, line in page.outline]
    for run in _runs(sentences.kinds, texts):
        section = bisect_right(heading_lines, sentences.lines[run[0]])
        above = f"{page.title}, {page.outline[section - 1][1]}:" if section else f"{page.title}:"
        yield PassageText(section, run[0], [well_formed(above), *(texts[number].strip() for number in run)])


def _runs(kinds: str, texts: list[str]) -> Iterator[list[int]]:
    """Neighbouring sentences under one heading, cut between blocks where that can be."""
    run: list[int] = []
    size = 0
    for number, kind in enumerate(kinds):
        is_text = kind.upper() not in (HEADING, FIELD, SUMMARY)
        is_full = size + len(texts[number]) / 2 > _PASSAGE_CHARS * (1 if kind.isupper() else 1.4)
        if run and (is_full or len(run) == _MOST_SENTENCES or not is_text):
            yield run
            run, size = [], 0
        if is_text:
            run.append(number)
            size += len(texts[number]) + 1
    if run:
        yield run
