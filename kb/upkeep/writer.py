"""A wiki's writer, with what has to follow its pages: notes, leases and generated files."""

from contextlib import suppress

from kb.base.data_folder import has_notes
from kb.errors import KbError
from kb.index.schema import IS_DIGEST
from kb.notes.following import NoteKeeper, pin_notes
from kb.search.view import View
from kb.upkeep.card import make_card, written_card_is_public
from kb.upkeep.folder_indexes import stage_folder_indexes
from kb.write.staging import Staging
from kb.write.transaction import Writer


def writer_for(view: View, publish: bool = False) -> Writer:
    return Writer(view, _Dependents(view), publish)


class _Dependents(NoteKeeper):
    def regenerate(self, staging: Staging) -> None:
        """So that what was hidden or moved is not on show until morning."""
        if has_notes(staging.config):
            with suppress(KbError):  # the next intake or sync does it too
                pin_notes(staging.reader, archived=False)
        if staging.config.settings["intake.folder_indexes"] and staging.reader.has_key(IS_DIGEST):
            stage_folder_indexes(staging)
        if written_card_is_public(staging.config):
            with suppress(KbError):  # a sandbox cannot write it, and the indexes must still be saved
                make_card(staging.reader, public=True, write=True)
