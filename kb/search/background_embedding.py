"""The watcher's embedding, beside its other work."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kb.base.config import Config
from kb.base.lock import LockBusy
from kb.errors import KbError
from kb.index.cache import IndexCache
from kb.search.view import View

_TURN_SECONDS = 2.0  # then it sees what has changed, and others may embed
_REST_SECONDS = 0.5
_RETRY_SECONDS = 10.0


@contextmanager
def embedding_beside(config: Config, report: Callable[[str], None]) -> Iterator[None]:
    """Whenever meaning is switched on. Nothing is downloaded."""
    stop, view = threading.Event(), View(IndexCache(config))
    thread = threading.Thread(target=_keep_embedded, args=(view, stop, report))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _keep_embedded(view: View, stop: threading.Event, report: Callable[[str], None]) -> None:
    pause, said = 0.0, ""
    while not stop.wait(pause):
        pause = _REST_SECONDS
        try:
            reader = view.current_cache().as_indexed()
            if reader and view.uses_meaning():
                has_worked = view.deep_search(download=False).update_for(reader, _TURN_SECONDS)
                pause = 0.05 if has_worked else pause
        except LockBusy:
            pass
        except (KbError, OSError) as error:
            if said != (said := str(error)):
                report(f"cannot embed: {error}")
            pause = _RETRY_SECONDS
