"""Rewriting a page's links so that each leads where it did before one move."""

import os
import posixpath
import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from kb.edits.page_file import Edit, PageFile
from kb.errors import Refused
from kb.index.reader import Reader
from kb.lookup.links import LinkResolver
from kb.moves.link_style import as_written, relative, targets, way_of_naming
from kb.moves.results import LinkChange
from kb.pages.links import Link
from kb.pages.markdown import without_code
from kb.pages.parse import ParsedPage, parse_page
from kb.text.names import own_name

_HTML_SOURCE = re.compile(r"""<\w[^<>]{0,500}?\s(?:src|href|poster)=["']([^"'#?:<>/][^"'#?:<>]*)["'#?]""")


class Relinker:
    """The page at `old` is at `new` in `after`. `new_fragment` follows the headings of a merged page."""

    def __init__(
        self, before: Reader, after: Reader, old: str, new: str, new_fragment: Callable[[Link], str] | None
    ) -> None:
        self._config = before.config
        self._before, self._after = LinkResolver(before), LinkResolver(after)
        self._old, self._new = old, new
        self._new_fragment = new_fragment

    def concerns(self, source: str, style: str, target: str) -> bool:
        """Whether a link in a page that stays may need rewriting."""
        page = self._before.resolve(source, style, target)
        return page is not None and (page.path == self._old or not self.holds(source, style, target))

    def holds(self, source: str, style: str, target: str) -> bool:
        """Whether a link leads to the same content if it is left alone."""
        page = self._before.resolve(source, style, target)
        return page is None or self._leads(self._moved(source), style, target) == self._moved(page.path)

    def rewrite(self, file: PageFile, parsed: ParsedPage) -> tuple[PageFile, list[LinkChange]]:
        source, text = parsed.page.path, file.text
        edits, expected = [], []
        for link in parsed.links:
            target, fragment = self._retarget(link, source)
            expected.append(target)
            if target != link.target:
                edits.append(Edit(link.start, link.end, as_written(target, link, text)))
            if fragment != link.fragment:
                edits.append(_fragment_edit(link, text, fragment))
        if source == self._old:
            edits += self._html_edits(parsed)
        if not edits:
            return file, []
        rewritten = file.edited(edits)
        new = parse_page(self._config, source, rewritten.text)
        found = [link.target for link in new.links]
        if found != expected or (new.matter.problem and not parsed.matter.problem):
            raise Refused("link", f"a link in {source} cannot spell the new path. Choose a plainer name")
        where = self._moved(source)
        return rewritten, [
            LinkChange(path=where, line=text.count("\n", 0, start) + 1, old=text[start:end], new=written)
            for start, end, written in sorted(edits)
        ]

    def _moved(self, path: str) -> str:
        return self._new if path == self._old else path

    def _leads(self, source: str, style: str, target: str) -> str | None:
        page = self._after.resolve(source, style, target)
        return page.path if page else None

    def _retarget(self, link: Link, source: str) -> tuple[str, str]:
        page = self._before.resolve(source, link.style, link.target)
        if page is None:
            return self._other_file(link, source), link.fragment
        follows = self._new_fragment if page.path == self._old and link.fragment else None
        fragment = follows(link) if follows else link.fragment
        if not link.target:
            return "", fragment
        way = way_of_naming(link, source, page.path)
        new_source, goal = self._moved(source), self._moved(page.path)
        # Other programs know no redirects, so a link that only one would keep alive is rewritten too.
        same_folder = posixpath.dirname(source) == posixpath.dirname(new_source)
        is_unaffected = way is None or (goal == page.path and (way != "relative" or same_folder))
        if way == "name" and not is_unaffected:
            is_unaffected = own_name(goal) == own_name(page.path)
        if is_unaffected and self._leads(new_source, link.style, link.target) == goal:
            return link.target, fragment
        for target in targets(link, way, new_source, goal):
            if self._leads(new_source, link.style, target) == goal:
                return target, fragment
        raise Refused("link", f"no link in {source} could lead to {goal}. Choose another name")

    def _other_file(self, link: Link, source: str) -> str:
        """An image, a folder or a missing page, named from the moved page's old folder."""
        target = link.target
        if source != self._old or target.startswith("/") or "\0" in target:
            return target
        if not target.startswith(("./", "../")):
            found_elsewhere = link.style == "wiki" and os.path.exists(self._config.file(target))
            if found_elsewhere or not self._is_beside(target):
                return target
        return self._rebased(target, dotted=target.startswith("./") or link.style == "wiki")

    def _html_edits(self, parsed: ParsedPage) -> list[Edit]:
        edits, shift = [], parsed.matter.end
        for match in _HTML_SOURCE.finditer(without_code(parsed.body, parsed.blocks)):
            target = unquote(match[1])
            if self._is_beside(target) and (new := self._rebased(target, dotted=False)) != target:
                edits.append(Edit(match.start(1) + shift, match.end(1) + shift, quote(new)))
        return edits

    def _is_beside(self, target: str) -> bool:
        return os.path.exists(self._config.file(posixpath.join(posixpath.dirname(self._old), target)))

    def _rebased(self, target: str, *, dotted: bool) -> str:
        folder = posixpath.dirname(self._old)
        if folder == posixpath.dirname(self._new):
            return target
        path = posixpath.normpath(posixpath.join(folder, target))
        return relative(path, self._new, dotted=dotted) + "/" * target.endswith("/")


def _fragment_edit(link: Link, body: str, fragment: str) -> Edit:
    start = body.index("#", link.end) + 1
    if link.style == "wiki":
        start = body.index(link.fragment, start)
        return Edit(start, start + len(link.fragment), fragment)
    end = re.compile(r">" if body[link.start - 1] == "<" else r"[\s)]|\Z").search(body, start)
    return Edit(start, end.start() if end else start, fragment)
