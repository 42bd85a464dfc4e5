"""What is embedded for a page: its names and summary, then its passages."""

from collections.abc import Iterator
from math import ceil
from string import punctuation
from textwrap import wrap

from kb.base.encoding import well_formed
from kb.base.languages import ENGLISH_STOP_WORDS
from kb.index.schema import PagePassages
from kb.index.wording import without_destinations
from kb.pages.markdown import plain_text
from kb.pages.outline import open_headings
from kb.results import Page

NAMES = -1  # in place of a passage's number
_MOST_CHARS = 800  # a small model reads little more, and blurs even that
_PUNCTUATION = str.maketrans(dict.fromkeys(punctuation, " ") | dict.fromkeys("'’", ""))

Text = tuple[int, str]  # with the number of its passage


def names_text(page: Page) -> Text:
    """Stands for the page as a whole."""
    folder = page.path.split("/")[-2:-1]
    names = ", ".join([page.title, *page.aliases[:5]])
    above = f"{names} ({folder[0]})" if folder else names
    return NAMES, well_formed(f"{above}: {page.summary}")


def passage_texts(page: Page, stored: PagePassages) -> Iterator[Text]:
    """A long passage gives several, of about the same length."""
    for number, (start, stop) in enumerate(stored.runs):
        if not stored.is_aside(number):
            headings = [heading for _, heading, _ in open_headings(page, stored.lines[start])[-2:]]
            above = well_formed(", ".join([page.title, *headings]))
            words = " ".join(plain_text(without_destinations(text)[0]) for text in stored.texts[start:stop])
            width = len(words) // ceil(len(words) / _MOST_CHARS or 1) + 40
            for part in wrap(words, width, break_on_hyphens=False):
                yield number, f"{above}: {_gist(part)}"


def _gist(text: str) -> str:
    """Stop words and punctuation are half of the model's work, and it finds as much without them."""
    words = text.translate(_PUNCTUATION).split()
    return " ".join(word for word in words if word.lower() not in ENGLISH_STOP_WORDS)
