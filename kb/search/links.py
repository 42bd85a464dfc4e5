"""Where a link leads, and which pages link to a page."""

import posixpath

from kb.base.names import PAGE_SUFFIXES, bare_name, caseless, fold, own_name, shortest_path, without_suffix
from kb.index import schema
from kb.index.reader import Reader
from kb.light_typing import Iterable
from kb.pages.outline import PAST_ANY_LINE, section_lines
from kb.results import Page
from kb.search.resolve import Match, best_matches, find_matches

NAMING_STYLES = ("wiki", "field")  # links that give a name, or a path from the top


class LinkResolver:
    """Remembers its answers, so keep one for as long as its reader."""

    def __init__(self, reader: Reader, pages: Iterable[Page] = ()) -> None:
        """A caller that has loaded the reader's `pages` anyway saves most lookups by passing them."""
        self._reader = reader
        self._loaded = {page.path: page for page in pages}
        self._matches: dict[str, list[Match]] = {}

    def resolve(self, source: str, style: str, target: str) -> Page | None:
        """The page that a link in the page at `source` leads to."""
        if not target:
            return self._loaded.get(source) or self._reader.page_at(source)
        folder = posixpath.dirname(source)
        beside = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
        from_root = posixpath.normpath(target).lstrip("/")
        is_relative = target.startswith(("./", "../"))
        if is_relative or target.startswith("/"):
            paths = [beside]
        else:
            paths = [from_root, beside] if style in NAMING_STYLES else [beside, from_root]
        if (top := self.site_top(source)) and not is_relative:
            paths.append(top + from_root)
        for path in paths:
            if page := self._at_path(path):
                return page
        if is_relative:
            return self._retired(beside)
        is_name, has_folder = style in NAMING_STYLES, "/" in target.rstrip("/")
        may_be_suffix = (
            has_folder and target[0] != "/" and (is_name or self._reader.config.dialect.suffix_paths)
        )
        named = self._ending_in(from_root) if may_be_suffix else []
        if not named and (target.startswith("/") or (has_folder and not is_name)):
            return next(filter(None, map(self._retired, paths)), None)
        named = named or [match.page for match in self._named(target) if match.via not in ("repo", "site")]
        # Of namesakes, the one nearest the linking page, as wiki editors choose.
        return min(named, key=lambda page: _distance(folder, page.path), default=None)

    def pages_named(self, source: str, values: Iterable[str]) -> list[Page]:
        """Those that a front matter field names, as wikilinks or not. One value may list several."""
        found = []
        for value in values:
            whole = self.resolve(source, "wiki", bare_name(value))
            parts = [name for name in map(bare_name, value.split(",")) if name and not whole]
            found += [whole, *(self.resolve(source, "wiki", name) for name in parts)]
        return list(filter(None, found))

    def _named(self, name: str) -> list[Match]:
        if name not in self._matches:
            self._matches[name] = best_matches(self._reader, name)
        return self._matches[name]

    def site_top(self, source: str) -> str:
        """Where a site's paths start, if that is a folder which holds this page."""
        top = self._reader.config.dialect.top
        return top if source.startswith(top) else ""

    def is_ambiguous(self, name: str) -> bool:
        return len(self._named(name)) > 1

    def _ending_in(self, path: str) -> list[Page]:
        """As Obsidian reads a path: its start may be left out."""
        ending = caseless("/" + without_suffix(path))
        pages = [match.page for match in find_matches(self._reader, own_name(path)) if not match.page.copy]
        return [
            page
            for page in pages
            if any(
                caseless(form).endswith(ending)
                for form in (without_suffix(page.path), shortest_path(page.path))
            )
        ]

    def _at_path(self, path: str) -> Page | None:
        if path.split("/")[0] == "..":
            return None
        if (page := self._loaded.get(path) or self._loaded.get(path + ".md")) and not page.generated:
            return page
        for form in (
            ("index", "_index", "README") if path in ("", ".") else (path, path.removesuffix(".html"))
        ):
            for match in self._named("./" + form):
                if match.via == "path" and match.page.path.count("/") >= form.count("/"):
                    return match.page
        return None

    def _retired(self, path: str) -> Page | None:
        return next((match.page for match in self._named(path) if match.via == "redirect"), None)


def _distance(folder: str, path: str) -> tuple[int, int, str]:
    shared = posixpath.commonpath([folder, posixpath.dirname(path)])
    return -len(shared), path.count("/"), path


def is_attachment(target: str) -> bool:
    """Whether a target that leads to no page names some other kind of file, such as an image."""
    stem, _, suffix = target.rpartition("/")[2].rpartition(".")
    is_suffix = bool(stem) and 0 < len(suffix) <= 10 and suffix.isalnum() and not suffix.isdigit()
    return is_suffix and "." + suffix.lower() not in PAGE_SUFFIXES


def is_loose(style: str, target: str) -> bool:
    """Whether a link that leads to no page may be an address on the site, or plain words in a field."""
    return style in ("html", "template", "field") and target == without_suffix(target)


def block_span(page: Page, name: str) -> tuple[int, int] | None:
    """The first and last line of the block `^id`, which may follow a heading's name."""
    before, caret, wanted = name.strip().lower().rpartition("^")
    is_block = caret and (not before or before.endswith("#"))
    return next(
        ((first, last) for own, first, last in page.blocks if is_block and own.lower() == wanted), None
    )


def fragment_span(page: Page, fragment: str) -> tuple[int, int] | None:
    """The first and last line of what a link's `#fragment` names. Without one, of the page's text."""
    if not fragment:
        return page.body_line, PAST_ANY_LINE
    return block_span(page, fragment) or (
        heading_span(page, line) if (line := heading_line(page, fragment)) else None
    )


def heading_span(page: Page, start: int) -> tuple[int, int]:
    """Of the section that starts at this line, subsections included."""
    return start, min(
        section_lines(page.outline, start)[-1], dict(page.bullet_sections).get(start, PAST_ANY_LINE)
    )


def heading_line(page: Page, heading: str) -> int | None:
    """The line of a heading, given as written, as a URL fragment, or as `Parent#Child`."""
    for same in (str.strip, caseless, fold):
        wanted = same(heading.lstrip("# "))
        for _, written, line in page.outline:
            if same(written) == wanted:
                return line
    parent, _, child = heading.lstrip("# ").partition("#")
    if child and (start := heading_line(page, parent)):
        below = [line for _, written, line in page.outline if line > start and fold(written) == fold(child)]
        return below[0] if below else None
    stem, _, number = heading.rpartition("-")  # the second "Usage" is #usage-1
    if stem and number.isdecimal() and len(number) < 5:
        lines = [line for _, written, line in page.outline if fold(written) == fold(stem)]
        return lines[int(number)] if 0 < int(number) < len(lines) else None
    return None


def backlinks(
    reader: Reader, page: Page, resolver: LinkResolver | None = None, limit: int | None = None
) -> list[tuple[Page, int]]:
    """The pages that link to `page`, each with the line of its first such link.

    With `limit`, only a few times that many are looked at, so a popular page costs no more.
    """
    resolver = resolver or LinkResolver(reader)
    keys = backlink_keys(reader, page)
    sources = map(reader.page, reader.addresses(keys, limit and limit * 4))
    found = []
    for source in sorted(sources, key=lambda source: (len(source.links), source.path)):
        for style, target, _, line in source.links if source.path != page.path else ():
            if target and schema.link_key(target) in keys:
                linked = resolver.resolve(source.path, style, target)
                if linked and linked.path == page.path:
                    found.append((source, line))
                    break
        if limit and len(found) == limit:
            break
    return found


def backlink_keys(reader: Reader, page: Page) -> set[str]:
    """Every page that links to this one has one of them."""
    names = [name for kind, name in schema.page_names(page) if kind not in ("repo", "site")]
    names += retired_names(reader, names)
    return {schema.link_key(form) for name in names for form in (name, name + ".html")}


def retired_names(reader: Reader, names: list[str]) -> list[str]:
    """Old names in the redirects file that may lead to one of `names`."""
    pairs = reader.redirects()[0]
    if not pairs:
        return []
    wanted, found = {schema.link_key(name) for name in names}, []
    waiting = [(old, schema.link_key(new)) for old, new in pairs]
    while reached := [old for old, key in waiting if key in wanted]:
        waiting = [(old, key) for old, key in waiting if key not in wanted]
        found += reached
        wanted = {schema.link_key(old) for old in reached}
    return found
