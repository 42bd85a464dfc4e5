"""What a page says in its own voice about the present, which is all that can conflict with another page.

History, plans, conditions, denials, questions, examples, quotations and code are left out.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from kb.base.names import is_timeline
from kb.lint.survey import Survey
from kb.pages.body import read_body
from kb.pages.dates import find_days
from kb.pages.markdown import CODE_SPAN, Block, plain_text
from kb.pages.sentences import split_sentences
from kb.results import Page

_LINE_CHARS_READ = 5000
_SUPPOSED = re.compile(
    r"\b(?:if|when|whenever|unless|once|suppose|assum\w+|imagine|e\.g|examples?|defaults?)\b|\?\W*$|~~", re.I
)
_NOT_NOW = re.compile(
    r"\b(?:not|never|no longer|was|were|used to|previously|formerly|will|would|should|could|might|may)\b"
    r"|n['’]t\b",
    re.I,
)
_PERIOD = re.compile(r"\b(?:(?:in|of|since|until|Q[1-4]|[A-Z][a-z]{2,8}(?<!Port)) 20[0-4]\d|20\d\d-[01]\d)\b")
_OTHER_TIME = re.compile(
    r"\b(?:history|historical|change ?log|release notes|background|old|before|after|goals?|"
    r"options?|alternatives?|consequences|criteria|expected|prerequisites|said|says|wrote)\b|^log$",
    re.I,
)
# Headings below which a page is still describing its own subject.
_ABOUT_ITSELF = re.compile(r"\W*(?:current )?(?:status|overview|summary|details|about|facts|metadata)", re.I)
_REASON = re.compile(r",? (?:so|because|which) ")
_AFTER_SEMICOLON = re.compile(r"(?<=;\s)")
_QUOTED = re.compile(r'"[^"]{0,1000}"|“[^“”]{0,1000}”')
_LABELLED = re.compile(r"(?:\*\*|\[\[)?[^\s:|][^:|]{0,60}?:(?:\*\*|:)?\s")
_LINK = re.compile(r"\[\[[^\[\]]+\]\]|\[[^\[\]]+\]\([^()]+\)")
_ROW_RULE = re.compile(r"[ :|]*-[ :|-]*")
_CELL_END = re.compile(r"(?<!\\)\|(?![^\[\]]*\]\])")
_VALUE = re.compile(r"[^\w|]*\w+(?: \w+)?(?:\W*$|[.,] | by | \()")
_TASK = re.compile(r"\[.\] ")
_IN_QUOTE = re.compile(r"[\s*+-]*>")
_CALLOUT = re.compile(r"\[!(?!quote|cite|example)\w+\][+-]?", re.I)


@dataclass(frozen=True)
class Statement:
    """A sentence or a table's row, as plain text."""

    line: int
    text: str  # empty for a row
    cells: Mapping[str, str]  # by their columns' names in lower case
    topics: Sequence[str]  # the headings, lead-ins and items above it, but for those on the page's subject
    links: Mapping[str, Page | None]  # by label. None if it leads to no whole page

    @property
    def topic(self) -> str:
        return self.topics[-1] if self.topics else ""


@dataclass(frozen=True)
class _Outer:
    """A heading, lead-in or list item, which colours all below it."""

    depth: int
    topic: str
    is_now: bool


def tells_of_now(page: Page) -> bool:
    return page.in_force and not (page.outdated or page.day)


def statements(survey: Survey, page: Page, may_matter: Callable[[str], object]) -> Iterator[Statement]:
    """Reading is slow, so `may_matter` rules out most pages and paragraphs by their Markdown."""
    if not may_matter(survey.body(page)):
        return
    links = _LinkLabels(survey, page)
    for start, text, topics in _current_blocks(survey, page):
        columns: list[str] = []
        for offset, passage in _passages(text) if may_matter(text) else ():
            line = page.body_line + start + offset
            if not survey.is_markdown(page, line):
                continue
            labels = links.within(passage, line)
            if passage.startswith("|"):
                cells = [_plain(cell) for cell in _CELL_END.split(passage.strip("|"))]
                if not columns:
                    columns = [cell.lower() for cell in cells]
                elif not _ROW_RULE.fullmatch(passage) and "~~" not in passage:
                    row = dict(zip(columns, cells, strict=False))
                    if columns[1:] in ([""], ["value"]) and not topics:  # the page's own fields
                        yield Statement(line, ": ".join(cells), {}, topics, labels)
                    elif not _is_log_row(row, labels):
                        yield Statement(line, "", row, topics, labels)
            else:
                for down, sentence in _sentences(passage):
                    yield Statement(line + down, sentence, {}, topics, labels)


def page_named(survey: Survey, page: Page, said: Statement, name: str) -> Page | None:
    """The page that a name in a statement stands for: by its link, else as a wikilink would."""
    if name in said.links:
        return said.links[name]
    return survey.resolver.resolve(page.path, "wiki", name) if name else None


def _current_blocks(survey: Survey, page: Page) -> Iterator[tuple[int, str, list[str]]]:
    """The first line, text and topics of each."""
    body = read_body(survey.body(page), page.path, survey.reader.config.dialect)
    lines = body.shown.split("\n")
    above: list[_Outer] = []
    is_opening, is_status, own_quotes = True, False, set()
    for block in body.blocks:
        if block.kind in ("code", "other"):
            continue
        is_title = is_opening and block.kind == "heading" and block.level == 1
        if block.kind == "quote" and (is_opening or _CALLOUT.match(block.text)):
            own_quotes.add(block.level)  # a summary or a callout is the writer's own
        is_opening = is_title
        if _IN_QUOTE.match(lines[block.start]) and block.level not in own_quotes:
            continue
        depth = _depth(block, lines[block.start])
        is_led_in = block.kind == "paragraph" and block.text.startswith("|")
        above = [outer for outer in above if outer.depth < depth + is_led_in]
        is_lead_in = block.kind in ("heading", "item") or block.text.rstrip("*_").endswith(":")
        text = _plain(block.text) if is_lead_in or is_status else ""
        is_now = all(outer.is_now for outer in above) and not _TASK.match(block.text)
        if is_now and block.kind != "heading":
            # As decision records write it: a heading for the label, and the value below.
            is_value = is_status and block.kind == "paragraph" and _VALUE.match(text)
            topics = [outer.topic for outer in above if outer.topic]
            yield block.start, f"Status: {block.text}" if is_value else block.text, topics
        is_status = block.kind == "heading" and text.lower() == "status"
        if is_lead_in:
            topic = "" if is_title or _ABOUT_ITSELF.fullmatch(text.rstrip(":")) else text.rstrip(":")
            above.append(_Outer(depth, topic, is_title or (is_now and _introduces_now(text))))
        elif is_led_in:
            above = [outer for outer in above if outer.depth < depth]


def _depth(block: Block, line: str) -> int:
    """Headings hold paragraphs, which lead in to items, which hold those further indented."""
    if block.kind == "heading":
        return block.level
    return 8 + len(line) - len(line.lstrip()) if block.kind == "item" else 7


def _introduces_now(text: str) -> bool:
    *_, last = "", *_clauses(text)
    is_other_time = is_timeline(text) or _OTHER_TIME.search(last) or _is_dated(text)
    return not (is_other_time or _SUPPOSED.search(last) or _NOT_NOW.search(last))


def _passages(text: str) -> Iterator[tuple[int, str]]:
    """Wrapped lines joined again, each with its first line's offset. Rows and labelled lines stay apart."""
    lines = [line.strip() for line in _CALLOUT.sub("", text).split("\n")]
    if len(lines) > 1 and "|" in lines[1] and _ROW_RULE.fullmatch(lines[1]):  # outer bars are optional
        lines = ["|" + line.removeprefix("|") for line in lines]
    start = 0
    for end, line in enumerate(lines[1:], 1):
        ends_field = not lines[end - 1] or (_LABELLED.match(lines[end - 1]) and not line[:1].islower())
        if ends_field or _LABELLED.match(line) or line.startswith("|") or lines[end - 1].startswith("|"):
            yield start, "\n".join(lines[start:end])
            start = end
    yield start, "\n".join(lines[start:])


def _sentences(passage: str) -> Iterator[tuple[int, str]]:
    """Those that assert something, each with its line's offset."""
    if _is_dated(_plain(passage)[:24]):  # a log entry
        return
    # One word in code is a name or a value. More is a command or a message.
    passage = CODE_SPAN.sub(lambda span: _gap(span) if " " in span[2] else span[0], passage)
    passage = _QUOTED.sub(lambda quote: _gap(quote) if " " in quote[0] else quote[0], passage)
    offset = 0
    for clause in _clauses(passage):
        sentence = _plain(clause)
        claim = _REASON.split(sentence)[0]  # "X is archived, so do not use it" denies nothing
        if claim and not (_SUPPOSED.search(sentence) or _NOT_NOW.search(claim) or _is_dated(sentence)):
            yield offset, claim
        offset += clause.count("\n")


def _clauses(text: str) -> list[str]:
    return [clause for _, sentence in split_sentences(text) for clause in _AFTER_SEMICOLON.split(sentence)]


def _is_log_row(row: dict[str, str], links: Mapping[str, Page | None]) -> bool:
    """In an index, which starts its rows with a link, the date is the linked page's."""
    first = next(iter(row.values()))
    return first not in links and _is_dated(f"{first} {row.get('date', '')}")


def _gap(match: re.Match[str]) -> str:
    return "…" + "\n" * match[0].count("\n")


def _plain(markdown: str) -> str:
    return plain_text(markdown.replace("\\|", "|"), _LINE_CHARS_READ)


def _is_dated(text: str) -> bool:
    return bool(_PERIOD.search(text) or find_days(text))


class _LinkLabels:
    def __init__(self, survey: Survey, page: Page) -> None:
        self._resolver, self._path = survey.resolver, page.path
        self._by_line = defaultdict(list)
        for style, target, fragment, line in page.links:
            if target and not fragment:
                self._by_line[line].append((style, target))

    def within(self, passage: str, first_line: int) -> dict[str, Page | None]:
        labels = {}
        for line, text in enumerate(passage.split("\n"), first_line):
            for written in _LINK.findall(text[:_LINE_CHARS_READ]):
                address = unquote(written.rpartition("](")[2].partition("|")[0])
                fitting = [link for link in self._by_line[line] if link[1] in address and "#" not in address]
                link = max(fitting, key=lambda link: len(link[1]), default=None)
                labels[_plain(written)] = self._resolver.resolve(self._path, *link) if link else None
        return labels
