"""Which pieces of its input a run has shown work on, or has said to need none."""

import re
from collections.abc import Iterable, Sequence

from kb.agents.runs.inputs import Piece
from kb.base.escape import single_line
from kb.results import Note

NO_CHANGE = "NO CHANGE"
WHOLE_TASK = "all"  # the label where a run has no pieces


def says_why_not(label: str, said: Iterable[str]) -> bool:
    """Marks around the words are the agent's Markdown."""
    line = re.compile(rf"[\W\d_]*{NO_CHANGE}[\W_]+{re.escape(label)}[`*_\"']*[: ]\W*\w")
    return any(map(line.match, said))


def worked_on(pieces: list[Piece], notes: Sequence[Note], edited: dict[str, str]) -> list[Piece]:
    """`edited` has the text of each page that the run changed, by path. In doubt, a piece comes up again."""
    pages = {*edited, *(note.path for note in notes)}
    noted = "\n".join(f"{note.source}\n{note.text}" for note in notes)
    corrected = [single_line(note.replaces) for note in notes if note.replaces]

    def shows_work(piece: Piece) -> bool:
        others = [other for other in pieces if other is not piece]
        if piece.name:  # a page may have cited an earlier capture of that name, so there only the id counts
            is_named = _cites(noted, piece.name) and all(other.name != piece.name for other in others)
            is_cited = any(piece.label in text for text in (noted, *edited.values()))
            return is_named or is_cited or bool(pages and not others)
        if piece.quotes:
            own_pages = set(piece.paths).difference(*(other.paths for other in others))
            is_corrected = any(old in single_line(quote) for old in corrected for quote in piece.quotes)
            return is_corrected or piece.label in noted or bool(pages & own_pages)
        return bool(pages.intersection(piece.paths))

    return list(filter(shows_work, pieces))


def _cites(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?!\.?\w)", text))
