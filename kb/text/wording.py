"""Pieces of the sentences that kb prints."""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def capped(rows: list[str], limit: int, where: str = ", which --json lists") -> list[str]:
    """The first rows, and one that counts the rest."""
    return rows[:limit] + [f"  and {len(rows) - limit} more{where}"] * (len(rows) > limit)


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
