"""Files as people save them: any common encoding, any line ends."""

_MARKS = (
    (b"\xef\xbb\xbf", "utf-8"),
    (b"\xff\xfe\x00\x00", "utf-32-le"),
    (b"\x00\x00\xfe\xff", "utf-32-be"),
    (b"\xff\xfe", "utf-16-le"),
    (b"\xfe\xff", "utf-16-be"),
)


def decode(data: bytes) -> tuple[str, str, bytes]:
    """The text, its encoding and its byte-order mark. Never fails; line ends stay as they are.

    Damaged bytes are replaced, so a writer must first check that
    `mark + text.encode(encoding) == data`.
    """
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data[len(mark) :].decode(encoding, "replace"), encoding, mark
    encoding = _unmarked_utf16(data[:256]) if b"\0" in data[:256] else "utf-8"
    text = data.decode(encoding, "replace")
    if encoding == "utf-8" and "\ufffd" in text and _is_legacy(data, text):
        encoding = "cp1252"
        text = data.decode(encoding, "replace")
    return text, encoding, b""


def _unmarked_utf16(head: bytes) -> str:
    even, odd = head[::2].count(0), head[1::2].count(0)
    if odd > len(head) // 6 and even <= odd // 8:
        return "utf-16-le"
    if even > len(head) // 6 and odd <= even // 8:
        return "utf-16-be"
    return "utf-8"


def _is_legacy(data: bytes, text: str) -> bool:
    """One stray byte must not turn a UTF-8 page into mojibake, so the majority decides."""
    invalid = text.count("\ufffd") - data.count(b"\xef\xbf\xbd")
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    return invalid > valid


def unix_text(text: str) -> str:
    """Line ends as Markdown counts them: LF, CRLF and CR, and no others."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    lines = unix_text(text).split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def well_formed(text: str) -> str:
    """Without the lone surrogates that stand for undecodable bytes in file names and arguments."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes of UTF-8, cut at a word where there is one."""
    data = text[: limit + 1].encode("utf-8", "replace")
    if len(data) <= limit:
        return text
    head = data[: limit - 3].decode("utf-8", "ignore")
    words = head.rpartition(" ")[0]
    return (words if len(words) > len(head) * 0.7 else head).rstrip(" ,;:") + "…"
