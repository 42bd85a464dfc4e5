"""Faults of a single page: front matter, placeholders, and what retrieval needs."""

import re
from collections.abc import Iterator

from kb.base.settings import MANY_PINS
from kb.lint.survey import Fault, Survey
from kb.pages.copies import is_built
from kb.pages.privacy import CONFLICT, has_conflict
from kb.write.placeholders import find_placeholders

_DATED_SHARE = 0.2


def unreadable_front_matter(survey: Survey) -> Iterator[Fault]:
    for page in survey.written_pages():
        for kind, message in page.problems:
            if kind == "unreadable":
                yield Fault(page.path, 1, f"the page {message}", "check the file's permissions")
            elif kind == "front-matter" and message.startswith("`private`"):
                yield Fault(page.path, survey.key_line(page, "private"), message, "write true or false")
            elif kind == "front-matter":
                line = re.search(r"on line (\d+)$", message)
                fix = "close the block, and quote values that hold a colon or start with a symbol"
                yield Fault(page.path, int(line[1]) if line else 1, message, fix)


def placeholders(survey: Survey) -> Iterator[Fault]:
    for page in survey.written_pages():
        for line, words in find_placeholders(survey.text(page)):
            fix = "restore the text from the page's history (kb log)"
            yield Fault(page.path, line, f"{words!r} stands where text was left out", fix)


def too_many_pins(survey: Survey) -> Iterator[Fault]:
    pinned = [page for page in survey.pages if page.pinned]
    checked = [page for page in pinned if survey.is_checked(page.path)]
    if len(pinned) >= MANY_PINS and checked:
        oldest = min(checked, key=lambda page: page.updated or "")
        message = f"{len(pinned)} pages are pinned, and every session pays for each"
        fix = f"keep `card: true` on fewer than {MANY_PINS}; this one was checked longest ago"
        yield Fault(oldest.path, survey.key_line(oldest, "card"), message, fix)


def missing_summaries(survey: Survey) -> Iterator[Fault]:
    for page in survey.written_pages():
        if not page.summary and "unreadable" not in dict(page.problems):
            fix = "open the page with one line: > What this is."
            yield Fault(page.path, page.body_line, "no opening summary", fix)


def uses_dates(survey: Survey) -> bool:
    written = survey.written_pages()
    return sum(bool(page.updated) for page in written) >= _DATED_SHARE * len(written)


def missing_dates(survey: Survey) -> Iterator[Fault]:
    for page in survey.written_pages():
        is_reported = any(kind == "unreadable" or text.startswith("`updated") for kind, text in page.problems)
        if not (page.updated or is_reported):
            yield Fault(page.path, 1, "no `updated:` date", "check the page, then run: kb page checked NAME")


def conflicts(survey: Survey) -> Iterator[Fault]:
    for page in survey.pages:
        text = survey.text(page)
        if page.copy:
            if not is_built(survey.reader.config, page.path):
                fix = "bring what it adds into the real page, then delete it"
                yield Fault(page.path, 1, "this is a copy, as a sync conflict leaves", fix, is_minor=True)
        elif has_conflict(text) and (marker := CONFLICT.search(survey.prose(page))):
            line = marker.string.count("\n", 0, marker.start()) + 1
            yield Fault(
                page.path, line, "a merge conflict's markers", "keep one side, and delete the markers"
            )
