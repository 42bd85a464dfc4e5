"""Claims that cannot all be true: a replaced decision still in force, and dates that cannot be."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from kb.base.names import UPDATED_KEYS
from kb.lint.survey import Fault, Survey
from kb.pages.dates import day_or_none
from kb.results import Page

_MENTIONS_REPLACING = re.compile("uper[sc]ede|UPER[SC]EDE")
_SUPERSEDES = re.compile(r"(?:^[\W_]*|\. )(?:(?:this|it)(?: \w+)? )?supersedes[\s:*_]*\[", re.IGNORECASE)
_SAYS_REPLACED = re.compile(r"^[\W_]*(?:status[\W_]+)?super[sc]eded(?![a-z])", re.IGNORECASE | re.MULTILINE)
_DAY_ENDING = re.compile(r"-([01]\d)-([0-3]\d)(?![\w/-]|\.\w)")  # starts with a literal, which is fast
_YEAR = re.compile(r"(?<![^\s(\[*|])(?:19|20)\d\d$")


def superseded_but_active(survey: Survey) -> Iterator[Fault]:
    for page in survey.written_pages():
        if not _MENTIONS_REPLACING.search(survey.text(page)):
            continue
        for new in survey.resolver.pages_named(page.path, page.successors):
            if page.status and page.in_force and new.in_force:
                yield _still_active(survey, page, new)
        if page.in_force or (page.status or "").lower().startswith("super"):
            for old in _replaced_by(survey, page):
                says_so = not old.status and _SAYS_REPLACED.search(survey.text(old))
                if old.path != page.path and old.in_force and not says_so:
                    yield _still_active(survey, old, page)


def _replaced_by(survey: Survey, page: Page) -> Iterator[Page]:
    yield from survey.resolver.pages_named(page.path, page.supersedes)
    seen = set()
    for style, target, fragment, number in page.links:
        line = survey.line(page, number)
        said = _SUPERSEDES.search(line)
        if said and number not in seen and line.find("[") == said.end() - 1 and not fragment:
            seen.add(number)
            yield from filter(None, [survey.resolver.resolve(page.path, style, target)])


def _still_active(survey: Survey, old: Page, new: Page) -> Fault:
    message = f"is still active, but {new.path} supersedes it"
    return Fault(old.path, survey.key_line(old, "status"), message, "set `status: superseded`")


def impossible_dates(survey: Survey) -> Iterator[Fault]:
    tomorrow = (date.today() + timedelta(days=1)).isoformat()  # it is already that somewhere
    for page in survey.written_pages():
        problems = [message for kind, message in page.problems if kind == "date"]
        if page.updated and page.updated > tomorrow:
            problems.append(f"`updated: {page.updated}` is in the future")
        elif (
            page.updated
            and (created := day_or_none("".join(page.fields.get("created", [])[:1])))
            and page.updated < created
        ):
            problems.append(f"`updated: {page.updated}` is before `created: {created}`")
        reported = set()
        for message in problems:
            keys = UPDATED_KEYS if message.startswith("`updated") else ("review_every",)
            reported.add(line := survey.key_line(page, *keys))
            yield Fault(page.path, line, message, "correct the date")
        if any(_days_that_never_were(survey.text(page))):
            for number, text in enumerate(survey.prose(page).split("\n"), 1):
                for day in _days_that_never_were(text) if number not in reported else ():
                    yield Fault(page.path, number, f"{day} is not in the calendar", "correct the date")


def _days_that_never_were(text: str) -> Iterator[str]:
    for match in _DAY_ENDING.finditer(text):
        year = _YEAR.search(text[max(0, match.start() - 5) : match.start()])
        if year and "00" not in match.groups():  # 2020-00-00 is a way to write "some time in 2020"
            try:
                date(int(year[0]), int(match[1]), int(match[2]))
            except ValueError:
                yield year[0] + match[0]
