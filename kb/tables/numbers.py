"""Which of a log's columns hold numbers, however those are written."""

import re
from dataclasses import dataclass
from typing import Any

import orjson

_WHOLE = r"[-+]?(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:[%s \u00a0\u202f]\d{3}){1,4})"
# By its decimal mark. The other may group the thousands.
_FORMS = {
    mark: re.compile(_WHOLE % other + rf"(?:[{mark}]\d{{1,17}})?(?:[eE][-+]\d\d?)?")
    for mark, other in (".,", ",.")
}
_NUMBER_LIKE = re.compile(r"[-+$¢-¥€ ]*(?!0\d)\d[\d.,\s]*[%$¢-¥€]?")


@dataclass(frozen=True)
class Typed:
    type: str
    values: list[Any]
    doubt: str = ""  # why a column that looks numeric is text


def typed(values: list[Any], delimiter: str | None) -> Typed:
    """`delimiter` is None for JSON, where the text "1.10" is no 1.1. In CSV it may be a price."""
    values = [_plain(value) if delimiter is None else value or None for value in values]
    texts = {value for value in values if isinstance(value, str)}
    readings = [
        {text: _number(text, mark) for text in texts} for mark in ".," if _may_be(texts, mark, delimiter)
    ]
    if delimiter is None:
        readings = [each for each in readings if all(str(number) == text for text, number in each.items())]
    if readings and readings[0] == readings[-1] and any(value is not None for value in values):
        return Typed("NUMERIC", [readings[0].get(value, value) for value in values])
    has_numbers = any(isinstance(value, int | float) for value in values)
    return Typed("" if has_numbers else "TEXT", values, _doubt(values) if delimiter or has_numbers else "")


def _may_be(texts: set[str], mark: str, delimiter: str | None) -> bool:
    """Where commas part the cells, the decimal mark is a point unless it cannot be."""
    if mark == "," and (delimiter is None or (delimiter == "," and _may_be(texts, ".", delimiter))):
        return False
    return all(_FORMS[mark].fullmatch(text.strip()) for text in texts)


def _number(text: str, mark: str) -> int | float:
    plain = "".join(text.split()).replace("," if mark == "." else ".", "").replace(mark, ".")
    return int(plain) if plain.lstrip("+-").isdecimal() else float(plain)


def _doubt(values: list[Any]) -> str:
    given = [str(value) for value in values if value is not None][:1000]
    if 2 * sum(bool(_NUMBER_LIKE.fullmatch(text)) for text in given) <= len(given):
        return ""
    texts = (value for value in values if isinstance(value, str))
    odd = next((text for text in texts if not re.fullmatch(r"-?\d+(\.(\d\d?|\d{4,}))?", text)), None)
    return (
        f"holds text, since {odd[:40]!r} is not clearly a number. Sums and orders of it may be wrong"
        if odd
        else ""
    )


def _plain(value: Any) -> Any:
    is_too_long = isinstance(value, int) and value >= 2**63
    return orjson.dumps(value).decode() if is_too_long or isinstance(value, list | dict) else value
