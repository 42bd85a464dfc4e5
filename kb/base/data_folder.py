"""Where a wiki's notes, card and reports are kept. On the lookup path, so git is never run."""

import os

from kb.base.config import Config
from kb.base.files import make_private_dir, read_start, write_atomic
from kb.base.name_holder import holds_name, named_dir
from kb.base.places import INBOX, NOTE_SUFFIX, path_key, wikis_home
from kb.base.worktrees import in_main_checkout
from kb.errors import FailsAs, KbError
from kb.light_typing import Callable

LOCK_FILE, VECTORS = "lock", "vectors"  # in a cache
LEASES = ".leases"
CARD = "card.md"
_MEANING = "meaning.json"


def data_dirs(config: Config) -> list[str]:
    """The wiki's own folder, then those that it had unnamed, as no worktree, or in another letter case.

    One with a copy of another's kb.toml is as if it had no name.
    """
    roots = [in_main_checkout(config.root), config.root]
    if config.is_checkout:  # a wiki may have the same root
        return [f"{wikis_home()}/{path_key(roots[0])}-docs"]
    if config.typed:
        roots.append(config.typed[: len(config.root)])
    home = wikis_home()
    folders = [f"{home}/{path_key(root)}" for root in dict.fromkeys(roots)]
    named = named_dir(config)
    return [named, *folders] if named and holds_name(config, named) else folders


def make_inbox(config: Config) -> str:
    """Whoever first keeps anything under a name holds it from then on."""
    if not os.path.isdir(inbox := inbox_dir(config)):
        make_private_dir(inbox)
        data_dirs(config)
    return inbox


def data_dir(config: Config) -> str:
    return data_dirs(config)[0]


def inbox_dir(config: Config) -> str:
    """All that `kb note` writes to: the one folder that a sandbox has to allow."""
    return os.path.join(data_dir(config), INBOX)


def inbox_dirs(config: Config) -> list[str]:
    return [f"{folder}/{INBOX}" for folder in data_dirs(config)]


def writable_folder(config: Config) -> str:
    """The wiki's cache folder or, where a sandbox shows that read-only, a temporary one."""
    folder = config.cache_dir
    try:
        make_private_dir(folder)
        # Some sandboxes pass access() and refuse the open, and a file can outlast its folder's mode.
        os.close(os.open(os.path.join(folder, LOCK_FILE), os.O_WRONLY | os.O_CREAT, 0o600))
        if os.access(folder, os.W_OK):
            return folder
    except OSError:
        pass
    return temporary_cache(config)


def temporary_cache(config: Config, make: bool = True) -> str:
    uid = os.getuid()
    failure = ""
    for base in filter(os.path.isabs, (os.environ.get("TMPDIR", ""), "/tmp")):
        home = os.path.join(base, f"kb-{uid}")
        try:
            if make:
                make_private_dir(home)
            status = os.lstat(home)
            if status.st_uid == uid and status.st_mode & 0o170077 == 0o040000:  # a real folder, ours alone
                folder = os.path.join(home, os.path.basename(config.cache_dir))
                if make:
                    make_private_dir(folder)
                return folder
            failure = f"{home} is not private"
        except OSError as error:
            failure = f"{home}: {error.strerror}"
    raise KbError(
        f"cannot write the cache {config.cache_dir}, nor a temporary one ({failure}). "
        "Set XDG_CACHE_HOME to a writable folder"
    )


def in_a_writable_folder(config: Config, write: Callable[[str], None]) -> None:
    """For what a lookup keeps: in the inbox, which a sandbox allows, or in a temporary cache, or nowhere."""
    for find_folder in (make_inbox, temporary_cache):
        try:
            write(find_folder(config))
            return
        except (OSError, KbError):
            continue


def writable_folders(config: Config) -> list[str]:
    """Wherever `in_a_writable_folder` may have written."""
    try:
        return [*inbox_dirs(config), temporary_cache(config, make=False)]
    except KbError:
        return inbox_dirs(config)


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
        save_report(config, meaning_file(config), f'{{"on": {str(on).lower()}, "version": 1}}\n')


def save_report(config: Config, file: str, text: str) -> str:
    """Replace one of these files, and return its path."""
    from kb.base.in_a_run import check_may_edit

    check_may_edit()
    with FailsAs(f"cannot write {file}", "Free some space, or set XDG_DATA_HOME"):
        make_inbox(config)
        write_atomic(file, text.encode("utf-8", "replace"))
    return file
