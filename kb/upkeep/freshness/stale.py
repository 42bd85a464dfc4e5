"""Every stale page of a wiki, worst first."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from kb.base.config import Config
from kb.base.encoding import split_lines
from kb.base.names import fold
from kb.base.phrases import clip
from kb.base.repos import bound_commits
from kb.base.settings import period_days
from kb.index.reader import Reader
from kb.results import Page, Record, StalePage, is_project
from kb.search.sections import section_span
from kb.search.view import View
from kb.upkeep.freshness.judge import Effort, examine
from kb.upkeep.known_staleness import also_stale, review_period, verdict

_REPO_SECONDS = 20.0
_DRIFT_SECONDS = 60.0
_MAX_COMMITS = 100_000
_PARALLEL_REPOS = 8
_QUESTIONS_BYTES = 2000


class UnknownPage(Record):
    path: str
    reason: str
    in_repo: bool = False


class StaleReport(Record):
    stale: list[StalePage]
    unknown: list[UnknownPage]
    has_judged = False  # any page at all. Not a field: it only words the text


class UnboundPage(Record):
    path: str
    title: str


class UnboundReport(Record):
    unbound: list[UnboundPage]


def read_repos(
    config: Config, wanted: Iterable[tuple[str, int]], limit: int
) -> dict[tuple[str, int], list[tuple[int, str, str]] | str]:
    """`bound_commits` for each (repo, since), several at a time."""
    jobs = list(dict.fromkeys(wanted))
    with ThreadPoolExecutor(_PARALLEL_REPOS) as pool:
        answers = pool.map(
            lambda job: bound_commits(config, job[0], job[1], limit, time.monotonic() + _REPO_SECONDS), jobs
        )
        return dict(zip(jobs, answers, strict=True))


def stale_in(view: View, check_urls: bool) -> StaleReport:
    """The docs of the repo that the caller is in come first."""
    report = view.read(lambda reader: find_stale(reader, check_urls=check_urls))
    if repo := view.repo():
        docs = repo.read(find_stale)
        report.stale, report.unknown = docs.stale + report.stale, docs.unknown + report.unknown
        report.has_judged |= docs.has_judged
    return report


def find_stale(reader: Reader, *, check_urls: bool = False, with_drift: bool = True) -> StaleReport:
    pages, seconds = reader.pages(), _DRIFT_SECONDS if with_drift else 0.0
    effort = Effort(commits=_MAX_COMMITS, seconds=_REPO_SECONDS, drift_seconds=seconds)
    with ThreadPoolExecutor(_PARALLEL_REPOS) as pool:
        examined = examine(reader, pages, effort, pool.map)
    sites = {}
    if check_urls:
        from kb.upkeep.freshness.sites import check_sites

        sites = check_sites(url for page in pages for url in page.urls)
    report, in_repo = StaleReport(stale=[], unknown=[]), reader.config.is_checkout
    for page in pages:
        findings, unknown = examined.get(page.path, (None, []))
        stale, period = verdict(reader, page, findings), review_period(reader.config, page)
        if period and period_days(period) is None:
            unknown.append(f"`review_every: {period}` is not a period: write one like 30d")
        for trouble in filter(None, map(sites.get, dict.fromkeys(page.urls))):
            if trouble.is_gone:
                stale = also_stale(stale, page, trouble.reason)
            else:
                unknown.append(trouble.reason)
        unknown += [f"the page {text}" for kind, text in page.problems if kind == "unreadable"]
        if stale:
            stale.questions = _interview_questions(reader, page)
            report.stale.append(stale)
        if unknown:
            report.unknown.append(UnknownPage(path=page.path, reason="; ".join(unknown), in_repo=in_repo))
        elif in_repo or page.repos or period or page.revisit or (check_urls and page.urls):
            report.has_judged = True
    report.stale.sort(key=_urgency)
    return report


def _urgency(stale: StalePage) -> tuple[object, ...]:
    """Drift, then changed files, then what is due, and last the repos that merely moved on."""
    merged = stale.commits - stale.unmerged
    named = -len(stale.drift), -len(stale.changed)
    return *named, bool(stale.commits), -merged, -stale.commits, stale.updated or "", stale.path


def _interview_questions(reader: Reader, page: Page) -> str | None:
    heading = next((text for _, text, _ in page.outline if fold(text) == "interviewquestions"), None)
    if heading is None:
        return None
    lines = split_lines(reader.text(page))
    first, last = section_span(page, heading, len(lines))
    body = lines[first:last]
    if body and not lines[first - 1].lstrip().startswith("#"):
        del body[0]  # the heading's underline
    return clip("\n".join(body).strip("\n"), _QUESTIONS_BYTES).rstrip() or None


def find_unbound(reader: Reader) -> UnboundReport:
    pages = [page for page in reader.pages() if is_project(page) and not (page.repos or page.urls)]
    return UnboundReport(unbound=[UnboundPage(path=page.path, title=page.title) for page in pages])
