"""What every method that writes into the wiki starts from."""

from __future__ import annotations

from kb.errors import IndexDamaged, KbError
from kb.wiki.base import WikiBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from kb.index.reader import Reader
    from kb.upkeep.moves.journal import Recovery

    T = TypeVar("T")


class Writing(WikiBase):
    def recover(self) -> Recovery | None:
        """Finish or undo a move that was killed. Every writer does this first. None if there was none."""
        from kb.upkeep.moves.journal import has_journal, recover
        from kb.upkeep.write_lock import write_lock

        if not has_journal(self.config):
            return None
        with write_lock(self.config):
            recovery = recover(self.config)
            self._walked()
        return recovery

    def _write(self, work: Callable[[Reader], T]) -> T:
        """`work` must be done with the index before it writes: it runs again if that turns out damaged."""
        from kb.upkeep.write_lock import write_lock

        with write_lock(self.config):
            self.recover()
            try:
                result = work(self._walked())
            except IndexDamaged:
                result = work(self._limited(self._cache.update(rebuild=True)[0]))
            try:
                self._walked()  # `kb watch` would vouch for the old index a moment longer
            except KbError:
                pass  # the change is made; the next lookup reports the cache's trouble
        return result

    def _walked(self) -> Reader:
        """`reader(walk=True)`, even on a snapshot."""
        return self._limited(self._current_cache().open(trust_watcher=False))

    def _need_whole_wiki(self, task: str) -> None:
        if self._is_limited:
            raise KbError(f"a limited Wiki cannot {task}. Open it without allow, deny or public")
