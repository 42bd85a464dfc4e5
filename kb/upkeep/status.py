"""A wiki at a glance."""

import os
from collections.abc import Sequence

from kb.base.data_folder import card_file, harvest_file, inbox_dir
from kb.index.reader import Reader
from kb.index.schema import IS_PAGE
from kb.notes.inbox import StrayInbox, list_for_review, stray_inboxes
from kb.results import Record
from kb.upkeep.freshness.stale import find_stale
from kb.upkeep.intake import LastIntake, last_intake
from kb.upkeep.last_run import LastRun, Runs, runs_to_show
from kb.write.journal import has_journal


class Status(Record):
    wiki: str
    pages: int
    notes: int  # pending, the unfiled among them
    unfiled: int
    damaged: int
    stale: int
    unknown: int
    unfinished_move: bool
    last_intake: LastIntake | None
    inbox: str
    card: str | None  # this file and the next are null until first written
    harvest: str | None
    stray_inboxes: list[StrayInbox]
    last_run: LastRun | None = None
    failed_runs: Sequence[LastRun] = ()  # each playbook's newest, until one succeeds


def wiki_status(reader: Reader) -> Status:
    config = reader.config
    inbox, report, last = (
        list_for_review(reader),
        find_stale(reader, with_drift=False),
        last_intake(config),
    )
    if last and reader.is_restricted:  # they can name a hidden folder
        last.failures, last.warnings = ["see `kb status`"] if last.failures else [], []
    card, harvest = (
        file if os.path.isfile(file) else None for file in (card_file(config), harvest_file(config))
    )
    runs = Runs() if reader.is_restricted else runs_to_show(config)
    return Status(
        wiki=config.root,
        pages=len(reader.addresses([IS_PAGE])),
        notes=len(inbox.notes),
        unfiled=sum(note.path is None for note in inbox.notes),
        damaged=len(inbox.damaged),
        stale=len(report.stale),
        unknown=len(report.unknown),
        unfinished_move=has_journal(config),
        last_intake=last,
        inbox=inbox_dir(config),
        card=card,
        harvest=harvest,
        stray_inboxes=[] if reader.is_restricted else stray_inboxes(config),
        last_run=runs.last,
        failed_runs=list(runs.failed.values()),
    )
