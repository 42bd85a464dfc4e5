"""A folder's pages as moves, its other files, and what a move leaves behind in a folder."""

import os
import posixpath
from collections.abc import Iterator

from kb.base.config import Config
from kb.base.names import is_folder_page, is_log, is_skipped_folder, without_suffix
from kb.errors import KbError
from kb.pages.globs import Globs
from kb.pages.scan import is_page_name, log_stamps
from kb.write.moves.results import Move
from kb.write.steps import may_be_renamed


def expand(config: Config, move: Move, pages: set[str]) -> tuple[str | None, list[Move]]:
    """`mv x/ z/` is the folder x, and one move for each of the pages under it. Anything else is itself."""
    if move.action != "mv" or not move.old.endswith("/"):
        return None, [move]
    folder = posixpath.normpath(move.old).removeprefix(config.pages + "/")
    if not os.path.isdir(config.file(folder)):
        folder = folder.removeprefix(config.settings["pages"] + "/")
    paths = sorted(path for path in pages if path.startswith(folder + "/"))
    if not paths:
        return None, [move]
    if not move.new.strip() or move.new != without_suffix(move.new):
        raise KbError(f"{move.old} is a folder, so it needs a folder to go to, such as archive/{folder}/")
    target = move.new
    if "/" not in target and not os.path.isdir(config.file(target)):
        target = posixpath.join(posixpath.dirname(folder), target)
    return folder, [
        Move(action="mv", old=path, new=posixpath.join(target, path[len(folder) + 1 :])) for path in paths
    ]


def files_in(config: Config, folder: str) -> Iterator[str]:
    """On disk, at any depth. A symlink, a dot-folder or another repo counts as one file."""
    if os.path.isdir(config.file(folder)):
        for entry in sorted(os.scandir(config.file(folder)), key=lambda entry: entry.name):
            is_own = not is_skipped_folder(entry.name) and not os.path.lexists(entry.path + "/.git")
            path = f"{folder}/{entry.name}"
            yield from files_in(config, path) if entry.is_dir(follow_symlinks=False) and is_own else [path]


def can_go_along(config: Config, old: str, new: str) -> bool:
    """An excluded page goes only where it stays excluded. A log stays: kb.toml knows it by its place."""
    if is_log(old) and old in log_stamps(config):
        return False
    is_exposed = is_page_name(posixpath.basename(old)) and not Globs(config.settings["exclude"]).match(new)
    is_special = os.path.islink(config.file(old)) or os.path.isdir(config.file(old))
    return not is_exposed and not is_special and may_be_renamed(old, new)


def left_behind(made: list[Move], pages: set[str]) -> Iterator[str]:
    """A folder's page goes by the folder's name, so its mover may think that the folder moves."""
    leaving = [
        m for m in made if is_folder_page(m.old) and posixpath.dirname(m.old) != posixpath.dirname(m.new)
    ]
    unmoved = sorted(pages.difference(m.new for m in made)) if leaving else []
    for folder in dict.fromkeys(posixpath.dirname(move.old) for move in leaving):
        if others := [path for path in unmoved if path.startswith(folder + "/")]:
            yield (
                f"the other pages in {folder}/ stay ({len(others)}, such as {others[0]}). "
                f"To move a whole folder, put a slash after it: kb page mv {folder}/ NEW/"
            )
