"""Where a wiki's notes, card and reports are kept. On the lookup path, so git is never run."""

import os

from kb.base.config import Config
from kb.base.files import make_private_dir, read_start, write_atomic
from kb.base.places import checkout_of, data_home, path_key
from kb.errors import FailsAs

INBOX = "inbox"
NOTE_SUFFIX = ".json"
LEASES = ".leases"
CARD = "card.md"
NAMED = "named-"
_MEANING = "meaning.json"


def wikis_home() -> str:
    return os.path.join(data_home(), "wikis")


def data_dirs(config: Config) -> list[str]:
    """The wiki's own folder, then those that it had unnamed, as no worktree, or in another letter case."""
    name = config.settings["name"].strip()
    keys = [path_key(in_main_checkout(config.root)), path_key(config.root)]
    if config.typed:
        keys.append(path_key(config.typed[: len(config.root)]))
    if name:
        keys.insert(0, NAMED + path_key(name))
    home = wikis_home()
    return [f"{home}/{key}" for key in dict.fromkeys(keys)]


def data_dir(config: Config) -> str:
    return data_dirs(config)[0]


def inbox_dir(config: Config) -> str:
    """All that `kb note` writes to: the one folder that a sandbox has to allow."""
    return os.path.join(data_dir(config), INBOX)


def inbox_dirs(config: Config) -> list[str]:
    return [f"{folder}/{INBOX}" for folder in data_dirs(config)]


def has_notes(config: Config) -> bool:
    """Whether any may be pending. If not, a lookup need not load the code that reads them."""
    for folder in inbox_dirs(config):
        try:
            with os.scandir(folder) as entries:
                if any(entry.name.endswith(NOTE_SUFFIX) for entry in entries):
                    return True
        except OSError:
            continue
    return False


def lease_files(config: Config) -> list[str]:
    """Those that exist. They lie in the inbox, so that a sandbox can write them."""
    return [file for folder in inbox_dirs(config) if os.path.exists(file := f"{folder}/{LEASES}")]


def card_file(config: Config) -> str:
    return os.path.join(data_dir(config), CARD)


def harvest_file(config: Config) -> str:
    return os.path.join(data_dir(config), "harvest.md")


def intake_file(config: Config) -> str:
    return os.path.join(data_dir(config), "intake.json")


def runs_file(config: Config) -> str:
    return os.path.join(data_dir(config), "runs.json")


def meaning_file(config: Config) -> str:
    return os.path.join(data_dir(config), _MEANING)


def meaning_switch(config: Config) -> bool | None:
    """None until the user has chosen. It is kept outside the wiki, which others share, and the cache."""
    for folder in data_dirs(config):
        try:
            return b"true" in read_start(f"{folder}/{_MEANING}", 4096)[0]
        except OSError:
            continue
    return None


def switch_meaning(config: Config, on: bool) -> None:
    if meaning_switch(config) is not on:
        save_report(meaning_file(config), f'{{"on": {str(on).lower()}, "version": 1}}\n')


def save_report(file: str, text: str) -> str:
    """Replace one of these files, and return its path."""
    with FailsAs(f"cannot write {file}", "Free some space, or set XDG_DATA_HOME"):
        make_private_dir(os.path.dirname(file))
        write_atomic(file, text.encode("utf-8", "replace"))
    return file


def in_main_checkout(root: str) -> str:
    """The same path from every worktree. In a plain clone that is `root`, as it was before `git init`."""
    top = checkout_of(root)
    return common_git_dir(top).removesuffix("/.git") + root[len(top) :] if top else root


def common_git_dir(checkout: str) -> str:
    """The one that all its worktrees share."""
    pointer = first_line(checkout + "/.git")
    if not pointer.startswith("gitdir:"):
        return checkout + "/.git"
    git_dir = os.path.join(checkout, pointer.removeprefix("gitdir:").strip())
    return os.path.realpath(os.path.join(git_dir, first_line(git_dir + "/commondir")))


def first_line(file: str) -> str:
    try:
        return os.fsdecode(read_start(file, 4096)[0].partition(b"\n")[0].replace(b"\0", b"").strip())
    except OSError:
        return ""
