"""Where a wiki's notes, card and reports are kept. On the lookup path, so git is never run.

A kb.toml is easily copied, so a name's folder has one holder. Its claim lies in the inbox, which a sandbox
can write.
"""

import os

from kb.base.config import Config, find_wiki
from kb.base.files import make_private_dir, read_start, read_whole, write_atomic
from kb.base.places import SETTINGS_FILE, checkout_of, data_home, path_key
from kb.base.quick_json import from_json, json_bytes
from kb.errors import FailsAs, KbError
from kb.light_typing import Any

INBOX = "inbox"
NOTE_SUFFIX = ".json"
LEASES = ".leases"
CARD = "card.md"
NAMED = "named-"
_CLAIM, _CLAIM_VERSION = ".holder", 1
_CLAIM_KINDS = {"wiki": str, "root": str, "inode": list, "copies": list}
_MEANING = "meaning.json"
_Claim = dict[str, Any]
_Notes = dict[str, dict[str, Any]]  # by file, within the inbox


def wikis_home() -> str:
    return os.path.join(data_home(), "wikis")


def named_dir(config: Config) -> str | None:
    """The folder of the wiki's name, which another wiki may hold."""
    name = config.settings["name"].strip()
    return f"{wikis_home()}/{NAMED}{path_key(name)}" if name else None


def data_dirs(config: Config) -> list[str]:
    """The wiki's own folder, then those that it had unnamed, as no worktree, or in another letter case.

    One with a copy of another's kb.toml is as if it had no name.
    """
    roots = [own := in_main_checkout(config.root), config.root]
    if config.typed:
        roots.append(config.typed[: len(config.root)])
    home = wikis_home()
    folders = [f"{home}/{path_key(root)}" for root in dict.fromkeys(roots)]
    if (named := named_dir(config)) and _read_claim(named).get("wiki") != own:
        named = named if _settle_holder(config, named) == own else None
    return [named, *folders] if named else folders


def _read_claim(folder: str) -> _Claim:
    """Of the wiki that holds a name. Empty if there is none, or it is damaged."""
    claim = read_object(f"{folder}/{INBOX}/{_CLAIM}")
    return claim if all(isinstance(claim.get(key), kind) for key, kind in _CLAIM_KINDS.items()) else {}


def read_object(file: str) -> dict[str, Any]:
    try:
        value = from_json(read_whole(file).decode())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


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
    with FailsAs(f"cannot write {file}", "Free some space, or set XDG_DATA_HOME"):
        make_inbox(config)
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


def _settle_holder(config: Config, folder: str) -> str:
    """The holder's folder in its main checkout. The answer does not depend on being able to save it."""
    own, inbox = in_main_checkout(config.root), f"{folder}/{INBOX}"
    stored = _read_claim(folder)
    claim = stored or _claim_of(_first_holder(config, inbox))
    if claim["wiki"] != own:
        if _has_moved_here(config, claim, inbox):
            claim = _claim_of(config.root) | {"copies": claim["copies"]}
        elif own not in claim["copies"] and _is_there(claim):  # so that it never passes for the holder, moved
            claim = claim | {"copies": [*claim["copies"], own]}
    if claim != stored and os.path.isdir(folder):
        try:
            if not stored:
                _hand_out(config, inbox, claim["wiki"])
            make_private_dir(inbox)
            write_atomic(f"{inbox}/{_CLAIM}", json_bytes(claim))
        except OSError:
            pass
    return str(claim["wiki"])


def why_apart(config: Config) -> str | None:
    """What to tell the user of a wiki whose name another holds."""
    folder = named_dir(config)
    if not folder or (holder := _settle_holder(config, folder)) == in_main_checkout(config.root):
        return None
    name, inbox = config.settings["name"].strip(), f"{folder}/{INBOX}"
    return (
        f"the name {name!r} belongs to the wiki {holder}, so this one has an inbox, card and usage log of "
        f"its own. Give it another `name` in {SETTINGS_FILE} or, if it has taken the place of that wiki "
        f"and that no longer has the name, delete {inbox}/{_CLAIM}"
    )


def _claim_of(root: str) -> _Claim:
    wiki = in_main_checkout(root)
    return {"version": _CLAIM_VERSION, "wiki": wiki, "root": root, "inode": _inode(wiki), "copies": []}


def _inode(folder: str) -> list[int]:
    try:
        status = os.stat(folder)
    except OSError:
        return []
    return [status.st_dev, status.st_ino]


def _is_there(claim: _Claim) -> bool:
    return any(os.path.isfile(f"{claim[key]}/{SETTINGS_FILE}") for key in ("wiki", "root"))


def _has_moved_here(config: Config, claim: _Claim, inbox: str) -> bool:
    """A rename keeps the inode. After a move to another disk, only the pages can tell."""
    own = in_main_checkout(config.root)
    if claim["inode"] and claim["inode"] == _inode(own):
        return True
    if own in claim["copies"] or _is_there(claim):
        return False
    notes = _notes(inbox, ("",)) or _notes(inbox)
    return not _paths(notes) or _pages_held(config, notes) > len(_paths(notes)) / 2


def _first_holder(config: Config, inbox: str) -> str:
    """With no claim yet: the wiki of the oldest note, or the one with their pages, or a registered one."""
    from kb.base.wiki_names import known_folders

    notes = _notes(inbox)
    roots = [fields["wiki"] for fields in sorted(notes.values(), key=lambda fields: fields["time_ns"])]
    if roots and _has_name(roots[0], config):
        return str(roots[0])
    try:
        roots += known_folders()
    except KbError:  # a lookup that names its folder needs no readable user settings
        pass
    rivals = [_has_name(root, config) for root in dict.fromkeys(roots)]
    return max([*filter(None, rivals), config], key=lambda rival: _pages_held(rival, notes)).root


def _hand_out(config: Config, inbox: str, holder: str) -> None:
    """Wikis of one name used to share an inbox. Each note goes to the one that it was queued in."""
    notes = _notes(inbox)
    for root in {fields["wiki"] for fields in notes.values()}:
        if (wiki := in_main_checkout(root)) != holder and _has_name(root, config):
            for file in (file for file, fields in notes.items() if fields["wiki"] == root):
                make_private_dir(os.path.dirname(target := f"{wikis_home()}/{path_key(wiki)}/{INBOX}/{file}"))
                os.rename(f"{inbox}/{file}", target)


def _has_name(root: str, like: Config) -> Config | None:
    try:
        config = like if root == like.root else find_wiki(root)
    except (KbError, ValueError):
        return None
    return config if named_dir(config) == named_dir(like) else None


def _notes(inbox: str, folders: tuple[str, ...] = ("", "done/", "dropped/")) -> _Notes:
    found = {}
    for folder in folders:
        try:
            names = os.listdir(f"{inbox}/{folder}")
        except OSError:
            continue
        for name in names:
            fields = read_object(f"{inbox}/{folder}{name}") if name.endswith(NOTE_SUFFIX) else {}
            if isinstance(fields.get("wiki"), str) and isinstance(fields.get("time_ns"), int):
                found[folder + name] = fields
    return found


def _paths(notes: _Notes) -> set[str]:
    return {path for fields in notes.values() if isinstance(path := fields.get("path"), str)}


def _pages_held(config: Config, notes: _Notes) -> int:
    return sum(os.path.isfile(config.file(path)) for path in _paths(notes))
