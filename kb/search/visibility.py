"""Who may see a page. This is the one decision, for the index and for what a write would leave.

A limit becomes index keys: a page is seen if it has none of the hiding ones and, where some are allowed, one
of those. Much of it shows in no page's own file, so it is worked out for each view.
"""

import os

from tantivy import Occur

from kb.base.cached import remembered
from kb.base.clock import local_day
from kb.base.config import Config, find_wiki, main_checkout_wiki
from kb.base.limits import PUBLIC_ONLY, Limit, as_options, checked_folder, find_folder, route_limit
from kb.base.names import is_log
from kb.base.places import is_under
from kb.errors import KbError
from kb.index import schema
from kb.index.cache import IndexCache
from kb.index.reader import Clause, Reader
from kb.light_typing import Mapping
from kb.pages.ignored import ignore_files, ignored_by_git, ignored_paths
from kb.pages.publishers import Publishers
from kb.results import Page

PUBLIC = "the public"


class Visibility:
    """`changed` lays pages over the index, by path, with None for one that is gone. `moved` are renames."""

    def __init__(
        self,
        reader: Reader,
        changed: Mapping[str, Page | None] | None = None,
        moved: Mapping[str, str] | None = None,
    ) -> None:
        self._reader, self._config, self._changed = reader.unrestricted(), reader.config, changed or {}
        self._moved = moved
        self._unpublished: list[str] | None = None
        self._known_publishers: Publishers | None = None
        self._doubts: list[str] = []
        self._by_audience: dict[str, tuple[set[str], list[str]]] = {}

    def audiences(self, page: Page) -> frozenset[str]:
        """Who sees it besides its owner: `PUBLIC`, "the route NAME", and each limited "agent NAME"."""
        from kb.index.document import page_keys

        keys = set(page_keys(page))
        return frozenset(
            audience
            for audience, (hiding, allowed) in self._keys_by_audience().items()
            if keys.isdisjoint(hiding) and not (allowed and keys.isdisjoint(allowed))
        )

    def hidden_but_for(self, later: "Visibility") -> list[Page]:
        """The pages that something hides here which hides nothing there, such as a cascade that has gone."""
        now, then = self._keys_by_audience(), later._keys_by_audience()
        lifted = set().union(*(now[audience][0] - then[audience][0] for audience in now))
        pages = self._reader.without_records()
        return list(map(pages.page, pages.addresses(lifted))) if lifted else []

    def _keys_by_audience(self) -> dict[str, tuple[set[str], list[str]]]:
        """The hiding ones, and the allowed."""
        if not self._by_audience:
            from kb.search.bounds import agents_folder_limits

            routes = self._config.settings["routes"]
            limits = {f"the route {name}": route_limit(self._config, name) for name in routes}
            for name, limit in agents_folder_limits(self._config):
                limits[f"the agent {name} (set up with{as_options((), limit.allow, limit.deny)})"] = limit
            for audience, limit in {PUBLIC: PUBLIC_ONLY, **limits}.items():
                self._by_audience[audience] = set(self.hiding_keys(limit)), self.allowed_keys(limit)
        return self._by_audience

    def doubts(self) -> list[str]:
        """Why kb cannot know all that the public must not see. The other methods go by what it does know."""
        self.unpublished_keys()
        return self._doubts

    def allowed_keys(self, limit: Limit) -> list[str]:
        """`allow` is matched exactly and `deny` in any letter case, so that each errs towards hiding."""
        return ["real:" + schema.exact_term(self._folder(folder)) for folder in limit.allow]

    def hiding_keys(self, limit: Limit) -> list[str]:
        keys = [key for folder in limit.deny for key in inside_keys(self._folder(folder))]
        if limit.public:
            keys += self.unpublished_keys()
        for inner in self._publishers().inner_wikis() if limit.route else ():
            keys += self._hidden_by(inner, limit.route)
        # A copy or a generated list may hold the text of a page that is hidden.
        return [*keys, schema.IS_COPY, schema.IS_DIGEST] if limit.narrows() else []

    def unpublished_keys(self) -> list[str]:
        if self._unpublished is None:
            publishers, today = self._publishers(), local_day()
            hidden = [*self.git_ignored(), *self._ruled_out(publishers)]
            self._doubts += [
                f"{problem}, which may be meant to hide pages" for problem in self._config.problems
            ]
            self._doubts += publishers.doubts
            self._unpublished = [
                schema.IS_PRIVATE,
                schema.IS_DRAFT,
                *[schema.OPENS + day for day in self._key_values(schema.OPENS) if day > today],
                *[schema.EXPIRES + day for day in self._key_values(schema.EXPIRES) if day <= today],
                *map(_path_key, hidden),
                *[key for inner in publishers.inner_wikis() for key in self._hidden_by(inner, None)],
            ]
        return self._unpublished

    def unpublished_paths(self) -> set[str]:
        """Of the indexed pages and logs."""
        files = self._reader.without_records()
        return {files.page(address).path for address in files.addresses(self.unpublished_keys())}

    def git_ignored(self) -> list[str]:
        config, paths, state = self._config, self._paths(), self._reader.state
        files = ignore_files(config, paths, self._doubts, self._moved)
        if self._changed or not files:
            return ignored_paths(config, files, paths)
        made_from = state.signature, state.fingerprint, files
        cache = f"{self._reader.folder}/ignored"
        return remembered(cache, made_from, lambda: ignored_paths(config, files, paths))

    def keys_but_for(self, other: Config, shown_paths: list[str]) -> list[str]:
        """For the files that lie among another wiki's pages, and that it does not show."""
        shown = {os.path.realpath(other.file(path)) for path in shown_paths}
        files = {path: os.path.realpath(self._config.file(path)) for path in self._paths()}
        inside = [path for path, file in files.items() if is_under(file, other.pages)]
        return [_path_key(path) for path in inside if files[path] not in shown]

    def _hidden_by(self, folder: str, route: str | None) -> list[str]:
        """A wiki inside this one decides for its own pages: by its route of this name, or for the public."""
        try:
            config = find_wiki(folder)
            if config.pages == self._config.pages or (route and route not in config.settings["routes"]):
                return []
            inner = Visibility(IndexCache(config).open(), self._changed_in(config))
            shown = inner._shown_paths(route_limit(config, route) if route else PUBLIC_ONLY)
        except KbError as error:
            self._doubts.append(str(error))
            return inside_keys(os.path.relpath(folder, self._config.pages))
        self._doubts += inner._doubts
        return self.keys_but_for(config, shown)

    def _changed_in(self, inner: Config) -> dict[str, Page | None]:
        changed: dict[str, Page | None] = {}
        for path, page in self._changed.items():
            if is_under(file := self._config.file(path), inner.pages):
                from kb.pages.privacy import placed_at

                own = os.path.relpath(file, inner.pages)
                changed[own] = page and placed_at(inner, page, own)
        return changed

    def _shown_paths(self, limit: Limit) -> list[str]:
        shown = self._reader.restricted(self.clauses(limit))
        audience = f"the route {limit.route}" if limit.route else PUBLIC
        paths = [path for path in shown.paths() + shown.log_paths() if path not in self._changed]
        return paths + [
            path for path, page in self._changed.items() if page and audience in self.audiences(page)
        ]

    def clauses(self, limit: Limit) -> list[Clause]:
        both = (Occur.Must, self.allowed_keys(limit)), (Occur.MustNot, self.hiding_keys(limit))
        return [(occur, self._reader.any_key(keys)) for occur, keys in both if keys]

    def _ruled_out(self, publishers: Publishers) -> list[str]:
        """By the apps' own settings, and by the pages' cascades."""
        cascades = [each.partition(" ")[::2] for each in self._key_values(schema.HIDES)]
        used, hidden = self._key_values(schema.SETS), []
        rules = [rule for rule in publishers.rules(cascades) if not rule.once_used or rule.key in used]
        for key in {rule.key for rule in rules}:
            files = {path: self._config.file(path) for path in self._paths(without=key)}
            for rule in (rule for rule in rules if rule.key == key):
                hidden += [path for path, file in files.items() if rule.hides(file)]
        return hidden

    def _publishers(self) -> Publishers:
        self._known_publishers = self._known_publishers or Publishers(self._config, self._paths())
        return self._known_publishers

    def _paths(self, without: str = "") -> list[str]:
        """Of pages and logs. `without` leaves out those that have their own say under this key."""
        reader = self._reader.restricted([(Occur.MustNot, self._reader.any_key([schema.SETS + without]))])
        kept = [path for path in reader.paths() + reader.log_paths() if path not in self._changed]
        return kept + [path for path, page in self._changed.items() if page and without not in page.overrules]

    def _key_values(self, kind: str) -> list[str]:
        if not self._changed:
            return self._reader.key_values(kind)
        from kb.index.document import page_keys

        kept = self._reader.restricted([(Occur.MustNot, self._reader.any_key(map(_path_key, self._changed)))])
        keys = [key for page in filter(None, self._changed.values()) for key in page_keys(page)]
        return kept.key_values(kind) + [key[len(kind) :] for key in keys if key.startswith(kind)]

    def _folder(self, given: str) -> str:
        """A write may be about to make it."""
        return find_folder(self._config, given) or os.path.normpath(given)


def visible(reader: Reader, limit: Limit) -> Reader:
    """A view of what the limit leaves. A mistyped folder or a doubt is an error, and never fails open."""
    check_folders(reader.config, limit)
    if not (limit.allow or limit.deny) and (reader.is_public or not limit.public):
        return reader
    visibility = Visibility(reader)
    clauses = visibility.clauses(limit)
    if limit.public and (doubts := visibility.doubts()):
        raise KbError(f"kb cannot tell which pages are public, so it shows none: {doubts[0]}")
    return reader.restricted(clauses, public=limit.public)


def without_hidden(reader: Reader, others: list[Reader]) -> Reader:
    """Without the files that another wiki has too, and hides from its reader."""
    keys, own = [], reader.config.pages
    for other in others:
        if is_under(own, other.config.pages) or is_under(other.config.pages, own):
            keys += Visibility(reader).keys_but_for(other.config, other.paths() + other.log_paths())
    keys += [schema.IS_COPY, schema.IS_DIGEST] if keys else []
    return reader.restricted([(Occur.MustNot, reader.any_key(keys))]) if keys else reader


def check_folders(config: Config, limit: Limit) -> None:
    given_by = f"[routes.{limit.route}] " if limit.route else "--"
    for flag, folders in (("allow", limit.allow), ("deny", limit.deny)):
        for folder in folders:
            if not (find_folder(config, folder) or _is_only_in_main_checkout(config, folder)):
                checked_folder(config, folder, given_by + flag)


def _is_only_in_main_checkout(config: Config, given: str) -> bool:
    """Because git ignores it. Any other folder that a worktree lacks may have been renamed there."""
    if not ((main := main_checkout_wiki(config)) and (folder := find_folder(main, given))):
        return False
    return bool(ignored_by_git(main, [folder + "/"]))


def inside_keys(folder: str) -> list[str]:
    return [schema.IS_PAGE, schema.IS_LOG, schema.IS_RECORD] if folder == "." else [schema.folder_key(folder)]


def _path_key(path: str) -> str:
    return schema.log_key(path) if is_log(path) else "id:" + schema.exact_term(path)
