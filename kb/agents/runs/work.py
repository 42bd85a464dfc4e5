"""Which pieces of its input a run has shown work on, or has said to need none."""

import re
from collections.abc import Iterable, Sequence

from kb.agents.runs.inputs import Piece
from kb.results import Note

NO_CHANGE = "NO CHANGE"
WHOLE_TASK = "all"  # the label where a run has no pieces


def says_why_not(label: str, said: Iterable[str]) -> bool:
    """Marks around the words are the agent's Markdown."""
    line = re.compile(rf"[\W\d_]*{NO_CHANGE}[\W_]+{re.escape(label)}[`*_\"']*:\W*\w")
    return any(map(line.match, said))


def worked_on(pieces: list[Piece], notes: Sequence[Note], edited: dict[str, str]) -> list[Piece]:
    """`edited` has the text of each page that the run changed, by path."""
    paths = {*edited, *(note.path for note in notes)}
    written = "\n".join([*edited.values(), *(f"{note.source}\n{note.text}" for note in notes)])

    def is_cited(piece: Piece) -> bool:
        """All work is on a capture that is the only one."""
        names = (rf"(?<![\w.-]){re.escape(name)}(?!\.?\w)" for name in piece.names)
        return any(paths and (len(pieces) == 1 or re.search(name, written)) for name in names)

    return [piece for piece in pieces if paths.intersection(piece.paths) or is_cited(piece)]
