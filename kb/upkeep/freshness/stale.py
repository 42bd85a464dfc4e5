"""Every stale page of a wiki, worst first."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from kb.base.config import Config
from kb.base.encoding import split_lines
from kb.base.names import fold
from kb.base.phrases import clip
from kb.base.repos import bound_commits
from kb.index.reader import Reader
from kb.results import Page, Record, StalePage, is_project
from kb.search.sections import section_span
from kb.upkeep.freshness.drift import find_drift
from kb.upkeep.freshness.judge import also_stale, judge_page, unchecked_from

_REPO_SECONDS = 20.0
_MAX_COMMITS = 100_000
_PARALLEL_REPOS = 8
_QUESTIONS_BYTES = 2000


class UnknownPage(Record):
    path: str
    reason: str


class StaleReport(Record):
    stale: list[StalePage]
    unknown: list[UnknownPage]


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


def find_stale(reader: Reader, *, check_urls: bool = False, with_drift: bool = True) -> StaleReport:
    config, pages = reader.config, reader.pages()
    wanted = [(repo, unchecked_from(page)) for page in pages for repo in page.repos]
    commits = read_repos(config, wanted, _MAX_COMMITS)
    sites = {}
    if check_urls:
        from kb.upkeep.freshness.sites import check_sites

        sites = check_sites(url for page in pages for url in page.urls)

    def judge(page: Page) -> tuple[StalePage | None, list[str]]:
        stale, unknown = judge_page(
            reader, page, lambda repo: commits[repo, unchecked_from(page)], _MAX_COMMITS
        )
        for trouble in filter(None, map(sites.get, dict.fromkeys(page.urls))):
            if not trouble.is_gone:
                unknown.append(trouble.reason)
            else:
                stale = also_stale(stale, page, trouble.reason)
        return stale, unknown + [f"the page {text}" for kind, text in page.problems if kind == "unreadable"]

    judged = {page.path: judge(page) for page in pages}
    naming = [page for page in pages if page.mentions and (s := judged[page.path][0]) and s.commits]
    with ThreadPoolExecutor(_PARALLEL_REPOS) as pool:
        drifts = find_drift(reader, naming, _REPO_SECONDS, pool.map) if with_drift else {}
    report = StaleReport(stale=[], unknown=[])
    for page in pages:
        (stale, unknown), (drift, causes) = judged[page.path], drifts.get(page.path, ([], []))
        if stale:
            stale.questions, stale.drift = _interview_questions(reader, page), drift
            report.stale.append(stale)
        if unknown or causes:
            report.unknown.append(UnknownPage(path=page.path, reason="; ".join(unknown + causes)))
    report.stale.sort(key=lambda stale: (-len(stale.drift), -stale.commits, stale.updated or "", stale.path))
    return report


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
