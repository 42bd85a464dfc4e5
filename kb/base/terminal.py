"""Text that is safe on a terminal: no control character gets through, but for kb's own colours."""

from kb.base.quick_json import CONTROLS

BOLD, DIM, RED, GREEN, YELLOW = "1", "2", "31", "32", "33"

_SHOWN = {code: "\ufffd" for code in CONTROLS if chr(code) not in "\n\t"}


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
