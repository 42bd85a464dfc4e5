"""Which page a note is about, however the pages have moved since. On the lookup path."""

from kb.base.config import Config
from kb.base.data_folder import NOTE_SUFFIX, inbox_dirs
from kb.base.names import file_stem, own_name
from kb.index import schema
from kb.index.reader import Reader
from kb.light_typing import Any
from kb.notes.stored import name_keys, note_names, read_note
from kb.results import HANDOVER, Note, Page
from kb.search.links import retired_names
from kb.search.resolve import best_matches, find_matches, locate

NAMES_KEPT = 6  # their keys have to fit in a file name


def filed_under(reader: Reader, page: Page) -> dict[str, Any]:
    """The fields by which a note finds this page again."""

    def means_it_alone(name: str) -> bool:
        matches = find_matches(reader.unrestricted(), name)
        rivals = [m for m in matches if m.rank == matches[0].rank or m.page.title == page.title == name]
        return [match.page.path for match in rivals] == [page.path]

    names = list(filter(means_it_alone, list(dict.fromkeys(_names(page)))[:NAMES_KEPT]))
    return {"path": page.path, "names": names, "private": page.private}


def _names(page: Page) -> list[str]:
    return [page.slug, file_stem(page.path), page.title, *page.aliases]


class Filing:
    """Hidden pages count, or their notes could land on a namesake."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader.unrestricted()
        self._known: dict[tuple[str | None, ...], Page | None] = {}

    def path_of(self, fields: dict[str, Any]) -> str | None:
        """By `page`, the name as given, and those of `filed_under`."""
        key = fields["path"], fields["page"], *fields["names"]
        if key not in self._known:
            found = self._find(fields["path"], fields["page"], fields["names"])
            self._known[key] = found[0] if len(found) == 1 else None
        page = self._known[key]
        # Only its owner may take a private page's note to a public one.
        return page.path if page and (page.private or not fields.get("private")) else None

    def _find(self, path: str | None, given: str, names: list[str]) -> list[Page]:
        if not path:
            return [match.page for match in locate(self._reader, given)[0]]
        if page := self._reader.page_at(path):
            return self._displaced(page, names) or [page]
        for name in (path, *names):
            matches = best_matches(self._reader, name)
            # A path with no folder also reads as a slug, which another page may have had all along.
            if len(matches) == 1 and matches[0].via in ("path", "redirect"):
                return [matches[0].page]
            if len(matches) == 1 and name in names:
                return self._moved_by_hand(path, names, matches[0].page)
        return []

    def _moved_by_hand(self, path: str, names: list[str], named: Page) -> list[Page]:
        """`named` may be a mere namesake. So one in the old folder comes first, and no route is got round."""
        from kb.search.visibility import routes_opened

        folder = path.rpartition("/")[0]
        pages = {match.page.path: match.page for name in names for match in find_matches(self._reader, name)}
        beside = [page for other, page in pages.items() if other.rpartition("/")[0] == folder]
        if beside and named.path.rpartition("/")[0] != folder:
            return beside
        return [] if routes_opened(self._reader.config, path, named.path) else [named]

    def _displaced(self, occupant: Page, names: list[str]) -> list[Page]:
        """Where the note's page went, if the one at its path is another: its title or slug went along."""
        written = {*names} - {file_stem(occupant.path), own_name(occupant.path)}  # in its text, not its path
        if not written.isdisjoint(_names(occupant)):
            return []
        pages = (match.page for name in written for match in find_matches(self._reader, name))
        return list({page.path: page for page in pages if {page.title, page.slug} & written}.values())


def pending_files(config: Config) -> list[tuple[str, str]]:
    """Each note's folder and name."""
    listed = []
    for folder in inbox_dirs(config):
        try:
            listed += [(folder, name) for name in note_names(folder)]
        except OSError:
            continue
    return listed


def page_notes(reader: Reader, page: Page) -> list[Note]:
    """The page's pending notes, oldest first. Damage is left for `kb inbox` to report."""
    if not (listed := pending_files(reader.config)):
        return []
    names = [page.path, *(name for _, name in schema.page_names(page))]
    keys = name_keys(names + retired_names(reader, names))
    found = {}
    for folder, name in listed:
        if not keys.isdisjoint(name.removesuffix(NOTE_SUFFIX).split("-")):
            try:
                note = read_note(f"{folder}/{name}")
                found[note.id] = note
            except (OSError, ValueError):
                continue
    if not found:
        return []
    filing = Filing(reader)
    notes = sorted(found.values(), key=lambda note: note.order)
    return [note.as_note(page.path) for note in notes if filing.path_of(note.fields) == page.path]


def apart_from_handover(notes: list[Note]) -> tuple[list[Note], Note | None]:
    """Of one page's notes, oldest first: those that wait for review, and the newest handover."""
    handovers = [note for note in notes if note.kind == HANDOVER]
    return [note for note in notes if note.kind != HANDOVER], handovers[-1] if handovers else None
