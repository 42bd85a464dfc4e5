"""What one caller sees of a wiki: a current index, within the caller's limits."""

from __future__ import annotations

import os

from kb.base.config import NO_PUBLIC_REPO, find_checkout, find_wiki
from kb.base.data_folder import meaning_switch
from kb.base.limits import LIFT_LIMITS, PUBLIC_ONLY, Limit, find_folder, route_limit
from kb.errors import IndexBehind, IndexDamaged, KbError, NoWiki
from kb.index.cache import IndexCache
from kb.index.reader import Reader
from kb.light_typing import Callable, Mapping, Sequence, T
from kb.results import Texts, as_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.base.readings import Readings
    from kb.search.bounds import Bounds
    from kb.search.meaning.deep import DeepSearch


class Filters:
    """What one search or list asks for, within its caller's limits."""

    def __init__(
        self,
        public: bool = False,
        types: Texts = None,
        tags: Texts = None,
        folders: Texts = None,
        where: Texts = None,
        since: str | None = None,
        links_to: Texts = None,
    ) -> None:
        self.public, self.since = public, since
        self.types, self.tags, self.folders = as_list(types), as_list(tags), as_list(folders)
        self.where, self.links_to = as_list(where), as_list(links_to)

    def repo_beside(self, view: View) -> View | None:
        if self.public and view.cache.config.is_checkout:
            raise NoWiki(NO_PUBLIC_REPO)
        return None if self.public else view.repo()

    def narrow(self, reader: Reader, folders: list[str] | None = None) -> tuple[Reader, Reader]:
        """All that the caller sees, and what the filters leave of it. `folders` replace its own."""
        within, folders = reader, self.folders if folders is None else folders
        if self.public or self.types or self.tags or folders:
            from kb.search.scope import filtered
            from kb.search.visibility import visible

            reader = visible(reader, PUBLIC_ONLY) if self.public else reader
            within = filtered(reader, self.types, self.tags, folders)
        if self.where or self.links_to or self.since is not None:
            from kb.search.field_filters import meeting

            within = meeting(reader, within, self.where, self.since, self.links_to)
        return reader, within


class View:
    def __init__(self, cache: IndexCache, limits: Sequence[Limit] = (), routes: Sequence[str] = ()) -> None:
        self.cache = cache
        self._own_limits = [limit for limit in limits if limit.narrows()]
        self.routes = list(dict.fromkeys(routes))
        self.assumes_meaning = False  # even if the user has not switched it on
        self.is_logged = False  # whether its lookups count in `kb usage`
        self.is_alone = True  # and not a repo's beside a wiki
        self.may_detach = False  # a process for the chores that its lookups leave
        self.wants_repo = False  # whether its lookups cover the repo that the caller is in too
        self.bounds: Bounds | None = None
        self.limit_options = ""  # as its readers have them
        self.environ: Mapping[str, str] = os.environ  # its caller's
        self._readings: Readings | None = None
        self._frozen: Reader | None = None
        self._deep: DeepSearch | None = None
        self._repo: View | None = None

    @property
    def limits(self) -> list[Limit]:
        """With the routes as kb.toml has them now."""
        of_routes = [route_limit(self.cache.config, name) for name in self.routes]
        return self._own_limits + [limit for limit in of_routes if limit.narrows()]

    @property
    def is_limited(self) -> bool:
        return bool(self.limits)

    @property
    def readings(self) -> Readings:
        from kb.base.readings import Readings

        self._readings = self._readings or Readings(self.environ)
        return self._readings

    def bind(self, bounds: Bounds | None) -> View:
        """To an agent's limits, beside its own. So no argument can widen them."""
        self.bounds, limits = bounds, bounds.limits_in(self.cache.config) if bounds else []
        self._own_limits += [limit for limit in limits if limit.narrows() and not limit.route]
        self.routes += [limit.route for limit in limits if limit.route and limit.route not in self.routes]
        return self

    def current_cache(self) -> IndexCache:
        known = self.cache.config
        if known.is_checkout:  # a lookup gets a new view of it, if there is a wiki
            return self.cache
        if (config := find_wiki(known.typed or known.root, known.cwd)) != known:  # kb.toml was edited
            self.cache = IndexCache(config, self.cache.progress)
        return self.cache

    def repo(self) -> View | None:
        """That of the repo's docs beside this wiki. A limit that says what may be seen leaves them out."""
        wiki = self.cache.config
        if self._frozen or wiki.is_checkout or not self.wants_repo or self.routes:
            return self._repo if self._frozen else None
        if any(limit.allow or limit.public for limit in self._own_limits):
            return None
        if not (config := find_checkout(wiki.cwd, wiki)):
            return None
        denied = [folder for limit in self._own_limits for folder in limit.deny]
        if config.wiki_inside:
            denied += [os.path.join(config.wiki_inside, find_folder(wiki, each) or each) for each in denied]
        limit = Limit(allow=[], deny=[each for each in denied if find_folder(config, each)], public=False)
        view = View(IndexCache(config, self.cache.progress), [limit]).bind(self.bounds)
        view.limit_options, view.assumes_meaning = self.limit_options, self.uses_meaning()
        view.is_alone = False
        if self._repo and self._repo.cache.config.root == config.root:
            view.reuse(self._repo)
        self._repo = view
        return view

    def snapshot(self, with_repo: bool = False) -> View:
        view = View(self.cache if self._frozen else self.current_cache(), self._own_limits, self.routes)
        view._frozen, view._deep = self._frozen or self.cache.open(), self._deep
        view._readings, view.is_alone, view.assumes_meaning = (
            self.readings,
            self.is_alone,
            self.assumes_meaning,
        )
        if with_repo and (repo := self.repo()):
            view.wants_repo, view._repo = True, repo.snapshot()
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
        self._deep, self._repo = other._deep, other._repo

    def uses_meaning(self) -> bool:
        """For a repo alone, which nobody sets up, it is enough that the model is at hand."""
        config = self.cache.config
        if self.assumes_meaning or (choice := meaning_switch(config)) is not None:
            return self.assumes_meaning or bool(choice)
        return config.is_checkout and self.is_alone and self.has_model()

    def has_model(self) -> bool:
        from kb.search.meaning.hub import is_at_hand

        return is_at_hand()

    def deep_search(self, *, download: bool = True) -> DeepSearch:
        from kb.search.meaning.hub import find_model, model_name, model_stamp

        if not self._deep:
            from kb.base.extras import require

            require("deep")
        folder = find_model(model_name(), download=download)
        if not self._deep or self._deep.model_stamp != model_stamp(folder):
            from kb.search.meaning.loading import load_tokenizer

            load_tokenizer(folder, model_stamp(folder))  # before the slow imports
            from kb.search.meaning.deep import DeepSearch

            self._deep = DeepSearch(folder)
        return self._deep

    def need_no_limits(self, task: str) -> None:
        if self.routes:
            self.current_cache()
        if self.is_limited:
            raise KbError(f"a limited view of the wiki cannot {task}. {LIFT_LIMITS}")

    def _limited(self, reader: Reader) -> Reader:
        for limit in self.limits:
            from kb.search.visibility import visible

            reader = visible(reader, limit)
        return reader.suggesting(self.limit_options) if self.limit_options else reader
