"""What a note remembers of who could not see its page, so that it never reaches them through another."""

import os

from kb.base.limits import PUBLIC_ONLY, route_limit
from kb.base.names import without_suffix
from kb.index.reader import Reader
from kb.pages.ignored import ignored_by_git
from kb.results import Page
from kb.search.visibility import Visibility

# These are stored in notes. The last says that the page may have been hidden from more than kb knew.
PUBLIC, GIT, ROUTE, UNSURE = "public", "git", "route:", "unsure"


class Audiences:
    """Each is looked into only when it is asked about: a lookup mostly needs one, or none."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._visibility = reader, Visibility(reader)
        config = reader.config
        self._limits = {ROUTE + name: route_limit(config, name) for name in config.settings["routes"]}
        self._limits[PUBLIC] = PUBLIC_ONLY
        self._views: dict[str, Reader] = {}
        self._ignored: set[str] | None = None
        self.known = {GIT, *self._limits}

    def hidden_from(self, page: Page) -> set[str]:
        blind = {audience for audience in self.known if not self.sees(audience, page)}
        return blind | {UNSURE} if self._visibility.doubts() else blind

    def hidden_at(self, name: str) -> set[str]:
        """Of a page that is not written yet, if its name is a path."""
        config = self._reader.config
        path = os.path.relpath(os.path.join(config.pages, name.replace("\0", "?")), config.pages)
        asked = [] if "/" not in path or path.startswith("../") else [without_suffix(path) + ".md"]
        return {GIT} if ignored_by_git(config, asked) else set()

    def sees(self, audience: str, page: Page) -> bool:
        """Nobody sees through a route that this wiki lacks."""
        if audience == GIT:
            if self._ignored is None:
                self._ignored = set(self._visibility.git_ignored())
            return (page.log or page.path) not in self._ignored
        if audience not in self._limits or (page.private and self._limits[audience].public):
            return False
        if audience not in self._views:
            self._views[audience] = self._reader.restricted(self._visibility.clauses(self._limits[audience]))
        return self._views[audience].address_of(page.path) is not None

    def hides_more_at(self, path: str, page: Page) -> bool:
        """Whether today's rules would hide the page from more, if it lay at `path`."""
        from kb.pages.privacy import placed_at

        moved = placed_at(self._reader.config, page, path)
        there = Visibility(self._reader, {path: moved})
        is_ignored = path in there.git_ignored() and self.sees(GIT, page)
        return is_ignored or not self._visibility.audiences(page) <= there.audiences(moved)
