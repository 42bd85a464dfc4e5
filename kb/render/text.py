"""Text that is safe on a terminal: no control character gets through, but for kb's own colours."""

from kb.records import plain

BOLD, DIM, RED, GREEN, YELLOW = "1", "2", "31", "32", "33"

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_SHOWN = {code: "\ufffd" for code in _CONTROLS if chr(code) not in "\n\t"}
_ESCAPED = {code: f"\\u{code:04x}" for code in _CONTROLS if code >= 0x7F}


class Styled(str):
    """Text that is already safe, and may hold kb's own colour codes."""


def safe(text: str) -> str:
    if isinstance(text, Styled) or text.replace("\n", "").isprintable():
        return text
    return text.replace("\r\n", "\n").translate(_SHOWN)


def one_line(text: str) -> str:
    return safe(text).replace("\n", " ").replace("\t", " ")


def rows(lines: list[str]) -> str:
    """Each on one line, whatever it holds."""
    return "\n".join(map(one_line, lines))


def style(text: str, code: str, colour: bool) -> str:
    """One line. Print what is built from it as `Styled`."""
    return f"\x1b[{code}m{one_line(text)}\x1b[0m" if colour else one_line(text)


def to_json(value: object) -> str:
    """By hand, since importing json would add a third to a lookup, and orjson refuses odd file names."""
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
