"""Edits to a JSON settings file that keep its other keys, their order and the indentation."""

import json
import re
from collections.abc import Callable
from typing import Any

Settings = dict[str, Any]


def edit_json(text: str, change: Callable[[Settings], None]) -> str:
    """The same text, unless `change` alters the settings. Raises ValueError if they do not parse."""
    before, settings = _load(text), _load(text)
    change(settings)
    if settings == before:
        return text
    indent = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False)
    written = written.encode("utf-8", "backslashreplace").decode()  # half an emoji stays an escape
    return written + (text[len(text.rstrip()) :] if text.strip() else "\n")


def _load(text: str) -> Settings:
    try:
        settings = json.loads(text.strip() or "{}", object_pairs_hook=_distinct)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def _distinct(pairs: list[tuple[str, Any]]) -> Settings:
    settings = dict(pairs)
    if len(settings) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"it has `{max(keys, key=keys.count)}` twice, and one would be lost")
    return settings


def value_at(settings: Settings, path: str, kind: type) -> Any:
    """A copy of the list or dict at a dotted path; an empty one if there is none."""
    value: Any = settings
    keys = path.split(".")
    for depth, key in enumerate(keys, 1):
        expected = kind if depth == len(keys) else dict
        value = expected() if value.get(key) is None else value[key]
        if not isinstance(value, expected):
            raise ValueError(
                f"`{'.'.join(keys[:depth])}` is not {'a list' if expected is list else 'an object'}"
            )
    return kind(value)


def put_value(settings: Settings, path: str, value: Any) -> None:
    """Store a list or dict. One that has become empty goes, and so do parents that held nothing else."""
    if value_at(settings, path, type(value)) == value:
        return
    key, _, rest = path.partition(".")
    if rest:
        parent = settings.get(key) or {}
        put_value(parent, rest, value)
        value = parent
    if value:
        settings[key] = value
    else:
        del settings[key]
