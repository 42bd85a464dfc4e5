"""A folder's pages as moves, and what a move leaves behind in a folder."""

import os
import posixpath
from collections.abc import Iterator

from kb.errors import KbError
from kb.index.reader import Reader
from kb.moves.results import Move
from kb.text.names import is_folder_page, without_suffix


def expand(reader: Reader, move: Move, made: list[Move]) -> list[Move]:
    """`mv x/ z/` is one move for each page under x. Anything else is itself."""
    if move.action != "mv" or not move.old.endswith("/"):
        return [move]
    config = reader.config
    folder = posixpath.normpath(move.old).removeprefix(config.pages + "/")
    if not os.path.isdir(config.file(folder)):
        folder = folder.removeprefix(config.settings["pages"] + "/")
    paths = sorted(path for path in _paths_after(reader, made) if path.startswith(folder + "/"))
    if not paths:
        return [move]
    if not move.new.strip() or move.new != without_suffix(move.new):
        raise KbError(f"{move.old} is a folder, so it needs a folder to go to, such as archive/{folder}/")
    target = move.new
    if "/" not in target and not os.path.isdir(config.file(target)):
        target = posixpath.join(posixpath.dirname(folder), target)
    return [
        Move(action="mv", old=path, new=posixpath.join(target, path[len(folder) + 1 :])) for path in paths
    ]


def left_behind(reader: Reader, made: list[Move]) -> Iterator[str]:
    """A folder's page goes by the folder's name, so its mover may think that the folder moves."""
    leaving = [
        m for m in made if is_folder_page(m.old) and posixpath.dirname(m.old) != posixpath.dirname(m.new)
    ]
    unmoved = sorted(_paths_after(reader, made).difference(m.new for m in made)) if leaving else []
    for folder in dict.fromkeys(posixpath.dirname(move.old) for move in leaving):
        if others := [path for path in unmoved if path.startswith(folder + "/")]:
            yield (
                f"the other pages in {folder}/ stay ({len(others)}, such as {others[0]}). "
                f"To move a whole folder, put a slash after it: kb page mv {folder}/ NEW/"
            )


def _paths_after(reader: Reader, made: list[Move]) -> set[str]:
    """Generated pages are for their generator to move."""
    paths = {page.path for page in reader.pages() if not page.generated}
    for move in made:
        paths.discard(move.old)
        paths.add(move.new)
    return paths
