"""What a page names that could be a file or a symbol of its repos: code spans, and links to files."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from kb.base.names import PAGE_SUFFIXES
from kb.pages.links import Link
from kb.pages.outline import PAST_ANY_LINE, timelines

_MOST = 2000
_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,3})(?!`) ?([^`\n]{2,300}?) ?\1(?!`)")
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
    file: str, shown: str, prose: str, first_line: int, links: list[Link], outline: list[tuple[int, str, int]]
) -> list[tuple[str, str, int]]:
    """Each as written, as a name to look for, and its line. `prose` is `shown` with its code blanked.

    A name is a path or a symbol. `//OWNER/REPO//PATH` stands for a link to a code host.
    """
    found = [*_in_text(shown, prose, first_line), *_in_links(file, links)]
    if _SPEAKS_TO_A_USER.search(prose):  # whose own `setup.py` it means, so a bare name can only be a symbol
        found = [(w, name if "/" in name else name.rpartition(".")[2], line) for w, name, line in found]
    history = timelines(outline)  # they tell what was, and rightly use the names of that time
    kept = (mention for mention in dict.fromkeys(found) if not any(mention[2] in lines for lines in history))
    return sorted(islice(kept, _MOST), key=lambda mention: mention[2])


def _in_text(shown: str, prose: str, first_line: int) -> Iterator[tuple[str, str, int]]:
    for number, line, bare in zip(
        range(first_line, PAST_ANY_LINE), shown.split("\n"), prose.split("\n"), strict=False
    ):
        is_code_block = not bare.strip() and not _CODE_SPAN.fullmatch(line.strip())
        for span in () if is_code_block else _CODE_SPAN.finditer(line):
            if written := _NAME.fullmatch(span[2]):
                name = _PLACE_IN_FILE.sub("", written["name"])
                parts = _IN_FILE.fullmatch(name)
                yield from ((span[2], part, number) for part in (parts.groups() if parts else [name]))
            else:  # a path with spaces, or those in a command
                paths = filter(_PATH.fullmatch, [span[2], *span[2].split()])
                yield from ((path, path, number) for path in paths)
        for link in _HOSTED.finditer(bare) if "://" in bare else ():
            yield link["path"], f"//{link['project']}//{unquote(link['path'])}", number


def _in_links(file: str, links: list[Link]) -> Iterator[tuple[str, str, int]]:
    for link in links:
        if link.style in ("markdown", "reference", "html") and link.target:
            yield link.target, os.path.normpath(os.path.join(os.path.dirname(file), link.target)), link.line
            if "." in os.path.basename(link.target) and not link.target.lower().endswith(PAGE_SUFFIXES):
                yield link.target, link.target.lstrip("/"), link.line  # as from the repo's top
