"""What is embedded for a page."""

import re

from kb.config import Config
from kb.lookup.passages import split_passages
from kb.pages.files import read_file
from kb.records import Page
from kb.text.encoding import decode, split_lines, well_formed

_PASSAGE_CHARS = 600
_MAX_PASSAGES = 400
_MARKUP = re.compile(
    r"\]\([^()\s]{1,1000}\)|\[\[[^\[\]|\n]{0,200}[|/]|^\[[^\[\]\n]{1,200}\]:.*|^ {0,8}```.*|[\[\]`*#>|]+",
    re.MULTILINE,
)


def page_texts(config: Config, page: Page) -> list[tuple[int, str]]:
    """(section, text) pairs. The first stands for the page as a whole: its names and summary."""
    folder = page.path.split("/")[-2:-1]
    names = ", ".join([page.title, *page.aliases[:5]])
    texts = [(0, f"{names} ({folder[0]}): {page.summary}" if folder else f"{names}: {page.summary}")]
    try:
        lines = split_lines(decode(read_file(config.file(page.path))[0])[0][:1_000_000])
    except OSError:
        lines = []
    for passage in split_passages(page, lines, _PASSAGE_CHARS)[:_MAX_PASSAGES]:
        heading = page.outline[passage.section - 1][1] if passage.section else ""
        text = " ".join(_MARKUP.sub(" ", passage.text[: 4 * _PASSAGE_CHARS]).split()).removeprefix(heading)
        if text:
            texts.append(
                (passage.section, f"{page.title}, {heading}: {text}" if heading else f"{page.title}: {text}")
            )
    return [(section, well_formed(text)) for section, text in texts]
