"""The wiki's text files that are not in the index: excluded pages, canvases, settings and scripts."""

import mimetypes
import os
from collections.abc import Iterator

from kb.base.config import Config
from kb.base.dialects import BACKUP_FOLDERS
from kb.base.encoding import decode
from kb.base.files import MIB, read_start
from kb.base.names import is_skipped_folder
from kb.pages.copies import is_built
from kb.pages.files import MAX_PAGE_BYTES
from kb.pages.scan import CANVAS, REDIRECTS_FILE, is_page_name


def other_texts(config: Config, pages: set[str]) -> Iterator[tuple[str, str]]:
    """Each with its path from the pages' folder, which may lead out of that."""
    for folder, folders, names in os.walk(config.root):
        prefix = os.path.join(os.path.relpath(folder, config.pages), "").removeprefix("./")
        folders[:] = sorted(name for name in folders if _is_worth_reading(config, f"{prefix}{name}/"))
        for name in sorted(names):
            path, file = os.path.relpath(f"{folder}/{name}", config.pages), f"{folder}/{name}"
            kind = mimetypes.guess_type(name)[0] or ""
            if path in pages or path == REDIRECTS_FILE or os.path.islink(file):
                continue
            if file == os.path.join(config.root, config.settings["lint.baseline"]):  # it follows redirects
                continue
            if kind.startswith(("image/", "audio/", "video/", "font/", "application/pdf")):
                continue
            try:
                if is_page_name(name) or b"\0" not in read_start(file, 1024)[0]:
                    data = read_start(file, MAX_PAGE_BYTES if has_links(path) else MIB)[0]
                    yield path, decode(data, None if is_page_name(name) else "utf-8")
            except OSError:
                continue


def _is_worth_reading(config: Config, folder: str) -> bool:
    name = os.path.basename(folder.rstrip("/"))
    is_skipped = (is_skipped_folder(name) and name != ".github") or ("/" + folder).endswith(BACKUP_FOLDERS)
    return not is_skipped and not is_built(config, folder)


def has_links(path: str) -> bool:
    """Whether a move may rewrite it: an excluded page or a canvas, among the pages."""
    is_seen = not any(map(is_skipped_folder, path.split("/")[:-1]))
    return is_seen and (is_page_name(os.path.basename(path)) or path.endswith(CANVAS))
