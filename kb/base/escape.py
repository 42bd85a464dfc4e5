"""Users' text as Markdown that cannot restructure the file it is put in."""

import re

from kb.base.encoding import well_formed

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CONTROL_BUT_TAB = re.compile(f"(?!\t){_CONTROL.pattern}")
_CODE_SPAN = r"(?<![`\\])(?P<fence>`{1,3})(?!`).{1,1000}?(?<!`)(?P=fence)(?!`)"
# Tags, comments and template calls can reach past the end of their line. An autolink cannot.
_OPENER = r"<(?!https?://)(?=[A-Za-z!/?])|%(?=%)|\{(?=\{[<%]|%)"
_IN_MARKDOWN = re.compile(f"{_CODE_SPAN}|{_OPENER}")
_IN_MDX = re.compile(f"{_CODE_SPAN}|%(?=%)|[<{{]")
_REFERENCES = {"<": "&lt;", "%": "&#37;", "{": "&#123;"}


def single_line(text: str) -> str:
    return _CONTROL.sub("\ufffd", " ".join(well_formed(text).split()))


def escape_markdown(text: str, *, mdx: bool = False) -> str:
    """One line that may follow other text. Emphasis, code and links still work."""
    pattern = _IN_MDX if mdx else _IN_MARKDOWN
    return pattern.sub(lambda match: _REFERENCES.get(match[0], match[0]), single_line(text))


def code_span(text: str) -> str:
    text = _CONTROL.sub("\ufffd", well_formed(text))
    fence = "`" * (_longest_ticks(text) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def code_block(code: str, language: str) -> str:
    lines = [_CONTROL_BUT_TAB.sub("\ufffd", line) for line in well_formed(code).rstrip("\n").split("\n")]
    fence = "`" * max(3, _longest_ticks(code) + 1)
    return "\n".join([fence + re.sub(r"[^\w+#.-].*", "", language.strip()), *lines, fence])


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def escape_at_signs(text: str) -> str:
    """Gemini CLI reads `@name` in a prompt as a file to attach. To a shell, `\\@` is still `@`."""
    return text.replace("\\@", "@").replace("@", "\\@")
