"""Asking pages' repos what has happened since their checks, unless that is stored. On the lookup path."""

import time
from zlib import crc32

from kb.base.repos import LOOKUP_SECONDS, RepoUnknown
from kb.index.reader import Reader
from kb.light_typing import Any, Callable
from kb.results import Page, Record, StalePage
from kb.upkeep.freshness.window import Checkout, Window
from kb.upkeep.known_staleness import (
    Findings,
    Gone,
    bound_folders,
    known_staleness,
    store_findings,
    stored_findings,
    verdict,
)

_LOOKUP_DRIFT_SECONDS = 0.5
_FINISHED = float("inf")  # in place of the seconds that were too few
_SUBJECTS_SHOWN = 3
_SUBJECT_CHARS = 120


class Effort(Record):
    """What may be spent on each repo."""

    commits: int
    seconds: float  # on listing them
    drift_seconds: float


class _Answer(Record):
    """One repo's, for one page."""

    window: Window
    gone: Gone
    changed: set[str]
    trouble: str | None  # why drift may be missing
    is_for_users: bool  # the packages and versions that it names are their own, or examples


def page_staleness(reader: Reader, page: Page, with_drift: bool = False) -> StalePage | None:
    """In a lookup's time. Where that is too short, what is known stands, and `kb stale` gives the cause."""
    if reader.config.is_checkout:  # every commit would cost the next lookup a search of the history
        return known_staleness(reader, page)
    seconds = _LOOKUP_DRIFT_SECONDS if with_drift else 0.0
    effort = Effort(commits=1000, seconds=LOOKUP_SECONDS, drift_seconds=seconds)
    findings, causes = examine(reader, [page], effort).get(page.path, (None, []))
    return verdict(reader, page, (causes and stored_findings(reader, page)) or findings)


def examine(
    reader: Reader, pages: list[Page], effort: Effort, run: "Callable[..., Any]" = map
) -> dict[str, tuple[Findings, list[str]]]:
    """By path, with the causes of whatever cannot be known. Each repo is read once, through `run`."""
    config = reader.config
    folders = {page.path: its for page in pages if not page.log and (its := bound_folders(config, page))}
    repos = {folder: repo for own in folders.values() for folder, repo in own.items()}
    opened = run(lambda repo: Checkout(config, repo, effort.seconds), repos.values())
    checkouts: dict[str, Checkout] = dict(zip(repos, opened, strict=True))
    examined, waiting = dict[str, tuple[Findings, list[str]]](), dict[str, list[Page]]()
    outdated: list[tuple[Page, list[str], Findings | None]] = []
    for page in (page for page in pages if page.path in folders):
        states = [checkouts[folder].state for folder in folders[page.path]]
        stored = stored_findings(reader, page)
        if stored and _is_enough(stored, page, states, effort):
            examined[page.path] = stored, []
            continue
        outdated.append((page, states, stored))
        for folder in folders[page.path]:
            waiting.setdefault(folder, []).append(page)
    asked = run(lambda folder: _ask(checkouts[folder], waiting[folder], effort), waiting)
    by_folder: dict[str, dict[str, _Answer | str]] = dict(zip(waiting, asked, strict=True))
    for page, states, stored in outdated:
        own = {folder: by_folder[folder][page.path] for folder in folders[page.path]}
        answers = {folder: answer for folder, answer in own.items() if isinstance(answer, _Answer)}
        findings = _findings(page, states, answers, stored, effort)
        causes = [answer for answer in own.values() if isinstance(answer, str)]
        if causes:
            findings.states = []  # so that the next caller asks again
        if not (causes and stored):
            store_findings(reader, page, findings)
        causes += [answer.trouble for answer in answers.values() if answer.trouble and effort.drift_seconds]
        examined[page.path] = findings, causes
    return examined


def _is_enough(stored: Findings, page: Page, states: list[str], effort: Effort) -> bool:
    if stored.states != states or (stored.has_more and stored.commits < effort.commits):
        return False
    is_lookup = effort.drift_seconds <= _LOOKUP_DRIFT_SECONDS  # a report tries again
    has_tried = stored.seconds >= (effort.drift_seconds if is_lookup else _FINISHED)
    return not effort.drift_seconds or (has_tried and stored.names == _checksum(page))


def _names(page: Page) -> set[str]:
    return {name for _, name, _ in page.mentions}


def _checksum(page: Page) -> int:
    return crc32(ascii(sorted(_names(page))).encode())


def _ask(checkout: Checkout, pages: list[Page], effort: Effort) -> dict[str, _Answer | str]:
    """By path. A text is why the repo cannot tell."""
    answers: dict[str, _Answer | str] = {}
    naming: list[tuple[set[str], _Answer]] = []
    checkout.expect(pages)
    for page in pages:
        try:
            window = checkout.since_check(page, effort.commits)
        except RepoUnknown as cause:
            answers[page.path] = f"repo {checkout.repo} {cause}"
            continue
        answers[page.path] = answer = _Answer(
            window=window,
            gone={},
            changed=set(),
            trouble=None,
            is_for_users=checkout.is_own and "/" in page.path,
        )
        if page.mentions and (window.commits or window.doubtful) and window.start != checkout.head:
            naming.append((_names(page), answer))
    try:
        if naming:
            _add_drift(checkout, naming, effort.drift_seconds)
    except RepoUnknown as cause:
        for _, answer in naming:
            answer.trouble = f"drift may be missing, since {checkout.repo} {cause}"
    return answers


def _add_drift(checkout: Checkout, naming: list[tuple[set[str], _Answer]], seconds: float) -> None:
    """What is found stays, even if RepoUnknown follows."""
    if not seconds:
        raise RepoUnknown("was not asked")
    from functools import partial

    from kb.upkeep.freshness.files import Files
    from kb.upkeep.freshness.history import History
    from kb.upkeep.freshness.manifests import gone_from_manifests
    from kb.upkeep.freshness.symbols import gone_symbols

    starts = {answer.window.start for _, answer in naming}
    history = History(checkout.folder, checkout.head, starts, time.monotonic() + seconds)
    files, left = Files(history), {name for names, _ in naming for name in names}
    for names, answer in naming:
        answer.changed = files.edited(names, answer.window.start)
    in_manifests = partial(gone_from_manifests, history)
    for find in (files.removals, in_manifests, partial(gone_symbols, history)):
        gone = find(left)
        left -= gone.keys()
        for names, answer in (each for each in naming if not (find is in_manifests and each[1].is_for_users)):
            since = history.since(answer.window.start)
            answer.gone |= {name: gone[name] for name in names & gone.keys() if gone[name][0] in since}
    if history.unreadable:
        raise history.unreadable[0]


def _findings(
    page: Page, states: list[str], answers: dict[str, _Answer], earlier: Findings | None, effort: Effort
) -> Findings:
    listed, branches = set[tuple[int, str, str]](), dict[str, str]()
    for folder, answer in answers.items():
        if earlier and answer.trouble:  # what was found before stands, until git gets to the end
            answer.gone = earlier.gone.get(folder, {}) | answer.gone
            answer.changed |= earlier.changed.get(folder, set())
        culprits = {commit for commit, _ in answer.gone.values()}
        listed.update(answer.window.commits, (each for each in answer.window.doubtful if each[1] in culprits))
        branches |= answer.window.branches
    commits = sorted(listed, key=lambda commit: (-commit[0], commit[1]))
    unmerged = [branches[id] for _, id, _ in commits if id in branches]
    return Findings(
        at=time.time(),
        states=states,
        names=_checksum(page),
        seconds=effort.drift_seconds if any(answer.trouble for answer in answers.values()) else _FINISHED,
        commits=len(commits),
        has_more=len(commits) >= effort.commits,
        newest=commits[0][0] if commits else None,
        subjects=[_shortened(subject) for _, _, subject in commits[:_SUBJECTS_SHOWN]],
        unmerged=len(unmerged),
        branches=list(dict.fromkeys(unmerged)),
        gone={folder: answer.gone for folder, answer in answers.items()},
        changed={folder: answer.changed for folder, answer in answers.items()},
    )


def _shortened(subject: str) -> str:
    """To whole words, since half a key would escape masking."""
    return subject if len(subject) <= _SUBJECT_CHARS else subject[:_SUBJECT_CHARS].rpartition(" ")[0] + "…"
