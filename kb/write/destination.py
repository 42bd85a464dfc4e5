"""Where a new or moved page may go."""

import os
import posixpath
import re

from kb.base.config import Config
from kb.base.names import PAGE_SUFFIXES, is_skipped_folder
from kb.errors import KbError
from kb.pages.globs import Globs
from kb.write.page_file import check_writable, real_file

_BREAKS_LINKS = re.compile(r"[][|#`<>\\]")


def page_path(config: Config, given: str, suffix: str = ".md") -> str:
    """A path from the pages' folder, where kb can write a page and will then find it."""
    if not given.isprintable() or not posixpath.basename(given).strip(". "):
        raise KbError(f"{given!r} is not a name for a page. Give one such as projects/my-app")
    path = posixpath.normpath(given)
    if not os.path.isdir(config.file(config.settings["pages"])):
        path = path.removeprefix(config.settings["pages"] + "/")
    if not path.lower().endswith(PAGE_SUFFIXES):
        path += suffix
    folder, name = posixpath.split(path)
    path = posixpath.join(os.path.realpath(config.file(folder)), name).removeprefix(config.pages + "/")
    if path.startswith("/"):
        raise KbError(f"{given} is outside {config.pages}. Give a path inside it, such as projects/my-app")
    parts = path.split("/")
    if found := _BREAKS_LINKS.search(path):
        raise KbError(f"a link cannot name a path with {found[0]!r} in it. Leave that character out")
    if any(len(os.fsencode(part)) > 240 or part != part.strip() for part in parts):
        raise KbError(f"a part of {given[:80]!r} is too long, or starts or ends with a space. Give another")
    if any(map(is_skipped_folder, parts)) or Globs(config.settings["exclude"]).match(path):
        raise KbError(f"kb would not see a page at {path}, which is hidden or excluded. Choose another path")
    if not os.path.lexists(config.file(path)):
        real_file(config, path)
        check_writable(config, path)
    return path
