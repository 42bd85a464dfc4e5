"""Front matter as written: where each key stands, and how to spell a value so that it stays text."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from kb.pages.front_matter import FrontMatter

_KEY = {
    "yaml": re.compile(r"""( *)["']?(\w[\w .-]*?)["']?[ \t]*:(?=\s|$)[ \t]*"""),
    "toml": re.compile(r"""([ \t]*)["']?(\w[\w .-]*?)["']?[ \t]*=[ \t]*"""),
}
_PLAIN = re.compile(r"[^\W\d][^\n]*|~?/.*|\d+[dwmy]")
_NOT_TEXT_ELSEWHERE = ("y", "n")  # booleans to YAML 1.1 readers other than PyYAML
_MAX_TOML_LINES = 600


class Entry(NamedTuple):
    """Offsets in the page's text. The value ends before any comment on its last line."""

    key: str
    start: int
    value_start: int
    value_end: int
    end: int  # after its last line's end
    indent: str


def normal_key(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def entries(text: str, matter: FrontMatter) -> Iterator[Entry]:
    """The top-level keys. Found by lines, so that a broken block can be mended too."""
    syntax = matter.syntax or "yaml"
    lines = re.findall(r".*\n|.+", text[matter.start : matter.stop])
    position, number, indent = matter.start, 0, None
    while number < len(lines):
        if syntax == "toml" and lines[number].lstrip().startswith("["):
            return
        match = _KEY[syntax].match(lines[number])
        count = 1
        if match and (syntax == "toml" or indent in (None, match[1])):
            indent = match[1]
            count = _toml_lines(lines, number) if syntax == "toml" else _yaml_lines(lines, number, indent)
            written = "".join(lines[number : number + count])
            value_end = max(match.end(), _without_comment(written, syntax))
            offsets = (position + offset for offset in (0, match.end(), value_end, len(written)))
            yield Entry(
                normal_key(match[2]), next(offsets), next(offsets), next(offsets), next(offsets), indent
            )
        position += sum(map(len, lines[number : number + count]))
        number += count


def _yaml_lines(lines: list[str], first: int, indent: str) -> int:
    last = first
    for number in range(first + 1, len(lines)):
        line = lines[number].removeprefix(indent)
        if line.strip() and not line.lstrip().startswith("#"):
            if not line.startswith((" ", "\t", "- ", "-\n", "]", "}")):
                break
            last = number
    return last - first + 1


def _toml_lines(lines: list[str], first: int) -> int:
    counts = range(1, min(len(lines) - first, _MAX_TOML_LINES) + 1)
    return next((n for n in counts if _loaded("".join(lines[first : first + n]), "toml") is not None), 1)


def _without_comment(written: str, syntax: str) -> int:
    """The length up to the value's end. A `#` starts a comment if cutting there changes nothing."""
    written = written.rstrip()
    marks = list(re.finditer(r"[ \t]+#" if syntax == "yaml" else r"[ \t]*#", written))
    marks = [mark for mark in marks if mark.start() > written.rfind("\n")][:20]
    whole = _loaded(written, syntax) if marks else None
    cuts = (mark.start() for mark in marks if whole and _loaded(written[: mark.start()], syntax) == whole)
    return next(cuts, len(written))


def _loaded(written: str, syntax: str) -> Any:
    try:
        if syntax == "toml":
            return tomllib.loads(written)
        # Events, so that no alias is ever expanded.
        return [(type(event), getattr(event, "value", "")) for event in yaml.parse(written, yaml.BaseLoader)]
    except (ValueError, yaml.YAMLError, RecursionError):
        return None


def spelled(value: str, syntax: str, *, in_list: bool = False) -> str:
    """Bare where every reader takes it for this very text, else in double quotes."""
    if syntax == "yaml" and _is_plain(value) and not (in_list and re.search(r"[][{},:?]", value)):
        return value
    quoted = json.dumps(value, ensure_ascii=False)  # JSON's escapes are also YAML's and TOML's
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", quoted)


def _is_plain(value: str) -> bool:
    if not (value.isprintable() and _PLAIN.fullmatch(value)) or value.lower() in _NOT_TEXT_ELSEWHERE:
        return False
    try:
        return bool(yaml.safe_load(f"key: {value}") == {"key": value})
    except (ValueError, yaml.YAMLError):
        return False
