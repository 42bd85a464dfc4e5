"""The morning job, and what `kb status` remembers of it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import orjson

from kb.base.clock import local_time
from kb.base.config import NAME_MARK, Config, find_wiki, user_settings
from kb.base.credentials import vendor_rules
from kb.base.data_folder import data_dir, inbox_dir, intake_file, save_report
from kb.base.encoding import well_formed
from kb.base.files import MIB, make_private_dir, read_whole, sweep_scratch
from kb.base.in_a_run import check_not_in_a_run
from kb.base.lock import Lock
from kb.base.phrases import capped
from kb.base.scratch import sweep_scratch_folders
from kb.errors import FailsAs, KbError
from kb.notes.branch import RemoteUnreachable
from kb.notes.capture_batch import CapturedBatch, add_batch
from kb.notes.captures import check_committed
from kb.notes.exchange import Exchange
from kb.notes.following import pin_notes
from kb.notes.inbox import adopt_earlier_notes
from kb.notes.sync import left_out, named_remote, sync_with
from kb.results import IndexReport, Record
from kb.search.meaning_switch import update_vectors
from kb.search.view import View
from kb.upkeep.card import make_card, written_card_is_public
from kb.upkeep.folder_indexes import FolderIndexes, refresh_folder_indexes
from kb.upkeep.freshness.stale import find_stale
from kb.upkeep.writer import writer_for
from kb.write.transaction import Writer

FORMAT_VERSION = 1
_WAIT_SECONDS = 1800
_PROBLEMS_SHOWN = 5


class Intake(Record):
    index: IndexReport | None = None  # this and the next three are null for a step that failed or is off
    folder_indexes: FolderIndexes | None = None
    card: str | None = None  # the file
    embedded: int | None = None
    notes: Exchange | None = None  # null unless a remote is named, and was reached
    sources: list[CapturedBatch]  # those of the user's settings that could be read
    warnings: list[str]
    failures: list[str]


class LastIntake(Record):
    finished: str
    failures: list[str]
    warnings: Sequence[str] = ()


def run_intake(view: View) -> Intake:
    """A step that fails is listed in `failures`, and the others still run."""
    check_not_in_a_run("run the intake")
    view.need_no_limits("run the intake")
    config, writer = view.current_cache().config, writer_for(view)
    result = Intake(sources=[], warnings=[], failures=[])

    @contextmanager
    def step() -> Iterator[None]:
        try:
            yield
        except (KbError, OSError) as error:
            if str(error) not in result.failures:
                result.failures.append(str(error))

    with FailsAs(f"cannot write {data_dir(config)}", "Set XDG_DATA_HOME to a writable folder"):
        make_private_dir(data_dir(config))
    # Or a slow intake could put its older card over a newer one.
    with Lock(data_dir(config), _WAIT_SECONDS, "another `kb intake` has run for half an hour. End it first"):
        adopt_earlier_notes(config)
        sweep_scratch(inbox_dir(config), older_than=3600)
        sweep_scratch_folders()
        with step():
            if writer.recover():
                result.warnings.append("a change was interrupted and has now been settled; see `kb log`")
        with step():
            _sync(config, result)
        with step():
            for source in _own_sources(config, result):
                with step():
                    _capture(writer, source, result)
        if result.sources:
            with step():
                check_committed(config)
        with step():
            result.index = view.cache.update(thorough=True)[1]
        with step():
            view.read(pin_notes)
        if config.settings["intake.folder_indexes"]:
            with step():
                result.folder_indexes = refresh_folder_indexes(writer)
                result.failures += result.folder_indexes.failures
        with step():
            card = make_card(view.walked(), written_card_is_public(config), write=True)
            result.card = card.file
            result.warnings += card.warnings
        with step():  # cached now, since a lookup has no time for it and a sandbox cannot keep it
            vendor_rules()
            view.read(find_stale)
        with step():
            result.embedded = update_vectors(view, only_if_used=True)
        with step():
            record = {"version": FORMAT_VERSION, "finished": local_time()}
            record |= {key: list(map(well_formed, getattr(result, key))) for key in ("failures", "warnings")}
            save_report(
                config, intake_file(config), orjson.dumps(record, option=orjson.OPT_INDENT_2).decode() + "\n"
            )
    return result


def _sync(config: Config, result: Intake) -> None:
    if named_remote(config):
        try:
            result.notes = sync_with(config, None, False)
            result.warnings += left_out(result.notes)
        except RemoteUnreachable as error:  # a laptop is often offline at that hour
            result.warnings.append(str(error))


def _own_sources(config: Config, result: Intake) -> Iterator[dict[str, Any]]:
    """Only the user's settings name any: a wiki that others write must not choose what kb reads."""
    for source in user_settings()["intake.sources"]:
        wiki = source["wiki"]
        # With the mark, a name never means a folder in the working directory.
        handle = wiki if wiki.startswith(("/", "~", NAME_MARK)) else NAME_MARK + wiki
        try:
            if find_wiki(handle, "/").root == config.root:
                yield source
        except KbError:
            result.warnings.append(
                f"the source {source['path']} feeds no wiki, as {wiki} cannot be opened. In config.toml, "
                "give its `wiki` a short name from `[wikis]`, or a whole path"
            )


def _capture(writer: Writer, source: dict[str, Any], result: Intake) -> None:
    result.sources.append(batch := add_batch(writer, source["path"], private=source["private"]))
    result.warnings += capped(batch.problems, _PROBLEMS_SHOWN)
    if batch.commit.reason:
        result.failures.append(f"git refused the captures of {batch.source}: {batch.commit.reason}")
    if os.path.isdir(batch.source) and not os.listdir(batch.source):  # as a drive's mount point is without it
        result.warnings.append(f"the source {batch.source} is empty. If it should not be, mount or sync it")


def last_intake(config: Config) -> LastIntake | None:
    try:
        record = orjson.loads(read_whole(intake_file(config), MIB))
        failures, warnings = list(map(str, record["failures"])), list(map(str, record.get("warnings", ())))
        return LastIntake(finished=str(record["finished"]), failures=failures, warnings=warnings)
    except (OSError, ValueError, KeyError, TypeError):
        return None
