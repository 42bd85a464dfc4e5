"""Letting the agent work in a folder of its own, and finding out what it has made."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from kb.agents.headless import Start
from kb.agents.jobs import this_runner
from kb.agents.runs.agent import run_agent
from kb.agents.runs.brief import CALLED, fill_folder
from kb.agents.runs.inputs import Piece
from kb.agents.runs.work import WHOLE_TASK, says_why_not, worked_on
from kb.agents.transcript import Transcript
from kb.base.config import Config
from kb.base.encoding import decode
from kb.base.files import read_whole
from kb.base.in_a_run import NOTES_ONLY, RUN_FOLDER, UNCOMMITTED, WRITTEN, told_files
from kb.base.places import IN_A_RUN, is_under
from kb.base.scratch import scratch_folder
from kb.errors import KbError
from kb.notes.captures import all_captures
from kb.notes.inbox import list_inbox
from kb.pages.history import MAX_CHANGES, Change, read_history
from kb.pages.scan import Scan
from kb.results import Note
from kb.search.view import View
from kb.write.commit import commit_files
from kb.write.page_file import write_lock


@dataclass(frozen=True)
class Outcome:
    exit_code: int | None
    transcript: Transcript
    notes: list[Note]
    commits: list[Change]
    refusal: str | None  # of the closing commit
    changed: list[str]
    used: list[Piece]
    has_worked: bool  # it has used kb at all, or said why it need not


def carry_out(
    view: View,
    playbook: str,
    start: Start,
    prompt: str,
    pieces: list[Piece],
    edits: bool,
    seconds: float,
    report: Callable[[str], None],
) -> Outcome:
    """Its notes and commits are told from others' by a name that only this run has."""
    config, name = view.cache.config, f"kb run {playbook} {os.urandom(3).hex()}"
    variables = this_runner().variables | {
        "KB_WIKI": config.root,
        "KB_ROUTE": ",".join(view.routes),
        "KB_AUTHOR": name,
        "KB_USAGE": "off",  # or the pages that were checked would become the most used
        "GIT_COMMITTER_NAME": name,
        IN_A_RUN: "edits" if edits else NOTES_ONLY,
    }
    stamps, transcript = Scan(config).stamps, Transcript(report, start.reader)
    with scratch_folder("run") as folder:
        folder = os.path.realpath(folder)
        variables[RUN_FOLDER] = folder
        fill_folder(folder, pieces, start.files, variables)
        variables |= {"PATH": f"{folder}/bin:{os.environ.get('PATH', os.defpath)}", "PWD": folder}
        exit_code = run_agent(start, prompt, folder, os.environ | variables, seconds, transcript.hear)
        transcript.end_message()
        left, written = (told_files(folder, each) if edits else [] for each in (UNCOMMITTED, WRITTEN))
        has_called = os.path.exists(f"{folder}/{CALLED}")
    changed = sorted({path for path, _ in stamps.items() ^ Scan(config).stamps.items()})
    commits, refusal = _commits(config, name, left)
    reader = view.walked().unrestricted()
    notes = [
        note for note in list_inbox(reader, None, True).notes if name == note.author or folder == note.cwd
    ]
    own = set(map(os.path.realpath, written))
    edited = {path: _text(config, path) for path in changed if os.path.realpath(config.file(path)) in own}
    done = worked_on(pieces, notes, edited) + (_archived(config, pieces) if edits else [])
    used = [piece for piece in pieces if piece in done or says_why_not(piece.label, transcript.said)]
    has_worked = bool(has_called or used or notes or commits or says_why_not(WHOLE_TASK, transcript.said))
    return Outcome(exit_code, transcript, notes, commits, refusal, changed, used, has_worked)


def _archived(config: Config, pieces: list[Piece]) -> list[Piece]:
    if not (captures := [piece for piece in pieces if piece.file]):
        return []
    waiting = {each.id for each in all_captures(config).captures if each.state != "archived"}
    return [piece for piece in captures if piece.key not in waiting]


def _text(config: Config, path: str) -> str:
    with suppress(OSError, KbError):
        return decode(read_whole(config.file(path)))
    return ""


def _commits(config: Config, name: str, left: list[str]) -> tuple[list[Change], str | None]:
    """The agent's own, after one of the files that its kb could not commit. And why git refused that one."""
    files = [file for file in left if is_under(os.path.realpath(file), config.root)]
    with write_lock(config):
        closing = commit_files(config, files, f"Edits of {name}")
        last = read_history(config, None, 1).changes if closing.id else []
    return [*last, *read_history(config, None, MAX_CHANGES, committer=name).changes], closing.reason
