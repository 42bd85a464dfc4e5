"""What an edit changes in an agent's settings, as the lines of a plan."""

from collections.abc import Iterator
from typing import Any


def differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    """Only what changes, since its neighbours may be secrets."""
    if isinstance(old or new, dict) and isinstance(new or old, dict) and "command" not in (new or {}):
        is_gone = not new and "command" in old  # a server, with whatever the user has added to it
        for inner in [] if is_gone else {**(old or {}), **(new or {})}:
            yield from differences(
                (old or {}).get(inner), (new or {}).get(inner), f"{key}.{inner}".lstrip(".")
            )
        yield from [f"- {key}"] * is_gone
    elif old != new:
        before, after = _words(old), _words(new)
        for sign, these, those in (("-", before, after), ("+", after, before)):
            if words := [word for word in these if word not in those]:
                yield f"{sign} {key}: {', '.join(words)}"


def _words(value: Any) -> list[str]:
    """A hook or a server is known by its command."""
    if isinstance(value, list):
        return [word for item in value for word in _words(item)]
    if isinstance(value, dict):
        return (
            _words(value["hooks"])
            if "hooks" in value
            else [" ".join(_words([value.get("command"), value.get("args")]))]
        )
    return [] if value is None else [str(value)]
