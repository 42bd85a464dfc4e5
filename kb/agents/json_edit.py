"""Edits to a JSON settings file that leave the bytes of all else as they are."""

import json
import re
from collections.abc import Callable
from typing import Any

from kb.base.json_members import Member, find_members, skip_filler

Settings = dict[str, Any]
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[]}}])")


def edit_json(text: str, change: Callable[[Settings], None], *, has_comments: bool = False) -> str:
    """The same text, unless `change` alters the settings. Raises ValueError if they do not parse."""

    def load(text: str) -> Settings:
        return _load(_blanked(_LAST_COMMA, _blanked(_COMMENT, text)) if has_comments else text)

    found, wanted = load(text), load(text)
    change(wanted)
    if found != wanted and not _blanked(_COMMENT, text).strip():
        text = text.rstrip() + "\n" * bool(text.strip()) + "{}\n"
    while found != wanted:
        text = _Editor(text).one_step(found, wanted)
        found = load(text)
    return text


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)


def _load(text: str) -> Settings:
    try:
        settings = json.loads(text if text.strip() else "{}", object_pairs_hook=_distinct, parse_constant=str)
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


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._bare = _blanked(_COMMENT, text)
        indent = re.search(r'^[ \t]+(?=")', self._bare, re.MULTILINE)
        self._indent = indent[0] if indent else "  "

    def one_step(self, old: Any, new: Any, opening: int | None = None) -> str:
        """The text with the first difference between two objects, or two lists, made good."""
        opening = skip_filler(self._bare, 0) if opening is None else opening
        members = find_members(self._bare, opening)
        for number, member in enumerate(members):
            key = number if member.key is None else member.key
            is_there = number < len(new) if member.key is None else key in new
            if is_there and old[key] == new[key]:
                continue
            if not is_there or (member.key is None and len(old) > len(new)):
                return self._without(opening, members, number)
            if isinstance(new[key], dict | list) and type(old[key]) is type(new[key]):
                return self.one_step(old[key], new[key], member.value_start)
            written = self._written(new[key], self._margin(member.start))
            return self._text[: member.value_start] + written + self._text[member.end :]
        if isinstance(new, list):
            return self._with(opening, members, "", new[len(old)])
        key = next(key for key in new if key not in old)
        return self._with(opening, members, self._written(key, None) + ": ", new[key])

    def _margin(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip())]

    def _written(self, value: Any, margin: str | None) -> str:
        """On one line, if there is no margin."""
        written = json.dumps(value, indent=None if margin is None else self._indent, ensure_ascii=False)
        written = written.encode("utf-8", "backslashreplace").decode()  # half an emoji stays an escape
        return written.replace("\n", f"\n{margin}")

    def _with(self, opening: int, members: list[Member], label: str, value: Any) -> str:
        """A new last member, after any comment on the one before."""
        text, last = self._text, members[-1].end if members else opening + 1
        closing = skip_filler(self._bare, last)
        end, has_comma = len(text[:closing].rstrip()), "," in self._bare[last:closing]
        if members and "\n" not in text[opening:closing]:
            added = f" {label}{self._written(value, None)}"
        else:
            margin = self._margin(members[-1].start) if members else self._margin(opening) + self._indent
            added = f"\n{margin}{label}{self._written(value, margin)}"
        added += "," * has_comma + f"\n{self._margin(opening)}" * (
            not members and "\n" not in text[end:closing]
        )
        return text[:last] + "," * (bool(members) and not has_comma) + text[last:end] + added + text[end:]

    def _without(self, opening: int, members: list[Member], number: int) -> str:
        text, member = self._text, members[number]
        before, following = text[: member.start].rstrip(), skip_filler(self._bare, member.end)
        after = text[member.end :]
        if (comma := self._bare.find(",", member.end, following)) >= 0:
            after = text[member.end : comma] + text[comma + 1 :]
        elif number:
            comma = self._bare.index(",", members[number - 1].end)
            before = before[:comma] + before[comma + 1 :]
        if len(before) == opening + 1 and after.lstrip().startswith(("]", "}")):
            return before + after.lstrip()
        follows_comment = self._bare[len(text[: member.start].rstrip()) - 1] == " "
        return before + "\n" * (follows_comment and not after.lstrip(" \t").startswith("\n")) + after


def value_at(settings: Settings, path: str | tuple[str, ...], kind: type) -> Any:
    """A copy of the list or dict at a path, which may be dotted; an empty one if there is none."""
    value: Any = settings
    keys = path.split(".") if isinstance(path, str) else path
    for depth, key in enumerate(keys, 1):
        expected = kind if depth == len(keys) else dict
        value = expected() if value.get(key) is None else value[key]
        if not isinstance(value, expected):
            raise ValueError(
                f"`{'.'.join(keys[:depth])}` is not {'a list' if expected is list else 'an object'}"
            )
    return kind(value)


def put_value(settings: Settings, path: str | tuple[str, ...], value: Any) -> None:
    """Store a list or dict. One that has become empty goes, and so do parents that held nothing else."""
    if value_at(settings, path, type(value)) == value:
        return
    key, *rest = path.split(".") if isinstance(path, str) else path
    if rest:
        parent = settings.get(key) or {}
        put_value(parent, tuple(rest), value)
        value = parent
    if value:
        settings[key] = value
    else:
        del settings[key]
