"""The work that no lookup waits for: embedding passages, and merging a large index's segments.

The watcher does it beside its other work. Without one, a lookup leaves it to a process of its own.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from kb.base.config import Config, find_checkout, find_wiki
from kb.base.data_folder import writable_folder
from kb.base.lock import Lock, LockBusy, is_locked
from kb.base.programs import python_running, start_detached
from kb.errors import KbError
from kb.index.cache import IndexCache
from kb.index.watch_proof import watcher_pid
from kb.search.view import View

_TURN_SECONDS = 2.0  # then it sees what has changed, and others may embed
_REST_SECONDS = 0.5
_RETRY_SECONDS = 10.0
_LOCK_FILE = "chores-lock"


def _take_a_turn(view: View) -> bool:
    """False if nothing waited. Nothing is downloaded."""
    if not (reader := view.current_cache().as_indexed(folder=writable_folder(view.cache.config))):
        return False
    if reader.state.needs_merge:
        from kb.index.merge import merge_aside

        merge_aside(reader.config, reader.folder)
    return view.uses_meaning() and view.deep_search(download=False).update_for(reader, _TURN_SECONDS)


@contextmanager
def chores_beside(config: Config, report: Callable[[str], None]) -> Iterator[None]:
    stop, view = threading.Event(), View(IndexCache(config))
    thread = threading.Thread(target=_keep_up, args=(view, stop, report))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _keep_up(view: View, stop: threading.Event, report: Callable[[str], None]) -> None:
    pause, said = 0.0, ""
    while not stop.wait(pause):
        pause = _REST_SECONDS
        try:
            pause = 0.05 if _take_a_turn(view) else pause
        except LockBusy:
            pass
        except (KbError, OSError) as error:
            if said != (said := str(error)):
                report(f"cannot embed or merge: {error}")
            pause = _RETRY_SECONDS


def start_chores(view: View) -> None:
    """Unless a process is at them already. In a sandbox, this one may end with its caller."""
    config = view.cache.config
    with suppress(OSError, KbError), open(f"{writable_folder(config)}/{_LOCK_FILE}", "ab") as lock:
        is_busy = watcher_pid(config) is not None or is_locked(lock.fileno())
        lock.close()
        if not is_busy:
            how = ["repo" if config.is_checkout else "wiki", "meaning" if view.uses_meaning() else "words"]
            start_detached([*python_running(__name__, "do_chores"), config.root, *how], os.environ)


def do_chores() -> None:
    """What is done is kept, so it may be killed at any time."""
    root, kind, mode = sys.argv[-3:]
    os.nice(19)
    with suppress(KbError, OSError):
        if config := find_checkout(root, None) if kind == "repo" else find_wiki(root):
            view = View(IndexCache(config))
            view.assumes_meaning = mode == "meaning"
            with Lock(f"{writable_folder(config)}/{_LOCK_FILE}", 0.1, "another process is at them"):
                while os.path.isdir(root) and _take_a_turn(view):
                    pass
