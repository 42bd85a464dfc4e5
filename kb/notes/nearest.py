"""Which lines of a page a note bears on, by their words alone. On the lookup path."""

from kb.base.tokens import Tokenizer, chunk_words, is_unspaced
from kb.errors import IndexBehind
from kb.index.reader import Reader
from kb.index.schema import day_number
from kb.pages.outline import open_headings, timelines
from kb.results import REPLACED_MARK, SOURCE_MARK, Note, Page

_ENOUGH = 1 / 3  # of the words of the note or of the piece, whichever has fewer
_MOST_BYTES = 4000  # of a note
_NEWEST_ENTRIES = 50


def telling_stems(tokenizer: Tokenizer, text: str) -> set[str]:
    words = {word for chunk in {*text.split()} for word in chunk_words(chunk)[0]}
    return {tokenizer.stem(word) for word in words if not tokenizer.is_stop_word(word)}


class PageWords:
    """Pieces go by their numbers."""

    def __init__(self, reader: Reader, page: Page) -> None:
        if not (address := reader.address_of(page.path)):
            raise IndexBehind(f"{page.path} is being changed. Try again")
        self._tokenizer, self._page = reader.tokenizer, page
        self._stored = stored = reader.passages(address)
        self._title = telling_stems(self._tokenizer, page.title)
        self._texts = [text.partition(REPLACED_MARK)[0] for text in stored.texts]
        self._unwrapped: list[str] = []  # the lines that have words, with single spaces
        self._numbers: list[int] = []  # of those
        self._stems: dict[str, set[str]] = {}
        headings, history = {line for _, _, line in page.outline}, timelines(page.outline)
        pieces = [n for n, line in enumerate(stored.lines) if line not in headings]
        self._history = [n for n in pieces if any(stored.lines[n] in lines for lines in history)]
        self._current = sorted({*pieces}.difference(self._history))

    def nearest(self, text: str) -> range | None:
        """Its piece's lines, if the page speaks of that. The Timeline counts only where nothing else does."""
        for pieces in (self._current, self._history[::-1]):
            if (piece := self._nearest_of(pieces, text)) is not None:
                line = self._stored.lines[piece]
                return range(line, line + self._texts[piece].rstrip().count("\n") + 1)
        return None

    def lines_of(self, note: Note) -> list[range]:
        """Wherever the text stands that it replaces, or else its nearest piece."""
        if note.replaces and (found := self._lines_with(note.replaces)):
            return found
        return list(filter(None, [self.nearest(f"{note.replaces or ''} {note.text}")]))

    def later_entries(self) -> dict[int, int]:
        """By piece: the newest entry on it that a harvest has added since the page was checked."""
        stored, checked = self._stored, day_number(self._page.updated)
        days = {n: stored.days[stored.passage_of(n)] for n in self._history if SOURCE_MARK in self._texts[n]}
        found = {}
        for entry in sorted([n for n in days if days[n] >= checked], key=days.__getitem__)[-_NEWEST_ENTRIES:]:
            said = self._texts[entry].partition(SOURCE_MARK)[0].partition(": ")[2]
            if (piece := self._nearest_of(self._current, said)) is not None:
                found[piece] = None if said.rstrip(".") in " ".join(self._texts[piece].split()) else entry
        return {piece: entry for piece, entry in found.items() if entry is not None}

    def _nearest_of(self, pieces: list[int], text: str) -> int | None:
        said = telling_stems(self._tokenizer, text[:_MOST_BYTES])
        said = said - self._title or said
        starts, best, best_score = {stem[:-1] or stem for stem in said}, None, 0.0
        for piece in pieces:
            written = self._texts[piece].partition(SOURCE_MARK)[0]
            lower = written.lower()
            if written.isascii() and not any(map(lower.__contains__, starts)):  # stemming is slow
                continue
            own = self._stems_of(written) - (self._title - said)
            shared = said & own.union(*map(self._stems_of, self._context(piece))) if own & said else set()
            fewer = min(len(said), len(own))
            # One word will do in a very short text, or where both give a figure.
            has_figures = _has_figure(said) and _has_figure(own) and any(map(str.isalpha, said & own))
            is_near = len(shared) >= max(2, _ENOUGH * fewer) or (shared and (fewer <= 2 or has_figures))
            # Longer words tell more.
            if is_near and (score := len("".join(shared)) / len(own) ** 0.25) > best_score:
                best, best_score = piece, score
        return best

    def _context(self, piece: int) -> list[str]:
        """Its heading, and its table's header."""
        heading = [words for _, words, _ in open_headings(self._page, self._stored.lines[piece])[-1:]]
        return heading + [self._texts[n] for n in self._stored.needs[piece] if self._texts[n].startswith("|")]

    def _stems_of(self, text: str) -> set[str]:
        if text not in self._stems:
            self._stems[text] = telling_stems(self._tokenizer, text)
        return self._stems[text]

    def _lines_with(self, old: str) -> list[range]:
        """However it is wrapped. It may run on over several pieces."""
        if not self._unwrapped:
            for piece, text in enumerate(self._texts):
                for number, line in enumerate(text.split("\n"), self._stored.lines[piece]):
                    if words := [word for word in line.split() if word != ">"]:
                        self._unwrapped.append(" ".join(words))
                        self._numbers.append(number)
        lines, text = "\n".join(self._unwrapped), " ".join(self._unwrapped)
        wanted, found = " ".join([word for word in old.split() if word != ">"]), []
        start = text.find(wanted) if wanted else -1
        while start >= 0:
            end = start + len(wanted)
            if not any(is_mid_word(text[at - 1 : at], text[at : at + 1]) for at in (start, end)):
                first, last = (self._numbers[lines.count("\n", 0, at)] for at in (start, end))
                found.append(range(first, last + 1))
            start = text.find(wanted, end)
        return found


def _has_figure(stems: set[str]) -> bool:
    return any(stem[:1].isdigit() for stem in stems)


def is_mid_word(left: str, right: str) -> bool:
    """Between these two characters. `30 s` is not what `130 s` says."""
    return len(pair := left + right) == 2 and pair.isalnum() and not any(map(is_unspaced, pair))
