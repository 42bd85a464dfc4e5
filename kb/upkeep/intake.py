"""The morning job, and what `kb status` remembers of it."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime

from kb.config import Config
from kb.errors import KbError
from kb.index.reader import Reader
from kb.lookup.scope import visible
from kb.records import IndexReport, Record
from kb.storage import make_private_dir
from kb.upkeep.card import make_card, save_report, write_card, written_card_is_public
from kb.upkeep.folder_indexes import FolderIndexes, refresh_folder_indexes
from kb.upkeep.note_store import adopt_earlier_notes, sweep_scratch
from kb.upkeep.places import data_dir, inbox_dir, intake_file
from kb.upkeep.write_lock import folder_lock, write_lock

FORMAT_VERSION = 1
_WAIT_SECONDS = 1800


class Intake(Record):
    index: IndexReport | None = None  # this and the next three are null for a step that failed or is off
    folder_indexes: FolderIndexes | None = None
    card: str | None = None  # the file
    embedded: int | None = None
    warnings: list[str]
    failures: list[str]


class LastIntake(Record):
    finished: str
    failures: list[str]


def run_intake(
    config: Config,
    recover: Callable[[], object],
    index: Callable[[], IndexReport],
    reader: Callable[[], Reader],
    embed: Callable[[], int | None],
) -> Intake:
    """A step that fails is listed in `failures`, and the others still run."""
    result = Intake(warnings=[], failures=[])

    @contextmanager
    def step() -> Iterator[None]:
        try:
            yield
        except (KbError, OSError) as error:
            if str(error) not in result.failures:
                result.failures.append(str(error))

    with _one_at_a_time(data_dir(config)):
        adopt_earlier_notes(config)
        sweep_scratch(inbox_dir(config), older_than=3600)
        with step():
            if recover():
                result.warnings.append("a move was interrupted and has now been settled; see `kb log`")
        with step():
            result.index = index()
        if config.settings["intake.folder_indexes"]:
            with step(), write_lock(config):
                result.folder_indexes = refresh_folder_indexes(reader())
                result.failures += result.folder_indexes.failures
        with step():
            public = written_card_is_public(config)
            card = make_card(visible(reader(), public=public), public=public)
            write_card(config, card)
            result.card = card.file
            result.warnings += card.warnings
        with step():
            result.embedded = embed()
        with step():
            finished = datetime.now().astimezone().isoformat(timespec="seconds")
            record = {"version": FORMAT_VERSION, "finished": finished, "failures": result.failures}
            save_report(intake_file(config), json.dumps(record, indent=2) + "\n")
    return result


def _one_at_a_time(folder: str) -> AbstractContextManager[None]:
    """Or a slow intake could put its older card over a newer one."""
    try:
        make_private_dir(folder)
    except OSError as error:
        raise KbError(
            f"cannot write {folder}: {error.strerror}. Set XDG_DATA_HOME to a writable folder"
        ) from None
    return folder_lock(
        folder, _WAIT_SECONDS, "another `kb intake` has run for half an hour. End it, then try again"
    )


def last_intake(config: Config) -> LastIntake | None:
    try:
        with open(intake_file(config), "rb") as stream:
            record = json.load(stream)
        return LastIntake(finished=str(record["finished"]), failures=list(map(str, record["failures"])))
    except (OSError, ValueError, KeyError, TypeError):
        return None
