"""Which files in a folder are someone's material."""

import os
import re

from kb.base.config import Config
from kb.base.names import is_skipped_folder
from kb.base.places import SETTINGS_FILE, is_under
from kb.errors import FailsAs, KbError
from kb.notes.captures import RAW_FOLDER

# Unfinished downloads, and what editors, file managers and sync clients leave lying around.
_LITTER = re.compile(
    r".*(?:\.(?:crdownload|download|opdownload|part|partial|filepart|tmp|!sync)|~|:zone\.identifier)|~\$.*"
    r"|desktop\.ini|thumbs\.db|icon\r|__macosx|@eadir|\$recycle\.bin|lost\+found",
    re.IGNORECASE,
)


def files_in(config: Config, top: str, problems: list[str]) -> list[str]:
    """Their paths from `top`, which is a real path. A wiki that lies in it is passed over."""
    raw_folders = [config.file(RAW_FOLDER), os.path.join(config.root, config.settings["raw"] or RAW_FOLDER)]
    own = {config.root, config.pages, *raw_folders}
    if top in own or any(is_under(top, folder) for folder in raw_folders):
        raise KbError(f"{top} holds this wiki's own pages or captures. Give a folder of source material")
    with FailsAs(f"cannot read {top}", "Check the folder's permissions"):
        os.listdir(top)

    def report(error: OSError) -> None:
        problems.append(f"cannot read {error.filename}: {error.strerror}. Check the folder's permissions")

    def is_wanted(file: str) -> bool:
        name = os.path.basename(file)
        if is_skipped_folder(name) or _LITTER.fullmatch(name):
            return False
        if os.path.islink(file):  # one that stays inside is met under its real name
            if not is_under(os.path.realpath(file), top):
                problems.append(f"{file} is a symlink that leads out of the folder. Add its target by name")
            return False
        return file not in own and not os.path.isfile(os.path.join(file, SETTINGS_FILE))

    paths = []
    for folder, folders, names in os.walk(top, onerror=report):
        folders[:] = [name for name in folders if is_wanted(os.path.join(folder, name))]
        files = filter(is_wanted, (os.path.join(folder, name) for name in names))
        paths += [os.path.relpath(file, top) for file in files]
    return sorted(paths)
