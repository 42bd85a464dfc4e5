"""Reading an app's own settings files for what they keep from being published."""

import json
import os
import re
from collections.abc import Iterator
from functools import reduce
from itertools import takewhile
from typing import Any

import yaml

from kb.base.encoding import decode
from kb.base.files import MIB, read_whole
from kb.errors import FailsAs, KbError
from kb.pages.front_matter import flat_fields, load_table, table_at
from kb.pages.hiding import Rule, default_rules
from kb.pages.privacy import hidden_by_defaults
from kb.pages.site_rules import FORMS, Site

_SYNTAXES = {"yml": "yaml", "yaml": "yaml", "toml": "toml", "json": "json"}
_COMPUTED = "computed "  # before a key, some of whose value is no plain text
_TOKEN = re.compile(r""""[^"\n]*"|'[^'\n]*'|`[^`]*`|;;.*|//.*|/\*[\s\S]*?\*/|[][]|\.\.\.|:[\w/?-]+|\w+""")


def read_rules(home: str, name: str, top: str, forms: dict[str, str]) -> tuple[str, list[Rule], list[str]]:
    """Of the file `name` in the app's folder, between the site's top folder and what kb cannot follow."""
    file = os.path.join(home, name)
    tables = list(_with_inherited(file, forms))
    top_keys = [key.lower() for key, form in forms.items() if form == "top"]
    named = (value for table in tables for key in top_keys for value in flat_fields(table).get(key, ()))
    site = Site(home, os.path.realpath(os.path.join(home, next(named, top))))
    rules = []
    for table in tables:
        rules += default_rules(site.base, hidden_by_defaults(table, ""))
        for key, form in (each for each in forms.items() if each[1] != "top"):
            if table_at(table, _COMPUTED + key.lower()):
                site.unfollowed.append(f"a computed `{key}`")
            try:
                rules += FORMS[form](reduce(table_at, filter(None, key.lower().split(".")), table), site)
            except ValueError as error:
                raise KbError(f"`{key}` in {file} may hide pages, but {error}. Change it first") from None
    return site.base, rules, [f"{file} has {what}" for what in site.unfollowed]


def _with_inherited(file: str, forms: dict[str, str]) -> Iterator[Any]:
    """Its table, then those that MkDocs' INHERIT leads to."""
    syntax, seen = _SYNTAXES.get(file.rpartition(".")[2]), set()
    while (real := os.path.realpath(file)) not in seen:
        seen.add(real)
        yield (table := _load(file, syntax, forms))
        for parent in flat_fields(table).get("inherit", [])[:1]:
            file = os.path.join(os.path.dirname(file), parent)


def _load(file: str, syntax: str | None, forms: dict[str, str]) -> Any:
    with FailsAs(f"cannot read {file}, which may hide pages", "Correct it first"):
        text = decode(read_whole(file, MIB))
    if not syntax:
        return _values_in_code(text, forms)
    try:
        return (
            json.loads(text)
            if text.lstrip().startswith("[") and syntax == "json"
            else load_table(text, syntax)
        )
    except (ValueError, yaml.YAMLError, RecursionError):
        raise KbError(f"{file} is broken, and may hide pages. Correct it first") from None


def _values_in_code(text: str, forms: dict[str, str]) -> dict[str, Any]:
    """In a program's text, only a plain list or a true or false can be read."""
    tokens = [token for token in _TOKEN.findall(text) if not token.startswith((";", "//", "/*"))]
    table: dict[str, Any] = {}
    computed = []
    for at in (at for at, token in enumerate(tokens) if token in forms):
        values, following = table.setdefault(key := tokens[at], []), tokens[at + 1 : at + 2]
        if following == ["["]:
            items = list(takewhile("]".__ne__, tokens[at + 2 :]))
            values += (texts := [each[1:-1] for each in items if each[0] in "\"'`" and "${" not in each])
            computed += [key] if len(texts) < len(items) else []
        elif following in (["true"], ["false"]):
            values += following
        elif forms[key].startswith("names"):
            computed.append(key)
    return table | {f"{_COMPUTED}{key}": True for key in computed}
