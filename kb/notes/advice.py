"""What a reviewer should know of each note: what its page says nearest to it. The reviewer judges."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, islice
from typing import Literal

from kb.base.credentials import credential_in, redacted
from kb.base.escape import single_line
from kb.base.names import is_timeline
from kb.base.phrases import clip
from kb.errors import KbError, Refused
from kb.index.reader import Reader
from kb.notes.corrections import Correctable
from kb.notes.nearest import PageWords, telling_stems
from kb.pages.markdown import BLOCK_ID, plain_text
from kb.pages.outline import open_headings
from kb.pages.parse import parse_page
from kb.pages.passages import MAX_PIECES
from kb.pages.pieces import Piece, find_pieces
from kb.results import SOURCE_MARK, Note, Page, Record
from kb.write.page_file import PageFile

HOW_TO_JUDGE = (
    'If a note corrects its line, queue it again with --replaces "THE LINE". '
    "If it only adds to it: `kb harvest --apply ID`."
)
Form = Literal["prose", "markup"] | None
_LONGEST_COMPARED = 4000
_QUOTED_BYTES = 160
# A hard break, a definition or the end of a callout's title.
_ON_ONE_LINE = re.compile(r"(?:\\| {2})\n|\n\s*: +|\A\[![^\n]*\n> ?")
_MARKS_AROUND = re.compile(
    rf"\A(?:\[[ xX]\] |\[![^\]]*\][+-]? *|\[\^[^\]]+\]: *|: +)|(?:\[\^[^\]]+\])+\Z| *{BLOCK_ID}"
)
_DATED = re.compile(r"\A\d{4}-\d\d-\d\d\W+(?:(?:Decision|Opinion|Hypothesis): )?")


class PagePassage(Record):
    text: str  # as the file has it
    line: int
    heading: str | None
    is_prose: bool  # else a table's row, a field, a line of code, or it has links or a checkbox


class NoteAdvice(Record):
    id: str
    passage: PagePassage | None = None  # the one that it replaces, or else the nearest
    already_said: bool = False  # by that passage, in the same words
    rewords: str | None = None  # the first note with the same words
    credential: str | None = None  # its kind
    problem: str | None = None  # why the text that it replaces cannot be replaced


class Adviser:
    """On one page."""

    def __init__(self, reader: Reader, page: Page) -> None:
        self._reader, self._page = reader, page
        self._file = PageFile(page.path, reader.text(page).encode("utf-8", "replace"), "utf-8")

    @cached_property
    def correctable(self) -> Correctable:
        return Correctable(self._reader, self._file)

    def advice(self, note: Note) -> NoteAdvice:
        advice = NoteAdvice(id=note.id)
        if note.replaces:
            try:
                start, end = self.correctable.find(note.replaces, note.replaces_at)
                line = self.correctable.line_at(start)
                advice.passage = self._passage(self._file.text[start:end], line, is_prose=True)
                return advice
            except KbError as error:
                advice.problem = f"the text that it replaces has changed: {error}"
        said = self._by_wording.get(_wording(note.text))
        advice.passage = said or self.nearest(f"{note.replaces or ''} {note.text}")
        advice.already_said = bool(said)
        return advice

    def nearest(self, text: str) -> PagePassage | None:
        """The sentence or line, in the nearest piece, that has most of its words."""
        lines, tokenizer = self._words.nearest(text), self._reader.tokenizer
        if not lines or lines.start not in self._pieces:
            return None
        stems = telling_stems(tokenizer, text[:_LONGEST_COMPARED])
        passages = self._passages_in(self._pieces[lines.start])
        return max(
            passages, key=lambda each: len("".join(stems & telling_stems(tokenizer, each.text))), default=None
        )

    def form_of(self, passage: PagePassage) -> Form:
        """What could replace it: a sentence, or a line of the same markup. None if it cannot be named."""
        try:
            span = self.correctable.find(passage.text)
        except Refused:
            return None
        return (
            "prose"
            if self.correctable.edit_for(span, passage.text, single_line(passage.text))[1]
            else "markup"
        )

    @cached_property
    def _words(self) -> PageWords:
        return PageWords(self._reader, self._page)

    @cached_property
    def _pieces(self) -> dict[int, Piece]:
        """By line."""
        parsed = parse_page(self._reader.config, self._page.path, redacted(self._file.text))
        return {piece.line: piece for piece in islice(find_pieces(parsed), MAX_PIECES)}

    @cached_property
    def _by_wording(self) -> dict[str, PagePassage]:
        """The Timeline tells what was, so a note with its words may still be news."""
        passages = (each for piece in self._pieces.values() for each in self._passages_in(piece))
        return {_wording(each.text): each for each in passages if not is_timeline(each.heading)}

    def _passages_in(self, piece: Piece) -> Iterator[PagePassage]:
        """Without the marks around a statement, which a correction is to leave."""
        is_text = piece.kind in ("prose", "item")
        for first, statement in piece.statements():
            for part in _ON_ONE_LINE.split(statement) if is_text else [statement]:
                line = first + statement.count("\n", 0, statement.find(part))
                written = _MARKS_AROUND.sub("", part) if is_text or piece.kind == "definition" else part
                passage = self._passage(written, line, is_prose=is_text and "[" not in written)
                if is_timeline(passage.heading) and SOURCE_MARK in piece.text:  # without its date and source
                    passage.text = _DATED.sub("", written.partition(SOURCE_MARK)[0])
                yield from [passage] if passage.text else []

    def _passage(self, text: str, line: int, is_prose: bool) -> PagePassage:
        heading = next((words for _, words, _ in open_headings(self._page, line)[-1:]), None)
        return PagePassage(text=redacted(text), line=line, heading=heading, is_prose=is_prose)


def advise(reader: Reader, notes: list[Note]) -> list[NoteAdvice]:
    """For notes that come by page."""
    found = []
    for (path, _), same_page in groupby(notes, key=lambda note: (note.path, note.path or note.page)):
        page, first_with = reader.page_at(path) if path else None, dict[object, str]()
        adviser = Adviser(reader, page) if page else None
        for note in same_page:
            found.append(advice := adviser.advice(note) if adviser else NoteAdvice(id=note.id))
            advice.credential = credential_in(note.text, note.source)
            first = first_with.setdefault((_wording(note.text), note.replaces), note.id)
            advice.rewords = first if first != note.id else None
    return found


def remarks(note: Note, advice: NoteAdvice, with_passage: bool = True) -> list[str]:
    """Each reason why it needs judgement, in a few words."""
    found = [f"holds a credential ({advice.credential})"] if advice.credential else []
    found += [advice.problem] if advice.problem else []
    if advice.passage and (advice.problem or not note.replaces) and (with_passage or advice.already_said):
        says = "already says it" if advice.already_said else "says"
        found.append(f'line {advice.passage.line} {says}: "{clip(advice.passage.text, _QUOTED_BYTES)}"')
    if note.replaces and note.kind == "hypothesis":
        found.append("is only a hypothesis")
    if advice.rewords:
        found.append(f"repeats {advice.rewords}")
    return found


def _wording(text: str) -> str:
    """But for case, emphasis, wrapping and a full stop."""
    return (plain_text(text, len(text)) if len(text) < _LONGEST_COMPARED else text).casefold().rstrip(".。")
