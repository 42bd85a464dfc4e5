"""Definitions in a patch, in any language: which went, and what took their place."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

_PROSE_AND_DATA = (
    "*.md *.mdx *.markdown *.rst *.txt *.adoc *.lock *-lock.* *.min.js *.map *.svg *.snap changelog*"
    " *.jsonl *.csv *.log"
)
NOT_CODE = [f":(exclude,icase){glob}" for glob in _PROSE_AND_DATA.split()]
# Their files stand for a user's own, and only use what the project defines.
SAMPLES = re.compile(
    r"(?:^|/)_*(?:test|spec|fixture|example|sample|demo|playground|template|vendor)[\w-]*/|[._]test\.", re.I
)

_SYMBOL = re.compile(r"(?:[\w$]+(?:\.|::|#))*([A-Za-z_$][\w$]{2,})|(--[a-z][\w-]+)", re.ASCII)
_WORD = re.compile(r"--[a-z][\w-]+|[A-Za-z_$][\w$]*", re.ASCII)
_COMMENT = re.compile(r"\s*(?:#(?!\s*define)|//|/\*|\*\s|--\s|<!--)")
_KEYWORD = r"defp?|class|function\*?|func(?: \([^()]*\))?|fn|fun|sub|struct|enum|interface|trait|type|define"
_DECLARES = re.compile(rf"\b(?:{_KEYWORD}) +(?:self\.)?$")
_MODIFIER = r"export|pub(?:\(\w+\))?|public|protected|static|final|readonly|async|const|let|var|val"
_BEGINS_A_LINE = re.compile(rf"\s*(?:(?:{_MODIFIER}) +)*(?:self\.)?$")
_IS_LOCAL = re.compile(r"\s+(?:const|let|var|val) +$")
_HAS_A_TYPE = re.compile(r"\s*(?!return|await|new|else|throw|yield)(?:[\w:<>,\[\]*&]+ +)+[*&]?$")
_IS_GIVEN_A_VALUE = re.compile(r"\??\s*(?::(?!:)|=(?![=>]))")
_OPENS_A_BODY = re.compile(r"(?:<.*>)?\([^;]*\)[^;()=]*\{\s*$")
_LIKE_CODE = re.compile(r"[a-z][A-Z]|\w_\w")
_SMALL_HUNK = 4  # lines
_ALIKE = 0.7


def symbol_of(name: str) -> str | None:
    """The last part of a name such as `Client.send`."""
    match = _SYMBOL.fullmatch(name)
    return match and (match[1] or match[2])


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def removed_definitions(patch: str, symbols: set[str]) -> Iterator[tuple[str, str | None]]:
    """Each with the name that replaced it, if one did. The patch has no lines of context."""
    files = [file.split("\n@@ ") for file in f"\n{patch}".split("\ndiff --git ")]
    own = (hunks for header, *hunks in files if not SAMPLES.search(header.partition("\n")[0]))
    hunks = [hunk.split("\n")[1:] for hunks in own for hunk in hunks]
    found: dict[str, str | None] = {}
    had = {word for hunk in hunks for line in hunk if line[:1] == "-" for word in _WORD.findall(line)}
    for hunk in hunks:
        removed, added = ([line[1:500] for line in hunk if line[:1] == sign] for sign in "-+")
        for old, lead in _definitions(removed):
            if old in symbols and not found.get(old):
                new = [name for name, its_lead in _definitions(added) if its_lead == lead and name not in had]
                found[old] = _successor(old, new, len(removed) <= _SMALL_HUNK and len(added) <= _SMALL_HUNK)
    return iter(found.items())


def _definitions(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each name, with what stands before it."""
    for line in lines:
        for word in () if is_comment(line) else _WORD.finditer(line):
            if _is_defined(line[: word.start()], word[0], line[word.end() :]):
                yield word[0], line[: word.start()].strip()


def _is_defined(before: str, name: str, after: str) -> bool:
    is_setting = name.startswith("--") or (name.isupper() and "_" in name.strip("_"))
    if is_setting and before.endswith(("'", '"', "env.")):  # a flag or a variable exists by being read
        return True
    if _DECLARES.search(before):
        return "import " not in before and not after.rstrip().endswith(",")
    if not _LIKE_CODE.search(name) or (_IS_LOCAL.match(before) and not is_setting):
        return False
    if _BEGINS_A_LINE.match(before) and _IS_GIVEN_A_VALUE.match(after):
        return not after.rstrip().endswith(",")  # else it is an argument, or a key of someone else's options
    return bool((_BEGINS_A_LINE.match(before) or _HAS_A_TYPE.match(before)) and _OPENS_A_BODY.match(after))


def _successor(old: str, candidates: list[str], is_small: bool) -> str | None:
    """In a small change the body stayed, so the one new name is it. In a large one, it must be alike."""
    if is_small and len(candidates) == 1:
        return candidates[0]
    likeness, new = max(
        ((SequenceMatcher(None, old, new).ratio(), new) for new in candidates), default=(0, None)
    )
    return new if likeness >= _ALIKE else None
