"""What is embedded for a page."""

import re

from kb.index.reader import Reader
from kb.lookup.chunks import split_chunks
from kb.records import Page
from kb.text.encoding import split_lines, well_formed

_PASSAGE_CHARS = 600
_MAX_PASSAGES = 400
_MARKUP = re.compile(
    r"\]\([^()\s]{1,1000}\)|\[\[[^\[\]|\n]{0,200}[|/]|^\[[^\[\]\n]{1,200}\]:.*|^ {0,8}```.*|[\[\]`*#>|]+",
    re.MULTILINE,
)


def page_texts(reader: Reader, page: Page) -> list[tuple[int, str]]:
    """(section, text) pairs. The first stands for the page as a whole: its names and summary."""
    folder = page.path.split("/")[-2:-1]
    names = ", ".join([page.title, *page.aliases[:5]])
    texts = [(0, f"{names} ({folder[0]}): {page.summary}" if folder else f"{names}: {page.summary}")]
    lines = split_lines(reader.text(page)[:1_000_000])
    for passage in split_chunks(page, lines, _PASSAGE_CHARS)[:_MAX_PASSAGES]:
        heading = page.outline[passage.section - 1][1] if passage.section else ""
        text = " ".join(_MARKUP.sub(" ", passage.text[: 4 * _PASSAGE_CHARS]).split()).removeprefix(heading)
        if text:
            texts.append(
                (passage.section, f"{page.title}, {heading}: {text}" if heading else f"{page.title}: {text}")
            )
    return [(section, well_formed(text)) for section, text in texts]
