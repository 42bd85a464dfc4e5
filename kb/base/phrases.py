"""Pieces of the sentences that kb prints."""

from kb.results import Lease

_SCREEN_LINES, _SCREEN_BYTES = 40, 4000


def size_of(text: str) -> int:
    """In bytes of UTF-8."""
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def capped(rows: list[str], limit: int, where: str = ", which --json lists") -> list[str]:
    """The first rows, and one that counts the rest."""
    return rows[:limit] + [f"  and {len(rows) - limit} more{where}"] * (len(rows) > limit)


def screenful(entries: list[str], share: float = 1.0) -> list[str]:
    """The first entries that fit that share of a screen, and at least one."""
    lines, size = 0, 0
    for count, entry in enumerate(entries):
        lines, size = lines + entry.count("\n") + 1, size + size_of(entry) + 1
        if count and (lines > _SCREEN_LINES * share or size > _SCREEN_BYTES * share):
            return entries[:count]
    return entries


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes of UTF-8, cut at a word where there is one."""
    data = text[: limit + 1].encode("utf-8", "replace")
    if len(data) <= limit:
        return text
    head = data[: limit - 3].decode("utf-8", "ignore")
    words = head.rpartition(" ")[0]
    return (words if len(words) > len(head) * 0.7 else head).rstrip(" ,;:") + "…"


def shell_word(text: str) -> str:
    """`text` as one word of a command that the reader can paste."""
    if text and all(char.isalnum() or char in "_-./@%+=:," for char in text):
        return "./" + text if text[0] == "-" else text
    return "'" + text.replace("'", "'\\''") + "'"


def clip_around(text: str, stems: list[str], limit: int) -> str:
    """`clip`, but from shortly before the first of these stems that the text has."""
    if clip(text, limit) == text:
        return text
    lower = text.lower()
    found = next((at for stem in stems if (at := lower.find(stem.rstrip("i"))) >= 0), 0)
    before = text[max(0, found - limit // 4) : found].encode("utf-8", "replace")[-limit // 3 :]
    start = found - len(before.decode("utf-8", "ignore"))
    start = text.find(" ", start, found) + 1 or start if start else 0
    return clip("…" + text[start:] if start else text, limit)


def to_the_minute(time: str) -> str:
    return time[:16].replace("T", " ")


def lease_terms(lease: Lease) -> str:
    return f"leased to {lease.holder} until {to_the_minute(lease.until)}"


def how_it_failed(failure: str, last_words: str | None) -> str:
    """Of a run."""
    return f'{failure}. Its last words: "{last_words}"' if last_words else failure
