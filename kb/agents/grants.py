"""Letting an agent write to the inbox, and run the commands that change no page."""

from collections.abc import Callable

from kb.agents.json_edit import Settings, put_value, value_at

_CODEX_ROOTS = "sandbox_workspace_write.writable_roots"
_CODEX_PROFILE = "kb-inbox"
_WITH_ANY_WORDS = ("search", "get", "context", "list", "sql", "log", "page links", "note", "lease")
_AS_THEY_STAND = ("card", "status", "stale", "stale --full", "inbox", "lint")  # other words may write
_WRITES = "context *--manifest*"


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


def rules_for(commands: list[str]) -> dict[str, list[str]]:
    """Claude Code's, by their lists. `commands` are the ways to start kb on this wiki."""
    allowed = [*(f"{words} *" for words in _WITH_ANY_WORDS), *_AS_THEY_STAND]
    return {
        key: [f"Bash({command} {words})" for command in commands if "*" not in command for words in patterns]
        for key, patterns in (("permissions.allow", allowed), ("permissions.ask", [_WRITES]))
    }


def grant_in_list(key: str) -> Grant:
    return lambda settings, claim: put_value(settings, key, claim.made_in(value_at(settings, key, list)))


def grant_for_codex(settings: Settings, claim: Claim) -> None:
    """It reads `writable_roots` only while no profile of permissions is chosen."""
    chosen, profiles = settings.get("default_permissions"), value_at(settings, "permissions", dict)
    if not isinstance(chosen, str | None):
        raise ValueError("`default_permissions` is not a text")
    roots = value_at(settings, _CODEX_ROOTS, list)
    rights = {name: value_at(settings, ("permissions", name, "filesystem"), dict) for name in profiles}
    writable = {name: [path for path in own if own[path] == "write"] for name, own in rights.items()}
    in_force = roots if chosen is None else writable.get(chosen, [])
    # New entries go to the front, where no comment is disturbed.
    wanted = sorted(claim.made_in(in_force), key=lambda path: path in in_force)
    added = [path for path in wanted if path not in in_force and chosen != ":danger-full-access"]
    if chosen is not None and any(mark in path for path in added for mark in "*?["):
        raise ValueError(f"Codex would read {added[0]} as a pattern: set XDG_DATA_HOME to a plainer path")
    if added and chosen and chosen.startswith(":"):  # a built-in profile can only be extended
        own = value_at(settings, ("permissions", _CODEX_PROFILE), dict)
        put_value(settings, ("permissions", _CODEX_PROFILE), {**own, "extends": chosen})
        settings["default_permissions"] = chosen = _CODEX_PROFILE
    # Elsewhere, an entry of kb's has been left behind by a change of profile.
    put_value(settings, _CODEX_ROOTS, wanted if chosen is None else claim.withdrawn_from(roots))
    for name in filter(None, dict.fromkeys([*rights, chosen])):
        before = writable.get(name, [])
        after = wanted if name == chosen and name[0] != ":" else claim.withdrawn_from(before)
        kept = {
            path: right for path, right in rights.get(name, {}).items() if path in after or path not in before
        }
        put_value(settings, ("permissions", name, "filesystem"), kept | dict.fromkeys(after, "write"))
    if list(own := value_at(settings, ("permissions", _CODEX_PROFILE), dict)) == ["extends"]:
        put_value(settings, ("permissions", _CODEX_PROFILE), {})
        if chosen == _CODEX_PROFILE:
            settings["default_permissions"] = own["extends"]
