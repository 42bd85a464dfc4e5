"""Which wiki the data folder of a name belongs to, since a kb.toml is easily copied. On the lookup path.

The holder's claim lies in the inbox, which a sandbox can write.
"""

import os

from kb.base.config import Config, find_wiki
from kb.base.files import make_private_dir, read_whole, write_atomic
from kb.base.places import INBOX, NOTE_SUFFIX, SETTINGS_FILE, path_key, wikis_home
from kb.base.quick_json import from_json, json_bytes
from kb.base.worktrees import in_main_checkout
from kb.errors import KbError
from kb.light_typing import Any

NAMED = "named-"
_CLAIM, _CLAIM_VERSION = ".holder", 1
_CLAIM_KINDS = {"wiki": str, "root": str, "inode": list, "copies": list}
_Claim = dict[str, Any]
_Notes = dict[str, dict[str, Any]]  # by file, within the inbox


def named_dir(config: Config) -> str | None:
    """The folder of the wiki's name, which another wiki may hold."""
    name = config.settings["name"].strip()
    return f"{wikis_home()}/{NAMED}{path_key(name)}" if name else None


def holds_name(config: Config, folder: str) -> bool:
    own = in_main_checkout(config.root)
    return _read_claim(folder).get("wiki") == own or _settle_holder(config, folder) == own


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
