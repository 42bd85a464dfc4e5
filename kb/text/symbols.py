"""Emoji, grouped digits and names with a leading dot. Lookups import this, so it has no `re`."""

_PRESENTED, _KEYCAP = "\ufe0f", "\u20e3"


def _is_emoji(char: str) -> bool:
    return (
        "\u2600" <= char <= "\u27bf"
        or "\u2b00" <= char <= "\u2bff"
        or "\u231a" <= char <= "\u23fa"
        or "\U0001f000" <= char <= "\U0001faff"
        or char == "ℹ"
    )


def _is_flag_half(char: str) -> bool:
    return "\U0001f1e6" <= char <= "\U0001f1ff"


def part_emoji(text: str) -> tuple[str, list[str]]:
    """The text with a space for each emoji, some of which would pass for letters, and those emoji."""
    if max(text, default="") < "\u20e3":
        return text, []
    kept: list[str] = []
    emoji: list[str] = []
    for index, char in enumerate(text):
        if char in (_PRESENTED, _KEYCAP, "™", "℠") or "\U0001f3fb" <= char <= "\U0001f3ff":  # or a skin tone
            char = " "
        elif _is_flag_half(char) and emoji and len(emoji[-1]) == 1 and _is_flag_half(emoji[-1]):
            emoji[-1], char = emoji[-1] + char, " "
        elif _is_emoji(char) or text[index + 1 : index + 2] in (_PRESENTED, _KEYCAP):
            emoji += [char] * (char > "~" or char.isdigit())
            char = " "
        kept.append(char)
    return "".join(kept), emoji


def grouped_numbers(text: str, marks: str) -> list[tuple[str, list[str]]]:
    """Each number such as 12,500 or 1,25,000 that one of the marks groups, with its groups."""
    found = []
    for mark in marks:
        if mark in text.strip(mark) and any(map(str.isdigit, text)):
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
    """Such as `.env` and `.NET`, in lower case."""
    names = []
    parts = f" {text}".split(".")
    for before, after in zip(parts, parts[1:], strict=False):  # noqa: RUF007
        if before and before[-1] in " \"'`*([{<=:/~|$,“‘" and after[:1].isalpha() and after[0].isascii():
            ends = (at for at, char in enumerate(after) if not (char.isalnum() and char.isascii()))
            names.append("." + after[: next(ends, None)].lower()[:60])
    return names
