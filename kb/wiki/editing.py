"""Wiki's ways of changing pages. Each waits for other writers, commits in git, and updates the index."""

from __future__ import annotations

import os

from kb.errors import KbError
from kb.wiki.writing import Writing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from kb.upkeep.edits.history import History
    from kb.upkeep.edits.results import EditResult
    from kb.upkeep.moves.results import Move, Restructuring
    from kb.upkeep.raw import Captured, Captures


class Editing(Writing):
    def new_page(
        self,
        name: str,
        type: str,
        *,
        title: str | None = None,
        summary: str | None = None,
        text: str | None = None,
        private: bool = False,
        force: bool = False,
    ) -> EditResult:
        """A page from the type's template, or with `text` as its body. `name` may be a path."""
        from kb.upkeep.edits.new_page import create_page

        self._need_whole_wiki("create pages")
        return self._write(
            lambda reader: create_page(
                reader, name, type, title=title, summary=summary, text=text, private=private, force=force
            )
        )

    def write_page(
        self,
        name: str,
        text: str,
        *,
        section: str | None = None,
        if_hash: str | None = None,
        force: bool = False,
    ) -> EditResult:
        """Replace a page or one section. Text without front matter keeps the page's own."""
        from kb.upkeep.edits.change import PageChange

        return self._write(lambda reader: PageChange(reader, name, if_hash, force).write(text, section))

    def append(
        self,
        name: str,
        text: str,
        *,
        section: str | None = None,
        if_hash: str | None = None,
        force: bool = False,
    ) -> EditResult:
        """Add text at the end of a page or of one section."""
        from kb.upkeep.edits.change import PageChange

        return self._write(lambda reader: PageChange(reader, name, if_hash, force).append(text, section))

    def set_field(
        self,
        name: str,
        key: str,
        value: str | list[str] | None,
        *,
        add: bool = False,
        if_hash: str | None = None,
        force: bool = False,
    ) -> EditResult:
        """Set a front matter key. None removes it, and `add` extends its list."""
        from kb.upkeep.edits.change import PageChange

        return self._write(lambda reader: PageChange(reader, name, if_hash, force).set(key, value, add))

    def mark_checked(self, name: str, *, if_hash: str | None = None) -> EditResult:
        """Set `updated:` to today."""
        from kb.upkeep.edits.change import PageChange

        return self._write(lambda reader: PageChange(reader, name, if_hash).checked())

    def move(self, old: str, new: str, *, apply: bool = False, force: bool = False) -> Restructuring:
        """Plan a move or rename and, with `apply`, make it."""
        from kb.upkeep.moves.results import Move

        return self.restructure([Move(action="mv", old=old, new=new)], apply=apply, force=force)

    def merge(self, thin: str, into: str, *, apply: bool = False, force: bool = False) -> Restructuring:
        """Plan folding one page into another as a section and, with `apply`, do it."""
        from kb.upkeep.moves.results import Move

        return self.restructure([Move(action="merge", old=thin, new=into)], apply=apply, force=force)

    def restructure(
        self, moves: Iterable[Move], *, apply: bool = False, force: bool = False
    ) -> Restructuring:
        """Moves and merges in order, all or nothing. `force` lets an old name change its meaning."""
        from kb.upkeep.moves.plan import Plan

        self._need_whole_wiki("move pages")
        wanted = list(moves)
        if apply:
            return self._write(lambda reader: Plan(reader, wanted, force).apply())
        return self._read(lambda reader: Plan(reader, wanted, force).result())

    def history(self, name: str | None = None, *, n: int = 10) -> History:
        """The last `n` commits that changed a page, or any page."""
        from kb.upkeep.edits.history import read_history

        self._need_whole_wiki("show history")
        return read_history(self.config, None if name is None else self.page(name).path, n)

    def capture(
        self, source: str | os.PathLike[str] | bytes, *, name: str | None = None, origin: str | None = None
    ) -> Captured:
        """Keep a file, or these bytes, as unprocessed source material."""
        from kb.upkeep.raw import MAX_RAW_BYTES, add_capture

        self._need_whole_wiki("keep captures")
        if isinstance(source, bytes):
            data, place = source, "stdin"
        else:
            place = os.path.abspath(source)
            try:
                with open(source, "rb") as stream:
                    data = stream.read(MAX_RAW_BYTES + 1)
            except OSError as error:
                raise KbError(f"cannot read {place}: {error.strerror}. Give a file, or - for stdin") from None
        label = name or ("stdin.txt" if place == "stdin" else os.path.basename(place))
        return self._write(lambda reader: add_capture(reader.config, data, label, origin or place))

    def captures(self, *, all: bool = False) -> Captures:
        """What waits, each with the pages most likely to own it. `all` adds the archived."""
        from kb.upkeep.raw import list_captures

        self._need_whole_wiki("list captures")
        return self._read(lambda reader: list_captures(reader, archived=all))

    def archive_captures(self, *ids: str) -> Captures:
        """Mark captures as worked into pages."""
        from kb.upkeep.raw import archive_captures

        self._need_whole_wiki("archive captures")
        return self._write(lambda reader: archive_captures(reader.config, list(ids)))
