"""Front matter, in any of its syntaxes, as flat text values. Broken blocks are read line by line."""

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
from kb.pages.properties import properties_end, read_properties

MAX_BYTES = 256 * 1024
_MAX_NESTING = 2000  # libyaml's time grows with the square of the depth

_OPENING = re.compile(r"(?:[\s\ufeff]*)(-{3,}|\+{3,}|;;;)[^\S\n]*(?:ya?ml|toml|json|#.*)?[^\S\n]*\n")
_BARE_JSON = re.compile(r'[\s\ufeff]*(\{)\s*(?:"[^"\n]*"\s*:|\}[^\S\n]*$)', re.MULTILINE)
_REST_OF_LINE = re.compile(r"[^\S\n]*\n?")
_COMMENTS = re.compile(r"(?:\s*(?:<!--.*?-->|%%.*?%%))+", re.DOTALL)
_CLOSING = {
    "-": re.compile(r"^(?:-{3,}|\.\.\.)[^\S\n]*$\n?", re.MULTILINE),
    ";": re.compile(r"^;;;[^\S\n]*$\n?", re.MULTILINE),
    "+": re.compile(r"^\+{3,}[^\S\n]*$\n?", re.MULTILINE),
}
_SAYS_PRIVATE = re.compile(
    r"""\b(?:private["']?[^\S\n]{0,40}[:=]"""
    r"""(?![^\w\n]{0,40}(?:false|no|off|0|null|n)\b|[ ~"'\r]*$(?!\n[ \t]+\w+$))"""
    r"""|visibility["']?[^\S\n]{0,40}[:=]\W{0,40}private)""",
    re.IGNORECASE | re.MULTILINE,
)
_SAYS_HIDDEN = (  # for broken blocks alone, so it is compiled when needed
    "(?im)"
    + _SAYS_PRIVATE.pattern
    + r"""|\b(?:publish(?:ed)?|public)["']?[^\S\n]{0,40}[:=]\W{0,40}(?:false|no)\b"""
    r"""|\bdraft["']?[^\S\n]{0,40}[:=]\W{0,40}(?:true|yes)\b|\btags["']?[^\S\n]{0,40}[:=].{0,500}\bprivate\b(?!-)"""
)
_BASE_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # keeps `no` and `1.10` as typed


@dataclass
class FrontMatter:
    fields: dict[str, list[str]] = field(default_factory=dict)  # lower-case keys; one value is a list of one
    syntax: Literal["yaml", "toml", "json", "properties"] | None = None  # None where the page has no block
    start: int = 0  # offset of the first key line
    stop: int = 0  # offset of the closing line
    end: int = 0  # offset of the body
    problem: str | None = None
    may_be_private: bool = False
    loaded: Any = None  # with its tables. It may hold an alias bomb, so take only what `table_at` finds
    params: dict[str, list[str]] = field(default_factory=dict)  # Hugo's; they stand in for missing keys

    def values(self, *keys: str) -> list[str]:
        return [value for key in keys for value in self.fields.get(key) or self.params.get(key, [])]

    def first(self, *keys: str) -> str | None:
        return next(iter(self.values(*keys)), None)

    def entries(self, text: str) -> list[Entry]:
        """Where each key stands in the page's text."""
        return list(find_entries(text, self.start, self.stop))


def read_front_matter(text: str) -> FrontMatter:
    """`text` has LF line ends. Never fails: trouble is named in `problem`."""
    opening = _OPENING.match(text[:1024])
    if opening:
        return _fenced(text, opening)
    if brace := _BARE_JSON.match(text[:1024]):
        return _bare_json(text, brace.start(1))
    if end := properties_end(text[:MAX_BYTES]):
        return FrontMatter(read_properties(text[:end]), "properties", 0, end, end)
    comments = _COMMENTS.match(text[:1024])
    if comments and _OPENING.match(rest := text[comments.end() : MAX_BYTES]):
        late = read_front_matter(rest)
        if re.search(_SAYS_HIDDEN, rest[: late.end]):
            return FrontMatter(problem="front matter must come before the comment", may_be_private=True)
    return FrontMatter()


def _fenced(text: str, opening: re.Match[str]) -> FrontMatter:
    fence = opening[1][0]
    matter = FrontMatter(syntax="toml" if fence == "+" else "yaml", start=opening.end())
    if closing := _CLOSING[fence].search(text, matter.start):
        matter.stop, matter.end = closing.span()
        block = text[matter.start : matter.stop]
        if fence == ";" or ((brace := _BARE_JSON.match(block)) and _json_end(block, brace.start(1))):
            matter.syntax = "json"
        return _read(text, matter, block)
    suspect = text[matter.start : matter.start + MAX_BYTES]
    matter.stop = matter.end = min(matter.start + len(leading_entries(suspect)), len(text))
    return _read(text, matter, suspect, f"it has no closing {fence * 3}")


def _bare_json(text: str, start: int) -> FrontMatter:
    """As Hugo has it: an object with no fence."""
    suspect = text[start : start + MAX_BYTES]
    length = _json_end(suspect, 0)
    if not length:  # up to a brace at the margin, else to a blank line
        ends = re.search(r"\n\}", suspect) or re.search(r"(?=\n\s*\n|\Z)", suspect)
        length = ends.end() if ends else 0
    rest = _REST_OF_LINE.match(text, stop := start + length)
    matter = FrontMatter(syntax="json", start=start, stop=stop, end=rest.end() if rest else stop)
    return _read(text, matter, suspect[:length] if length < len(suspect) else text[start:])


def _json_end(text: str, start: int) -> int:
    """0 where no JSON starts there."""
    from kb.base.json_members import DECODER

    try:
        return DECODER.raw_decode(text, start)[1]
    except (ValueError, RecursionError):
        return 0


def _read(text: str, matter: FrontMatter, suspect: str, trouble: str | None = None) -> FrontMatter:
    """`suspect` is all the text that may have been meant as front matter."""
    block = text[matter.start : matter.stop]
    try:
        if trouble:
            raise ValueError(trouble)
        if len(block.encode("utf-8", "replace")) > MAX_BYTES:
            raise ValueError("it is over 256 KiB, and was partly read")
        matter.loaded = load_table(block, matter.syntax)
        matter.fields, matter.params = (
            flat_fields(matter.loaded),
            flat_fields(table_at(matter.loaded, "params")),
        )
        # A repeated key or an open quote can swallow the line. A nested `private:` is not the page's.
        own = [block] if matter.syntax == "json" and block.count("{") == 1 else []
        matter.may_be_private = any(
            [*map(_SAYS_PRIVATE.match, block.split("\n")), *map(_SAYS_PRIVATE.search, own)]
        )
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        lines = (
            re.sub(r"(?m),[ \t]*$", "", block[:MAX_BYTES]) if matter.syntax == "json" else block[:MAX_BYTES]
        )
        matter.fields = read_key_lines(lines)
        matter.may_be_private = bool(re.search(_SAYS_HIDDEN, suspect))
        matter.problem = f"broken front matter: {_cause(error, text.count(chr(10), 0, matter.start))}"
        if not matter.fields and not matter.may_be_private and len(block) <= MAX_BYTES:
            return FrontMatter()  # a horizontal rule, then prose
    return matter


def load_table(block: str, syntax: str | None) -> Any:
    """Raises ValueError, YAMLError or RecursionError."""
    if syntax == "json":
        from kb.base.json_members import DECODER

        return DECODER.decode(
            block if block.lstrip().startswith("{") else f"{{{block}}}"
        )  # Hexo's lacks braces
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
    if line := getattr(error, "lineno", None):
        return f"{getattr(error, 'msg', '')} on line {line + lines_before}"
    return str(error).partition("\n")[0]


def table_at(loaded: Any, key: str) -> Any:
    """What a table has under a key in any letter case, or None."""
    items = loaded.items() if isinstance(loaded, dict) else ()
    return next((value for own, value in items if isinstance(own, str) and own.lower() == key), None)


def flat_fields(loaded: Any) -> dict[str, list[str]]:
    """Only scalars and lists of them, so that an alias bomb is never expanded."""
    fields: dict[str, list[str]] = {}
    for key, value in list(loaded.items())[:MAX_VALUES] if isinstance(loaded, dict) else ():
        texts = []
        for item in value[:MAX_VALUES] if isinstance(value, list) else [value]:
            if isinstance(item, list) and len(item) == 1:  # an unquoted [[wikilink]]
                item = item[0]
            if isinstance(item, bool):
                texts.append(str(item).lower())
            elif not isinstance(item, (list, dict, type(None))) and (
                text := str(item)[:MAX_VALUE_LENGTH].strip()
            ):
                texts.append(text)
        fields.setdefault(normal_key(str(key)), []).extend(texts)
    return fields
