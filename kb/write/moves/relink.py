"""Rewriting a file's links so that each leads where it did before some moves."""

import posixpath
import re
from collections.abc import Callable

from kb.base.names import fold, own_name
from kb.errors import Refused
from kb.index.reader import Reader
from kb.pages.links import Link
from kb.pages.parse import parse_page
from kb.pages.scan import CANVAS
from kb.search.links import NAMING_STYLES, LinkResolver
from kb.write.moves.canvas import canvas_edits
from kb.write.moves.link_style import as_written, relative, targets, way_of_naming
from kb.write.moves.relocation import Relocation
from kb.write.moves.results import LinkChange
from kb.write.page_file import Edit, PageFile, edited_text


class Relinker:
    """Paths are those from before the moves. `new_fragment` follows the headings of a merged page."""

    def __init__(
        self, before: Reader, after: Reader, moves: Relocation, new_fragment: Callable[[Link], str] | None
    ) -> None:
        self._config = before.config
        self._before, self._after = LinkResolver(before), LinkResolver(after)
        self._moves, self._moved = moves, moves.new_path
        self._new_fragment = new_fragment

    def concerns(self, source: str, style: str, target: str) -> bool:
        """Whether a link in a page that stays may need rewriting."""
        page = self._before.resolve(source, style, target)
        return (page is not None and page.path in self._moves.files) or not self.holds(source, style, target)

    def holds(self, source: str, style: str, target: str) -> bool:
        """Whether a link leads to the same content if it is left alone."""
        page = self._before.resolve(source, style, target)
        if page is None:
            return self._other_file(source, style, target) == target
        return self._leads(self._moved(source), style, target) == self._moved(page.path)

    def rewrite(self, file: PageFile, source: str) -> tuple[PageFile, list[LinkChange]]:
        text = file.text
        if source.endswith(CANVAS):
            edits = canvas_edits(text, self._moved, lambda card: self._card_text(card, source))
        else:
            edits = self._page_edits(text, source)
        changes, line, position = [], 1, 0
        for edit in sorted(edits, key=lambda edit: edit.start):
            line, position = line + text.count("\n", position, edit.start), edit.start
            old = text[edit.start : edit.end]
            changes.append(LinkChange(path=self._moved(source), line=line, old=old, new=edit.text))
        return file.edited(edits) if edits else file, changes

    def _card_text(self, text: str, source: str) -> str:
        return edited_text(text, self._page_edits(text, source))

    def _page_edits(self, text: str, source: str) -> list[Edit]:
        parsed = parse_page(self._config, source, text)
        edits, expected = [], []
        for link in parsed.links:
            target, fragment = self._retarget(link, source)
            expected.append(target)
            if target != link.target:
                edits.append(Edit(link.start, link.end, as_written(target, link, text)))
            if fragment != link.fragment:
                edits.append(_fragment_edit(link, text, fragment))
        new = parse_page(self._config, source, edited_text(text, edits)) if edits else parsed
        breaks_front_matter = new.matter.problem and not parsed.matter.problem
        if breaks_front_matter or [link.target for link in new.links] != expected:
            raise Refused("link", f"a link in {source} cannot spell the new path. Choose a plainer name")
        return edits

    def _leads(self, source: str, style: str, target: str) -> str | None:
        page = self._after.resolve(source, style, target)
        return page.path if page else None

    def _retarget(self, link: Link, source: str) -> tuple[str, str]:
        page = self._before.resolve(source, link.style, link.target)
        if page is None:
            return self._other_file(source, link.style, link.target), link.fragment
        follows = self._new_fragment if page.path in self._moves.files and link.fragment else None
        fragment = follows(link) if follows else link.fragment
        if not link.target:
            return "", fragment
        new_source, goal = self._moved(source), self._moved(page.path)
        links_by_title = link.style == "wiki" and self._config.dialect.titled_by_file
        if links_by_title and fold(link.target) == fold(page.title):
            title = after.title if (after := self._after.resolve(new_source, "wiki", "/" + goal)) else ""
            if self._leads(new_source, "wiki", title) == goal:
                return link.target if fold(title) == fold(link.target) else title, fragment
        top = self._before.site_top(source)
        is_within_site = all(path.startswith(top) for path in (page.path, new_source, goal))
        if link.target.lstrip("/").startswith(top) or not is_within_site:
            top = ""
        way = way_of_naming(link, source.removeprefix(top), page.path.removeprefix(top))
        # Other programs know no redirects, so a link that only one would keep alive is rewritten too.
        same_folder = posixpath.dirname(source) == posixpath.dirname(new_source)
        is_unaffected = way is None or (goal == page.path and (way != "relative" or same_folder))
        if way == "name" and not is_unaffected:
            is_unaffected = own_name(goal) == own_name(page.path)
        if is_unaffected and self._leads(new_source, link.style, link.target) == goal:
            return link.target, fragment
        for target in targets(link, way, new_source.removeprefix(top), goal.removeprefix(top)):
            is_name = "/" not in target and (way != "relative" or link.style in NAMING_STYLES)
            is_shared = is_name and self._after.is_ambiguous(target)
            if not is_shared and self._leads(new_source, link.style, target) == goal:
                return target, fragment
        raise Refused("link", f"no link in {source} could lead to {goal}. Choose another name")

    def _other_file(self, source: str, style: str, target: str) -> str:
        """The new target of a link to an image, a folder, an excluded page or nothing."""
        if not target or "\0" in target:
            return target
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
        from_root, slash = posixpath.normpath(target).lstrip("/"), "/" if target.endswith("/") else ""
        is_dotted, is_name = target.startswith(("./", "../")), style in NAMING_STYLES
        if is_name and "/" not in target and self._config.dialect.suffix_paths:
            return target  # the app finds a file by its name, wherever it is
        is_beside = is_dotted or (target[0] != "/" and self._moves.existed(beside))
        if not is_beside or (is_name and not is_dotted and self._moves.existed(from_root)):
            finds_suffixes = is_name or self._config.dialect.suffix_paths
            place = self._moves.find(from_root, finds_suffixes and "/" in target and target[0] != "/")
            goal = place and self._moved(place)
            if not goal or goal == place or (place != from_root and goal.endswith("/" + from_root)):
                return target
            return f"/{goal}{slash}" if target[0] == "/" else goal + slash
        if style == "html" and not self._moves.existed(beside):
            return target  # an address on the site, which starts elsewhere
        goal, new_source = self._moved(beside), self._moved(source)
        if posixpath.normpath(posixpath.join(posixpath.dirname(new_source), target)) == goal:
            return target
        return relative(goal, new_source, dotted=target.startswith("./") or is_name) + slash


def _fragment_edit(link: Link, body: str, fragment: str) -> Edit:
    start = body.index("#", link.end) + 1
    if link.style in (*NAMING_STYLES, "template"):
        start = body.index(link.fragment, start)
        return Edit(start, start + len(link.fragment), fragment)
    closer = {"<": ">", '"': '"', "'": "'"}.get(body[link.start - 1], r"[\s)>]|\Z")
    end = re.compile(closer).search(body, start)
    return Edit(start, end.start() if end else start, fragment)
