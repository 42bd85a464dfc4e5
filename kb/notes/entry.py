"""A note as Markdown in its page: prose that cannot restructure the page, and code as it came."""

import html
import re
from dataclasses import replace
from textwrap import indent

from kb.base.credentials import redacted
from kb.base.escape import code_block, escape_markdown, single_line
from kb.base.phrases import clip
from kb.pages.markdown import plain_text, split_at_code
from kb.results import REPLACED_MARK, SOURCE_MARK, Note
from kb.write.page_file import PageFile

LINK_PARTS = re.compile(r"\[[^\[\]]*\]+(?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])?")
_REPLACED_BYTES = 300
_BLOCK_MARKER = r"[#>|=~]|[-+*_](?=[-+*_ ]|$)|`(?=``)|\[(?=.*\]:)"
_OPENS_BLOCK = re.compile(rf"\A(\d{{0,9}})((?<=\d)[.)](?= )|(?<!\d)(?:{_BLOCK_MARKER}))")


def timeline_entry(note: Note, page: PageFile) -> str:
    """Without its bullet."""
    return as_item(_markdown(note, page, f"{note.created[:10]}: "))


def timeline_spellings(note: Note, page: PageFile) -> list[str]:
    """A harvest that the first release left unfinished has a note's code in one line with the rest."""
    return [timeline_entry(note, page), timeline_entry(replace(note, text=single_line(note.text)), page)]


def section_entry(note: Note, page: PageFile) -> str:
    return _markdown(note, page, "")


def as_item(markdown: str) -> str:
    """Indented to stand behind a bullet."""
    return indent(markdown, "  ").lstrip(" ")


def as_prose(text: str, page: PageFile) -> str:
    """One line, which may open a paragraph."""
    return _OPENS_BLOCK.sub(r"\1\\\2", escape_markdown(text, mdx=page.path.lower().endswith(".mdx")))


def _markdown(note: Note, page: PageFile, date: str) -> str:
    kind = "" if note.kind == "fact" else f"{note.kind.capitalize()}: "
    opening, blocks = split_at_code(note.text)
    source = f"{SOURCE_MARK}{note.source or 'note ' + note.id})"
    old = clip(plain_text(redacted(note.replaces or "")), _REPLACED_BYTES).replace("~~", "").rstrip("\\ ")
    replaced = f"{REPLACED_MARK}{old or '…'}~~" if note.replaces else ""
    parts = [as_prose(f"{date}{kind}{opening}{source}{replaced}", page)]
    for language, code, prose in blocks:
        parts += filter(None, [code_block(code, language), as_prose(prose, page)])
    return "\n\n".join(parts).encode(page.encoding, "xmlcharrefreplace").decode(page.encoding)


def wording(line: str, *, with_links: bool = True) -> str:
    """What a line says, however its page escapes it. A move may have rewritten its links."""
    text = html.unescape(line.partition(REPLACED_MARK)[0].strip().lstrip("-*+").lstrip())
    return text if with_links else LINK_PARTS.sub("[]", text)


def has_links(note: Note) -> bool:
    return bool(LINK_PARTS.search(f"{note.text} {note.source}"))


class Written:
    """The entries that a text has."""

    def __init__(self, text: str, *, with_links: bool = True) -> None:
        self._lines, self._with_links = text.split("\n"), with_links
        self._said = [wording(line, with_links=with_links) for line in self._lines]
        self._starts: dict[str, list[int]] = {}
        for at, line in enumerate(self._said):
            self._starts.setdefault(line, []).append(at)

    def times(self, entry: str) -> int:
        """In how many different spellings."""
        wanted = [wording(line, with_links=self._with_links) for line in entry.split("\n")]
        spans = (slice(at, at + len(wanted)) for at in self._starts.get(wanted[0], ()))
        return len({(*self._lines[span],) for span in spans if self._said[span] == wanted})

    def has(self, note: Note, page: PageFile) -> bool:
        """A correction is not made by an entry that only has its words."""
        if note.replaces:
            first = timeline_entry(note, page).partition("\n")[0]
            ending = first[first.rfind(REPLACED_MARK) :]
            return any(self._lines[at].endswith(ending) for at in self._starts.get(wording(first), ()))
        return any(map(self.times, timeline_spellings(note, page)))
