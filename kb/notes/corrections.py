"""A note that says what it replaces: where that text stands, and what it becomes."""

import re
from bisect import bisect_right

from kb.base.credentials import redacted
from kb.base.escape import single_line
from kb.base.names import file_stem
from kb.base.phrases import clip
from kb.errors import Refused
from kb.index.reader import Reader
from kb.notes.entry import LINK_PARTS, as_prose
from kb.notes.nearest import is_mid_word
from kb.pages.body import hidden_spans
from kb.pages.markdown import outside_code, split_at_code
from kb.pages.outline import timelines
from kb.pages.parse import parse_page
from kb.pages.pieces import MARKER, QUOTE
from kb.results import REPLACED_MARK
from kb.search.resolve import locate
from kb.write.body import line_offsets
from kb.write.page_file import Edit, PageFile
from kb.write.replace import NearMatch

_REPLACED = re.compile(re.escape(REPLACED_MARK) + ".*")
_LEAD = re.compile(rf"{QUOTE.pattern}(?:{MARKER.pattern}|#{{1,6}} )?")
_LATER_BLOCK = re.compile(r"\n\s*(?:\n|[-+*>|#`~]|\d+[.)] )")
_AROUND_BYTES = 80
_STOPS = (".", "!", "?", "。")


class Correctable:
    """A page, in which to find texts. What readers never see, or what has been replaced, does not count."""

    def __init__(self, reader: Reader, page: PageFile) -> None:
        self._reader, self._page = reader, page
        self.parsed = parsed = parse_page(reader.config, page.path, page.text)
        self._offsets, self._history = line_offsets(page.text), timelines(parsed.page.outline)
        unseen = hidden_spans(reader.config.dialect, page.path, page.text, reader.is_public)
        searched = list(page.text)
        for start, end in [*unseen, *(match.span() for match in _REPLACED.finditer(page.text))]:
            searched[start:end] = "\0" * (end - start)
        self._searched = "".join(searched)
        self._prose = outside_code(parsed.body, parsed.blocks).rjust(len(page.text))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._offsets, offset)

    def is_history(self, offset: int) -> bool:
        return any(self.line_at(offset) in lines for lines in self._history)

    def place_of(self, old: str, in_history: bool | None = None) -> tuple[int, int]:
        """However it is wrapped. The Timeline repeats what the page says, so it counts last."""
        found = self._places(old)
        history = [span for span in found if self.is_history(span[0])]
        current = [span for span in found if span not in history]
        found = (current or history) if in_history is None else history if in_history else current
        if not found:
            raise Refused("no-match", f"{self._page.path} does not have that text")
        if len(found) > 1:
            lines = ", ".join(str(self.line_at(start)) for start, _ in found[:10])
            raise Refused("ambiguous", f"{self._page.path} has that text more than once (lines: {lines})")
        return found[0]

    def edit_for(self, span: tuple[int, int], text: str) -> tuple[Edit, bool]:
        """With whether it is plain prose. In place of markup, code or a field, the text stays as it is."""
        (start, end), page = span, self._page
        line_start = self._offsets[self.line_at(start) - 1]
        lead = _LEAD.match(page.text, line_start)
        if lead and start < lead.end() < end:  # the bullet, quote or heading stays one
            start, text = lead.end(), _LEAD.sub("", text, count=1)
        old = page.text[start:end]
        is_code = self._prose[start:end].isspace()
        if is_code or _LATER_BLOCK.search(old) or as_prose(old, page) != single_line(old):
            return Edit(start, end, text), False
        words = as_prose(split_at_code(text)[0], page)
        if "|" not in old and page.text[line_start:start].lstrip("> \t").startswith("|"):
            words = re.sub(r"(?<!\\)\|", r"\|", words)
        if old.endswith((".", "。")) and words and not words.endswith(_STOPS):
            words = words.removesuffix(":") + old[-1]
        elif page.text.startswith(_STOPS, end):
            words = words.rstrip(".。")
        return Edit(start, end, words or single_line(text)), bool(words)

    def preview(self, span: tuple[int, int], text: str) -> NearMatch:
        """The new words, with a little of their line on each side."""
        edit, line = self.edit_for(span, text)[0], self.line_at(span[0])
        before = self._searched[self._offsets[line - 1] : edit.start]
        after = self._searched[edit.end :].partition("\n")[0]
        before, after = (redacted(part.replace("\0", "")) for part in (before, after))
        shown = clip(before[::-1], _AROUND_BYTES)[::-1] + edit.text + clip(after, _AROUND_BYTES)
        return NearMatch(line=line, text=shown)

    def _places(self, old: str) -> list[tuple[int, int]]:
        """A move may have rewritten its links since."""
        exact = self._matches(_however_wrapped(old))
        if exact or not LINK_PARTS.search(old):
            return exact
        relinked = self._matches(LINK_PARTS.pattern.join(map(_however_wrapped, LINK_PARTS.split(old))))
        pages = self._linked_pages(old)
        return [
            span for span in relinked if pages and self._linked_pages(self._searched[slice(*span)]) == pages
        ]

    def _matches(self, pattern: str) -> list[tuple[int, int]]:
        text, spans = self._searched, (match.span() for match in re.finditer(pattern, self._searched))
        return [span for span in spans if not any(_is_within_word(text, at) for at in span)]

    def _linked_pages(self, text: str) -> list[object]:
        links = parse_page(self._reader.config, self._page.path, text).links
        names = (file_stem(link.target) for link in links)
        return [[match.page.path for match in locate(self._reader, name)[0]] or name for name in names]


def _however_wrapped(text: str) -> str:
    return r"\s+(?:> ?)*".join(map(re.escape, re.split(r"\s+", text)))


def _is_within_word(text: str, at: int) -> bool:
    """Or within a number such as 5.5."""
    around = text[max(at - 2, 0) : at].rjust(2) + text[at : at + 2]
    return is_mid_word(around[1], around[2:3]) or bool(re.match(r"\d[.,]\d|.\d[.,]\d", around))
