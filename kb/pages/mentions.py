"""What a page names that could be a file or a symbol of its repos: code spans, and links to files."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from kb.base.names import PAGE_SUFFIXES
from kb.pages.links import Link
from kb.pages.markdown import CODE_SPAN, Block
from kb.pages.outline import Outline, timelines

_MOST = 2000
_NAME = re.compile(r"(?P<name>[\w~./@$#:+-]*[\w/])[?!]?(?:\([^()]*\))?")
_PATH = re.compile(r"[\w~.@+-]*/[\w~./@+ -]*\.[A-Za-z]\w*")
_PLACE_IN_FILE = re.compile(r"(?::\d+|#L\d+)(?:[-:]L?\d+)?$")
_IN_FILE = re.compile(r"(.*\.\w+)(?:::?|#)([A-Za-z_].*)")
_SPEAKS_TO_A_USER = re.compile(r"\b[Yy]our\b")
# A link to a tag or a commit cannot go out of date.
_HOSTED = re.compile(
    r"https?://[\w.-]+/(?P<project>[\w./-]{3,200}?)(?:/-)?/(?:blob|tree)/(?![0-9a-f]{7,}/|v?\d)[\w.-]+/"
    r"(?P<path>[\w./@+%-]*\w)"
)


def find_mentions(
    file: str, blocks: list[Block], prose: str, first_line: int, links: list[Link], outline: Outline
) -> list[tuple[str, str, int]]:
    """Each as written, as a name to look for, and its line. `prose` has no code or comments.

    A name is a path or a symbol. `//OWNER/REPO//PATH` stands for a link to a code host.
    """
    found = [*_in_code_spans(blocks, first_line), *_on_code_hosts(prose, first_line), *_in_links(file, links)]
    if _SPEAKS_TO_A_USER.search(prose):  # whose own `setup.py` it means, so a bare name can only be a symbol
        found = [(w, name if "/" in name else name.rpartition(".")[2], line) for w, name, line in found]
    history = timelines(outline)  # they tell what was, and rightly use the names of that time
    kept = (mention for mention in dict.fromkeys(found) if not any(mention[2] in lines for lines in history))
    return sorted(islice(kept, _MOST), key=lambda mention: mention[2])


def _in_code_spans(blocks: list[Block], first_line: int) -> Iterator[tuple[str, str, int]]:
    for block in blocks:
        if block.kind != "code" and "`" in block.text:
            for number, line in enumerate(block.text.split("\n"), first_line + block.start):
                for _, code in CODE_SPAN.findall(line):
                    yield from ((written, name, number) for written, name in _names_in(code.strip()))


def _names_in(code: str) -> list[tuple[str, str]]:
    if not 2 <= len(code) <= 300:
        return []
    if written := _NAME.fullmatch(code):
        name = _PLACE_IN_FILE.sub("", written["name"])
        parts = _IN_FILE.fullmatch(name)
        return [(code, part) for part in (parts.groups() if parts else [name])]
    # A path with spaces, or those in a command.
    return [(path, path) for path in (code, *code.split()) if _PATH.fullmatch(path)]


def _on_code_hosts(prose: str, first_line: int) -> Iterator[tuple[str, str, int]]:
    for number, line in enumerate(prose.split("\n"), first_line):
        for link in _HOSTED.finditer(line):
            yield link["path"], f"//{link['project']}//{unquote(link['path'])}", number


def _in_links(file: str, links: list[Link]) -> Iterator[tuple[str, str, int]]:
    for link in links:
        if link.style in ("markdown", "reference", "html") and link.target:
            yield link.target, os.path.normpath(os.path.join(os.path.dirname(file), link.target)), link.line
            if "." in os.path.basename(link.target) and not link.target.lower().endswith(PAGE_SUFFIXES):
                yield link.target, link.target.lstrip("/"), link.line  # as from the repo's top
