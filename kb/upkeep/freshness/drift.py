"""What a page names that its repos have since renamed or deleted. On the lookup path."""

import os
import time

from kb.base.cached import load_cached, save_cached
from kb.base.config import Config
from kb.base.places import path_key
from kb.base.repos import Removal, RepoUnknown, repo_git
from kb.base.version import __version__
from kb.index.reader import Reader
from kb.index.schema import FORMAT
from kb.light_typing import Any, Callable
from kb.results import Drift, Page
from kb.upkeep.freshness.judge import unchecked_from

_LOOKUP_SECONDS = 0.5
_SURE = float("inf")  # in place of the seconds that were too few


def find_drift(
    reader: Reader, pages: list[Page], seconds: float = _LOOKUP_SECONDS, run: "Callable[..., Any]" = map
) -> dict[str, tuple[list[Drift], list[str]]]:
    """By path, with why there may be more. Each repo is read once, through `run`, within `seconds`."""
    config, by_repo = reader.config, dict[str, list[Page]]()
    for page in pages:
        for folder in map(config.repo_path, page.repos):
            if not (reader.is_restricted and _holds_pages(config, folder)):  # it could name a hidden one
                by_repo.setdefault(folder, []).append(page)
    answers = run(lambda folder: _removals(config, folder, by_repo[folder], seconds), by_repo)
    by_folder = dict(zip(by_repo, answers, strict=True))
    found = {}
    for page in pages:
        own = {repo: by_folder.get(config.repo_path(repo), ({}, None)) for repo in page.repos}
        causes = [f"drift may be missing, since {repo} {cause}" for repo, (_, cause) in own.items() if cause]
        found[page.path] = _page_drift(page, [removals for removals, _ in own.values()]), causes
    return found


def described(drift: Drift) -> str:
    return f"{drift.mention} {f'is now {drift.now}' if drift.now else 'is gone'} ({drift.commit[:7]})"


def _holds_pages(config: Config, folder: str) -> bool:
    real = os.path.realpath(folder)
    return os.path.commonpath([real, config.pages]) in (real, config.pages)


def _removals(
    config: Config, folder: str, pages: list[Page], seconds: float
) -> tuple[dict[str, Removal], str | None]:
    """Each name's answer is kept until HEAD moves. If git fails, earlier answers stand, with the cause."""
    deadline, since = time.monotonic() + seconds, min(map(unchecked_from, pages))
    names = {name for page in pages for _, name, _ in page.mentions}
    try:
        head = repo_git(folder, ("rev-parse", "HEAD"), deadline).decode().strip()
    except RepoUnknown as error:
        return {}, str(error)
    file, state = os.path.join(config.cache_dir, f"drift-{path_key(folder)}"), (__version__, FORMAT, head)
    known: dict[str, tuple[object, int, float, Removal | None]] = load_cached(file) or {}
    enough = seconds if seconds <= _LOOKUP_SECONDS else _SURE  # a report tries again
    done = {
        n for n, (at, start, tried, _) in known.items() if at == state and start <= since and tried >= enough
    }
    cause = None
    if unknown := names - done:
        from kb.upkeep.freshness.removals import find_removals

        found: dict[str, Removal | None] = {}
        try:
            found.update(find_removals(folder, head, since, unknown, deadline))
        except RepoUnknown as error:
            found, cause = {name: removal for name, (*_, removal) in known.items()} | found, str(error)
        known |= {name: (state, since, seconds if cause else _SURE, found.get(name)) for name in unknown}
        try:
            save_cached(file, known)
        except OSError:
            pass
    return {name: removal for name in names if (removal := known[name][3])}, cause


def _page_drift(page: Page, by_repo: list[dict[str, Removal]]) -> list[Drift]:
    found: dict[tuple[int, str], Drift] = {}
    for written, name, line in page.mentions:
        for moment, commit, now in (removals[name] for removals in by_repo if name in removals):
            beside = (other for _, other, its_line in page.mentions if its_line == line and other != name)
            tells_of_it = now and any(f"/{now}".endswith(f"/{other}") for other in beside)
            if moment >= unchecked_from(page) and not tells_of_it:
                found.setdefault((line, written), Drift(mention=written, line=line, now=now, commit=commit))
    return list(found.values())
