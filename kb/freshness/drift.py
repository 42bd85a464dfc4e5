"""What a page names that its repos have since renamed or deleted. On the lookup path."""

import os
import time

from kb.config import Config
from kb.freshness.judge import unchecked_from
from kb.freshness.repos import Removal, RepoUnknown, repo_git
from kb.hints import Any, Callable
from kb.index.reader import Reader
from kb.places import path_key
from kb.records import Drift, Page
from kb.system.cached import load_cached, save_cached
from kb.version import __version__

_LOOKUP_SECONDS = 0.5
_SURE = float("inf")  # in place of the seconds that were too few


def find_drift(
    reader: Reader, pages: list[Page], seconds: float = _LOOKUP_SECONDS, run: "Callable[..., Any]" = map
) -> dict[str, list[Drift]]:
    """By path. Each repo's history is read once for all of its pages, through `run`, within `seconds`."""
    config, by_repo = reader.config, dict[str, list[Page]]()
    for page in pages:
        for folder in map(config.repo_path, page.repos):
            if not (reader.is_restricted and _holds_pages(config, folder)):  # it could name a hidden one
                by_repo.setdefault(folder, []).append(page)
    answers = run(lambda folder: _removals(config, folder, by_repo[folder], seconds), by_repo)
    gone = dict(zip(by_repo, answers, strict=True))
    return {p.path: _page_drift(p, [gone.get(config.repo_path(repo), {}) for repo in p.repos]) for p in pages}


def described(drift: Drift) -> str:
    return f"{drift.mention} {f'is now {drift.now}' if drift.now else 'was deleted'} ({drift.commit[:7]})"


def _holds_pages(config: Config, folder: str) -> bool:
    real = os.path.realpath(folder)
    return os.path.commonpath([real, config.pages]) in (real, config.pages)


def _removals(config: Config, folder: str, pages: list[Page], seconds: float) -> dict[str, Removal]:
    """Each name's answer is kept until HEAD moves. When time runs out, the earlier answer stands."""
    deadline, since = time.monotonic() + seconds, min(map(unchecked_from, pages))
    names = {name for page in pages for _, name, _ in page.mentions}
    try:
        head = repo_git(folder, ("rev-parse", "HEAD"), deadline).decode().strip()
    except RepoUnknown:
        return {}
    file, state = os.path.join(config.cache_dir, f"drift-{path_key(folder)}"), (__version__, head)
    known: dict[str, tuple[object, int, float, Removal | None]] = load_cached(file) or {}
    earlier = {name: removal for name, (*_, removal) in known.items() if removal}
    done = {
        name
        for name, (at, start, tried, _) in known.items()
        if at == state and start <= since and tried >= seconds
    }
    if unknown := names - done:
        from kb.freshness.removals import find_removals

        try:
            found, tried = find_removals(folder, head, since, unknown, deadline), _SURE
        except RepoUnknown:
            found, tried = earlier, seconds
        known |= {name: (state, since, tried, found.get(name)) for name in unknown}
        try:
            save_cached(file, known)
        except OSError:
            pass
    return {name: removal for name in names if (removal := known[name][3])}


def _page_drift(page: Page, by_repo: list[dict[str, Removal]]) -> list[Drift]:
    found: dict[tuple[int, str], Drift] = {}
    for written, name, line in page.mentions:
        for moment, commit, now in (removals[name] for removals in by_repo if name in removals):
            beside = (other for _, other, its_line in page.mentions if its_line == line and other != name)
            tells_of_it = now and any(f"/{now}".endswith(f"/{other}") for other in beside)
            if moment >= unchecked_from(page) and not tells_of_it:
                found.setdefault((line, written), Drift(mention=written, line=line, now=now, commit=commit))
    return list(found.values())
