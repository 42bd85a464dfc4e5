"""Links that lead nowhere, and pages that nothing leads to."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import get_close_matches

from kb.base.names import file_stem, fold, is_folder_page, without_suffix
from kb.lint.survey import Fault, ResolvedLink, Survey
from kb.results import Page, Record
from kb.search.links import block_span, heading_line, is_attachment, is_loose

_KEYWORD_LABELS = 20
_MAX_SUGGESTIONS = 100  # each costs a pass over the wiki's names

_TEMPLATE_CODE = re.compile(r"\{[{%]|<%|\$\{")
_INLINE_MATH = re.compile(r"\$[^\s$](?:[^$\n]{0,500}[^\s$])?\$(?!\d)")
_ANCHORS = re.compile(
    r"""\b(?:id|name)\s?=\s?["']?([^\s"'<>{}]+)"""  # HTML
    r"|\{:? ?#([^\s{}]+)"  # {#custom-id}
    r"|^(?=(.{1,200})\n\n?:[ \t])"  # a term in a definition list
    r"|^[ \t>*+-]{0,40}#{1,6}[ \t](?=(.{1,300}))",  # a heading, in a quote or list too
    re.MULTILINE,
)
_BUILT_IN_FRAGMENT = re.compile(r"top$|L\d+|:~:|fn(?:ref)?[:-]?\d|footnote|[/!]|\w+=")
_ADDS_HEADINGS = re.compile(
    r"^(?:\{\{%|\{% ?include|--8<--|!\[\[[^.\]\n]+\]\]|<[A-Z]\w+[^<>\n]*/>)", re.MULTILINE
)


class Place(Record):
    path: str
    line: int


class WantedPage(Record):
    """A page that links lead to, but that nobody has written."""

    name: str
    pages: int  # that link to it
    links: list[Place]
    fix: str


def broken_links(survey: Survey) -> Iterator[Fault]:
    judged = {page.path for page in survey.written_pages()}
    tags = _tags(survey)
    dead: dict[str, list[ResolvedLink]] = defaultdict(list)
    for link in survey.links:
        if link.page or link.source.path not in judged or _leads_elsewhere(survey, link, tags):
            continue
        if survey.is_markdown(link.source, link.line) and not _is_in_formula(survey, link):
            dead[link.target].append(link)
    slugs = {page.slug.lower(): page.path for page in survey.pages} if dead else {}
    for number, (target, links) in enumerate(dead.items()):
        if _is_keyword(survey, target, links):
            continue
        name = file_stem(target.rstrip("/")).lower()
        similar = (slug for slug in slugs if slug[:1] == name[:1])
        near = get_close_matches(name, list(similar), 1, 0.8) if number < _MAX_SUGGESTIONS else []
        fix = f"link to {slugs[near[0]]}, if that is meant" if near else "correct the link, or write the page"
        for link in links:
            is_usual = link.style == "wiki" and survey.reader.config.dialect.links_make_pages
            message = f"the link to {target!r} leads to no page"
            yield Fault(link.source.path, link.line, message, fix, is_usual, _wanted_name(link))


def _wanted_name(link: ResolvedLink) -> str:
    """`../x.md` is the same page from whichever folder it is reached."""
    folder = posixpath.dirname(link.source.path) if link.target.startswith(".") else ""
    return without_suffix(posixpath.normpath(posixpath.join(folder, link.target))).lstrip("/")


def wanted_pages(dead_links: list[Fault]) -> list[WantedPage]:
    """Those that most pages link to come first, so one long log does not decide."""
    by_name: dict[tuple[str, ...], list[Fault]] = defaultdict(list)
    for fault in dead_links:
        by_name[tuple(fold(part) or part for part in fault.subject.split("/"))].append(fault)
    wanted = [
        WantedPage(
            name=Counter(fault.subject for fault in faults).most_common(1)[0][0],
            pages=len({fault.path for fault in faults}),
            links=[Place(path=fault.path, line=fault.line) for fault in faults],
            fix=faults[0].fix,
        )
        for faults in by_name.values()
    ]
    return sorted(wanted, key=lambda page: (-page.pages, -len(page.links), page.name))


def _tags(survey: Survey) -> set[str]:
    return {fold(tag) for tag in {tag for page in survey.pages for tag in page.tags}}


def _is_tag_page(path: str, tags: set[str]) -> bool:
    """Site generators make these pages, and link to them from every page with the tag."""
    folder, _, tag = without_suffix(path.strip("/")).partition("/")
    return folder in ("tags", "tag") and (fold(tag) in tags if tag else bool(tags))


def _leads_elsewhere(survey: Survey, link: ResolvedLink, tags: set[str]) -> bool:
    """To an attachment, a folder, an excluded file, or something that a site generator fills in."""
    target, config = link.target, survey.reader.config
    if is_attachment(target) or _TEMPLATE_CODE.search(target) or _is_tag_page(target, tags):
        return True
    if is_loose(link.style, target):
        return True
    if survey.reader.is_restricted:  # a hidden page must look like a missing one
        return False
    bases = [os.path.dirname(config.file(link.source.path))] if not target.startswith("/") else []
    bases += [config.pages, config.root] if not target.startswith(".") else []
    files = [os.path.normpath(f"{base}/{target}") for base in bases]
    return any(os.path.exists(file + suffix) for file in files for suffix in ("", ".md"))


def _is_in_formula(survey: Survey, link: ResolvedLink) -> bool:
    written = f"[[{link.target}" if link.style == "wiki" else f"]({link.target}"
    return any(written in formula for formula in _INLINE_MATH.findall(survey.line(link.source, link.line)))


def _is_keyword(survey: Survey, target: str, links: list[ResolvedLink]) -> bool:
    """One bare word behind many unrelated labels is an order to the site's renderer, not a page's name."""
    if len(links) < _KEYWORD_LABELS or not target.isalnum() or any(link.style == "wiki" for link in links):
        return False
    label = re.compile(rf"\[([^\[\]]{{1,200}})\]\({target}\)")
    labels = [text.lower() for link in links for text in label.findall(survey.line(link.source, link.line))]
    naming = sum(target.lower() in text.split() for text in labels)
    return len(set(labels)) >= _KEYWORD_LABELS and naming < len(labels) / 10


def broken_headings(survey: Survey) -> Iterator[Fault]:
    judged = {page.path for page in survey.written_pages()}
    wanted: dict[str, list[ResolvedLink]] = defaultdict(list)
    for link in survey.links:
        if link.page and link.fragment and link.source.path in judged:
            wanted[link.page.path].append(link)
    included = {link.page.path for link in survey.links if link.page and link.style == "template"}
    for page in survey.pages:
        if page.path not in wanted:
            continue
        headings = {fold(heading): heading for _, heading, _ in page.outline}
        links = [link for link in wanted[page.path] if fold(link.fragment) not in headings]
        anchors = _anchors(survey.text(page)) if links else set()
        for link in links:
            fragment = link.fragment.removeprefix("user-content-")
            forms = {fold(fragment), fold(re.sub(r"[-_]\d{1,3}$", "", fragment))}
            if (
                forms & anchors
                or heading_line(page, fragment)
                or block_span(page, fragment)
                or _BUILT_IN_FRAGMENT.match(fragment)
            ):
                continue
            if _ADDS_HEADINGS.search(survey.text(page)) or (not link.target and page.path in included):
                continue  # the rendered page has headings that this file lacks
            yield _missing_heading(link, page, headings)


def _anchors(text: str) -> set[str]:
    names = [match[match.lastindex or 0] for match in _ANCHORS.finditer(text)]
    return {fold(form) for name in names for form in (name, re.sub(r"[+#]", "", name))}  # "C++" is #c


def _missing_heading(link: ResolvedLink, page: Page, headings: dict[str, str]) -> Fault:
    wanted = fold(link.fragment)
    near = [key for key in headings if key.startswith(wanted)] or get_close_matches(wanted, headings, 1, 0.8)
    fix = f"link to #{headings[near[0]]}, if that is meant" if near else "correct or drop the part after #"
    kind = "block" if link.fragment.startswith("^") else "heading"
    message = f"{page.path} has no {kind} {link.fragment!r}"
    return Fault(link.source.path, link.line, message, fix, subject=f"{link.target}#{link.fragment}")


def orphans(survey: Survey) -> Iterator[Fault]:
    reached = set()
    for link in survey.links:
        if link.page and link.page.path != link.source.path and not link.source.generated:
            reached.add(link.page.path)
    listed = {posixpath.dirname(page.path) for page in survey.pages if _lists_its_folder(page)}
    tags = _tags(survey)
    for page in survey.written_pages() if len(survey.pages) > 1 else ():
        is_entrance = page.pinned or is_folder_page("/" + page.path) or page.path.lower() == "home.md"
        folders = page.path.split("/")[:-1]
        is_listed = any("/".join(folders[: depth + 1]) in listed for depth in range(len(folders)))
        if not (page.path in reached or is_entrance or is_listed or _is_tag_page(page.path, tags)):
            yield Fault(page.path, 1, "no page links here", "link to it from a related page, or merge it")


def _lists_its_folder(page: Page) -> bool:
    """Site generators list a folder's pages under a hand-written `_index`, or an `index` with no links."""
    stem = file_stem(page.path).lower()
    return not page.generated and (stem == "_index" or (stem == "index" and not page.links))
