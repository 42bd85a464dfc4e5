"""Front matter, in any of its syntaxes, as flat text values. Broken blocks are read line by line."""

import re
import tomllib
from dataclasses import dataclass, field
from json import JSONDecoder
from typing import Any, Literal

import yaml
from frontmatter import detect_format
from frontmatter.default_handlers import BaseHandler, JSONHandler, YAMLHandler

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

_BARE_JSON = re.compile(r'[\s\ufeff]*(\{)\s*(?:"[^"\n]*"\s*:|\}[^\S\n]*$)', re.MULTILINE)
_REST_OF_LINE = re.compile(r"[^\S\n]*\n?")
_COMMENTS = re.compile(r"(?:\s*(?:<!--.*?-->|%%.*?%%))+", re.DOTALL)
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
_QUOTED = r"""[:=,\[{-][ \t]*+(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+')"""
_COMMENT = {
    "yaml": re.compile(rf"{_QUOTED}|(?P<comment>(?:^|[ \t])#.*)", re.MULTILINE),
    "toml": re.compile(rf"{_QUOTED}|(?P<comment>[ \t]?#.*)"),
}
_BASE_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # keeps `no` and `1.10` as typed

Syntax = Literal["yaml", "toml", "json", "properties"]


def _handler(opening: str, closing: str, delimiter: str) -> Any:
    """The stock ones miss a block after a BOM, and their fences swallow empty lines, which shifts offsets."""
    first = rf"\A[\s\ufeff]{{0,1000}}+{opening}[^\S\n]*+(?:ya?ml|toml|json|#.*+)?[^\S\n]*+\n"
    return BaseHandler(re.compile(rf"{first}|(?<=\n)(?:{closing})[^\S\n]*+(?:\n|\Z)"), delimiter, delimiter)


_FENCED: dict[Any, Syntax] = {
    _handler("-{3,}+", r"-{3,}+|\.\.\.", "---"): "yaml",
    _handler(r"\+{3,}+", r"\+{3,}+", "+++"): "toml",
    _handler(";;;", ";;;", ";;;"): "json",
}


@dataclass
class FrontMatter:
    fields: dict[str, list[str]] = field(default_factory=dict)  # lower-case keys; one value is a list of one
    syntax: Syntax | None = None  # None where the page has no block
    start: int = 0  # offset of the first key line
    stop: int = 0  # offset of the closing line
    end: int = 0  # offset of the body
    problem: str | None = None
    may_be_private: bool = False
    loaded: Any = None  # with its tables. It may hold an alias bomb, so take only what `table_at` finds
    params: dict[str, list[str]] = field(default_factory=dict)  # Hugo's; used where a key is missing

    def values(self, *keys: str) -> list[str]:
        return [value for key in keys for value in self.fields.get(key) or self.params.get(key, [])]

    def first(self, *keys: str) -> str | None:
        return next(iter(self.values(*keys)), None)

    def comments(self, text: str) -> list[tuple[int, int]]:
        """Their spans in the page's text. A `#` that could open one counts, even inside folded text."""
        if self.syntax not in _COMMENT or "#" not in text[: self.stop]:
            return []
        found = _COMMENT[self.syntax].finditer(text, 0, self.stop)
        return [match.span("comment") for match in found if match["comment"]]

    def entries(self, text: str) -> list[Entry]:
        """Where each key stands in the page's text."""
        return list(find_entries(text, self.start, self.stop))


def read_front_matter(text: str) -> FrontMatter:
    """`text` has LF line ends. Never fails: trouble is named in `problem`."""
    if handler := detect_format(text, _FENCED):
        return _fenced(text, handler)
    if brace := _BARE_JSON.match(text[:1024]):
        return _bare_json(text, brace.start(1))
    if end := properties_end(text[:MAX_BYTES]):
        return FrontMatter(read_properties(text[:end]), "properties", 0, end, end)
    comments = _COMMENTS.match(text[:1024])
    if comments and detect_format(rest := text[comments.end() : MAX_BYTES], _FENCED):
        late = read_front_matter(rest)
        if re.search(_SAYS_HIDDEN, rest[: late.end]):
            return FrontMatter(problem="front matter must come before the comment", may_be_private=True)
    return FrontMatter()


def _fenced(text: str, handler: Any) -> FrontMatter:
    matter = FrontMatter(syntax=_FENCED[handler], start=handler.FM_BOUNDARY.match(text).end())
    try:
        block, body = handler.split(text)
    except ValueError:
        suspect = text[matter.start : matter.start + MAX_BYTES]
        matter.stop = matter.end = min(matter.start + len(leading_entries(suspect)), len(text))
        return _read(text, matter, suspect, f"it has no closing {handler.END_DELIMITER}")
    matter.stop, matter.end = matter.start + len(block), len(text) - len(body)
    if (brace := _BARE_JSON.match(block)) and _json_end(block, brace.start(1)):
        matter.syntax = "json"
    return _read(text, matter, block)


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
    try:
        return JSONDecoder(parse_int=str).raw_decode(text, start)[1]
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
        matter.fields = flat_fields(matter.loaded)
        matter.params = flat_fields(table_at(matter.loaded, "params"))
        # A repeated key or an open quote can swallow the line. A nested `private:` is not the page's.
        own = [block] if matter.syntax == "json" and block.count("{") == 1 else []
        matter.may_be_private = any(
            [*map(_SAYS_PRIVATE.match, block.split("\n")), *map(_SAYS_PRIVATE.search, own)]
        )
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        lines = block[:MAX_BYTES]
        matter.fields = read_key_lines(
            re.sub(r"(?m),[ \t]*$", "", lines) if matter.syntax == "json" else lines
        )
        matter.may_be_private = bool(re.search(_SAYS_HIDDEN, suspect))
        matter.problem = f"broken front matter: {_cause(error, text.count(chr(10), 0, matter.start))}"
        if not matter.fields and not matter.may_be_private and len(block) <= MAX_BYTES:
            return FrontMatter()  # a horizontal rule, then prose
    return matter


def load_table(block: str, syntax: str | None) -> Any:
    """Raises ValueError, YAMLError or RecursionError."""
    if syntax == "json":
        braced = block if block.lstrip().startswith("{") else f"{{{block}}}"  # Hexo's lacks braces
        return JSONHandler().load(braced, parse_int=str, parse_float=str)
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
