"""A page as the smallest pieces that can answer a question: sentences, table rows and lines of code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from kb.pages.dates import Date, find_days, leading_period
from kb.pages.markdown import ASIDE, plain_text, without_markup
from kb.pages.parse import SUMMARY_KEYS, ParsedPage
from kb.pages.unshown import without_data
from kb.records import CODE, FIELD, HEADING, ITEM, PROSE, ROW, SUMMARY

MAX_SENTENCES = 30_000
_LONGEST = 280  # characters; a longer sentence is cut between its clauses
_MARKUP_CHARS = 4000  # read at a time
_DATE_LEADS_WITHIN = 12  # characters, as in "As of 2026-03-14"
_ONE_WORD = re.compile(r"\W*+\w*+\W*+")
_UNDER_HEADINGS = 7
SHOWN_ANYWAY = ("title", "linktitle", "name", "slug", "type", *SUMMARY_KEYS)
_QUOTE = re.compile(r"(?:[ \t]{0,8}> ?)+(?:\[![\w-]+\][+-]?)?")
_MARKER = re.compile(r"([ \t]*)(?:[-+*]|\d{1,9}[.)])[ \t]+")
_NO_TEXT = re.compile(r"[\s|:=*_$-]*$|\s*\[[^\[\]^][^\[\]]*\]:\s+\S+(?:\s+[\"'(].*)?$|\s*(?:```|~~~|:::)")
_SENTENCE_END = re.compile(
    r"[.!?](?<![\s.(]\w\.)(?<!\b[A-Z][a-z]\.)(?<!\bvs\.)[\"”’)]*\s+(?![a-z])|[.!?](?<=[a-z]{4}.)\s+|[。！？]"
    r"|\.(?<=\d [hms]\.)\s+(?=[A-Z])"  # a unit, not an initial
)
_CLAUSE_ENDS = ("; ", " — ", ": ", ", ", "，", " ")


@dataclass(slots=True)
class Sentence:
    kind: str
    line: int
    text: str
    opens_block: bool
    lead: int  # the number of the one that it goes on from: its block's first, a parent item, a header row
    dates: list[Date]  # all that it mentions
    day: str | None  # it ends in 00 where only the month is known
    last_line: int  # of its block


class _Block(NamedTuple):
    kind: str
    line: int
    lines: list[str]
    indent: int = 0


def find_sentences(parsed: ParsedPage) -> list[Sentence]:
    """In the page's order, as plain text. Each is dated by its line or heading, where those have a date."""
    found: list[Sentence] = []
    above: list[tuple[int, str | None]] = []  # the open headings' levels, with their days
    parents: list[tuple[int, int]] = []  # the open list items' indents, with their numbers
    intro, kind = -1, ""
    for block in _blocks(parsed):
        first = len(found)
        if block.kind == HEADING:
            above = [entry for entry in above if entry[0] < block.indent]
        if block.kind == ITEM:
            parents = [entry for entry in parents if entry[0] < block.indent]
            lead = parents[-1][1] if parents else intro
            parents.append((block.indent, first))
        elif block.kind in (ROW, CODE):
            lead, intro = intro, first if block.kind == ROW != kind else intro
        else:
            lead, parents = -1, []
        kind, day = block.kind, next((day for _, day in reversed(above) if day), None)
        latest = None if kind == HEADING else day or parsed.page.day
        if 0 <= lead < first and found[lead].kind != ROW:
            day = found[lead].day
        for line, text in islice(_pieces(block), MAX_SENTENCES - first):
            is_first = len(found) == first
            dates = find_days(text)
            if kind in (CODE, FIELD):
                own, leads = None, False
            elif dates:
                own, leads = _own_day(dates, latest)
            else:
                own, leads = (None if latest or parsed.page.day else leading_period(text)), True
            day = own if own and leads and is_first else day
            last_line = block.line + len(block.lines) - 1
            found.append(
                Sentence(
                    kind, line, text, is_first, lead if is_first else first, dates, own or day, last_line
                )
            )
        if kind == HEADING:
            above.append((block.indent, found[first].day if len(found) > first else None))
        elif kind == PROSE and len(found) == first + 1 and _is_only_a_date(found[first]):
            above.append((_UNDER_HEADINGS, found[first].day))
        intro = len(found) - 1 if kind == PROSE else -1 if kind == HEADING else intro
        if len(found) >= MAX_SENTENCES:
            break
    return found


def written_sentences(parsed: ParsedPage) -> Iterator[tuple[str, int, str]]:
    """Each one's kind, line and text as the file has it. One that a comment interrupts is left out."""
    lines = parsed.text.split("\n")
    for block in islice(_blocks(parsed), MAX_SENTENCES):
        own = lines[block.line - 1 : block.line - 1 + len(block.lines)]
        if block.kind == HEADING:
            yield HEADING, block.line, block.lines[0]
        elif block.kind in (CODE, ROW, FIELD, SUMMARY):
            shown = [(n, text) for n, text in enumerate(own, block.line) if not _NO_TEXT.match(text)]
            yield from ((FIELD if block.kind == SUMMARY else block.kind, n, t.strip()) for n, t in shown)
        elif (start := own[0].find(block.lines[0].strip())) >= 0:
            text, read = "\n".join(own), " ".join(block.lines).split()
            for end in [*(end.end() for end in _SENTENCE_END.finditer(text, start)), len(text)]:
                sentence = text[start:end].lstrip("> \t\n")
                if sentence.strip() and {*sentence.split()} <= {">", *read}:
                    yield block.kind, block.line + text.count("\n", 0, end - len(sentence)), sentence.rstrip()
                start = end


def _own_day(dates: list[Date], latest: str | None) -> tuple[str | None, bool]:
    """With whether it leads the text. Further in, a day after the section's own is a plan, not its date."""
    latest = latest and latest.replace("-00", "-99")  # a month lasts to its end
    days = [(at, day) for at, _, (day, *others) in dates if not others and day[0] != "-"]
    if days and days[0][0] <= _DATE_LEADS_WITHIN:
        return days[0][1], True
    return max((day for _, day in days if not latest or day <= latest), default=None), False


def _is_only_a_date(sentence: Sentence) -> bool:
    """Such as "Friday, 3 April 2026": it heads the paragraphs after it."""
    if not sentence.dates:
        return False
    start, end, days = sentence.dates[0]
    return sentence.day in days and bool(_ONE_WORD.fullmatch(sentence.text[:start] + sentence.text[end:]))


def _blocks(parsed: ParsedPage) -> Iterator[_Block]:
    yield from _fields(parsed)
    body_line, code = parsed.page.body_line, [block for block in parsed.blocks if block.kind == "code"]
    lines = without_data(parsed.shown).split("\n")
    verbatim = {block.start: lines[block.start : block.end] for block in code}
    headings = {block.start: block for block in parsed.blocks if block.kind == "heading"}
    for block in code:
        lines[block.start : block.end] = [""] * len(verbatim[block.start])
    opened: _Block | None = None
    for number, line in enumerate(lines):
        heading = headings.get(number) if line.strip() else None
        line = line[quote.end() :] if (quote := _QUOTE.match(line)) else line
        if aside := ASIDE.match(line):  # only its title is text
            yield from filter(None, [opened])
            opened, line = None, "".join(aside[2].split('"')[1:2])
        marker, is_blank = _MARKER.match(line), _NO_TEXT.match(line)
        is_row = line.lstrip().startswith("|")
        if opened and not (heading or marker or is_blank or is_row):
            opened.lines.append(line)
            continue
        yield from filter(None, [opened])
        opened = None
        if number in verbatim:
            yield _Block(CODE, body_line + number, verbatim[number])
        elif heading:
            yield _Block(HEADING, body_line + number, [heading.text], heading.level)
        elif is_row and not is_blank:
            yield _Block(ROW, body_line + number, [line.strip().strip("|")])
        elif marker and not is_blank:
            opened = _Block(ITEM, body_line + number, [line[marker.end() :]], len(marker[1].expandtabs(4)))
        elif not is_blank:
            opened = _Block(PROSE, body_line + number, [line])
        if aside and opened:
            yield opened
            opened = None
    yield from filter(None, [opened])


def _fields(parsed: ParsedPage) -> Iterator[_Block]:
    line, position = 1, 0
    for entry in parsed.matter.entries(parsed.text)[:100]:
        line, position = line + parsed.text.count("\n", position, entry.start), entry.start
        if not (values := parsed.matter.values(entry.key)):
            continue
        if entry.key in SUMMARY_KEYS:
            yield _Block(SUMMARY, line, [" ".join(values[0].split())])
        elif entry.key not in SHOWN_ANYWAY:
            yield _Block(FIELD, line, [without_data(f"{entry.key}: {', '.join(values[:20])}")])


def _pieces(block: _Block) -> Iterator[tuple[int, str]]:
    """Each with its line."""
    if block.kind == CODE:
        lines = [
            (number, text) for number, text in enumerate(block.lines, block.line) if not _NO_TEXT.match(text)
        ]
        for number, text in lines:
            yield from (
                (number, part.rstrip()) for part in _cut(text, _LONGEST, _CLAUSE_ENDS) if part.strip()
            )
    elif block.kind in (HEADING, FIELD, ROW):
        yield from _clauses(plain_text(block.lines[0], _MARKUP_CHARS), block.line)
    else:
        line, written = block.line, "\n".join(block.lines).removeprefix(": ")
        text = "".join(map(without_markup, _cut(written, _MARKUP_CHARS, (". ", "\n", " "))))
        starts = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            yield from _clauses(text[start:end], line)
            line += text.count("\n", start, end)


def _clauses(text: str, line: int) -> Iterator[tuple[int, str]]:
    """Each on one line, with the line on which it starts."""
    for part in _cut(text, _LONGEST, _CLAUSE_ENDS) if len(text) > _LONGEST else (text,):
        if words := part.split():
            yield line + part.count("\n", 0, part.index(words[0])), " ".join(words)
        line += part.count("\n")


def _cut(text: str, longest: int, ends: tuple[str, ...]) -> Iterator[str]:
    start = 0
    while len(text) - start > longest:
        stop = min(start + longest, len(text) - longest // 5)
        found = (at + len(end) for end in ends if (at := text.rfind(end, start + longest // 4, stop)) > 0)
        yield text[start : (start := next(found, stop))]
    yield text[start:]
