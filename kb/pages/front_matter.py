"""Front matter, YAML or TOML, as flat text values. Broken blocks are read line by line."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml
from frontmatter.default_handlers import YAMLHandler

from kb.pages.key_lines import (
    MAX_VALUE_LENGTH,
    MAX_VALUES,
    Entry,
    find_entries,
    leading_entries,
    normal_key,
    read_key_lines,
)

MAX_BYTES = 256 * 1024
_MAX_NESTING = 2000  # libyaml's time grows with the square of the depth

_OPENING = re.compile(r"(?:[\s\ufeff]*)(-{3,}|\+{3,})[^\S\n]*(?:ya?ml|toml|#.*)?[^\S\n]*\n")
_COMMENTS = re.compile(r"(?:\s*<!--.*?-->)+", re.DOTALL)
_CLOSING = {
    "-": re.compile(r"^(?:-{3,}|\.\.\.)[^\S\n]*$\n?", re.MULTILINE),
    "+": re.compile(r"^\+{3,}[^\S\n]*$\n?", re.MULTILINE),
}
_SAYS_PRIVATE = re.compile(
    r"""\b(?:private["']?[^\S\n]{0,40}[:=]"""
    r"""(?![^\w\n]{0,40}(?:false|no|off|0|null|n)\b|[ ~"'\r]*$(?!\n[ \t]+\w+$))"""
    r"""|visibility["']?[^\S\n]{0,40}[:=]\W{0,40}private)""",
    re.IGNORECASE | re.MULTILINE,
)
_BASE_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # keeps `no` and `1.10` as typed


@dataclass
class FrontMatter:
    fields: dict[str, list[str]] = field(default_factory=dict)  # lower-case keys; one value is a list of one
    syntax: Literal["yaml", "toml"] | None = None  # None where the page has no block
    start: int = 0  # offset of the first key line
    stop: int = 0  # offset of the closing line
    end: int = 0  # offset of the body
    problem: str | None = None
    may_be_private: bool = False

    def values(self, *keys: str) -> list[str]:
        return [value for key in keys for value in self.fields.get(key, ())]

    def first(self, *keys: str) -> str | None:
        return next(iter(self.values(*keys)), None)

    def entries(self, text: str) -> list[Entry]:
        """Where each key stands in the page's text."""
        return list(find_entries(text, self.start, self.stop))


def read_front_matter(text: str) -> FrontMatter:
    """`text` has LF line ends. Never fails: trouble is named in `problem`."""
    opening = _OPENING.match(text[:1024])
    if not opening:
        comments = _COMMENTS.match(text[:1024])
        if comments and _OPENING.match(rest := text[comments.end() : MAX_BYTES]):
            late = read_front_matter(rest)
            if _SAYS_PRIVATE.search(rest[: late.end]):
                return FrontMatter(problem="front matter must come before the comment", may_be_private=True)
        return FrontMatter()
    fence = opening[1][0]
    matter = FrontMatter(syntax="yaml" if fence == "-" else "toml", start=opening.end())
    closing = _CLOSING[fence].search(text, matter.start)
    if closing:
        matter.stop, matter.end = closing.span()
        block = suspect = text[matter.start : matter.stop]
    else:
        suspect = text[matter.start : matter.start + MAX_BYTES]
        block = leading_entries(suspect)
        matter.stop = matter.end = min(matter.start + len(block), len(text))
    try:
        if not closing:
            raise ValueError(f"it has no closing {fence * 3}")
        if len(block.encode("utf-8", "replace")) > MAX_BYTES:
            raise ValueError("it is over 256 KiB, and was partly read")
        matter.fields = _flat(_load(block, matter.syntax))
        # A repeated key or an open quote can swallow the line. A nested `private:` is not the page's.
        matter.may_be_private = any(map(_SAYS_PRIVATE.match, block.split("\n")))
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        matter.fields = read_key_lines(block[:MAX_BYTES])
        matter.may_be_private = bool(_SAYS_PRIVATE.search(suspect))
        matter.problem = f"broken front matter: {_cause(error, text.count(chr(10), 0, matter.start))}"
        if not matter.fields and not matter.may_be_private and len(block) <= MAX_BYTES:
            return FrontMatter()  # a horizontal rule, then prose
    return matter


def _load(block: str, syntax: str | None) -> dict[Any, Any]:
    if syntax == "toml":
        if any(line.partition("=")[0].count(".") > 100 for line in block.split("\n")):
            raise ValueError("it is nested too deeply")
        return tomllib.loads(block, parse_float=str)
    if block.count("[") + block.count("{") > _MAX_NESTING:
        raise ValueError("it is nested too deeply")
    loaded = YAMLHandler().load(block, Loader=_BASE_LOADER)
    if loaded and not isinstance(loaded, dict):
        raise ValueError("it is not `key: value` lines")
    return loaded or {}


def _cause(error: Exception, lines_before: int) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem} on line {error.problem_mark.line + lines_before + 1}"
    return str(error).partition("\n")[0]


def _flat(loaded: dict[Any, Any]) -> dict[str, list[str]]:
    """Only scalars and lists of them, so that an alias bomb is never expanded."""
    fields: dict[str, list[str]] = {}
    for key, value in list(loaded.items())[:MAX_VALUES]:
        texts = []
        for item in value[:MAX_VALUES] if isinstance(value, list) else [value]:
            if isinstance(item, list) and len(item) == 1:  # an unquoted [[wikilink]]
                item = item[0]
            if isinstance(item, bool):
                texts.append(str(item).lower())
            elif not isinstance(item, (list, dict)) and (text := str(item)[:MAX_VALUE_LENGTH].strip()):
                texts.append(text)
        fields.setdefault(normal_key(str(key)), []).extend(texts)
    return fields
