"""Name folding: the forms in which two spellings of a name are the same."""

PAGE_SUFFIXES = (".md", ".markdown", ".mdx")
RST = ".rst"  # a repo's docs may have it too
UPDATED_KEYS = ("updated", "last_updated", "lastupdated", "lastmod", "modified", "updated_at")
JSON_LOG_SUFFIXES, CSV_LOG_SUFFIXES = (".jsonl", ".ndjson"), (".csv", ".tsv")
DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")

# Latin accents, Hebrew points, Arabic vowel marks and invisible joiners go. Other marks are letters.
_DROPPED = (
    (0x300, 0x370),
    (0x591, 0x5BE),
    (0x5C1, 0x5C3),
    (0x64B, 0x660),
    (0x200C, 0x2010),
    (0xFE00, 0xFE10),
)
_SEPARATORS_AS_SPACES = b" " * 48 + b"0123456789" + b" " * 39 + bytes(range(97, 123)) + b" " * 133
_PLAIN_LETTERS: dict[int, str | None] = {}


def unaccent(text: str) -> str:
    """Compatibility forms unified and accents dropped; letter case is kept."""
    if text.isascii():
        return text
    from unicodedata import normalize

    if not _PLAIN_LETTERS:
        table: dict[int, str | None] = {code: None for span in _DROPPED for code in range(*span)}
        table.update(dict.fromkeys((0xAD, 0x640, 0x2060, 0xFEFF)))
        plain = "o O l L d D ae AE oe OE i ' ' - -".split()
        table.update(zip(map(ord, "øØłŁđĐæÆœŒı’ʼ‐‑"), plain, strict=True))
        _PLAIN_LETTERS.update(table)
    # In slices, because normalizing a run of combining marks takes quadratic time.
    slices = (normalize("NFKD", text[start : start + 500]) for start in range(0, len(text), 500))
    return "".join([normalize("NFC", part.translate(_PLAIN_LETTERS)) for part in slices])


def is_letter(char: str) -> bool:
    """Letters, digits and the marks that scripts such as Devanagari and Thai write words with."""
    if char.isalnum():
        return True
    if char < "\u0300":
        return False
    from unicodedata import category

    return category(char)[0] == "M"


def caseless(name: str) -> str:
    """Ignores case, accents and Unicode form, but keeps separators."""
    return " ".join(unaccent(name).casefold().split())


def fold(name: str) -> str:
    """Also ignores separators. `C++`, `C#` and `C` stay apart, as do `1.10` and `110`."""
    text = caseless(name[:512])
    if text.isalnum():
        return text
    if text.isascii() and "+" not in text and "#" not in text:  # the same as below, but ten times as fast
        folded, *words = text.encode().translate(_SEPARATORS_AS_SPACES).decode().split() or [text]
        for word in words:
            folded += "." + word if word[0].isdigit() and folded[-1].isdigit() else word
        return folded
    kept: list[str] = []
    gap = False
    for index, char in enumerate(text):
        if is_letter(char):
            if gap and char.isdigit() and kept and kept[-1].isdigit():
                kept.append(".")
            kept.append(char)
            gap = False
        elif char in "+#" and kept and not gap and not text[index + 1 : index + 2].isalnum():
            kept.append(char)
        else:
            gap = True
    return "".join(kept) or text


def is_timeline(heading: str | None) -> bool:
    return fold(heading or "") == "timeline"


def is_skipped_folder(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def is_rst(path: str) -> bool:
    return path.lower().endswith(RST)


def is_log(path: str) -> bool:
    """By its suffix. An SQLite file counts as one, whose records only SQL sees."""
    return path.lower().endswith(JSON_LOG_SUFFIXES + CSV_LOG_SUFFIXES + DATABASE_SUFFIXES)


def is_database(path: str) -> bool:
    return path.lower().endswith(DATABASE_SUFFIXES)


def log_name(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def folders_above(path: str) -> list[str]:
    """For `a/b/c`: `a` and `a/b`."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, min(len(parts), 64))]


def without_suffix(path: str) -> str:
    return path.rpartition(".")[0] if path.lower().endswith((*PAGE_SUFFIXES, RST)) else path


def file_stem(path: str) -> str:
    return without_suffix(path.rpartition("/")[2])


def is_folder_page(path: str) -> bool:
    return "/" in path and file_stem(path).lower() in ("index", "_index", "readme")


def shortest_path(path: str) -> str:
    """Without the suffix or, for a folder's page, the file's name."""
    return path.rpartition("/")[0] if is_folder_page(path) else without_suffix(path)


def own_name(path: str) -> str:
    """A page's file name or, for a folder's page, the folder's."""
    return shortest_path(path).rpartition("/")[2]


def site_domain(url: str) -> str:
    host = url.partition("://")[2] or url
    for delimiter in "/?#":
        host = host.partition(delimiter)[0]
    return host.rpartition("@")[2].partition(":")[0].lower().removeprefix("www.")


def bare_name(name: str) -> str:
    """Without a wikilink's brackets and label."""
    name = name.strip()
    if name.endswith("]]") and name.startswith(("[[", "![[")):
        return name[name.index("[[") + 2 : -2].partition("|")[0].rstrip("\\").strip()
    return name
