"""Whether a page is stale, by the calendar and by what was last found in its repos.

On the lookup path: it runs no git.
"""

import os

from kb.base import __version__
from kb.base.cached import load_cached, save_cached
from kb.base.clock import days_since, local_day
from kb.base.config import Config
from kb.base.names import caseless
from kb.base.phrases import counted
from kb.base.places import is_under, path_key
from kb.base.settings import period_days
from kb.index.reader import Reader
from kb.index.schema import FORMAT
from kb.results import Drift, Page, Record, StalePage

Gone = dict[str, tuple[str, str | None]]  # by name: the commit that took it away, and the name now
_BRANCHES_NAMED = 3


class Findings(Record):
    """What a page's repos have seen since its check. By name and not by line, so that they outlast edits."""

    at: float  # when they were found
    states: list[str]  # of the repos
    names: int  # a checksum of those that were looked for
    seconds: float  # that git was given for them; infinite if it finished
    commits: int
    has_more: bool  # commits than were counted
    newest: int | None
    subjects: list[str]
    unmerged: int  # of the commits
    branches: list[str]  # that hold those
    gone: dict[str, Gone]  # this and the next are by the repo's folder
    changed: dict[str, set[str]]


def known_staleness(reader: Reader, page: Page) -> StalePage | None:
    """As far as `kb stale`, the intake or `kb get` has looked."""
    return verdict(
        reader, page, stored_findings(reader, page) if bound_folders(reader.config, page) else None
    )


def stored_findings(reader: Reader, page: Page) -> Findings | None:
    """In a sandbox, the index's folder is a temporary one, which may have newer ones."""
    stored = [load_cached(_file(folder, page)) for folder in {reader.config.cache_dir, reader.folder}]
    valid = [Findings(**each[1]) for each in stored if each and each[0] == _key(reader.config, page)]
    return max(valid, key=lambda findings: findings.at, default=None)


def store_findings(reader: Reader, page: Page, findings: Findings) -> None:
    try:
        save_cached(_file(reader.folder, page), (_key(reader.config, page), vars(findings)))
    except OSError:
        pass


def _file(folder: str, page: Page) -> str:
    return os.path.join(folder, "stale", path_key(page.path))


def _key(config: Config, page: Page) -> tuple[object, ...]:
    return __version__, FORMAT, page.path, bound_folders(config, page), page.updated, page.updated_at


def bound_folders(config: Config, page: Page) -> dict[str, str]:
    """Each with its spelling in the page. A repo's own doc describes that repo."""
    if config.is_checkout:
        return {config.root: config.root}
    return {config.repo_path(repo): repo for repo in page.repos}


def verdict(reader: Reader, page: Page, findings: Findings | None) -> StalePage | None:
    if page.log:  # a record tells of its own day
        return None
    stale = None
    if reader.config.is_checkout:  # its code always moves on, so only drift counts
        stale = _by_repos(reader, page, findings) if findings else None
        if not (stale and stale.drift):
            return None
        stale.reason, stale.subjects, stale.in_repo = "names what has gone since its last commit", [], True
        stale.changed, stale.newest_commit = [], None
        return stale
    if findings and findings.commits:
        stale = _by_repos(reader, page, findings)
    elif page.repos and not page.updated:
        stale = also_stale(None, page, "no `updated:` date")
    elif period := review_period(reader.config, page):
        stale = _by_age(page, period)
    if page.revisit and not page.outdated and days_since(page.revisit) > 0:
        stale = also_stale(
            stale, page, f"its `revisit` date, {page.revisit}, has passed: decide again, and set the next"
        )
    return stale


def also_stale(stale: StalePage | None, page: Page, reason: str) -> StalePage:
    if stale:
        stale.reason += f"; {reason}"
    return stale or StalePage(
        path=page.path, reason=reason, updated=page.updated, newest_commit=None, commits=0, subjects=[]
    )


def _by_repos(reader: Reader, page: Page, findings: Findings) -> StalePage:
    count = ("at least " if findings.has_more else "") + counted(findings.commits, "commit")
    reason = f"{count} since {page.updated}" if page.updated else f"no `updated:` date, and {count}"
    # The page is public, but its repo need not be.
    subjects, branches = ([], []) if reader.is_public else (findings.subjects, findings.branches)
    if findings.unmerged:
        share = "all" if findings.unmerged == findings.commits else findings.unmerged
        names = f" ({', '.join(branches[:_BRANCHES_NAMED])})" if branches else ""
        where = "unmerged branches" if len(findings.branches) > 1 else "an unmerged branch"
        reason += f" on {where}{names}" if findings.commits == 1 else f", {share} on {where}{names}"
    folders = [each for each in findings.gone if not (reader.is_restricted and _holds_pages(reader, each))]
    changed = {name for folder in folders for name in findings.changed[folder]}
    drift = _drift(page, [findings.gone[folder] for folder in folders])
    return StalePage(
        path=page.path,
        reason=reason,
        updated=page.updated,
        newest_commit=local_day(findings.newest),
        commits=findings.commits,
        subjects=subjects,
        drift=drift,
        changed=list(dict.fromkeys(written for written, name, _ in page.mentions if name in changed))
        if changed
        else [],
        unmerged=findings.unmerged,
    )


def _holds_pages(reader: Reader, folder: str) -> bool:
    """If so, a new name could be that of a hidden page."""
    real, pages = os.path.realpath(folder), reader.config.pages
    return is_under(real, pages) or is_under(pages, real)


def _drift(page: Page, by_repo: list[Gone]) -> list[Drift]:
    gone = {name: removal for each in reversed(by_repo) for name, removal in each.items()}
    marked = [mention for mention in page.mentions if mention[1] in gone] if gone else []
    names_on: dict[int, list[str]] = {line: [] for _, _, line in marked}
    for _, name, line in page.mentions if marked else ():
        if line in names_on:
            names_on[line].append(name)
    found: dict[tuple[int, str], Drift] = {}
    for written, name, line in marked:
        commit, now = gone[name]
        tells_of_it = now and any(_is_named(now, other) for other in names_on[line] if other != name)
        if not tells_of_it:
            found.setdefault((line, written), Drift(mention=written, line=line, now=now, commit=commit))
    return list(found.values())


def _is_named(now: str, name: str) -> bool:
    """By the end of its path, after its class, or as a version after its subject."""
    return f"/{now}".endswith(f"/{name}") or name.endswith((f".{now}", f" {now}"))


def _by_age(page: Page, period: str) -> StalePage | None:
    if (days := period_days(period)) is None:
        return None
    if not page.updated:
        return also_stale(None, page, f"no `updated:` date, and review is due every {period}")
    if (age := days_since(page.updated)) <= days:
        return None
    return also_stale(None, page, f"checked {age} days ago, and review is due every {period}")


def review_period(config: Config, page: Page) -> str | None:
    """Its own, or that of the deepest folder which holds it. A page with a repo has none."""
    if config.is_checkout:
        return None
    if page.repos or page.review_every or page.generated:
        return None if page.repos else page.review_every
    holding = []
    for written, period in config.settings["freshness.review_every"].items():
        folder = caseless(os.path.normpath(written.replace("\\", "/")).strip("/"))
        if folder in ("", "."):
            holding.append((0, period))
        elif caseless(page.path).startswith(folder + "/"):
            holding.append((len(folder), period))
    return max(holding)[1] if holding else None
