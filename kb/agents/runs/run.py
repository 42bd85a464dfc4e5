"""One run, from choosing its input to saying what it made."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from kb.agents.harnesses import chosen_agent, chosen_start
from kb.agents.headless import Access, Start
from kb.agents.jobs import this_runner
from kb.agents.playbooks import checked_playbook
from kb.agents.runs.agent import run_agent
from kb.agents.runs.brief import fill_folder, make_prompt
from kb.agents.runs.inputs import INPUTS, Piece
from kb.base.clock import local_time
from kb.base.config import Config, user_settings
from kb.base.data_folder import data_dir, inbox_dir
from kb.base.files import make_private_dir
from kb.base.lock import Lock
from kb.base.places import IN_A_RUN, is_under
from kb.base.scratch import scratch_folder
from kb.base.settings import duration_seconds
from kb.errors import FailsAs, KbError
from kb.notes.inbox import list_inbox
from kb.pages.history import MAX_CHANGES, Change, read_history
from kb.pages.scan import Scan
from kb.results import Note, Record
from kb.search.bounds import Bounds
from kb.search.view import View
from kb.upkeep.last_run import LastRun, read_runs, save_runs
from kb.write.commit import commit_files
from kb.write.in_a_run import NOTES_ONLY, UNCOMMITTED, check_not_in_a_run, left_to_commit
from kb.write.page_file import write_lock

MOST_PIECES = 5
_KEYS_KEPT = 5000


class Run(Record):
    playbook: str
    command: list[str]
    prompt: str
    edits: bool  # whether they were allowed
    started: bool = False  # not in a dry run, nor where nothing new waits
    waiting: int = 0  # pieces of input that are left for the next run
    exit_code: int | None = None  # null if the agent was stopped
    failure: str | None = None
    commits: Sequence[Change] = ()
    notes: Sequence[Note] = ()
    changed: Sequence[str] = ()  # the pages and logs that changed meanwhile, by whomever


def run_playbook(
    view: View, playbook: str, words: str, given: dict[str, Any], dry_run: bool, report: Callable[[str], None]
) -> Run:
    """`given` has the `agent`, `edits` and `time` that overrule the user's settings, or None for each."""
    check_not_in_a_run("start another")
    playbook, config = checked_playbook(playbook), view.current_cache().config
    if any(not limit.route for limit in view.limits):
        raise KbError("only a route can bind a run's agent. Put the limits under [routes.NAME] in kb.toml")
    edits, time = (
        user_settings()[f"run.{key}"] if given[key] is None else given[key] for key in ("edits", "time")
    )
    seconds, task = duration_seconds(time), f"{playbook} with edits" if edits else playbook
    with FailsAs(f"cannot write {data_dir(config)}", "Run it outside the sandbox, or set XDG_DATA_HOME"):
        make_private_dir(inbox_dir(config))
    with Lock(f"{data_dir(config)}/run.lock", 0, "another `kb run` is at work on this wiki. Wait for it"):
        done = read_runs(config)[1]
        seen = View(view.cache, routes=view.routes).bind(Bounds({}, chosen_agent(given["agent"])))
        kinds = [seen.read(partial(find, seen)) for find in INPUTS.get(playbook, ())]
        kinds = [[piece for piece in kind if words or piece.key not in done.get(task, ())] for kind in kinds]
        pieces = [piece for kind in kinds for piece in kind[:MOST_PIECES]]
        waiting = sum(map(len, kinds)) - len(pieces)
        repos = [repo for piece in pieces for repo in piece.repos if os.path.isdir(repo)]
        writable = [inbox_dir(config), config.root] if edits else [inbox_dir(config)]
        start = chosen_start(given["agent"], Access(writable, repos))
        prompt = make_prompt(config, playbook, words, pieces, edits)
        run = Run(playbook=playbook, command=start.command, prompt=prompt, edits=edits, waiting=waiting)
        if dry_run or (playbook in INPUTS and not (pieces or words)):
            return run
        _carry_out(view, run, start, pieces, seconds, report)
        if run.exit_code is None:
            run.failure = f"the agent was stopped after {time}. For longer, give --for or set `run.time`"
        elif run.exit_code:
            run.failure = f"`{start.command[0]}` failed with exit code {run.exit_code}. See its output"
        elif not words:
            done[task] = [*done.get(task, ()), *(piece.key for piece in pieces)][-_KEYS_KEPT:]
        counts = {"commits": len(run.commits), "notes": len(run.notes)}
        save_runs(
            config, LastRun(playbook=playbook, finished=local_time(), failure=run.failure, **counts), done
        )
    return run


def _carry_out(
    view: View, run: Run, start: Start, pieces: list[Piece], seconds: float, report: Callable[[str], None]
) -> None:
    """Its notes and commits are told from others' by a name that only this run has."""
    config, name = view.cache.config, f"kb run {run.playbook} {os.urandom(3).hex()}"
    variables = this_runner().variables | {
        "KB_WIKI": config.root,
        "KB_ROUTE": ",".join(view.routes),
        "KB_AUTHOR": name,
        "KB_USAGE": "off",  # or the pages that were checked would become the most used
        "GIT_COMMITTER_NAME": name,
        IN_A_RUN: "edits" if run.edits else NOTES_ONLY,
    }
    stamps = Scan(config).stamps
    with scratch_folder("run") as folder:
        folder = os.path.realpath(folder)
        variables[UNCOMMITTED] = f"{folder}/uncommitted"
        fill_folder(folder, pieces, start.files or {}, variables)
        environment = os.environ | variables | {"PATH": f"{folder}/bin:{os.environ.get('PATH', os.defpath)}"}
        run.started = True
        run.exit_code = run_agent(start, run.prompt, folder, environment | {"PWD": folder}, seconds, report)
        left = left_to_commit(variables[UNCOMMITTED]) if run.edits else []
    run.changed = sorted({path for path, _ in stamps.items() ^ Scan(config).stamps.items()})
    run.commits = _commits(
        config, name, [file for file in left if is_under(os.path.realpath(file), config.root)]
    )
    notes = list_inbox(view.walked().unrestricted(), None, True).notes
    run.notes = [note for note in notes if note.author == name or note.cwd == folder]


def _commits(config: Config, name: str, left: list[str]) -> list[Change]:
    """The agent's own, after one of the files that its kb changed but could not commit."""
    with write_lock(config):
        last = (
            read_history(config, None, 1).changes if commit_files(config, left, f"Edits of {name}").id else []
        )
    return [*last, *read_history(config, None, MAX_CHANGES, committer=name).changes]
