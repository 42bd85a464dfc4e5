"""What an edit changes in an agent's settings, as the lines of a plan."""

import json
from collections.abc import Iterator
from typing import Any

from kb.agents.settings_file import Settings


def differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    """Only what changes, since its neighbours may be secrets."""
    if _is_server(old) and not new:  # with whatever the user has added to it
        yield f"- {key}"
    elif isinstance(old or new, dict) and (old or not _is_server(new)):
        old, new = old or {}, new or {}
        for inner in old | new:
            yield from differences(old.get(inner), new.get(inner), f"{key}.{inner}".lstrip("."))
    elif old != new:
        before, after = _words(old), _words(new)
        if key.endswith((".args", ".command")):  # their order matters
            before, after = [json.dumps(old, ensure_ascii=False)], [json.dumps(new, ensure_ascii=False)]
        for sign, these, those in (("-", before, after), ("+", after, before)):
            if words := [word for word in these if word not in those]:
                yield f"{sign} {key}: {', '.join(words)}"


def split_additions(old: Settings, new: Settings) -> tuple[Settings, Settings]:
    """What the user can paste in as it is, and `new` without that."""
    added: Settings = {}
    rest: Settings = {}
    for key, value in new.items():
        if old.get(key) is None and value is not None:
            added[key] = value
        elif isinstance(value, list):
            added[key], rest[key] = value[len(old[key]) :], value[: len(old[key])]
        elif isinstance(value, dict) and not _is_server(value):
            added[key], rest[key] = split_additions(old[key], value)
        else:
            rest[key] = value
    return {key: value for key, value in added.items() if value}, rest


def _is_server(value: Any) -> bool:
    return isinstance(value, dict) and "command" in value


def _words(value: Any) -> list[str]:
    """A hook or a server is known by its command."""
    if isinstance(value, list):
        return [word for item in value for word in _words(item)]
    if isinstance(value, dict) and "hooks" in value:
        return _words(value["hooks"])
    if isinstance(value, dict):
        return [" ".join(_words([value.get("command"), value.get("args")]))]
    return [] if value is None else [str(value)]
