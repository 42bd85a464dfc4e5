"""Files as people save them: any common encoding, any line ends."""

# Left to choose among all that it knows, the detector misreads short pages.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1252 cp932".split()
)
_HIGH_BYTES = bytes(code >> 7 for code in range(256))


def detect_encoding(data: bytes) -> str:
    """The index stores it for each page."""
    # The lookup after an edit comes here, and loading the detector would nearly double its time.
    if b"\0" not in data and data.decode("utf-8-sig", "ignore").encode() == data:
        return "utf-8"
    import chardet

    # Cyrillic comes in runs of high bytes. Without one, French `à` would pass for a word of it.
    candidates = _ENCODINGS + ["cp1251"] * (b"\1\1\1" in data.translate(_HIGH_BYTES))
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=candidates,
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found)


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
