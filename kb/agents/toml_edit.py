"""Edits to a TOML settings file that keep its comments and layout, and that can be undone to the byte."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Table

from kb.agents.json_edit import Settings

_ADDED = "# added by kb setup"
_GONE = "# removed by kb setup"


def edit_toml(text: str, change: Callable[[Any], object]) -> str:
    """`change` gets tomlkit's document. Raises ValueError if the text does not parse."""
    document = tomlkit.parse(text)
    change(document)
    written = re.sub(rf"(?m)(?:^\n)?^[ \t]*\[.*{_GONE}$\n?", "", tomlkit.dumps(document))
    tomlkit.parse(written)
    return written


def edit_toml_values(text: str, change: Callable[[Settings], None]) -> str:
    """As `edit_json`: `change` gets plain values."""

    def follow(document: Any) -> None:
        change(wanted := document.unwrap())
        _follow(document, document.unwrap(), wanted)

    return edit_toml(text, follow)


def _follow(item: Any, old: Any, new: Any) -> None:
    """Make a table or a list that holds `old` hold `new`."""
    if isinstance(new, list):
        changes = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), False).get_opcodes()
        for _, start, end, first, last in reversed([each for each in changes if each[0] != "equal"]):
            for place in reversed(range(start, end)):
                del item[place]
            for place, value in enumerate(new[first:last], start):
                item.insert(place, value)
        return
    for key in old.keys() - new.keys():
        if _only_holds(old[key]) and not _is_ours(item, key):
            _follow(item[key], old[key], type(old[key])())
        else:
            _drop(item, key)
    for key, value in new.items():
        if key in old and isinstance(value, dict | list) and type(value) is type(old[key]):
            _follow(item[key], old[key], value)
        elif key not in old and isinstance(value, dict):
            _add_table(item, key, value)
        elif old.get(key) != value:
            item[key] = value
            if isinstance(value, list) and not isinstance(item, InlineTable):
                item[key].comment(_ADDED)


def _add_table(parent: Any, key: str, value: Settings) -> None:
    """It is marked as kb's, where a comment has room."""
    if isinstance(parent, InlineTable):
        parent[key] = value
        return
    has_header = not all(isinstance(inner, dict) for inner in value.values())
    table = tomlkit.table(not has_header)
    _follow(table, {}, value)
    parent[key] = table.comment(_ADDED) if has_header else table


def _only_holds(value: Any) -> bool:
    """Lists and tables, so that it means nothing once they are empty, and the user's own can stay."""
    return isinstance(value, list) or (
        isinstance(value, dict) and all(isinstance(inner, dict | list) for inner in value.values())
    )


def _is_ours(parent: Any, key: str) -> bool:
    comment = getattr(getattr(parent[key], "trivia", None), "comment", "")
    return isinstance(parent, InlineTable) or _ADDED in comment


def _drop(parent: Any, key: str) -> None:
    """A table's last comments belong to whatever follows, so only its settings and its header go."""
    if isinstance(table := parent[key], Table):
        for inner in list(table):
            _drop(table, inner)
        table.comment(_GONE)
    else:
        del parent[key]
