"""One subject that is given two statuses which cannot both be true."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from kb.base.names import fold
from kb.lint.statements import Statement, page_named, statements, tells_of_now
from kb.lint.status_words import Status, may_give_status, read_status
from kb.lint.subjects import Subjects, is_snapshot
from kb.lint.survey import Fault, Survey, digest
from kb.results import Page

_KIND = r"(?:project|service|app|product|tool|repo|repository|decision|proposal|adr)"
_NAME = r"[^\w\"“…]*(?P<name>\w[^:]{0,100}?)"
_IS = r"(?:is|are|remains|has been|have been)(?: (?:now|currently|still|officially|already|fully))?"
_SENTENCE = re.compile(
    rf"(?:note: |warning: |the status of )?{_NAME}(?:'s status)? {_IS} (?P<status>.+)", re.I
)
_WITH_LABEL = re.compile(rf"{_NAME}(?:,| [-–—]|:)? \(?status::? (?P<status>.+)", re.I)
_BESIDE_NAME = (
    re.compile(rf"{_NAME}(?::| [-–—]) (?P<status>.+)"),
    re.compile(rf"{_NAME} \((?P<status>[^()]+)\)(?:\W*$|: | [-–—] )"),
)
_OWN_LABEL = re.compile(r"\W*(?:current )?status::? (.+)", re.I)
_ITSELF = re.compile(rf"this {_KIND}", re.I)
_ARTICLE = re.compile(r"^(?i:the|our|my) (?![a-z]+$)")
_KIND_BESIDE = re.compile(rf"^{_KIND} (?=\D)| {_KIND}$", re.I)
_LISTING = re.compile(rf"\b(?:{_KIND}s|inventory|portfolio|index|related|see also)\b", re.I)
_UNDERTAKING = re.compile(r"\b(?:project|decision|proposal|adr)s?\b", re.I)
_NAME_COLUMN = re.compile(rf"name|title|page|system|{_KIND}(?: name)?")
_PART_COLUMNS = {"environment", "env", "version", "region", "task", "step", "feature"}


@dataclass(frozen=True)
class Claim:
    page: Page
    line: int
    name: str
    status: Status
    is_own: bool  # a page's word on itself
    is_field: bool = False


@dataclass(frozen=True)
class _Reading:
    name: str  # empty for the page's own subject
    status: Status
    needs_page: bool = False  # or it may be a field's name: "Backups: paused"


def status_conflicts(survey: Survey) -> Iterator[Fault]:
    subjects = Subjects(survey)
    claims: dict[str, list[Claim]] = defaultdict(list)
    for page in survey.written_pages():
        if status := read_status(page.status or ""):
            field = Claim(page, survey.key_line(page, "status"), page.title, status, True, True)
            claims[subjects.of_page(page)].append(field)
        for subject, claim in _claims(survey, subjects, page):
            claims[subject].append(claim)
    for about_one in claims.values():
        yield from _conflicts(about_one)


def _conflicts(claims: list[Claim]) -> Iterator[Fault]:
    """One finding a page, against the claim with most weight that it contradicts."""
    standing: dict[Status, Claim] = {}
    reported = set()
    for claim in sorted(_consistent(claims), key=lambda claim: (not claim.is_field, not claim.is_own)):
        first = next((other for status, other in standing.items() if status.excludes(claim.status)), None)
        if not first:
            standing.setdefault(claim.status, claim)
        elif claim.page.path not in reported:
            reported.add(claim.page.path)
            other = f"{first.page.path}:{first.line} says {first.status.word}"
            message = f"says that {claim.name} is {claim.status.word}, but {other}"
            fix = "see which is right, and correct the other, or date it if it is history"
            yield Fault(claim.page.path, claim.line, message, fix, subject=digest(fold(claim.name)))


def _consistent(claims: list[Claim]) -> list[Claim]:
    """A text that gives one subject statuses at odds tells of several times, places or parts."""
    given = defaultdict(set)
    for claim in claims:
        if not claim.is_field:
            given[claim.page.path].add(claim.status)
    mixed = {path for path, own in given.items() if any(a.excludes(b) for a in own for b in own)}
    return [claim for claim in claims if claim.is_field or claim.page.path not in mixed]


def _claims(survey: Survey, subjects: Subjects, page: Page) -> Iterator[tuple[str, Claim]]:
    """Those in its text, each with its subject."""
    is_past = is_snapshot(page)
    speaks_of_others = tells_of_now(page) and not is_past
    for said in statements(survey, page, may_give_status):
        if not (reading := _reading(page, said)) or (is_past and reading.name):
            continue
        name, status, needs_page = reading.name, reading.status, reading.needs_page
        named = page if not name or _ITSELF.fullmatch(name) else _page_of(survey, subjects, page, said, name)
        is_own = bool(named and named.path == page.path)
        if named and (is_own or speaks_of_others):
            yield subjects.of_page(named), Claim(page, said.line, named.title, status, is_own)
        elif speaks_of_others and not needs_page and subjects.is_proper_name(name := _spellings(name)[-1]):
            yield subjects.of_name(name), Claim(page, said.line, name, status, False)


def _reading(page: Page, said: Statement) -> _Reading | None:
    if said.cells:
        return _row_reading(page, said)
    if own := _OWN_LABEL.match(said.text):
        status = read_status(own[1])
        if status and (not said.topic or _fits(page, said, status)):
            return _Reading(said.topic, status, needs_page=True)
        return None
    for form in (_SENTENCE, _WITH_LABEL, *_BESIDE_NAME):
        if (match := form.match(said.text)) and (status := read_status(match["status"])):
            if form not in _BESIDE_NAME:
                return _Reading(match["name"], status)
            # Under "Backups", "Atlas: paused" tells of the backups.
            is_listed = not said.topic or _LISTING.search(said.topic) or read_status(said.topic)
            if is_listed and _fits(page, said, status):
                return _Reading(match["name"], status, needs_page=match["name"] not in said.links)
    return None


def _row_reading(page: Page, said: Statement) -> _Reading | None:
    row = said.cells
    first = next(iter(row.values()))
    names = (row[column] for column in row if _NAME_COLUMN.fullmatch(column))
    name = first if first in said.links else next(names, "")
    status = read_status(row.get("status") or row.get("state", ""))
    if name and status and _PART_COLUMNS.isdisjoint(row) and _fits(page, said, status):
        return _Reading(name, status)
    return None


def _fits(page: Page, said: Statement, status: Status) -> bool:
    """Beside a name, "done" ticks off some work on it, unless the list is one of projects or decisions."""
    headings = [said.topic or page.title, *said.cells]
    return not status.is_progress or any(map(_UNDERTAKING.search, headings))


def _page_of(survey: Survey, subjects: Subjects, page: Page, said: Statement, name: str) -> Page | None:
    for spelling in _spellings(name):
        is_clear = spelling in said.links or not subjects.is_ambiguous(spelling)
        if is_clear and (named := page_named(survey, page, said, spelling)):
            return named
    return None


def _spellings(name: str) -> list[str]:
    """As written, then without "the" and "project". "The cache" may be any cache, so it keeps its article."""
    bare = _ARTICLE.sub("", name)
    return [name, bare, _KIND_BESIDE.sub("", bare)]
