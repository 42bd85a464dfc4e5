"""Names that two pages claim, and retired names that lead nowhere."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from kb.base.encoding import decode
from kb.base.names import fold
from kb.index.schema import page_names
from kb.lint.survey import Fault, Survey
from kb.pages.files import read_page_file
from kb.pages.scan import REDIRECTS_FILE
from kb.results import NameKind, Page
from kb.search.redirect_check import redirect_problems
from kb.search.resolve import best_matches
from kb.write.moves.redirect_file import entry_lines

# The kinds of a page's own names, the strongest claim first, with the keys that set each.
_KEYS = {"slug": ("slug",), "title": ("title", "name"), "alias": ("aliases", "alias")}
_KINDS = list(_KEYS)


def name_collisions(survey: Survey) -> Iterator[Fault]:
    """One finding for each set of pages, on the page with the weakest claim."""
    claims: dict[str, dict[str, tuple[NameKind, str, Page]]] = defaultdict(dict)
    for page in survey.written_pages():
        for kind, name in page_names(page):
            if kind in _KEYS and name:
                claims[fold(name)].setdefault(page.path, (kind, name, page))
    shared = {key: claimants for key, claimants in claims.items() if len(claimants) > 1}
    linked = _names_in_links(survey) if shared else set()
    faults: dict[tuple[str, ...], Fault] = {}
    for key, claimants in shared.items():
        *others, (kind, name, page) = sorted(claimants.values(), key=lambda claim: _KINDS.index(claim[0]))
        # Namesakes in different folders, always linked by path, are often meant: time/add and math/add.
        in_own_folders = len({posixpath.dirname(path) for path in claimants}) == len(claimants)
        is_minor = kind != "alias" and in_own_folders and key not in linked
        fix = "rename one (kb page mv), or merge them if they share a subject (kb page merge)"
        if kind == "alias" or is_minor:
            fix = "ask for them by path, or merge or rename them" if is_minor else "keep the name on one page"
        message = f"its {kind} {name!r} also names {_listing([other.path for _, _, other in others])}"
        fault = Fault(page.path, survey.key_line(page, *_KEYS[kind]), message, fix, is_minor)
        if faults.setdefault(tuple(claimants), fault).is_minor and not is_minor:
            faults[tuple(claimants)] = fault
    yield from faults.values()


def _listing(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")


def _names_in_links(survey: Survey) -> set[str]:
    return {
        fold(target)
        for page in survey.pages
        for style, target, _, line in page.links
        if style == "wiki" and "/" not in target and survey.is_markdown(page, line)
    }


def bad_redirects(survey: Survey) -> Iterator[Fault]:
    reader = survey.reader
    if reader.is_restricted:  # the file may name hidden pages
        return
    problems = [(old, text, "correct the entry, or delete it") for old, text in redirect_problems(reader)]
    reported = {old for old, _, _ in problems}
    for old, new in reader.redirects()[0]:
        owners = [match.page.path for match in best_matches(reader, old) if match.via in ("path", "slug")]
        if owners and old not in reported and owners != [m.page.path for m in best_matches(reader, new)]:
            message = f"{old!r} never leads to {new!r}, since {owners[0]} has that name"
            problems.append((old, message, "delete the entry, or rename that page"))
    file = reader.config.file(REDIRECTS_FILE)
    lines = entry_lines(decode(read_page_file(file)[0])) if any(old for old, _, _ in problems) else {}
    for name, message, fix in problems:
        yield Fault(
            REDIRECTS_FILE, lines.get(name, 1) if name else 1, message, fix if name else "correct the file"
        )
