"""What one caller sees of a wiki: a current index, within the caller's limits."""

from __future__ import annotations

from kb.config import find_wiki
from kb.data_folder import meaning_switch
from kb.errors import IndexBehind, IndexDamaged, KbError
from kb.hints import Callable, T
from kb.index.cache import IndexCache
from kb.index.reader import Reader
from kb.records import Texts, as_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.lookup.meaning.deep import DeepSearch


class View:
    def __init__(self, cache: IndexCache, allow: Texts, deny: Texts, public: bool) -> None:
        allow, deny = as_list(allow), as_list(deny)
        self.cache = cache
        self.public = public
        self.is_limited = bool(allow or deny or public)
        self.assumes_meaning = False  # even if the user has not switched it on
        self.folders = allow, deny
        self._frozen: Reader | None = None
        self._deep: DeepSearch | None = None

    def current_cache(self) -> IndexCache:
        known = self.cache.config
        if (config := find_wiki(known.typed or known.root, known.cwd)) != known:  # kb.toml was edited
            self.cache = IndexCache(config, self.cache.progress)
        return self.cache

    def snapshot(self) -> View:
        view = View(self.cache if self._frozen else self.current_cache(), *self.folders, self.public)
        view._frozen, view._deep = self._frozen or self.cache.open(), self._deep
        return view

    def reader(self, *, walk: bool = False) -> Reader:
        return self._limited(self._frozen or self.current_cache().open(trust_watcher=not walk))

    def as_indexed(self) -> Reader | None:
        """With no update. Limits hold only on an index that is current: a page may have become private."""
        reader = self._frozen or self.current_cache().as_indexed(if_current=self.is_limited)
        return reader and self._limited(reader)

    def walked(self) -> Reader:
        """`reader(walk=True)`, even on a snapshot."""
        return self._limited(self.current_cache().open(trust_watcher=False))

    def read(self, work: Callable[[Reader], T], *, walk: bool = False) -> T:
        """`work` must be done with the index before it writes: it runs again if that is behind or damaged."""
        try:
            return work(self.walked() if walk else self.reader())
        except IndexBehind:
            return work(self.walked())
        except IndexDamaged:
            return work(self._limited(self.cache.update(rebuild=True)[0]))

    def reuse(self, other: View) -> None:
        self.cache.reuse(other.cache)
        self._deep = other._deep

    def uses_meaning(self) -> bool:
        return self.assumes_meaning or bool(meaning_switch(self.cache.config))

    def deep_search(self, *, download: bool = True) -> DeepSearch:
        from kb.lookup.meaning.hub import find_model, model_name, model_stamp

        if not self._deep:
            from kb.extras import require

            require("deep")
        folder = find_model(model_name(), download=download)
        if not self._deep or self._deep.model_stamp != model_stamp(folder):
            from kb.lookup.meaning.deep import DeepSearch

            self._deep = DeepSearch(folder)
        return self._deep

    def need_no_limits(self, task: str) -> None:
        if self.is_limited:
            raise KbError(f"a limited Wiki cannot {task}. Open it without allow, deny or public")

    def _limited(self, reader: Reader) -> Reader:
        if not self.is_limited:
            return reader
        from kb.lookup.scope import visible

        return visible(reader, *self.folders, self.public)
