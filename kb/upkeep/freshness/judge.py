"""Whether one page is stale. On the lookup path."""

import os
import time

from kb.base.clock import day_start, days_since, local_day
from kb.base.config import Config
from kb.base.names import caseless
from kb.base.phrases import counted
from kb.base.repos import LOOKUP_SECONDS, Commits, bound_commits
from kb.index.reader import Reader
from kb.light_typing import Callable
from kb.results import Page, StalePage

_LOOKUP_COMMITS = 1000
_SUBJECTS_SHOWN = 3
_SUBJECT_CHARS = 120


def unchecked_from(page: Page) -> int:
    """Commits from this time on make the page stale."""
    return day_start(page.updated, 1) if page.updated else 0


def page_staleness(reader: Reader, page: Page) -> StalePage | None:
    """None also where a repo cannot be read in a lookup's time. `kb stale` reports those."""
    if page.log:  # a record tells of its own day
        return None
    deadline = time.monotonic() + LOOKUP_SECONDS

    def commits_of(repo: str) -> Commits | str:
        return bound_commits(reader.config, repo, unchecked_from(page), _LOOKUP_COMMITS, deadline)

    return judge_page(reader, page, commits_of, _LOOKUP_COMMITS)[0]


def judge_page(
    reader: Reader, page: Page, commits_of: Callable[[str], Commits | str], limit: int
) -> tuple[StalePage | None, list[str]]:
    """How the page is stale, if it is, and the causes of whatever cannot be known."""
    config = reader.config
    stale, unknown = _judge_by_repos(page, commits_of, limit) if page.repos else _judge_by_age(config, page)
    if stale and reader.is_public:  # the page is public, but its repo need not be
        stale.subjects = []
    if page.revisit and not page.outdated and days_since(page.revisit) > 0:
        stale = also_stale(
            stale, page, f"its `revisit` date, {page.revisit}, has passed: decide again, and set the next"
        )
    return stale, unknown


def also_stale(stale: StalePage | None, page: Page, reason: str) -> StalePage:
    if stale:
        stale.reason += f"; {reason}"
    return stale or stale_page(page, reason, [])


def _judge_by_repos(
    page: Page, commits_of: Callable[[str], Commits | str], limit: int
) -> tuple[StalePage | None, list[str]]:
    answers = [commits_of(repo) for repo in dict.fromkeys(page.repos)]
    unknown = [answer for answer in answers if isinstance(answer, str)]
    found = [commit for answer in answers if not isinstance(answer, str) for commit in answer]
    commits = sorted(dict.fromkeys(found), key=lambda commit: -commit[0])  # one can touch two bound folders
    if page.updated and not commits:
        return None, unknown
    count = ("at least " if len(commits) >= limit else "") + counted(len(commits), "commit")
    if page.updated:
        reason = f"{count} since {page.updated}"
    else:
        reason = "no `updated:` date" + (f", and {count}" if commits else "")
    return stale_page(page, reason, commits), unknown


def stale_page(page: Page, reason: str, commits: Commits) -> StalePage:
    return StalePage(
        path=page.path,
        reason=reason,
        updated=page.updated,
        newest_commit=local_day(commits[0][0]) if commits else None,
        commits=len(commits),
        subjects=[_shortened(subject) for _, _, subject in commits[:_SUBJECTS_SHOWN]],
    )


def _shortened(subject: str) -> str:
    """To whole words, since half a key would escape masking."""
    return subject if len(subject) <= _SUBJECT_CHARS else subject[:_SUBJECT_CHARS].rpartition(" ")[0] + "…"


def _judge_by_age(config: Config, page: Page) -> tuple[StalePage | None, list[str]]:
    period = page.review_every or (None if page.generated else _folder_period(config, page.path))
    if not period:
        return None, []
    from kb.base.settings import period_days

    days = period_days(period)
    if days is None:
        return None, [f"`review_every: {period}` is not a period: write one like 30d"]
    if not page.updated:
        return stale_page(page, f"no `updated:` date, and review is due every {period}", []), []
    age = days_since(page.updated)
    if age <= days:
        return None, []
    return stale_page(page, f"checked {age} days ago, and review is due every {period}", []), []


def _folder_period(config: Config, path: str) -> str | None:
    """That of the deepest folder which holds the page."""
    holding = []
    for written, period in config.settings["freshness.review_every"].items():
        folder = caseless(os.path.normpath(written.replace("\\", "/")).strip("/"))
        if folder in ("", "."):
            holding.append((0, period))
        elif caseless(path).startswith(folder + "/"):
            holding.append((len(folder), period))
    return max(holding)[1] if holding else None
