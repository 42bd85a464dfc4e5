"""`kb doctor`: is the index sound, and can the settings, redirects and pages be read?"""

import os
from collections.abc import Callable, Iterable
from functools import partial

from kb.base.config import Config, read_settings
from kb.base.data_folder import writable_folder
from kb.base.name_holder import why_apart
from kb.base.phrases import counted
from kb.base.places import SETTINGS_FILE, user_settings_file
from kb.errors import IndexDamaged, KbError, SettingsError
from kb.index.integrity import find_damage
from kb.index.reader import Reader
from kb.index.schema import HAS_PROBLEM, NOT_UTF8
from kb.index.state import load_state
from kb.pages.scan import REDIRECTS_FILE, Scan
from kb.results import Check, Page, Record, as_list
from kb.search.redirect_check import redirect_problems
from kb.search.view import View
from kb.write.commit import abandoned_lock
from kb.write.journal import has_journal

CHECKS = ("index", "settings", "redirects", "pages", "meaning", "setup", "retrieval")
Wiring = Callable[[Config], tuple[list[str], list[str]]]  # what is wired, and the problems


class Diagnosis(Record):
    ok: bool
    checks: list[Check]


def chosen_checks(only: Iterable[str]) -> list[str]:
    """All of them, where `only` names none."""
    names = [name.strip().lower() for text in only for name in text.split(",")]
    for name in names:
        if name not in CHECKS:
            raise KbError(f"there is no check {name!r}. --only takes: {', '.join(CHECKS)}")
    return [name for name in CHECKS if name in names or not names]


def diagnose(
    view: View, only: Iterable[str] | None, check_retrieval: Callable[[bool], Check], check_wiring: Wiring
) -> Diagnosis:
    """`check_retrieval` hears whether it was asked for by name."""
    only = as_list(only)
    names = chosen_checks(only)
    try:
        config = view.current_cache().config
    except SettingsError as error:
        return diagnose_unopened(error, names)
    if not only and not view.uses_meaning():
        names.remove("meaning")
    open_reader = partial(view.reader, walk=True)
    checks: dict[str, Callable[[], Check]] = {
        "index": lambda: _check_index(config, open_reader),
        "settings": lambda: _check_settings(config, view.is_limited),
        "redirects": lambda: _check_redirects(open_reader()),
        "pages": lambda: _check_pages(open_reader()),
        "meaning": lambda: _check_meaning(view),
        "setup": lambda: _check_setup(*check_wiring(config)),
        "retrieval": lambda: check_retrieval(bool(only)),
    }
    done: list[Check] = []
    for name in names:
        if name not in ("settings", "setup") and any(
            check.name == "index" and check.problems for check in done
        ):
            done.append(_skipped(name, "needs a sound index"))
            continue
        try:
            done.append(checks[name]())
        except KbError as error:
            done.append(_verdict(name, "", [str(error)]))
    done = [check for check in done if only or (check.name, check.status) != ("setup", "skipped")]
    return Diagnosis(ok=all(check.status != "failed" for check in done), checks=done)


def diagnose_unopened(error: SettingsError, names: list[str]) -> Diagnosis:
    """Of a wiki whose settings keep it from opening."""
    skipped = [
        _skipped(name, "needs readable settings")
        for name in names
        if name not in ("settings", "meaning", "setup")
    ]
    return Diagnosis(ok=False, checks=[_verdict("settings", "", [str(error)]), *skipped])


def _verdict(name: str, when_fine: str, problems: list[str]) -> Check:
    if not problems:
        return Check(name=name, status="ok", summary=when_fine, problems=[])
    return Check(name=name, status="failed", summary=counted(len(problems), "problem"), problems=problems)


def _skipped(name: str, why: str) -> Check:
    return Check(name=name, status="skipped", summary=why, problems=[])


def _check_index(config: Config, open_reader: Callable[[], Reader]) -> Check:
    # Before opening it too, since opening repairs whatever damage it notices.
    damage = _stored_damage(config)
    if not damage:
        reader = open_reader()
        damage = _stored_damage(config)
    if damage:
        raise IndexDamaged(damage)
    return _verdict("index", f"{len(reader.pages())} pages, checksums hold", [])


def _stored_damage(config: Config) -> str | None:
    folder = writable_folder(config)
    state = load_state(folder, config)
    damage = find_damage(os.path.join(folder, state.generation)) if state else None
    # Files also vanish when another process commits meanwhile.
    return damage if damage and load_state(folder, config) == state else None


def _check_settings(config: Config, is_limited: bool) -> Check:
    problems = config.problems + read_settings(user_settings_file(), "user")[1]
    file = os.path.join(config.root, SETTINGS_FILE)
    check = _verdict("settings", file if os.path.isfile(file) else f"no {SETTINGS_FILE}: defaults", problems)
    if not is_limited and (apart := why_apart(config)):  # no failure: a second clone is such a copy too
        check.problems.append(apart)
    return check


def _check_redirects(reader: Reader) -> Check:
    if reader.is_restricted:
        return _skipped("redirects", "they may name pages outside the limits")
    problems = [f"{REDIRECTS_FILE}: {message}" for _, message in redirect_problems(reader)]
    return _verdict("redirects", f"{len(reader.redirects()[0])} in {REDIRECTS_FILE}", problems)


def _check_pages(reader: Reader) -> Check:
    found = [(page.path, message) for page in reader.pages(HAS_PROBLEM) for _, message in page.problems]
    if not reader.is_restricted:  # these files are not in the index, so no limit has been applied to them
        found += Scan(reader.config).problems
        if has_journal(reader.config):
            found.append((".kb-journal", "a change was interrupted. Run `kb intake` to finish it"))
        if lock := abandoned_lock(reader.config):
            found.append((lock, "keeps git from committing. If no git is running, delete it"))
    check = _verdict("pages", "all readable", [f"{path}: {message}" for path, message in sorted(found)])
    if recoded := reader.pages(NOT_UTF8):  # no failure, but a short page may have been misread
        check.summary += f"; {counted(len(recoded), 'page')} not in UTF-8"
        check.problems += map(_how_read, recoded)
    return check


def _how_read(page: Page) -> str:
    how = "UTF-8 all the same, with any bad bytes replaced" if "utf-8" in page.encoding else page.encoding
    return f"{page.path}: is not UTF-8, and was read as {how}. If it looks wrong, save it as UTF-8"


def _check_meaning(view: View) -> Check:
    """Where it cannot be used, lookups go on without a word."""
    if not view.uses_meaning():
        return _skipped("meaning", "off. `kb index --deep` switches it on")
    waiting = view.deep_search(download=False).waiting(view.reader(walk=True))
    rest = f"{counted(waiting, 'page')} not yet embedded; that goes on in the background"
    return _verdict("meaning", f"on, with {rest if waiting else 'every page embedded'}", [])


def _check_setup(wired: list[str], problems: list[str]) -> Check:
    if not wired:
        return _skipped("setup", "nothing is wired in. `kb setup` does that")
    return _verdict("setup", ", ".join(wired), problems)
