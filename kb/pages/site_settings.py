"""The globs with which an app's own settings keep pages from being published."""

import re
from itertools import takewhile
from typing import Any

import yaml

from kb.errors import KbError
from kb.pages.front_matter import flat_fields, load_table, table_at
from kb.pages.privacy import hidden_by_defaults, without_braces

_SYNTAXES = {"yml": "yaml", "yaml": "yaml", "toml": "toml", "json": "json"}
_TOKEN = re.compile(r""""[^"\n]*"|'[^'\n]*'|`[^`]*`|;;.*|//.*|/\*[\s\S]*?\*/|[][]|:?\w+""")
_FOLDER_KEYS = ("docs_dir", "source", "contentdir")


def hidden_globs(file: str, text: str, keys: tuple[str, ...]) -> tuple[str | None, list[tuple[str, str]]]:
    """As `hidden_by_defaults` gives them, with the folder from which they start if the settings name one."""
    syntax = _SYNTAXES.get(file.rpartition(".")[2])
    if not syntax:
        return None, _listed_in_code(text, keys)
    try:
        loaded = load_table(text, syntax)
    except (ValueError, yaml.YAMLError, RecursionError):
        raise KbError(f"{file} is broken, and may hide pages. Correct it first") from None
    globs = list(hidden_by_defaults(loaded, ""))
    for key in keys:
        listed = table_at(loaded, key)
        if isinstance(listed, str):  # MkDocs has a text like .gitignore's
            lines = [re.sub(r"(?:^|\s)#.*", "", line).strip() for line in listed.split("\n")]
        else:  # the paths in a list start at the top
            lines = ["/" * (path[0] != "*") + path for path in flat_fields({key: listed}).get(key, ())]
        globs += [("", line) for line in lines if line]
    if "exclude" in keys:
        globs[:0] = [("", glob) for glob in _unbuilt_by_jekyll(table_at(loaded, "collections"))]
    fields = flat_fields(loaded)
    return next((value for key in _FOLDER_KEYS for value in fields.get(key, ())), None), globs


def _unbuilt_by_jekyll(collections: Any) -> list[str]:
    """Names that start with an underscore, but for the posts and the collections with `output`."""
    tables = collections.items() if isinstance(collections, dict) else ()
    built = [name for name, own in tables if flat_fields(own).get("output") == ["true"]]
    return ["/_*", *(f"!/_{name}" for name in ("posts", *built))]


def _listed_in_code(text: str, keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """In a program's text, only a plain list can be read."""
    tokens = [token for token in _TOKEN.findall(text) if not token.startswith((";", "//", "/*"))]
    globs = [("publish", "**")] * ("ExplicitPublish" in tokens)
    for at in (at for at, token in enumerate(tokens) if token in keys and tokens[at + 1 : at + 2] == ["["]):
        names = [token[1:-1] for token in takewhile("]".__ne__, tokens[at + 2 :]) if token[0] in "\"'`"]
        globs += [
            ("", form)
            for name in names
            for glob in without_braces(name)
            for form in (glob, glob.rstrip("/") + ".*")
        ]
    return globs
