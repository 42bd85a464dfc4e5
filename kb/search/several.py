"""Which wikis a search covers, and what the caller's folders and filters mean in each."""

import os

from kb.base.config import Config, find_wiki
from kb.base.data_folder import data_dir
from kb.base.limits import PUBLIC_ONLY, Limit, find_folder
from kb.base.names import without_suffix
from kb.base.wiki_names import known_folders
from kb.errors import PageNotFound
from kb.index.cache import IndexCache
from kb.index.reader import Reader
from kb.light_typing import Callable, T
from kb.results import REPO_MARK
from kb.search.query import check_query
from kb.search.resolve import Match, locate, locate_with_records
from kb.search.view import Filters, View

Other = View | str | os.PathLike[str]
Part = tuple[View, Reader, Reader]  # with all that the caller sees, and what the filters leave


def views_with(own: View, also: list[Other], all_wikis: bool) -> list[View]:
    """A view keeps its limits. A wiki that is only named gets the caller's, for the folders that it has."""
    first = own.current_cache().config
    given = {view.cache.config.root: view for view in also if isinstance(view, View)}
    configs = [first, *(find_wiki(name, first.cwd) for name in also if not isinstance(name, View))]
    for folder in filter(os.path.isdir, known_folders() if all_wikis else ()):
        config = find_wiki(folder)
        if data_dir(config) not in map(data_dir, configs):  # else it is a worktree of one of them
            configs.append(config)
    given.pop(first.root, None)
    configs = list({config.root: config for config in configs if config.root not in given}.values())
    views = []
    for config in configs:
        limits = [_own_limit(config, limit, configs) for limit in own.limits]
        if config.root == first.root and limits == own.limits:
            views.append(own)
        elif all(here.allow or not asked.allow for here, asked in zip(limits, own.limits, strict=True)):
            its_own = [name for name in own.routes if name in config.settings["routes"] and config != first]
            views.append(View(IndexCache(config, own.cache.progress), limits, its_own).bind(own.bounds))
    return views + list(given.values())


def _own_limit(config: Config, limit: Limit, everywhere: list[Config]) -> Limit:
    allow, deny = (_own_folders(config, folders, everywhere) for folders in (limit.allow, limit.deny))
    return Limit(allow=allow, deny=deny, public=limit.public, route=limit.route)


def _own_folders(config: Config, folders: list[str], everywhere: list[Config]) -> list[str]:
    """One that no wiki has is kept, to be reported."""
    return [
        folder
        for folder in folders
        if find_folder(config, folder) or not any(find_folder(other, folder) for other in everywhere)
    ]


def read_together(views: list[View], filters: Filters, work: Callable[[list[Part]], T]) -> T:
    """As `View.read`. A wiki that lacks the folders, or a page that a filter names, is left out."""
    configs = [view.cache.config for view in views]

    def with_readers(readers: list[Reader]) -> T:
        if len(readers) < len(views):
            return views[len(readers)].read(lambda reader: with_readers([*readers, reader]))
        parts, missing = [], []
        for view, reader in zip(views, _within_all_limits(readers, filters), strict=True):
            try:
                if (own := _own_folders(reader.config, filters.folders, configs)) or not filters.folders:
                    parts.append((view, *filters.narrow(reader, own)))
            except PageNotFound as error:
                missing.append(error)
        if not parts:
            raise missing[0]
        return work(parts)

    return with_readers([])


def _within_all_limits(readers: list[Reader], filters: Filters) -> list[Reader]:
    """Where one wiki holds another, what either hides stays hidden in both."""
    if not (filters.public or any(reader.is_restricted for reader in readers)):
        return readers
    from kb.search.visibility import visible, without_hidden

    if filters.public:
        readers = [visible(reader, PUBLIC_ONLY) for reader in readers]
    limited = [reader for reader in readers if reader.is_restricted and not reader.config.is_checkout]
    return [  # a repo's docs never hold its own wiki's pages
        without_hidden(
            reader, [o for o in limited if o is not reader and o.config.pages != reader.config.wiki_inside]
        )
        for reader in readers
    ]


def home_of(view: View, repo: View, name: str) -> tuple[View, str]:
    """Whether a name means a page of the wiki or a doc of the repo beside it. A page keeps its names.

    Only a doc's very path beats a page that merely answers to that name, as with `README.md`.
    """
    check_query(name)
    bare = name.removeprefix(REPO_MARK)

    def claim(reader: Reader, find: Callable[[Reader, str], tuple[list[Match], str | None]]) -> int:
        paths = [match.page.path for match in find(reader, bare)[0]]
        is_exact = bare.partition("#")[0] in (*paths, *map(reader.config.file, paths))
        return bool(paths) + is_exact

    own = 0 if bare != name else view.read(lambda reader: claim(reader, locate_with_records))
    if own == 2 or (own and without_suffix(bare.partition("#")[0]) == bare.partition("#")[0]):
        return view, name
    return (repo, bare) if repo.read(lambda reader: claim(reader, locate)) > own else (view, name)
