"""Files that only look like pages: what a sync conflict, a build or an installer left."""

import os
import re

from kb.base.config import Config
from kb.base.encoding import decode
from kb.base.files import MIB, read_start
from kb.base.names import file_stem
from kb.pages.ignored import BUILD_FOLDERS, ignore_files, ignored_paths

_CONFLICT = re.compile(
    r"[._ -]sync-conflict-\d|_conflict-\d{8}|\(SFConflict |\.conflict\d*$|\[conflict\]"
    r"|\([^()]*(?:conflicted copy|case conflict"
    r"|(?:onflikt|onflict|onflit|онфликт|競合|冲突|衝突|충돌)[^()]*\d{4}-?\d\d-?\d\d)",
    re.IGNORECASE,
)
# iCloud, Google Drive and OneDrive. People name real pages so too.
_NUMBERED = re.compile(
    r"(.+?)(?: \d{1,2}| ?\(\d{1,2}\)| copy(?: \d+)?|-[A-Z][A-Z0-9]+(?:-[A-Z0-9]+)*|-[\w’'-]*MacBook[\w -]*)"
)
_SAME_WORDS = 0.8


def is_copy(config: Config, path: str, text: str) -> bool:
    return is_built(config, path) or is_conflict_copy(config, path, text)


def is_conflict_copy(config: Config, path: str, text: str) -> bool:
    stem = file_stem(path)
    if _CONFLICT.search(stem):
        return True
    if not (numbered := _NUMBERED.fullmatch(stem)):
        return False
    folder, name = os.path.split(config.file(path))
    try:
        original = decode(read_start(os.path.join(folder, numbered[1] + name[len(stem) :]), MIB)[0])
    except OSError:
        return False
    own, its = (set(re.findall(r"\w+", each[:MIB].lower())) for each in (text, original))
    titles = [re.findall(r"(?m)^(?:# |title:).*", each)[:1] for each in (text, original)]
    return titles[0] == titles[1] and len(own) >= 4 and len(own & its) >= _SAME_WORDS * len(own)


def is_built(config: Config, path: str) -> bool:
    """Whether it lies among installed packages, or in a build folder that a .gitignore names."""
    folders = path.split("/")[:-1]
    if "site-packages" in folders or "dist-packages" in folders:
        return True
    places = [
        "/".join(folders[: depth + 1]) + "/"
        for depth, name in enumerate(folders)
        if name.lower() in BUILD_FOLDERS
    ]
    if any(os.path.isfile(config.file(place + "pyvenv.cfg")) for place in places):
        return True
    inside = [place + "a.md" for place in places]
    return bool(inside and ignored_paths(config, ignore_files(config, inside), inside))
