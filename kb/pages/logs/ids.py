"""Whether rows that share an `id` are corrections of one record, or records of their own."""

import re
import secrets
from dataclasses import dataclass
from typing import Any, Literal

import orjson

from kb.pages.logs.cells import read_number
from kb.pages.logs.csv_rows import DELIMITERS

Row = dict[str, Any]
Verdict = Literal["correction", "likely", "unclear", "record"]  # on a row that repeats an id
SUPERSEDE = "supersede = true if the later row corrects the earlier, or supersede = false to keep both"
CORRECTION_START = "{ "  # of a JSON line that has no other space between its parts
_ALL_QUOTED = re.compile(rf'(?:"(?:[^"]|"")*+(?:"[{DELIMITERS}]|"$|$))++')
_PICKED = re.compile(r"(?!\d+$)[0-9a-f]{12}")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(slots=True)
class Written:
    row: Row
    text: str  # its first line


def new_id() -> str:
    # With a letter first, neither SQL nor a spreadsheet takes it for a number.
    return secrets.choice("abcdf") + secrets.token_hex(6)[1:]


def own_id(row: Row) -> str | None:
    given = row["id"] if "id" in row else next((row[key] for key in row if key.lower() == "id"), None)
    return " ".join(str(given).split()) if type(given) in (str, int, float) else None


def judge_json_repeat(later: Written, first: Written) -> Verdict:
    """`kb record add` marks a correction with a space. In older logs, only a line's form tells."""
    if later.text == CORRECTION_START + orjson.dumps(later.row).decode()[1:]:
        return "correction"
    if not _is_as_added(later):
        return "record"
    id, _, *others = later.row.values()
    has_numbers = any(type(value) in (int, float) for value in others)
    if not _is_as_added(first) or _PICKED.fullmatch(str(id)):
        return "correction"
    if isinstance(id, str):
        return "likely" if has_numbers else "correction"
    return "unclear" if has_numbers else "likely"


def judge_csv_repeat(later: Written, first: Written) -> Verdict:
    """`kb record add` marks a correction by quoting all its cells. Earlier releases did not."""
    if _ALL_QUOTED.fullmatch(later.text) and not _ALL_QUOTED.fullmatch(first.text):
        return "correction"
    if not _starts_as_added(later.row):
        return "record"
    id, day, *others = later.row.values()
    if _PICKED.fullmatch(id):
        return "correction"
    if not _DAY.fullmatch(day):
        return "record"
    # With numbers, it may as well be a sheet of measurements by subject and day.
    return "unclear" if any(map(read_number, [id, *others])) else "likely"


def _is_as_added(written: Written) -> bool:
    return _starts_as_added(written.row) and orjson.dumps(written.row).decode() == written.text


def _starts_as_added(row: Row) -> bool:
    return [key.lower() for key in row][:2] == ["id", "date"]
