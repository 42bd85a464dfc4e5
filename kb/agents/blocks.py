"""kb's own lines in someone else's text file, between two marker comments."""

import re


def with_block(text: str, label: str, body: str | None, comment: str = "# {}") -> str:
    """`text` with the block added or replaced where it stands; for None, taken out."""
    begin, end = (comment.format(f"kb setup: {edge} {label}") for edge in ("begin", "end"))
    marks = list(re.finditer(rf"^(?:({re.escape(begin)})|{re.escape(end)})[ \t\r]*$\n?", text, re.MULTILINE))
    if [bool(mark[1]) for mark in marks] != [True, False] * (len(marks) // 2):
        raise ValueError(f"the lines `{begin}` and `{end}` do not pair up")
    block = "" if body is None else f"{begin}\n{body.rstrip()}\n{end}\n"
    if not marks:
        return text + "\n" + block if text and block else text + block
    for first, last in reversed(list(zip(marks[::2], marks[1::2], strict=True))):
        before, after = text[: first.start()], text[last.end() :]
        if block and first is marks[0]:
            text = before + block + after
        elif before.endswith("\n\n") or not after:
            text = before.removesuffix("\n") + after  # the line end that came with the block
        else:
            text = before + (after if before else after.removeprefix("\n"))
    return text


def without_blocks(text: str) -> str:
    """What the file's owner wrote."""
    return re.sub(r"(?m)^.*kb setup: begin (?s:.*?)kb setup: end .*$", "", text)
