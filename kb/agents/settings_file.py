"""An agent's settings in JSON or TOML: loaded as plain values, and dumped only where that loses nothing."""

import json
import re
from collections import Counter
from decimal import Decimal
from difflib import SequenceMatcher
from functools import partial
from typing import Any

import tomlkit
from tomlkit.items import Table

from kb.base.encoding import decode

Settings = dict[str, Any]

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_JSON_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_JSON_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[]}}])")
_TOML_COMMENT = re.compile(rf"""\"{{3}}.*?"{{3}}|'{{3}}.*?'{{3}}|{_STRING}|'[^'\n]*'|(#[^\n]*)""", re.DOTALL)
_OWN_COMMENT = "# added by kb setup"  # earlier releases wrote it
_SPENT_HEADER = "# removed by kb setup"


class JsonFile:
    """`loss` names what `dump` would lose, if anything."""

    def __init__(self, data: bytes, *, allows_comments: bool) -> None:
        self._text = text = decode(data)
        self.loss = None if data.decode("utf-8", "ignore").encode() == data else "bytes that are not UTF-8"
        if allows_comments:
            bare = _JSON_COMMENT.sub(lambda match: match[1] or re.sub(".", " ", match[0]), text)
            if bare != text:
                self.loss = "its comments"
            text = _JSON_LAST_COMMA.sub(lambda match: match[1] or " ", bare)
        try:
            self.values = json.loads(
                text if text.strip() else "{}", object_pairs_hook=self._object, parse_float=self._number
            )
        except json.JSONDecodeError as error:
            raise ValueError(f"it is not valid JSON ({error})") from None
        if not isinstance(self.values, dict):
            raise ValueError("it is not a JSON object")

    def _object(self, pairs: list[tuple[str, Any]]) -> Settings:
        if len(settings := dict(pairs)) < len(pairs):
            [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
            self.loss = f"a value of the repeated key `{repeated}`"
        return settings

    def _number(self, written: str) -> float:
        if Decimal(repr(number := float(written))) != Decimal(written):
            self.loss = "digits of a number"
        return number

    def dump(self, settings: Settings) -> str:
        indent = re.search(r'^[ \t]+(?=")', self._text, re.MULTILINE)
        text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False)
        text = text.encode("utf-8", "backslashreplace").decode()  # half an emoji stays an escape
        return text if self._text.endswith("}") else text + "\n"

    def snippet(self, settings: Settings) -> str:
        return json.dumps(settings, indent=2, ensure_ascii=False)


class TomlFile:
    """tomlkit keeps all that an edit does not touch, so `loss` is known only after `dump`."""

    def __init__(self, data: bytes) -> None:
        self._text = decode(data)
        self.values: Settings = tomlkit.parse(self._text).unwrap()
        self.loss: str | None = None

    def dump(self, settings: Settings) -> str:
        _update(document := tomlkit.parse(self._text), self.values, settings)
        # tomlkit deletes a table with the comments after it, which belong to whatever follows.
        text = re.sub(rf"(?m)(?:^\n)?^[ \t]*\[.*{_SPENT_HEADER}$\n?", "", tomlkit.dumps(document))
        if not _reads_as(text, settings):
            self.loss = "settings, the way they are spelt there"
        elif _toml_comments(self._text) - _toml_comments(text):
            self.loss = "a comment"
        return text

    def snippet(self, settings: Settings) -> str:
        return tomlkit.dumps(settings)


def _update(item: Any, old: Any, new: Any) -> None:
    """Make tomlkit's table or list hold `new` in place of `old`."""
    if isinstance(new, list):
        changes = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), False).get_opcodes()
        for _, start, end, first, last in reversed([each for each in changes if each[0] != "equal"]):
            # In the other order, tomlkit writes the new items into a comment.
            for place, value in enumerate(new[first:last], end):
                item.insert(place, value)
            del item[start:end]
        return
    for key in old.keys() - new.keys():
        if isinstance(table := item[key], Table):
            _update(table, old[key], {})
            table.comment(_SPENT_HEADER)
        else:
            del item[key]
    for key, value in new.items():
        if isinstance(value, dict | list) and type(value) is type(old.get(key)):
            _update(item[key], old[key], value)
        elif old.get(key) != value:
            item[key] = value


def _reads_as(text: str, settings: Settings) -> bool:
    """After dotted keys, tomlkit may put a new table above settings that then become its own."""
    as_text = partial(json.dumps, sort_keys=True, default=str)  # in which `nan` equals itself
    try:
        return as_text(tomlkit.parse(text).unwrap()) == as_text(settings)
    except ValueError:
        return False


def _toml_comments(text: str) -> Counter[str]:
    return Counter(comment for comment in _TOML_COMMENT.findall(text) if comment not in ("", _OWN_COMMENT))


def part_at(settings: Settings, path: str | tuple[str, ...], kind: type) -> Any:
    """The list or dict at a path, which may be dotted. One that is missing is added, empty."""
    part: Any = settings
    keys = path.split(".") if isinstance(path, str) else path
    for depth, key in enumerate(keys, 1):
        expected = kind if depth == len(keys) else dict
        if part.get(key) is None:
            part[key] = expected()
        if not isinstance(part := part[key], expected):
            kind_name = "a list" if expected is list else "an object"
            raise ValueError(f"`{'.'.join(keys[:depth])}` is not {kind_name}")
    return part


def drop_empty_parts(old: Settings, new: Settings, filled: Settings, place: str) -> None:
    """Those that a change has left empty go. `filled` keeps, by place, those that the user had empty."""
    for key, value in list(new.items()):
        before, inner = old.get(key), f"{place} {key}"
        if value == before or not isinstance(value, dict | list):
            continue
        if isinstance(value, dict):
            drop_empty_parts(before or {}, value, filled, inner)
        if key in old and not before:
            if value:
                filled[inner] = before
            else:
                new[key] = before
        elif not value and inner in filled:
            new[key] = filled.pop(inner)
        elif not value:
            del new[key]
