"""Which page a note is about, however the pages have moved since. On the lookup path."""

from __future__ import annotations

from kb.base.config import Config
from kb.base.data_folder import inbox_dirs
from kb.base.names import file_stem, own_name
from kb.base.places import NOTE_SUFFIX
from kb.index import schema
from kb.index.reader import Reader
from kb.light_typing import Any
from kb.notes.stored import name_keys, note_names, read_note
from kb.results import HANDOVER, Note, Page
from kb.search.links import retired_names
from kb.search.resolve import best_matches, find_matches, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.notes.audiences import Audiences

    _Found = tuple[list[Page], bool]  # the pages that a note may be about, and whether that is a guess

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


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def sees_notes(reader: Reader) -> bool:
    """Notes, handovers and leases are unreviewed, so no publisher shows them."""
    return not reader.is_public


class Filing:
    """Hidden pages count, or their notes could land on a namesake."""

    def __init__(self, reader: Reader) -> None:
        self._caller, self._reader = reader, reader.unrestricted()
        self._known: dict[tuple[str | None, ...], _Found] = {}
        self._narrower: dict[tuple[str, str], bool] = {}
        self._made: Audiences | None = None

    @property
    def _audiences(self) -> Audiences:
        from kb.notes.audiences import Audiences

        self._made = self._made or Audiences(self._reader)
        return self._made

    def path_of(self, fields: dict[str, Any]) -> str | None:
        """By `page`, the name as given, `hidden_from` and those of `filed_under`."""
        pages, is_guess = self._found(fields)
        return pages[0].path if len(pages) == 1 and self._keeps_hidden(fields, pages[0], is_guess) else None

    def is_guess(self, fields: dict[str, Any]) -> bool:
        """Whether only a name ties it to its page of today, which may thus be a mere namesake."""
        return self._found(fields)[1]

    def is_shown(self, fields: dict[str, Any]) -> bool:
        """To the caller. One that is unfiled, or that came from another folder, could be on a hidden page."""
        if not self._caller.is_restricted:
            return True
        if not (sees_notes(self._caller) and (path := self.path_of(fields))):
            return False
        is_doubtful = self.is_guess(fields) and _folder(path) != _folder(fields["path"])
        return not is_doubtful and self._caller.address_of(path) is not None

    def hidden_from(self, fields: dict[str, Any]) -> list[str] | None:
        """What it has stored, and those who cannot see a page that it may be about today. None if unknown."""
        stored, (pages, is_guess) = fields.get("hidden_from"), self._found(fields)
        if not (pages or fields["path"]) and (blind := self._audiences.hidden_at(fields["page"])):
            return sorted(blind.union(stored or ()))
        if stored is None and (is_guess or not pages):
            return None
        return sorted(set(stored or ()).union(*map(self._audiences.hidden_from, pages)))

    def _keeps_hidden(self, fields: dict[str, Any], page: Page, is_guess: bool) -> bool:
        """Only a person may take a note to a page that more people see."""
        blind, was = fields.get("hidden_from"), fields["path"]
        if fields.get("private") and not page.private:
            return False
        if any(self._audiences.sees(audience, page) for audience in blind or ()):
            return False
        if not (is_guess or (blind is None and was not in (None, page.path))):
            return True
        if is_guess and blind is None:
            return False
        if is_guess and blind and (fields.get("origin") or not self._audiences.known.issuperset(blind)):
            return False  # another clone may never have had its page, or not know all that hid it
        if (key := (was, page.path)) not in self._narrower:
            self._narrower[key] = self._audiences.hides_more_at(was, page)
        return not self._narrower[key]

    def _found(self, fields: dict[str, Any]) -> _Found:
        if (key := (fields["path"], fields["page"], *fields["names"])) not in self._known:
            self._known[key] = self._find(fields["path"], fields["page"], fields["names"])
        return self._known[key]

    def _find(self, path: str | None, given: str, names: list[str]) -> _Found:
        if not path:
            return [match.page for match in locate(self._reader, given)[0]], False
        if page := self._reader.page_at(path):
            displaced = self._displaced(page, names)
            return displaced or [page], bool(displaced)
        for name in (path, *names):
            matches = best_matches(self._reader, name)
            # A path with no folder also reads as a slug, which another page may have had all along.
            if len(matches) == 1 and matches[0].via in ("path", "redirect"):
                return [matches[0].page], matches[0].via == "path"
            if len(matches) == 1 and name in names:
                return self._moved_by_hand(path, names, matches[0].page), True
        return [], False

    def _moved_by_hand(self, path: str, names: list[str], named: Page) -> list[Page]:
        """`named` may be a mere namesake, so one in the old folder comes first."""
        pages = {match.page.path: match.page for name in names for match in find_matches(self._reader, name)}
        beside = [page for other, page in pages.items() if _folder(other) == _folder(path)]
        return beside if beside and _folder(named.path) != _folder(path) else [named]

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
    notes = [note for note in notes if filing.is_shown(note.fields)]
    return [note.as_note(page.path) for note in notes if filing.path_of(note.fields) == page.path]


def apart_from_handover(notes: list[Note]) -> tuple[list[Note], Note | None]:
    """Of one page's notes, oldest first: those that wait for review, and the newest handover."""
    handovers = [note for note in notes if note.kind == HANDOVER]
    return [note for note in notes if note.kind != HANDOVER], handovers[-1] if handovers else None
