"""Small edits to a TOML file that keep its comments and layout.

TOML can spell one thing in many ways. So each edit proposes texts, and takes the first that parses
to exactly the wanted settings; if none does, it raises ValueError and nothing is written.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

_MARK = "  # added by kb setup"
_STRING = r"""(?:"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""


def literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{literal(key)} = {literal(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def set_text(text: str, key: str, value: str) -> str:
    """Give a top-level key a text value."""
    wanted = {**tomllib.loads(text), key: value}
    line = f"{key} = {literal(value)}\n"
    found = re.finditer(rf"{_name(key)}\s*=\s*({_STRING})", text)
    replaced = (text[: match.start(1)] + literal(value) + text[match.end(1) :] for match in found)
    return _first([*replaced, _ended(text) + line, line + text], wanted, key)


def add_item(text: str, table: str, key: str, item: str) -> str:
    wanted = tomllib.loads(text)
    items = wanted.setdefault(table, {}).setdefault(key, []) if _is_table(wanted, table) else None
    if not isinstance(items, list):
        raise ValueError(f"`{table}.{key}` is not a list")
    items.insert(0, item)
    entry = f"{key} = [{literal(item)}]"
    texts = [
        *_inserted(text, rf"{_name(key)}\s*=\s*\[", f"{literal(item)}, "),
        *_inserted(text, rf"\[\s*{_name(table)}\s*\][^\r\n]*", f"\n{entry}{_MARK}"),
        *_inserted(text, rf"{_name(table)}\s*=\s*\{{", f" {entry},"),
        *_inserted(text, rf"{_name(table)}\s*=\s*\{{", f" {entry}"),
        _appended(text, f"[{table}]{_MARK}\n{entry}{_MARK}\n"),
        f"{table}.{entry}{_MARK}\n{text}",
    ]
    return _first(texts, wanted, f"{table}.{key}")


def remove_item(text: str, table: str, key: str, item: str) -> str:
    """Also takes out the key and the table, where kb added them and they are now empty."""
    wanted = tomllib.loads(text)
    items = wanted.get(table, {}).get(key) if _is_table(wanted, table) else None
    if not isinstance(items, list) or item not in items:
        return text
    items.remove(item)
    spelled = f"(?:{re.escape(literal(item))}|'{re.escape(item)}')"
    entry = rf" {key} = \[{spelled}\](?:,|(?=\s*\}}))"
    text = _first(_without(text, f"{entry}|{spelled}(?:\\s*, ?)?"), wanted, f"{table}.{key}")
    for leftover in (rf"(?m)^(?:{table}\.)?{key} = \[\]{_MARK}$\n?", rf"\n?\[{table}\]{_MARK}\n"):
        text = _first([*_without(text, leftover), text], wanted, key)
    return text


def set_table(text: str, parent: str, name: str, values: dict[str, Any] | None) -> str:
    """Add or replace `[parent.name]`; for None, take it out."""
    wanted = tomllib.loads(text)
    if not _is_table(wanted, parent):
        raise ValueError(f"`{parent}` is not a table")
    if wanted.setdefault(parent, {}).get(name) == values:
        return text
    # A table ends at its last setting: the comments after that belong to whatever follows.
    header = rf"^[ \t]*\[\s*{_name(parent)}\s*\.\s*{_name(name)}\s*(?:\.[^\]\n]*)?\].*\n?"
    text = re.sub(rf"(?m)(?:^\n)?{header}(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s\[#].*\n?)*", "", text)
    wanted[parent].pop(name, None)
    if values is not None:
        wanted[parent][name] = values
        lines = "".join(f"{key} = {literal(value)}\n" for key, value in values.items())
        text = _appended(text, f"[{parent}.{name}]{_MARK}\n{lines}")
    return _first([text], wanted, f"{parent}.{name}")


def _is_table(settings: dict[str, Any], name: str) -> bool:
    return isinstance(settings.get(name, {}), dict)


def _name(key: str) -> str:
    return rf"""["']?{re.escape(key)}["']?"""


def _ended(text: str) -> str:
    return text.removesuffix("\n") + "\n" if text else ""


def _appended(text: str, table: str) -> str:
    return _ended(text) + "\n" + table if text else table


def _inserted(text: str, after: str, addition: str) -> Iterator[str]:
    return (text[: match.end()] + addition + text[match.end() :] for match in re.finditer(after, text))


def _without(text: str, pattern: str) -> Iterator[str]:
    return (text[: match.start()] + text[match.end() :] for match in re.finditer(pattern, text))


def _first(texts: Iterable[str], wanted: dict[str, Any], what: str) -> str:
    for text in texts:
        try:
            if _filled(tomllib.loads(text)) == _filled(wanted):
                return text
        except tomllib.TOMLDecodeError:
            continue
    raise ValueError(f"kb cannot safely change `{what}` as it is written there (a plain [table] works)")


def _filled(value: Any) -> Any:
    """Without empty tables and lists, which say the same as absent ones."""
    if not isinstance(value, dict):
        return value
    return {key: kept for key, item in value.items() if (kept := _filled(item)) not in ({}, [])}
