"""Files as people save them: any common encoding, any line ends."""

# Left to choose among all that it knows, the detector misreads short pages.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1252 cp1251 cp932".split()
)


def is_utf8(data: bytes) -> bool:
    try:
        return "\0" not in data.decode("utf-8")  # ASCII saved as UTF-16 decodes too
    except UnicodeDecodeError:
        return False


def detect_encoding(data: bytes) -> str:
    """The index stores it for each page."""
    if is_utf8(data):  # loading the detector would nearly double the time of the lookup after an edit
        return "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else "utf-8"
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data), include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text, with LF line ends. Never fails: damaged bytes are replaced."""
    return unix_text(data.decode(encoding or detect_encoding(data), "replace"))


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
