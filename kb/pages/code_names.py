"""Names and versions as code writes them, read alike in a page and in a repo."""

import re
from collections.abc import Iterator

# What opens a mention's name, where that is no path or symbol.
WORD_MARK = "?"  # any word, which may be a dependency's name
VERSION_MARK = "="  # then a subject, a space and a version
OWN_VERSION = "version"  # as a subject

WORD = re.compile(r"(?<![\w-])--[a-z][\w-]*\w|[A-Za-z_]\w*", re.ASCII)
DASHED = re.compile(r"(?<![\w-])[a-z][a-z0-9]*(?:-[a-z0-9]+)+(?![\w-])")
LIKE_CODE = re.compile(r"^--|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z0-9]_[A-Za-z0-9]")

_VERSION = re.compile(
    r"(?<![\w@./-])(?P<subject>[@A-Za-z][\w@./-]{0,80}?)(?:\[[\w, -]*\])?"
    r"(?:[\s\"'`*|:=@(,{]{1,30}+(?:version|v)\b)?[\s\"'`*|:=@(,{<>~^≥]{1,30}+v?"
    r"(?P<version>\d{1,4}(?:\.\d+){0,3})(?!\d|\.\d|,\d|%)",
    re.I | re.ASCII,
)
_AROUND_A_SUBJECT = re.compile(r"^requires-|-version$|(?<=\w{3})\.?js$|(?<=^go)lang$|/v\d+$")


def versions_in(line: str) -> Iterator[tuple[str, str, int, int]]:
    """Each subject and its number, with where they stand, as in `Python 3.11` or `"react": "^18"`."""
    for match in _VERSION.finditer(line):
        yield package_name(match["subject"]), match["version"], *match.span()


def package_name(written: str) -> str:
    """The same for `Node.js` and `node`, or `rust-version` and `Rust`."""
    return _AROUND_A_SUBJECT.sub("", written.lower().replace("_", "-")).strip("-")
