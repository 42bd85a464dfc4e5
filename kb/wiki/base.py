"""What every method of Wiki starts from: the settings, and a current view of the index."""

from __future__ import annotations

import os

from kb.config import find_wiki
from kb.errors import IndexBehind, IndexDamaged
from kb.index.cache import IndexCache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from threading import Event
    from typing import Self, TypeVar

    from kb.config import Config
    from kb.index.cache import Progress
    from kb.index.reader import Reader
    from kb.lookup.meaning.deep import DeepSearch
    from kb.lookup.scope import Texts
    from kb.records import IndexReport, Page

    T = TypeVar("T")


class WikiBase:
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        allow: Texts = None,
        deny: Texts = None,
        public: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Without `path`, the wiki is found as the command finds it.

        Pages outside the `allow` folders, inside the `deny` ones or, with `public`, private are
        absent from every answer. `progress(task, done, total)` is called during long work.
        """
        self._cache = IndexCache(find_wiki(path), progress)
        self._limits = [_kept(allow), _kept(deny)]
        self._public = public
        self._is_limited = public or any(self._limits)
        self._frozen: Reader | None = None
        self._deep: DeepSearch | None = None

    @property
    def config(self) -> Config:
        return self._cache.config

    def __repr__(self) -> str:
        return f"Wiki({self.config.root!r})"

    def index(self, *, rebuild: bool = False) -> IndexReport:
        """Bring the index up to date, check it and repair it. Lookups do not need this first."""
        return self._current_cache().update(rebuild=rebuild, thorough=True)[1]

    def watch(self, stop: Event, report: Callable[[str], None] = lambda message: None) -> None:
        """Keep the index current until `stop` is set, so that lookups in any process skip their walk."""
        from kb.index.watch import watch

        watch(self.config, stop, report)

    def update_vectors(self, *, only_if_used: bool = False) -> int | None:
        """Embed the passages that `deep` searches lack, and return how many there were.

        With `only_if_used`, do nothing and return None unless meaning search is switched on: by an
        earlier deep search, or by `intake.deep` in kb.toml.
        """
        is_on = self.config.settings["intake.deep"] or os.path.isdir(
            os.path.join(self.config.cache_dir, "vectors")
        )
        return self._read(self._deep_search().update) if is_on or not only_if_used else None

    def _deep_search(self) -> DeepSearch:
        if not self._deep:
            from kb.extras import require

            require("deep")
            from kb.lookup.meaning.deep import DeepSearch

            self._deep = DeepSearch(self._cache.progress)
        return self._deep

    def snapshot(self) -> Self:
        """The wiki as indexed now. Its lookups skip the freshness check, which suits batches."""
        frozen = object.__new__(type(self))
        frozen.__dict__ = {**self.__dict__, "_frozen": self._whole()}
        return frozen

    def pages(self) -> list[Page]:
        """Every page, by path."""
        return self._read(lambda reader: reader.pages())

    def page(self, name: str) -> Page:
        """The one page with this name. Raises PageNotFound or AmbiguousName."""
        from kb.lookup.find import find_page

        return self._read(lambda reader: find_page(reader, name)[0].page)

    def reader(self, *, walk: bool = False) -> Reader:
        """A current view of the index. With `walk`, not even `kb watch` is taken at its word."""
        return self._limited(self._whole(walk))

    def _read(self, work: Callable[[Reader], T]) -> T:
        """Run `work`, which must change nothing: it runs again if the index is behind or damaged."""
        try:
            return work(self.reader())
        except IndexBehind:
            return work(self._limited(self._current_cache().open(trust_watcher=False)))
        except IndexDamaged:
            return work(self._limited(self._cache.update(rebuild=True)[0]))

    def _whole(self, walk: bool = False) -> Reader:
        return self._frozen or self._current_cache().open(trust_watcher=not walk)

    def _limited(self, reader: Reader) -> Reader:
        if not self._is_limited:
            return reader
        from kb.lookup.scope import visible

        return visible(reader, self._limits[0], self._limits[1], self._public)

    def _current_cache(self) -> IndexCache:
        if (config := find_wiki(self.config.root)) != self.config:  # kb.toml was edited
            self._cache = IndexCache(config, self._cache.progress)
        return self._cache


def _kept(folders: Texts) -> list[str]:
    if isinstance(folders, (str, os.PathLike)):
        return [os.fspath(folders)]
    return [os.fspath(folder) for folder in folders or ()]
