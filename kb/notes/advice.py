"""What a reviewer should know of each note: what its page and the other notes say on the subject."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from kb.base.credentials import credential_in, redacted
from kb.base.names import fold, is_timeline
from kb.index.reader import Reader
from kb.notes.statements import Statement, disagreements, terms_of
from kb.pages.markdown import plain_text, split_at_code
from kb.pages.parse import parse_page
from kb.pages.passages import MAX_PIECES
from kb.pages.pieces import find_pieces
from kb.results import Note, Record

_LONGEST_COMPARED = 2000
_CONFLICTS_NAMED = 3
_NOTES_COMPARED = 200  # each with as many before it
_TIMELINE_PARTS = re.compile(r"^\d{4}-\d\d-\d\d\W+(?:(?:Decision|Opinion|Hypothesis): )?| \(source: .*\)$")


class PagePassage(Record):
    text: str  # as the file has it
    line: int
    heading: str | None
    is_prose: bool  # else a table's row, a field, a line of code, or it has links or a checkbox


class Conflict(Record):
    """The same subject with another number, date or version: in the page, or in another note."""

    says: str  # the note's figure
    against: str
    passage: PagePassage | None
    note: str | None


class NoteAdvice(Record):
    id: str
    passage: PagePassage | None = None  # the one that it most resembles
    already_said: bool = False  # by that passage
    rewords: str | None = None  # the first note that says the same
    conflicts: Sequence[Conflict] = ()
    credential: str | None = None  # its kind


@dataclass(frozen=True)
class _Compared:
    passage: PagePassage
    statement: Statement
    is_history: bool


def advise(reader: Reader, notes: list[Note]) -> list[NoteAdvice]:
    """For notes in their order."""
    by_page: dict[str | None, list[Note]] = defaultdict(list)
    for note in notes:
        by_page[note.path or "\0" + fold(note.page)].append(note)
    found = {}
    for same_page in by_page.values():
        page = reader.page_at(path) if (path := same_page[0].path) else None
        for advice in advise_on_page(reader, path or "", reader.text(page) if page else "", same_page):
            found[advice.id] = advice
    return [found[note.id] for note in notes]


def advise_on_page(reader: Reader, path: str, text: str, notes: list[Note]) -> list[NoteAdvice]:
    title, passages = _passages(reader, path, text)
    said = [Statement(reader.tokenizer, _words_of(note), title) for note in notes]
    has_code = [bool(split_at_code(note.text)[1]) for note in notes]  # no sentence says that too
    found = [_against_page(*each, passages) for each in zip(notes, said, has_code, strict=True)]
    for later, (advice, statement) in enumerate(zip(found, said, strict=True)):
        for earlier in range(max(0, later - _NOTES_COMPARED), later):
            other, first = said[earlier], found[earlier]
            if clash := next(disagreements(statement, [other]), None):
                own, its = clash[1].written, clash[2].written
                advice.conflicts = [
                    *advice.conflicts,
                    Conflict(says=own, against=its, passage=None, note=first.id),
                ]
                first.conflicts = [
                    *first.conflicts,
                    Conflict(says=its, against=own, passage=None, note=advice.id),
                ]
            elif not (advice.rewords or has_code[later]) and statement.is_said_by(other):
                advice.rewords = first.rewords or first.id
    return found


def remarks(advice: NoteAdvice) -> list[str]:
    """Each reason to look twice, in a few words."""
    found = [f"holds a credential ({advice.credential})"] if advice.credential else []
    for conflict in advice.conflicts[:_CONFLICTS_NAMED]:
        rival = f"line {conflict.passage.line}" if conflict.passage else f"note {conflict.note}"
        found.append(f"conflicts: it says {conflict.says}, {rival} says {conflict.against}")
    if advice.already_said and advice.passage:
        found.append(f"line {advice.passage.line} already says it")
    if advice.rewords:
        found.append(f"rewords {advice.rewords}")
    return found


def _words_of(note: Note) -> str:
    opening, blocks = split_at_code(redacted(note.text))
    return plain_text(" ".join([opening, *(prose for _, _, prose in blocks)]), _LONGEST_COMPARED)


def _passages(reader: Reader, path: str, text: str) -> tuple[list[str], list[_Compared]]:
    """With the terms of the page's title."""
    parsed, tokenizer = parse_page(reader.config, path, text), reader.tokenizer
    title, lines, found = terms_of(tokenizer, parsed.page.title), parsed.text.split("\n"), []
    heading, header = None, None
    for piece in islice(find_pieces(parsed), MAX_PIECES):
        header = (header or plain_text(piece.text, _LONGEST_COMPARED)) if piece.kind == "row" else None
        if piece.kind == "heading":
            heading = next((own for _, own, line in parsed.page.outline if line == piece.line), heading)
            continue
        about, is_history = (
            title + terms_of(tokenizer, f"{heading or ''} {header or ''}"),
            is_timeline(heading),
        )
        for line, written in piece.statements():
            # One that a comment interrupts is not in the file as it is here.
            if written in "\n".join(lines[line - 1 : line + written.count("\n")]) and not credential_in(
                written
            ):
                words = written if piece.kind == "code" else plain_text(written, _LONGEST_COMPARED)
                statement = Statement(
                    tokenizer, _TIMELINE_PARTS.sub("", words) if is_history else words, about
                )
                is_prose = piece.kind in ("prose", "item") and "[" not in written
                passage = PagePassage(text=written, line=line, heading=heading, is_prose=is_prose)
                found.append(_Compared(passage, statement, is_history))
    return title, found


def _against_page(note: Note, said: Statement, has_code: bool, page: list[_Compared]) -> NoteAdvice:
    advice = NoteAdvice(id=note.id, credential=credential_in(note.text, note.source))
    near = [each for each in page if said.terms & each.statement.terms]
    near.sort(key=lambda each: (-said.share_in(each.statement), -each.statement.share_in(said)))
    saying = [] if has_code else [each for each in near if said.is_said_by(each.statement)]
    # The Timeline may well give older values. It counts only where the page has nothing else on the subject.
    current = [each for each in near if not each.is_history]
    is_an_event = any(claim.figure.kind == "date" for claim in said.claims)  # and so another one than those
    history = [] if saying or is_an_event else near[:1]
    for compared in () if any(not each.is_history for each in saying) else (current, history):
        advice.conflicts = advice.conflicts or [
            Conflict(says=own.written, against=its.written, passage=compared[number].passage, note=None)
            for number, own, its in disagreements(said, [each.statement for each in compared])
        ]
    advice.already_said = bool(saying) and not advice.conflicts
    closest = next((each.passage for each in saying + near if said.share_in(each.statement)), None)
    advice.passage = advice.conflicts[0].passage if advice.conflicts else closest
    return advice
