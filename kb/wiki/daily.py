"""Wiki's daily loop: notes in, and stale pages, the harvest and the card out."""

from __future__ import annotations

from kb.errors import KbError
from kb.wiki.writing import Writing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from kb.index.reader import Reader
    from kb.records import Note
    from kb.upkeep.card import Card
    from kb.upkeep.harvest import Harvested
    from kb.upkeep.harvest_table import HarvestTable
    from kb.upkeep.inbox import Inbox
    from kb.upkeep.intake import Intake
    from kb.upkeep.notes import QueuedNote
    from kb.upkeep.stale import StaleReport, UnboundReport
    from kb.upkeep.status import Status


class DailyLoop(Writing):
    def note(self, name: str, text: str, *, source: str | None = None, kind: str = "fact") -> QueuedNote:
        """Queue a note about a page, outside the wiki. An unknown or ambiguous name leaves it unfiled."""
        from kb.upkeep.notes import Target, checked_fields, find_target, queue_note

        given = checked_fields(name, text, source, kind)
        reader: Reader | None
        try:
            reader, target = self._read(lambda reader: (reader, find_target(reader, name)))
        except (KbError, OSError):  # no index, as on a full disk: the note files itself later
            if self._is_limited:
                raise
            reader, target = None, Target(path=None, names=[], suggestions=[])
        return queue_note(self.config, reader, given, target)

    def inbox(self, name: str | None = None, *, all: bool = False) -> Inbox:
        """The pending notes, or one page's. With `all`, the done and dropped ones too."""
        from kb.upkeep.inbox import list_inbox

        return self._read(lambda reader: list_inbox(reader, name, all))

    def mark_done(self, ids: str | Iterable[str]) -> Inbox:
        """Archive notes that have been dealt with."""
        from kb.upkeep.inbox import archive_notes
        from kb.upkeep.note_files import DONE

        return archive_notes(self.reader(), ids, DONE)

    def drop_notes(self, ids: str | Iterable[str]) -> Inbox:
        """Archive notes that are wrong or not wanted."""
        from kb.upkeep.inbox import archive_notes
        from kb.upkeep.note_files import DROPPED

        return archive_notes(self.reader(), ids, DROPPED)

    def assign_note(self, id: str, name: str) -> Note:
        """File a note under a page. An archived one becomes pending again."""
        from kb.upkeep.inbox import assign_note

        return assign_note(self.reader(), id, name)

    def harvest(self, *, save: bool = False) -> HarvestTable:
        """The table of pending notes and stale pages. `save` also writes it beside the card."""
        from kb.upkeep.card import save_report
        from kb.upkeep.harvest_table import make_table
        from kb.upkeep.places import harvest_file

        table = self._read(make_table)
        if save:
            self._need_whole_wiki("save the harvest table")
            table.file = save_report(harvest_file(self.config), table.text)
        return table

    def apply_notes(self, ids: str | Iterable[str]) -> Harvested:
        """Write these notes into their pages' Timelines, commit and mark them done. Check `.failures`."""
        from kb.upkeep.harvest import apply_notes

        return self._write(lambda reader: apply_notes(reader, ids))

    def stale(self, *, check_urls: bool = False) -> StaleReport:
        """The stale pages, worst first, and those that cannot be judged. `check_urls` uses the network."""
        from kb.upkeep.stale import find_stale

        return self._read(lambda reader: find_stale(reader, check_urls=check_urls))

    def unbound(self) -> UnboundReport:
        """The project pages that bind neither a repo nor a site."""
        from kb.upkeep.stale import find_unbound

        return self._read(find_unbound)

    def card(self, *, public: bool = False, write: bool = False) -> Card:
        """What an agent should know at its start. `write` also replaces the card file."""
        from kb.lookup.scope import visible
        from kb.upkeep.card import make_card, write_card

        public = public or self._public
        card = self._read(lambda reader: make_card(visible(reader, public=public), public=public))
        if write:
            self._need_whole_wiki("write the card file")
            write_card(self.config, card)
        return card

    def intake(self) -> Intake:
        """Refresh the index, the card file and any folder indexes and vectors. Check `.failures`."""
        from kb.upkeep.intake import run_intake

        self._need_whole_wiki("run the intake")
        return run_intake(
            self._current_cache().config,
            recover=self.recover,
            index=self.index,
            reader=lambda: self.reader(walk=True),
            embed=lambda: self.update_vectors(only_if_used=True),
        )

    def status(self) -> Status:
        """How many pages, pending notes and stale pages there are, and when the intake last ran."""
        from kb.upkeep.status import wiki_status

        return self._read(wiki_status)
