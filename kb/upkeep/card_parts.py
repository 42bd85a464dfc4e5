"""What a card may hold besides its lists: the project that the caller is in, and a map of the wiki."""

from collections import Counter

from kb.base.data_folder import has_notes
from kb.base.places import is_under, real_folder
from kb.base.worktrees import in_main_checkout
from kb.index.reader import Reader
from kb.notes.filing import apart_from_handover, page_notes
from kb.notes.inbox import list_inbox
from kb.results import HANDOVER, Note, Page, Record, StalePage
from kb.search.links import LinkResolver, backlinks
from kb.upkeep.freshness.judge import page_staleness

MOST_ON_MAP = 12  # of each kind
_MOST_HERE = 2
_DEEPEST = 3
_LARGE_SHARE = 0.5  # of the pages: a folder with more is shown by its subfolders
_SOURCES_READ = 200  # for each page whose links are counted


class Here(Record):
    """A page that binds the repo which the caller is in."""

    path: str
    stale: StalePage | None
    notes: list[Note]  # but for handovers


class WikiMap(Record):
    """Each with its number of pages, the greatest first."""

    pages: int
    folders: dict[str, int]
    types: dict[str, int]
    most_linked: dict[str, int]  # by path: how many pages link to it, up to 200


def pages_here(reader: Reader, pages: list[Page], cwd: str) -> list[Here]:
    """Those that bind the innermost folder. A worktree counts as its repo."""
    config, cwd = reader.config, real_folder(cwd)
    places = cwd, in_main_checkout(cwd)
    depths = {
        page.path: len(folder)
        for page in pages
        for folder in sorted((real_folder(config.repo_path(r)) for r in page.repos if "\0" not in r), key=len)
        if any(is_under(place, folder) for place in places)
    }
    deepest = max(depths.values(), default=0)
    bound = [page for page in pages if depths.get(page.path) == deepest]
    bound.sort(key=lambda page: (page.outdated, (page.type or "project").lower() != "project"))
    here = []
    for page in bound[:_MOST_HERE]:
        notes, _ = apart_from_handover(page_notes(reader, page))
        here.append(Here(path=page.path, stale=page_staleness(reader, page), notes=notes))
    return here


def newest_handovers(reader: Reader, first: list[str]) -> list[Note]:
    """One for each page: those of the `first` pages, then the others, the newest first."""
    notes = list_inbox(reader, None, False).notes if has_notes(reader.config) else []
    newest = {note.path: note for note in notes if note.kind == HANDOVER and note.path}
    return sorted(newest.values(), key=lambda note: (note.path in first, note.created), reverse=True)


def route_lines(reader: Reader) -> dict[str, str]:
    """What each is for or, failing that and if nothing is hidden from the caller, what it does."""
    lines = {}
    for name, route in reader.config.settings["routes"].items():
        parts = [
            f"{word} {', '.join(route[key])}"
            for key, word in (("allow", "only"), ("deny", "not"))
            if route[key]
        ]
        does = "; ".join([*parts, "public pages"] if route["public"] else parts)
        lines[name] = route["about"] or ("" if reader.is_restricted else does)
    return lines


def make_map(reader: Reader, pages: list[Page]) -> WikiMap:
    types = Counter(page.type.lower() for page in pages if page.type)
    return WikiMap(
        pages=len(pages),
        folders=_largest(_folders([page.path for page in pages])),
        types=_largest(types),
        most_linked=_largest(_most_linked(reader, pages)),
    )


def _largest(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:MOST_ON_MAP])


def _folders(paths: list[str]) -> Counter[str]:
    def at_depth(depth: int) -> Counter[str]:
        return Counter(
            "/".join(parts[:depth]) + "/" for path in paths if len(parts := path.split("/")) > depth
        )

    shown = at_depth(1)
    for depth in range(2, _DEEPEST + 1):
        large = tuple(folder for folder, count in shown.items() if count > _LARGE_SHARE * len(paths))
        shown.update({folder: count for folder, count in at_depth(depth).items() if folder.startswith(large)})
    return shown


def _most_linked(reader: Reader, pages: list[Page]) -> Counter[str]:
    """Resolving every link takes long, so only the commonest targets are."""
    resolver = LinkResolver(reader, pages)
    sources = {(style, target): page.path for page in pages for style, target, _, _ in page.links if target}
    written = Counter(link for page in pages for link in {link[:2] for link in page.links} if link[1])
    common = sorted(written, key=lambda link: (-written[link], link))[: 20 * MOST_ON_MAP]
    linked: Counter[str] = Counter()
    for link in common:
        if (page := resolver.resolve(sources[link], *link)) and not page.generated:
            linked[page.path] += written[link]
    by_path = {page.path: page for page in pages}
    counts = {
        path: len(backlinks(reader, by_path[path], resolver, _SOURCES_READ)) for path in _largest(linked)
    }
    return +Counter(counts)
