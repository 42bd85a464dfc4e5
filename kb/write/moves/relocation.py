"""Where files have gone since their links were last rewritten."""

import posixpath
from collections.abc import Callable


class Relocation:
    def __init__(self, exists: Callable[[str], bool]) -> None:
        """`exists` tells of a path after the moves."""
        self.files: dict[str, str] = {}  # by old path
        self.names: set[str] = set()  # by which links may know them
        self._origins: dict[str, str] = {}
        self._folders: list[tuple[str, str, tuple[str, ...]]] = []
        self._exists = exists

    def add(self, old: str, new: str) -> None:
        origin = self._origins.pop(old, old)
        self.files[origin], self._origins[new] = new, origin
        self.names.add(posixpath.basename(old))

    def add_folder(self, old: str, new: str, staying: list[str]) -> None:
        """For links to the folder itself, to those in it, and to files that it lacks."""
        self._folders.append((old + "/", posixpath.join(new, ""), tuple(path + "/" for path in staying)))
        self.names.update(
            name for path in self.files if path.startswith(old + "/") for name in path.split("/")
        )

    def new_path(self, path: str) -> str:
        if path in self.files:
            return self.files[path]
        for old, new, staying in self._folders:
            if (path + "/").startswith(old) and not (path + "/").startswith(staying):
                path = posixpath.normpath(new + path[len(old) :])
        return path

    def origin(self, path: str) -> str:
        return self._origins.get(path, path)

    def existed(self, path: str) -> bool:
        return path in self.files or (path not in self._origins and self._exists(path))

    def find(self, path: str, may_be_suffix: bool) -> str | None:
        """The file that was at this path or, failing that, a moved one whose path ended so."""
        if self.existed(path):
            return path
        return next((old for old in self.files if may_be_suffix and old.endswith("/" + path)), None)
