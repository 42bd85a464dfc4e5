"""Logseq's `key:: value` lines. Those that open a page are its front matter."""

import re

from kb.pages.key_lines import MAX_VALUE_LENGTH, MAX_VALUES, normal_key

_LINE = re.compile(r"^(?:- |  )?(\w[\w.-]{0,63})::(?:[ \t]+(.*))?$\n?", re.MULTILINE)
_OPENING = re.compile(
    r"[\s\ufeff]{0,100}?^(?:- )?\w[\w.-]*::(?: .*)?$\n?(?:(?:  )?\w[\w.-]*::(?: .*)?$\n?)*", re.M
)
_LISTS = ("alias", "aliases", "tags")
_ITEM = re.compile(r"#?\[\[(.+?)\]\]|#([^\s,]+)|([^,，\s](?:(?! #|\[\[)[^,，])*)")
_ONLY_LINKS = re.compile(r"(?:#?\[\[[^\[\]]+\]\][,\s]*)+")


def properties_end(text: str) -> int:
    """Where the opening properties end; 0 if there are none."""
    opening = _OPENING.match(text)
    return opening.end() if opening else 0


def read_properties(block: str) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for key, written in _LINE.findall(block)[:MAX_VALUES]:
        key, value = normal_key(key), written[:MAX_VALUE_LENGTH].strip()
        if len(value) > 1 and value[0] == value[-1] == '"':
            values = [value[1:-1]]
        elif key in _LISTS or _ONLY_LINKS.fullmatch(value):
            values = ["".join(forms).strip() for forms in _ITEM.findall(value)]
        else:
            values = [value]
        fields.setdefault(key, []).extend(filter(None, values))
    return fields


def with_property(text: str, end: int, key: str, values: list[str] | None) -> str:
    """The text with one of its opening properties set or, for None, removed."""
    lines, name = list(_LINE.finditer(text, 0, end)), normal_key(key)
    own = [line for line in lines if normal_key(line[1]) == name]
    is_list = name in _LISTS or len(values or ()) > 1
    written = ", ".join(
        f"[[{value}]]" if is_list and (name not in _LISTS or re.search("[,，#]", value)) else value
        for value in values or ()
    )
    if not lines:
        return text if values is None else f"{key}:: {written}\n\n{text}"
    if not own:
        indent = "  " if lines[-1][0].startswith(("-", " ")) else ""
        gap = "" if text[end - 1] == "\n" else "\n"
        return text if values is None else f"{text[:end]}{gap}{indent}{key}:: {written}\n{text[end:]}"
    for line in reversed(own):
        kept = (
            f"{text[line.start() : line.end(1)]}:: {written}\n"
            if line is own[0] and values is not None
            else ""
        )
        text = text[: line.start()] + kept + text[line.end() :]
    return text
