"""Letting an agent write to the inbox, and run the commands that change no page."""

from collections.abc import Callable
from typing import Any

from kb.agents.settings_file import Settings, part_at
from kb.base.places import AGENT_FOLDER

_CODEX_ROOTS = "sandbox_workspace_write.writable_roots"
_CODEX_PROFILE = "kb-inbox"
_WITH_ANY_WORDS = ("search", "get", "context", "list", "sql", "log", "page links", "note", "lease")
# With other words, these may write.
_AS_THEY_STAND = ("card", "status", "stale", "stale --full", "inbox", "lint", "lint contradictions")
_SUGGESTED = ("card", "inbox")  # of those, by the instructions and the card, with the limits
_NAME_A_PATH = ("* --wiki*", "*--also*", "*--manifest*")


class Claim:
    """One wiki's entries in a list of the user's. Only those that kb added are ever taken out."""

    def __init__(self, wanted: list[str], earlier: list[str], of_others: list[str]) -> None:
        self._wanted, self._earlier, self._of_others = wanted, earlier, of_others
        self.added: list[str] = []  # by kb, now or before

    def made_in(self, listed: list[str]) -> list[str]:
        missing = [entry for entry in self._wanted if entry not in listed]
        self.added = [
            entry for entry in self._wanted if entry in (*missing, *self._earlier, *self._of_others)
        ]
        return [entry for entry in listed if entry in self._wanted or self.withdrawn_from([entry])] + missing

    def withdrawn_from(self, listed: list[str]) -> list[str]:
        return [entry for entry in listed if entry not in self._earlier or entry in self._of_others]


Grant = Callable[[Settings, Claim], None]


def rules_for(commands: list[str], limits: str) -> dict[str, list[str]]:
    """Claude Code's, by their lists. `commands` are the ways to start kb on this wiki."""
    exact = [*_AS_THEY_STAND, *(words + limits for words in _SUGGESTED if limits and "*" not in limits)]
    allowed = [*(f"{words} *" for words in _WITH_ANY_WORDS), *exact]
    return {
        "permissions.allow": [f"Bash({kb} {words})" for kb in commands if "*" not in kb for words in allowed],
        "permissions.ask": [f"Bash(kb {words})" for words in _NAME_A_PATH],
    }


def grant_variable(key: str) -> Grant:
    def grant(settings: Settings, claim: Claim) -> None:
        variables = part_at(settings, key, dict)
        if values := claim.made_in([variables[AGENT_FOLDER]] if AGENT_FOLDER in variables else []):
            variables[AGENT_FOLDER] = values[-1]
        else:
            variables.pop(AGENT_FOLDER, None)

    return grant


def grant_in_list(key: str) -> Grant:
    def grant(settings: Settings, claim: Claim) -> None:
        listed = part_at(settings, key, list)
        listed[:] = claim.made_in(listed)

    return grant


def grant_for_codex(settings: Settings, claim: Claim) -> None:
    """It reads `writable_roots` only while no profile of permissions is chosen."""
    chosen, profiles = settings.get("default_permissions"), part_at(settings, "permissions", dict)
    if not isinstance(chosen, str | None):
        raise ValueError("`default_permissions` is not a text")
    roots = part_at(settings, _CODEX_ROOTS, list)
    writable = {
        name: [path for path, right in _rights(settings, name).items() if right == "write"]
        for name in profiles
    }
    in_force = roots if chosen is None else writable.get(chosen, [])
    # New entries go to the front, where no comment is disturbed.
    wanted = sorted(claim.made_in(in_force), key=lambda path: path in in_force)
    added = [path for path in wanted if path not in in_force and chosen != ":danger-full-access"]
    if chosen is not None and any(mark in path for path in added for mark in "*?["):
        raise ValueError(f"Codex would read {added[0]} as a pattern: set XDG_DATA_HOME to a plainer path")
    if added and chosen and chosen.startswith(":"):  # a built-in profile can only be extended
        profiles.setdefault(_CODEX_PROFILE, {})["extends"] = chosen
        settings["default_permissions"] = chosen = _CODEX_PROFILE
    # Elsewhere, an entry of kb's has been left behind by a change of profile.
    roots[:] = wanted if chosen is None else claim.withdrawn_from(roots)
    for name in filter(None, dict.fromkeys([*profiles, chosen])):
        before, rights = writable.get(name, []), _rights(settings, name)
        after = wanted if name == chosen and name[0] != ":" else claim.withdrawn_from(before)
        for path in set(before).difference(after):
            del rights[path]
        rights.update(dict.fromkeys(after, "write"))
    if [key for key, value in profiles.get(_CODEX_PROFILE, {}).items() if value != {}] == ["extends"]:
        extended = profiles.pop(_CODEX_PROFILE)["extends"]
        if chosen == _CODEX_PROFILE:
            settings["default_permissions"] = extended


def _rights(settings: Settings, profile: str) -> Any:
    return part_at(settings, ("permissions", profile, "filesystem"), dict)
