"""JSON on the lookup path, with json's own C parts: importing the package would add a third to a lookup."""

from kb.light_typing import Any
from kb.results import plain

CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPED = {code: f"\\u{code:04x}" for code in CONTROLS if code >= 0x7F}


class _JsonRules:
    strict = True
    object_hook = object_pairs_hook = None
    parse_int, parse_float, parse_constant = int, float, float


def from_json(text: str) -> Any:
    """Raises ValueError."""
    from _json import make_scanner

    text = text.strip()
    try:
        value, end = make_scanner(_JsonRules)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except (ValueError, StopIteration, RecursionError, SystemError):  # the last where json is not loaded
        pass
    raise ValueError("it is not JSON")


def to_json(value: object) -> str:
    """One line, with no control character. Unlike orjson, it takes file names that are not UTF-8."""
    from _json import encode_basestring

    def encode(item: object) -> str:
        if isinstance(item, str):
            return encode_basestring(item)
        if isinstance(item, dict):
            return "{" + ",".join([f"{encode_basestring(k)}:{encode(v)}" for k, v in item.items()]) + "}"
        if isinstance(item, (list, tuple)):
            return "[" + ",".join(map(encode, item)) + "]"
        if item is None or isinstance(item, bool):
            return "null" if item is None else "true" if item else "false"
        if isinstance(item, (int, float)):
            return repr(item) if item - item == 0 else "null"
        raise TypeError(f"{type(item).__name__} has no JSON form")

    text = encode(plain(value))
    return text if text.isprintable() else text.translate(_ESCAPED)


def json_bytes(value: object) -> bytes:
    """A file name that is not UTF-8 keeps its `\\udcXX` escapes."""
    return to_json(value).encode("utf-8", "backslashreplace") + b"\n"
