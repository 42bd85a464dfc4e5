"""The globs with which an app's own settings keep pages from being published."""

import re

import yaml

from kb.errors import KbError
from kb.pages.front_matter import flat_fields, load_table, table_at
from kb.pages.privacy import hidden_by_defaults

_SYNTAXES = {"yml": "yaml", "yaml": "yaml", "toml": "toml", "json": "json"}
_FOLDER_KEYS = ("docs_dir", "source", "contentdir")


def hidden_globs(file: str, text: str, keys: tuple[str, ...]) -> tuple[str | None, list[tuple[str, str]]]:
    """As `hidden_by_defaults` gives them, with the folder from which they start if the settings name one."""
    syntax = _SYNTAXES.get(file.rpartition(".")[2])
    if not syntax:  # a program's text, of which only a plain list can be read
        lists = re.findall(rf"""(?m)^(?![ \t]*(?:;|//)).*?(?:{"|".join(keys)})\s*:?\s*\[([^\]]*)\]""", text)
        names = [name for each in lists for name in re.findall(r"""["'`]([^"'`]+)["'`]""", each)]
        return None, [("", form) for name in names for form in (name, name.rstrip("/") + ".*")]
    try:
        loaded = load_table(text, syntax)
    except (ValueError, yaml.YAMLError, RecursionError):
        raise KbError(f"{file} is broken, and may hide pages. Correct it, or leave out --public") from None
    globs = list(hidden_by_defaults(loaded, ""))
    for key in keys:
        listed = table_at(loaded, key)
        lines = listed.split("\n") if isinstance(listed, str) else flat_fields({key: listed}).get(key, [])
        # MkDocs has a text like .gitignore's. The paths in a list start at the top.
        top = "" if isinstance(listed, str) else "/"
        bare = (re.sub(r"(?:^|\s)#.*", "", line).strip() for line in lines)
        globs += [("", line if line.startswith("*") else top + line) for line in bare if line]
    fields = flat_fields(loaded)
    return next((value for key in _FOLDER_KEYS for value in fields.get(key, ())), None), globs
