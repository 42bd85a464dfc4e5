"""Edits to a TOML settings file that keep its comments and layout, and that can be undone to the byte."""

import re
from collections.abc import Callable
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Table

_ADDED = "# added by kb setup"
_GONE = "# removed by kb setup"


def edit_toml(text: str, change: Callable[[Any], object]) -> str:
    """Raises ValueError if the text does not parse."""
    document = tomlkit.parse(text)
    change(document)
    written = re.sub(rf"(?m)(?:^\n)?^[ \t]*\[.*{_GONE}$\n?", "", tomlkit.dumps(document))
    tomlkit.parse(written)
    return written


def put(parent: Any, key: str, default: Any) -> Any:
    """The list or table at `key`. A new one is marked as kb's, where a comment has room."""
    if key not in parent:
        parent[key] = default
        if not isinstance(parent, InlineTable):
            parent[key].comment(_ADDED)
    return parent[key]


def drop_if_spent(parent: Any, key: str) -> None:
    """Take out an empty list or table that kb added."""
    item = parent.get(key)
    is_ours = isinstance(parent, InlineTable) or _ADDED in getattr(
        getattr(item, "trivia", None), "comment", ""
    )
    if item is not None and not item and is_ours:
        drop(parent, key)


def drop(parent: Any, key: str) -> None:
    """A table's last comments belong to whatever follows, so only its settings and its header go."""
    if isinstance(table := parent[key], Table):
        for inner in list(table):
            drop(table, inner)
        table.comment(_GONE)
    else:
        del parent[key]
