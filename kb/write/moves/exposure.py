"""What a plan would make public, or let into git."""

from collections.abc import Iterator

from kb.errors import Refused
from kb.index.reader import Reader
from kb.pages.publishers import Publishers
from kb.results import Page
from kb.search.visibility import Visibility, routes_opened
from kb.write.commit import ignored_files
from kb.write.moves.results import Move


class Exposure:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._hidden = Visibility(reader).unpublished_paths()
        self._rules = Publishers(reader.config, reader.paths()).rules([])
        self._left: dict[str, str] = {}  # by new path: the old one of a page that has left a rule's reach
        self._cascading: list[str] = []  # folders whose cascades move too

    def note_move(self, old: Page, new: Page) -> None:
        origin = self._left.pop(old.path, old.path)
        if old.hides:
            self._cascading.append(old.path.rpartition("/")[0] + "/")
        if old.path in self._hidden:
            self._hidden.remove(old.path)
            self._hidden.add(new.path)
            was_held = old.draft or origin != old.path or self._is_ruled(old.path)
            if was_held and not (new.draft or new.private or self._is_ruled(new.path)):
                self._left[new.path] = origin

    def check_merge(self, thin: Page, into: Page, force: bool) -> None:
        if thin.path in self._hidden and into.path not in self._hidden and not force:
            raise Refused(
                "private",
                f"{thin.path} is a draft or otherwise unpublished, and {into.path} is public. "
                "To publish its text there, add --force",
            )

    def warnings(self, moves: list[Move], attachments: list[Move]) -> Iterator[str]:
        for new, old in self._left.items():
            if not old.startswith(tuple(self._cascading)):
                yield f"{old} is not published where it is, but {new} will be public"
        for move in moves:
            if routes := routes_opened(self._reader.config, move.old, move.new):
                yield f"these routes hide {move.old}, but will show it at {move.new}: {', '.join(routes)}"
        for path in ignored_files(self._reader.config, [move.old for move in moves]):
            yield f"git ignores {path}: it is committed unless git ignores its new place"
        for path in ignored_files(self._reader.config, [move.old for move in attachments]):
            yield f"git ignores {path}. kb does not commit it, but check that git ignores its new place too"

    def _is_ruled(self, path: str) -> bool:
        return any(rule.hides(self._reader.config.file(path)) for rule in self._rules)
