"""Front matter line by line: where each key stands. This also reads a block that does not parse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_VALUES = 500
MAX_VALUE_LENGTH = 4096
_KEY = re.compile(r"""( *)["']?(\w[\w .-]{0,63}?)["']?[ \t]{0,40}[:=][ \t]*""")
_LIST_ITEM = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,]+)""")
_RUNS_ON = (" ", "\t", "- ", "-\n", "]", "}")


@dataclass(slots=True)
class Entry:
    """A top-level key and its value's lines, as offsets in the text."""

    key: str
    start: int
    value_start: int
    end: int  # after its last line's end
    indent: str


def normal_key(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def find_entries(text: str, start: int, stop: int) -> Iterator[Entry]:
    entry, is_open = None, False
    for line in re.compile(r".*\n|.+").finditer(text, start, stop):
        key = _KEY.match(text, *line.span())
        if key and (entry is None or len(key[1]) <= len(entry.indent)):
            yield from filter(None, [entry])
            entry, is_open = Entry(normal_key(key[2]), line.start(), key.end(), line.end(), key[1]), True
        elif entry and line[0].strip()[:1] not in ("", "#"):
            is_open = is_open and line[0].removeprefix(entry.indent).startswith(_RUNS_ON)
            entry.end = line.end() if is_open else entry.end
    yield from filter(None, [entry])


def leading_entries(text: str) -> str:
    """What an unclosed block surely holds: its keys, up to the first line that is something else."""
    text, end = re.split(r"\n\s*?\n", text, maxsplit=1)[0] + "\n", 0
    for entry in find_entries(text, 0, len(text)):
        if entry.start != end:
            break
        end = entry.end
    return text[:end]


def read_key_lines(block: str) -> dict[str, list[str]]:
    """`key: value`, `key = value`, `[a, b]`, `- item` and folded text."""
    fields: dict[str, list[str]] = {}
    for entry in find_entries(block, 0, len(block)):
        value, *rest = (
            line[:MAX_VALUE_LENGTH].strip() for line in block[entry.value_start : entry.end].split("\n")
        )
        if value in (">", "|", ">-", "|-"):
            values = [" ".join(filter(None, rest))[:MAX_VALUE_LENGTH]]
        else:
            is_list = value.startswith("[") and (value.endswith("]") or "]" not in value)
            written = _LIST_ITEM.findall(value.strip("[]")) if is_list else [value]
            values = [_unquote(item) for item in written + [line[2:] for line in rest if line[:2] == "- "]]
        fields.setdefault(entry.key, []).extend(filter(None, values))
    return {key: values[:MAX_VALUES] for key, values in fields.items()}


def _unquote(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] + value[-1] in ('""', "''", "“”", "‘’"):
        return value[1:-1]
    return value.partition(" #")[0].rstrip()
