"""Edits as JSON, which `kb page batch` and the MCP server take."""

from typing import Any

from kb.base.encoding import decode, split_lines
from kb.base.json_members import DECODER
from kb.errors import KbError
from kb.write.change import PageEdit

# For each action, the fields that it needs besides `name`, and the others that it takes.
FIELDS = {
    "new": (["type"], ["title", "summary", "text", "private"]),
    "write": (["text"], ["section", "if_hash"]),
    "append": (["text"], ["section", "if_hash"]),
    "replace": (["old", "new"], ["section", "if_hash"]),
    "set": (["key", "value"], ["add", "if_hash"]),
    "checked": ([], ["if_hash"]),
}
_FLAGS = ("add", "private")
_EXAMPLE = '[{"action": "append", "name": "NAME", "text": "TEXT"}]'


def parse_edits(data: bytes) -> list[PageEdit]:
    """A list of objects, or an object on each line. Numbers stay as typed."""
    text = decode(data).strip()
    is_by_line = text.startswith("{") and split_lines(text)[0].rstrip().endswith("}")
    rows = []
    for number, part in enumerate(split_lines(text) if is_by_line else [text], 1):
        try:
            loaded = DECODER.decode(part) if part.strip() else []
        except (ValueError, RecursionError) as error:
            line = number + getattr(error, "lineno", 1) - 1
            raise KbError(f"the edits are not JSON, on line {line}. Write them as {_EXAMPLE}") from None
        rows += loaded if isinstance(loaded, list) else [loaded]
    return as_edits(rows)


def as_edits(rows: list[Any]) -> list[PageEdit]:
    return [_as_edit(f"edit {number}", row) for number, row in enumerate(rows, 1)]


def _as_edit(label: str, row: Any) -> PageEdit:
    if not (isinstance(row, dict) and isinstance(row.get("action"), str) and row["action"] in FIELDS):
        raise KbError(f"{label} needs an `action`: {', '.join(FIELDS)}. Write them as {_EXAMPLE}")
    needed, optional = FIELDS[row["action"]]
    given = {key: value for key, value in row.items() if value is not None or key == "value"}
    if isinstance(given.get("value"), bool):
        given["value"] = str(given["value"]).lower()
    takes = f"`{row['action']}` takes: {', '.join(['name', *needed, *optional])}"
    for key in dict.fromkeys(["name", *needed, *given]):
        if key not in given:
            raise KbError(f"{label} has no `{key}`. {takes}")
        if key not in ("action", "name", *needed, *optional):
            raise KbError(f"{label} has `{key}`, but {takes}")
        value = given[key]
        parts = [value] if key != "value" or not isinstance(value, list | None) else value or []
        if not all(isinstance(part, bool if key in _FLAGS else str) for part in parts):
            raise KbError(f"`{key}` in {label} must be {'true or false' if key in _FLAGS else 'text'}")
    return PageEdit(**given)
