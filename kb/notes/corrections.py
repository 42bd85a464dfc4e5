"""A note that says what it replaces: where that text stands, and what it becomes."""

import re
from bisect import bisect_right

from kb.base.credentials import redacted
from kb.base.escape import single_line
from kb.base.names import file_stem
from kb.base.phrases import clip
from kb.base.readings import checksum
from kb.base.tokens import is_unspaced
from kb.errors import Refused
from kb.index.reader import Reader
from kb.notes.entry import LINK_PARTS, as_prose
from kb.notes.nearest import is_mid_word, telling_stems
from kb.pages.body import hidden_spans
from kb.pages.markdown import outside_code, split_at_code
from kb.pages.outline import timelines
from kb.pages.parse import parse_page
from kb.pages.pieces import MARKER, QUOTE
from kb.pages.unshown import Span
from kb.results import REPLACED_MARK
from kb.search.resolve import locate
from kb.write.body import line_offsets
from kb.write.page_file import Edit, PageFile
from kb.write.replace import NearMatch

_REPLACED = re.compile(re.escape(REPLACED_MARK) + ".*")
_LEAD = re.compile(rf"{QUOTE.pattern}(?:{MARKER.pattern}|#{{1,6}} )?")
_LATER_BLOCK = re.compile(r"\n\s*(?:\n|[-+*>|#`~]|\d+[.)] )")
_BREAK = re.compile(r"[.!?]\s|。|\n(?![^\W\d])")  # of a sentence; a line that starts with a word goes on
_QUOTED_LINE = re.compile(r"\n[ \t]*(?:> ?)+")
_BAR = re.compile(r"(?<!\\)\|")
_SENTENCE = 200  # characters each way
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

    def find(self, old: str, place: str | None = None) -> Span:
        """However it is wrapped. The Timeline repeats what the page says, so it counts last.

        With the `place` that it had, it must still be in much the same sentence.
        """
        found = self._spans_of(old)
        if place is None:
            found = [span for span in found if not self._is_history(span)] or found
        else:
            found = [span for span in found if _is_alike(place, self.place_of(span))]
        if not found:
            raise Refused("no-match", f"{self._page.path} does not have that text")
        if len(found) > 1:
            lines = ", ".join(str(self.line_at(start)) for start, _ in found[:10])
            raise Refused(
                "ambiguous",
                f"{self._page.path} has that text more than once (lines: {lines}). Give more of its words",
            )
        return found[0]

    def place_of(self, span: Span) -> str:
        """The part of the page, and checksums of the other words of its sentence."""
        start, end = span
        before, after = (
            self._searched[max(0, start - _SENTENCE) : start],
            self._searched[end : end + _SENTENCE],
        )
        around = [
            _BREAK.split(before)[-1],
            "" if self._searched[end - 1] in _STOPS else _BREAK.split(after)[0],
        ]
        stems = telling_stems(self._reader.tokenizer, LINK_PARTS.sub(" ", " ".join(around)))
        sums = sorted(f"{checksum(stem):x}" for stem in stems if stem.isalpha())
        return " ".join(["timeline" if self._is_history(span) else "text", *sums])

    def edit_for(self, span: Span, old: str, text: str) -> tuple[Edit, bool]:
        """With whether it is plain prose. In place of markup, code or a field, the text stays as it is."""
        (start, end), page = span, self._page
        # As a move has rewritten them.
        links = dict(zip(LINK_PARTS.findall(old), LINK_PARTS.findall(page.text[start:end]), strict=False))
        text = LINK_PARTS.sub(lambda link: links.get(link[0], link[0]), text)
        line_start = self._offsets[self.line_at(start) - 1]
        lead, is_code = _LEAD.match(page.text, line_start), self._prose[start:end].isspace()
        if lead and start < lead.end() < end and not is_code:  # the bullet, quote or heading stays one
            start, text = lead.end(), _LEAD.sub("", text, count=1)
        old, is_row = page.text[start:end], page.text[line_start:end].lstrip("> \t").startswith("|")
        if is_row and not is_code and "|" in old and "\n" not in old + text and _bars(old) != _bars(text):
            raise Refused(
                "ambiguous", "a table's row must keep its cells. Replace one cell, or give them all"
            )
        bare = _QUOTED_LINE.sub("\n", old) if page.text[line_start:start].lstrip().startswith(">") else old
        if is_code or _LATER_BLOCK.search(bare) or as_prose(bare, page) != single_line(bare):
            return Edit(start, end, text), False
        if split_at_code(text)[1]:
            if start != line_start or page.text[end : end + 1].strip():
                raise Refused("ambiguous", "a block of code can only replace whole lines, outside a list")
            return Edit(start, end, text), False
        if "\n" in old and "\n" in text:
            return Edit(start, end, text), False
        words = as_prose(text, page)
        if is_row and "|" not in old:
            words = _BAR.sub(r"\|", words)
        if old.endswith((".", "。")) and not words.endswith(_STOPS):
            words = words.removesuffix(":") + old[-1]
        elif page.text.startswith(_STOPS, end):
            words = words.rstrip(".。")
        return Edit(start, end, words), True

    def preview(self, span: Span, old: str, text: str) -> NearMatch:
        """The new words, with a little of their line on each side."""
        edit, line = self.edit_for(span, old, text)[0], self.line_at(span[0])
        before = self._searched[self._offsets[line - 1] : edit.start]
        after = self._searched[edit.end :].partition("\n")[0]
        before, after = (redacted(part.replace("\0", "")) for part in (before, after))
        shown = clip(before[::-1], _AROUND_BYTES)[::-1] + edit.text + clip(after, _AROUND_BYTES)
        return NearMatch(line=line, text=shown)

    def _is_history(self, span: Span) -> bool:
        return any(self.line_at(span[0]) in lines for lines in self._history)

    def _spans_of(self, old: str) -> list[Span]:
        """A move may have rewritten its links since."""
        exact = self._matches(_however_wrapped(old))
        if exact or not LINK_PARTS.search(old):
            return exact
        relinked = self._matches(LINK_PARTS.pattern.join(map(_however_wrapped, LINK_PARTS.split(old))))
        pages = self._linked_pages(old)
        return [
            span for span in relinked if pages and self._linked_pages(self._searched[slice(*span)]) == pages
        ]

    def _matches(self, pattern: str) -> list[Span]:
        text, spans = self._searched, (match.span() for match in re.finditer(pattern, self._searched))
        return [span for span in spans if not any(_is_within_word(text, at) for at in span)]

    def _linked_pages(self, text: str) -> list[object]:
        links = parse_page(self._reader.config, self._page.path, text).links
        names = (file_stem(link.target) for link in links)
        return [[match.page.path for match in locate(self._reader, name)[0]] or name for name in names]


def _however_wrapped(text: str) -> str:
    """A script without spaces may break its line anywhere."""
    words = (
        "".join(re.escape(char) + (r"\n?" if is_unspaced(char) else "") for char in word).removesuffix(r"\n?")
        for word in re.split(r"\s+", text)
    )
    return r"\s+(?:> ?)*".join(words)


def _is_alike(place: str, other: str) -> bool:
    (part, *sums), (its_part, *its_sums) = place.split(" "), other.split(" ")
    return part == its_part and 2 * len({*sums} & {*its_sums}) >= len(sums)


def _bars(row: str) -> int:
    return len(_BAR.findall(row))


def _is_within_word(text: str, at: int) -> bool:
    """Or within a number such as 5.5."""
    around = text[max(at - 2, 0) : at].rjust(2) + text[at : at + 2]
    return is_mid_word(around[1], around[2:3]) or bool(re.match(r"\d[.,]\d|.\d[.,]\d", around))
