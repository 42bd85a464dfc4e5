"""One run, from choosing its input to recording how it went."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from kb.agents.harnesses import chosen_agent, chosen_start
from kb.agents.headless import Access
from kb.agents.playbooks import checked_playbook
from kb.agents.runs.brief import make_prompt
from kb.agents.runs.inputs import INPUTS, Piece
from kb.agents.runs.outcome import Outcome, carry_out
from kb.base.clock import local_time
from kb.base.config import Config, user_settings
from kb.base.credentials import redacted
from kb.base.data_folder import data_dir, inbox_dir
from kb.base.encoding import well_formed
from kb.base.files import make_private_dir
from kb.base.in_a_run import check_not_in_a_run
from kb.base.lock import Lock
from kb.base.phrases import clip, counted, size_of
from kb.base.settings import duration_seconds
from kb.errors import FailsAs, KbError
from kb.pages.history import Change
from kb.results import Note, Record
from kb.search.bounds import Bounds
from kb.search.view import View
from kb.upkeep.last_run import LastRun, changing_runs, read_runs

MOST_PIECES = 5
_KEYS_KEPT = 5000
_TURN_SECONDS = 6 * 3600
_LAST_LINES, _QUOTED_BYTES = 3, 300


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
    denied: Sequence[str] = ()  # the agent's tool calls
    last_words: str | None = None


def run_playbook(
    view: View, playbook: str, words: str, given: dict[str, Any], dry_run: bool, report: Callable[[str], None]
) -> Run:
    """`given` has `wait`, and the `agent`, `edits` and `time` that overrule the user's settings, or None."""
    check_not_in_a_run("start another")
    playbook, config = checked_playbook(playbook), view.current_cache().config
    if any(not limit.route for limit in view.limits):
        raise KbError("only a route can bind a run's agent. Put the limits under [routes.NAME] in kb.toml")
    with FailsAs(f"cannot write {data_dir(config)}", "Run it outside the sandbox, or set XDG_DATA_HOME"):
        make_private_dir(inbox_dir(config))
    if dry_run:
        return _run(view, playbook, words, given, None)
    if not given["wait"]:  # whoever typed these mistakes has seen the error, so they are not recorded
        chosen_agent(given["agent"])
        duration_seconds(given["time"] or user_settings()["run.time"])
    busy = "another `kb run` is at work on this wiki. Wait for it, or add --wait"
    try:
        with Lock(f"{data_dir(config)}/run.lock", _TURN_SECONDS if given["wait"] else 0, busy):
            return _run(view, playbook, words, given, report)
    except BaseException as error:
        failure = f"it was skipped: {error}" if isinstance(error, KbError) else "it was interrupted"
        with suppress(KbError, OSError):
            _record(config, Run(playbook=playbook, command=[], prompt="", edits=False, failure=failure))
        raise


def _run(
    view: View, playbook: str, words: str, given: dict[str, Any], report: Callable[[str], None] | None
) -> Run:
    """Without `report`, it is a dry run."""
    config = view.cache.config
    edits, time = (
        user_settings()[f"run.{key}"] if given[key] is None else given[key] for key in ("edits", "time")
    )
    seconds, task = duration_seconds(time), f"{playbook} with edits" if edits else playbook
    earlier = read_runs(config)
    done = set() if words else set(earlier.done.get(task, ()))
    seen = View(view.cache, routes=view.routes).bind(Bounds({}, chosen_agent(given["agent"])))
    kinds = [seen.read(partial(find, seen)) for find in INPUTS.get(playbook, ())]
    kinds = [[piece for piece in kind if piece.key not in done] for kind in kinds]
    pieces = [piece for kind in kinds for piece in kind[:MOST_PIECES]]
    repos = [repo for piece in pieces for repo in piece.repos if os.path.isdir(repo)]
    writable = [inbox_dir(config), config.root] if edits else [inbox_dir(config)]
    start = chosen_start(given["agent"], Access(config.root, writable, repos))
    prompt = start.escape(make_prompt(config, playbook, words, pieces, edits))
    waiting = sum(map(len, kinds)) - len(pieces)
    run = Run(playbook=playbook, command=start.command, prompt=prompt, edits=edits, waiting=waiting)
    if not report:
        return run
    used: list[Piece] = []
    if pieces or words or playbook not in INPUTS:
        outcome = carry_out(view, playbook, start, prompt, pieces, edits, seconds, report)
        run.started, run.exit_code, run.changed = True, outcome.exit_code, outcome.changed
        run.commits, run.notes = outcome.commits, outcome.notes
        run.denied = list(map(_quoted, outcome.transcript.denied))
        run.last_words = _last_words(list(outcome.transcript.said))
        run.failure = _failure(run, outcome, time, bool(pieces and not words))
        used = [] if run.failure else outcome.used
        run.waiting += len(pieces) - len(used)
    if run.started or playbook in earlier.failed:
        _record(config, run, earlier.failed.get(playbook), {} if words else {task: used})
    return run


def _quoted(text: str) -> str:
    return clip(redacted(well_formed(text)), _QUOTED_BYTES)


def _last_words(said: list[str]) -> str | None:
    """As many of its last lines as fit, and at least one."""
    endings = [" ".join(said[-count:]) for count in range(_LAST_LINES, 0, -1)]
    return _quoted(next((text for text in endings if size_of(text) <= _QUOTED_BYTES), endings[-1])) or None


def _failure(run: Run, outcome: Outcome, time: str, is_for_its_input: bool) -> str | None:
    causes = []
    if run.exit_code is None:
        causes.append(f"the agent was stopped after {time}. For longer, give --for or set `run.time`")
    elif run.exit_code:
        causes.append(f"`{run.command[0]}` failed with exit code {run.exit_code}")
    if run.denied:
        causes.append(f"the agent was denied {counted(len(run.denied), 'call')}, first: {run.denied[0]}")
    if outcome.refusal:
        causes.append(f"its edits are saved but not committed: {outcome.refusal}")
    if not causes and not (outcome.used if is_for_its_input else outcome.has_worked):
        what = "on its input" if is_for_its_input else "at all"
        causes.append(f"the agent showed no work {what}, and gave no NO CHANGE line")
    return "; ".join(causes) or None


def _record(
    config: Config, run: Run, mended: LastRun | None = None, used: dict[str, list[Piece]] | None = None
) -> None:
    """Only the failure from before this run is `mended`, and not that of one which it kept from starting."""
    counts = {"commits": len(run.commits), "notes": len(run.notes)}
    failure = run.failure and well_formed(run.failure)
    with changing_runs(config) as runs:
        runs.last = LastRun(
            playbook=run.playbook, finished=local_time(), failure=failure, last_words=run.last_words, **counts
        )
        if failure:
            runs.failed[run.playbook] = runs.last
        elif runs.failed.get(run.playbook) == mended:
            runs.failed.pop(run.playbook, None)
        for task, pieces in (used or {}).items():
            runs.done[task] = [*runs.done.get(task, ()), *(piece.key for piece in pieces)][-_KEYS_KEPT:]
