"""What a page names that its repos could have: files, symbols, options, dependencies and versions."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from urllib.parse import unquote

from kb.base.english import is_common_word
from kb.base.names import PAGE_SUFFIXES, fold, is_timeline
from kb.base.tokens import tokenizer_for
from kb.pages.code_names import DASHED, LIKE_CODE, OWN_VERSION, VERSION_MARK, WORD, WORD_MARK, versions_in
from kb.pages.dates import find_days
from kb.pages.links import Link
from kb.pages.markdown import CODE_SPAN, Block
from kb.pages.outline import section_lines
from kb.results import Page

Mention = tuple[str, str, int]  # as written, as a name to look for, and its line

_MOST = 3000
_MOST_WORDS = 500
_MOST_LINES = 20_000
_LONGEST_LINE = 2000
_NAME = re.compile(r"(?P<name>[\w~./@$#:+-]*[\w/])[?!]?(?:\([^()]*\))?")
_PATH = re.compile(r"[\w~.@+-]*/[\w~./@+ -]*\.[A-Za-z]\w*")
_PATH_IN_TEXT = re.compile(r"(?<![\w~./@+:$}>*-])[\w~.@+-]+/[\w./@+-]*[\w/]")
_PLACEHOLDER = re.compile(r"(?<![$\w])[{<](?:[A-Z_]+|[a-z-]+)[}>]")
_MODULE = re.compile(r"(?:\bfrom|\bimport|-m) +(\w+(?:\.\w+)+)")
_PLACE_IN_FILE = re.compile(r"(?::\d+|#L\d+)(?:[-:]L?\d+)?$")
_IN_FILE = re.compile(r"(.*\.\w+)(?:::?|#)([A-Za-z_].*)")
_ADDRESS = re.compile(r"\b[a-z]+://[^\s\"'`)>]*|(?<=\]\()[^\s)]*")
_ANY_WORD = re.compile(r"(?<![\w@./-])@?[A-Za-z][\w/-]+[A-Za-z0-9](?:\.js)?(?![\w/-]|\.\w)", re.ASCII)
_ENDS_A_SENTENCE = re.compile(r"[.!?] [\s\d#>*_.-]*$")
_EXAMPLES_OWN = re.compile(
    r"\b(?:def|class|function|func|fn|const|let|var|as|for) +(\w+)|^[ \t]*([a-z]\w*) +:?= ", re.MULTILINE
)
_EXAMPLES_OPTION = re.compile(r"\w\(\s*(?:[\"']-\w[\"'], *)?[\"'](--[\w-]+)")
_YOUR = re.compile(r"\b[Yy]our\b")
# A link to a tag or a commit cannot go out of date.
_HOSTED = re.compile(
    r"https?://[\w.-]+/(?P<project>[\w./-]{3,200}?)(?:/-)?/(?:blob|tree)/(?![0-9a-f]{7,}/|v?\d)[\w.-]+/"
    r"(?P<path>[\w./@+%-]*\w)"
)
_CHANGELOGS = ("changelog", "changes", "releasenotes", "versionhistory")
# Of a repo's docs, which have no front matter to say so.
PAST_DOC = re.compile(
    r"(?:^|/)(?:change-?logs?|changes|history|news|releases|blog|adrs?|decisions|rfcs?)(?:[/.]|[-_]v?\d)"
    r"|release[-_]?notes|whats-?new|migration[-_]guide|(?:^|/)(?:upgrad|migrating|migration\.)",
    re.IGNORECASE,
)
_OPENS_A_LINE = re.compile(r"[\s>|*_+#(\[-]*")
_DONE = re.compile(r"\s*[-*+] \[[xX]\]")
_OWN_VERSION = re.compile(
    r"(?:^|\b(?P<before>[A-Za-z]+) |[^\w\s] )[`*(]*"
    r"(?P<written>(?:v|[Vv]ersion is `?)(?P<version>\d+(?:\.\d+)+))"
)
_AROUND_A_VERSION = re.compile(r"[\"'`*|(,{]")
_DATES_A_VERSION = re.compile(r"\b(?:in|since|of|from|before|after|until|to)[\s`*(]+$", re.I)


def find_mentions(
    page: Page, file: str, blocks: list[Block], shown: str, prose: str, links: list[Link]
) -> list[Mention]:
    """`shown` is the body without comments, and `prose` that without code.

    A name is a path or a symbol, unless it has a mark. `//OWNER/REPO//PATH` stands for a link to a code host.
    """
    if page.day or page.outdated or fold(page.slug) in _CHANGELOGS:  # those tell of the past
        return []
    lines = _of_the_present(page, shown)
    texts = {number: _ADDRESS.sub(" ", line[:_LONGEST_LINE]) for number, line in lines.items()}
    examples = [block for block in blocks if block.kind == "code"]
    code = {page.body_line + number for block in examples for number in range(block.start, block.end)}
    own = {a or b for block in examples for a, b in _EXAMPLES_OWN.findall(block.text)}
    spans = list(_in_code_spans({number: line for number, line in lines.items() if number not in code}))
    # Beside "your", `setup.py` is the reader's own, so a bare name can only be a symbol.
    theirs = {number + near for number, line in lines.items() if _YOUR.search(line) for near in (-1, 0, 1, 2)}
    spans = [(w, n.rpartition(".")[2] if at in theirs and "/" not in n else n, at) for w, n, at in spans]
    linked = [*_on_code_hosts(prose, page.body_line), *_in_links(file, links)]
    found = [*spans, *(mention for mention in linked if mention[2] in lines)]
    taken = {(each, line) for w, name, line in found for each in (w, name, *WORD.findall(name)[-1:])}
    found += [
        (name, name, line)
        for name, line in _in_running_text(texts, code)
        if (name, line) not in taken and not (line in code and name in own)
    ]
    found = [
        (w, os.path.normpath(f"{os.path.dirname(file)}/{name}") if name[:3] == "../" else name, at)
        for w, name, at in found
    ]
    options = {option for block in examples for option in _EXAMPLES_OPTION.findall(block.text)}
    found = [mention for mention in found if mention[1] not in options]
    kept = islice(dict.fromkeys(chain(found, _versions(texts, code))), _MOST)
    words = islice(dict.fromkeys(_words(texts, taken | {each[1:] for each in found})), _MOST_WORDS)
    return sorted([*kept, *words], key=lambda mention: mention[2])


def _of_the_present(page: Page, shown: str) -> dict[int, str]:
    """Its lines by number, but for those that tell what was, and so rightly use the names of that time."""
    lines = dict(enumerate(shown.split("\n")[:_MOST_LINES], page.body_line))
    end = page.body_line + len(lines)
    for _, heading, start in page.outline:
        if is_timeline(heading) or fold(heading) in (*_CHANGELOGS, "history") or _is_dated(heading):
            for number in range(start, min(section_lines(page.outline, start).stop, end)):
                lines.pop(number, None)
    return {
        number: line for number, line in lines.items() if line and not (_DONE.match(line) or _is_dated(line))
    }


def _is_dated(line: str) -> bool:
    return any(_OPENS_A_LINE.fullmatch(line, 0, start) for start, _, _ in find_days(line[:40])[:1])


def _in_code_spans(lines: dict[int, str]) -> Iterator[Mention]:
    for number, line in lines.items():
        for _, code in CODE_SPAN.findall(line):
            yield from ((written, name, number) for written, name in _names_in(code.strip()))


def _names_in(code: str) -> list[tuple[str, str]]:
    if not 2 <= len(code) <= 300:
        return []
    if written := _NAME.fullmatch(code):
        name = _PLACE_IN_FILE.sub("", written["name"])
        parts = _IN_FILE.fullmatch(name)
        return [(code, part) for part in (parts.groups() if parts else [name])]
    return [(code, code)] if _PATH.fullmatch(code) else []  # with spaces


def _in_running_text(lines: dict[int, str], code: set[int]) -> Iterator[tuple[str, int]]:
    """What looks like code wherever it stands: in a command, an example or a sentence."""
    for number, line in lines.items():
        names = [*_PATH_IN_TEXT.findall(line), *_MODULE.findall(line)]
        rest = _PLACEHOLDER.sub(" ", _PATH_IN_TEXT.sub(" ", line))
        names += filter(LIKE_CODE.search, WORD.findall(rest))
        names += DASHED.findall(
            rest if number in code else " ".join(span for _, span in CODE_SPAN.findall(rest))
        )
        yield from ((name, number) for name in names)


def _versions(lines: dict[int, str], code: set[int]) -> Iterator[Mention]:
    for number, line in lines.items():
        found = [each for each in versions_in(line) if each[0] != OWN_VERSION or number not in code]
        for own in () if number in code else _OWN_VERSION.finditer(line):
            if not own["before"] or (own["before"].islower() and _is_everyday(own["before"])):
                found.append((OWN_VERSION, own["version"], *own.span("written")))
        for subject, version, start, end in found:
            if not _DATES_A_VERSION.search(line, max(start - 20, 0), start):
                written = " ".join(_AROUND_A_VERSION.sub(" ", line[start:end]).split())
                yield written, f"{VERSION_MARK}{subject} {version}", number


def _words(lines: dict[int, str], taken: set[tuple[str, int]]) -> Iterator[Mention]:
    """Those that may be names: they are not everyday English, or have a capital within a sentence."""
    for number, line in lines.items():
        for word in _ANY_WORD.finditer(line):
            is_name = word[0][0].isupper() and not _ENDS_A_SENTENCE.search(f". {line[: word.start()]}"[-12:])
            if (is_name or not _is_everyday(word[0].lower())) and (word[0], number) not in taken:
                yield word[0], WORD_MARK + word[0], number


@lru_cache(maxsize=20_000)
def _is_everyday(word: str) -> bool:
    english = tokenizer_for("english")
    return english.is_stop_word(word) or is_common_word(english.stem(word))


def _on_code_hosts(prose: str, first_line: int) -> Iterator[Mention]:
    for number, line in enumerate(prose.split("\n"), first_line):
        for link in _HOSTED.finditer(line):
            yield link["path"], f"//{link['project']}//{unquote(link['path'])}", number


def _in_links(file: str, links: list[Link]) -> Iterator[Mention]:
    for link in links:
        if link.style in ("markdown", "reference", "html") and link.target:
            yield link.target, os.path.normpath(os.path.join(os.path.dirname(file), link.target)), link.line
            if "." in os.path.basename(link.target) and not link.target.lower().endswith(PAGE_SUFFIXES):
                yield link.target, link.target.lstrip("/"), link.line  # as from the repo's top
