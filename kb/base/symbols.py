"""Emoji, grouped digits and names with a leading dot. Lookups import this, so it has no `re`."""

_PRESENTED, _KEYCAP = "\ufe0f", "\u20e3"
_EMOJI_RANGES = (0x2139, 0x213A), (0x231A, 0x23FB), (0x2600, 0x27C0), (0x2B00, 0x2C00), (0x1F000, 0x1FB00)
_NO_WORDS = (_PRESENTED, _KEYCAP, "™", "℠", *map(chr, range(0x1F3FB, 0x1F400)))  # the last are skin tones
_SYMBOLS: set[str] = set()  # all of the above; filled on first use


def _is_flag_half(char: str) -> bool:
    return "\U0001f1e6" <= char <= "\U0001f1ff"


def part_emoji(text: str) -> tuple[str, list[str]]:
    """The text with a space for each emoji, some of which would pass for letters, and those emoji."""
    if not _SYMBOLS and max(text, default="") >= _KEYCAP:
        _SYMBOLS.update([*_NO_WORDS, *[chr(code) for span in _EMOJI_RANGES for code in range(*span)]])
    if _SYMBOLS.isdisjoint(text):
        return text, []
    kept: list[str] = []
    emoji: list[str] = []
    for index, char in enumerate(text):
        if char in _NO_WORDS:
            char = " "
        elif _is_flag_half(char) and emoji and len(emoji[-1]) == 1 and _is_flag_half(emoji[-1]):
            emoji[-1], char = emoji[-1] + char, " "
        elif char in _SYMBOLS or text[index + 1 : index + 2] in (_PRESENTED, _KEYCAP):
            if char > "~" or char.isdigit():
                emoji.append(char)
            char = " "
        kept.append(char)
    return "".join(kept), emoji


def grouped_numbers(text: str, marks: str) -> list[tuple[str, list[str]]]:
    """Each number such as 12,500 or 1,25,000 that one of the marks groups, with its groups."""
    found = []
    for mark in marks:
        if any(part[:2].isdigit() for part in text.split(mark)[1:]):
            for run in "".join([char if char.isdigit() or char == mark else " " for char in text]).split():
                first, *rest = groups = run.strip(mark).split(mark)
                inner = {len(group) for group in rest[:-1]}
                if (
                    rest
                    and 0 < len(first) <= 3
                    and first[0] != "0"
                    and len(rest[-1]) == 3
                    and (inner <= {3} or (inner == {2} and mark == ","))
                ):
                    found.append((mark.join(groups), groups))
    return found


def dotted_names(text: str) -> list[str]:
    """Such as `.env` and `.NET`, in lower case. `.Title` is only a member of something, called Title."""
    names = []
    parts = f" {text}".split(".")
    for before, after in zip(parts, parts[1:], strict=False):  # noqa: RUF007
        if before and before[-1] in " \"'`*([{<=:/~|$,“‘" and after[:1].isalpha() and after[0].isascii():
            ends = (at for at, char in enumerate(after) if not (char.isalnum() and char.isascii()))
            name = after[: next(ends, None)]
            if name[0].islower() or name.isupper():
                names.append("." + name.lower()[:60])
    return names
