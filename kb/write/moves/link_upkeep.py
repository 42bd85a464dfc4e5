"""Keeping a plan's links alive. A run of moves shares one pass, so a list of them all is read once."""

from collections.abc import Callable, Iterator
from functools import cached_property
from urllib.parse import quote

from kb.base.names import caseless, without_suffix
from kb.errors import KbError
from kb.index.reader import Reader
from kb.pages.links import Link
from kb.pages.parse import parse_page
from kb.results import Page
from kb.write.moves.link_table import LinkTable
from kb.write.moves.mentions import find_mentions, stranded_files
from kb.write.moves.other_files import has_links, other_texts
from kb.write.moves.relink import Relinker
from kb.write.moves.relocation import Relocation
from kb.write.moves.results import LinkChange, Mention, Move
from kb.write.staging import Staging


class LinkUpkeep:
    def __init__(self, draft: Reader, pages: list[Page], work: Staging, warnings: list[str]) -> None:
        self.moves = Relocation(work.exists)
        self.changes: list[LinkChange] = []
        self._before, self._config, self._work, self._warnings = draft, work.config, work, warnings
        self._reader, self._pages = work.reader, pages
        self._table = LinkTable(page for page in pages if not page.copy)

    @cached_property
    def _others(self) -> dict[str, str]:
        """By the path that each has on disk."""
        return dict(other_texts(self._config, {page.path for page in self._pages}))

    def rewrite(self, after: Reader, fragment: Callable[[Link], str] | None = None) -> None:
        """For the moves since the last call. With `fragment` that is a merge, whose page has not gone yet."""
        moves, self.moves = self.moves, Relocation(self._work.exists)
        relinker, self._before = Relinker(self._before, after, moves, fragment), after
        if not moves.files:
            return
        sources = {path: False for path in moves.files if has_links(path)}  # with whether each may be left
        for path, links in self._table.ending_like(moves.names).items():
            if path not in sources and any(relinker.concerns(path, *link) for link in links):
                sources[path] = all(relinker.holds(path, *link) for link in links)
        sources |= {path: True for path in self._other_sources(moves) if path not in sources}
        pages = []
        for path, may_be_left in sources.items():
            place = path if fragment else moves.new_path(path)
            if path not in moves.files and self._config.is_capture(path):  # it is kept as it came
                continue
            if self._relink(relinker, path, place, may_be_left) and path in self._table:
                self._table.remove(path)
                pages.append(place)
        for path in pages:
            self.record(path)

    def record(self, path: str, *, gone: str | None = None) -> None:
        """Takes note of a page's links as they are now."""
        if gone:
            self._table.remove(gone)
        self._table.put(parse_page(self._config, path, self._work.read(path).text).page)

    def _other_sources(self, moves: Relocation) -> Iterator[str]:
        names = {without_suffix(name.rstrip("/").rpartition("/")[2]) for name in moves.names}
        forms = {caseless(form) for name in names for form in (name, quote(name, errors="replace"))}
        for origin, text in self._others.items():
            if has_links(origin) and ("\\u" in text or any(map(caseless(text).__contains__, forms))):
                yield moves.origin(self._work.place_of(origin))

    def _relink(self, relinker: Relinker, path: str, place: str, may_be_left: bool) -> bool:
        try:
            file, changes = relinker.rewrite(self._work.read(place), path)
            self._work.put(file)
        except KbError as error:
            if not may_be_left:
                raise
            self._warnings.append(f"the links in {path} stay, and work through the redirect: {error}")
            return False
        self.changes += changes
        return True

    def mentions(self, gone: list[str], moves: list[Move]) -> list[Mention]:
        """Of these old paths, once all links are rewritten."""
        gone = [path for path in gone if path.endswith("/") or not self._work.exists(path)]
        top = self._config.dialect.top  # a site's settings name its pages from there
        folders = [path for path in gone if path.endswith("/") and path != top]
        gone += [path.removeprefix(top) for path in folders if top and path.startswith(top)]
        exists = self._work.exists
        found = find_mentions(self._config.pages, self._final_texts(), gone, exists) if gone else []
        for move in moves:
            found += stranded_files(move.old, move.new, self._work.opened_text(move.new) or "", exists)
        return found

    def _final_texts(self) -> Iterator[tuple[str, str]]:
        written = {page.path: page for page in self._pages if not (page.generated or page.copy)}
        for origin in (*written, *self._others):
            path = self._work.place_of(origin)
            if (text := self._work.opened_text(path)) is None:
                text = self._others[origin] if origin in self._others else self._reader.text(written[origin])
            yield path, text
