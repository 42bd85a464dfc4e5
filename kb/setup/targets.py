"""`kb setup TARGET`: which plan to make, and whether to carry it out."""

import os
import sys

from kb.config import Config, find_wiki
from kb.errors import KbError
from kb.places import real_folder
from kb.records import Record
from kb.setup import jobs
from kb.setup.agents import plan_claude, plan_codex
from kb.setup.completion import plan_completion
from kb.setup.cron import plan_cron
from kb.setup.launchd import plan_launchd
from kb.setup.plan import Plan, Step
from kb.setup.systemd import plan_systemd

TARGETS = ("claude", "codex", "cron", "systemd", "launchd", "watch", "completion")
_MANAGERS = {"systemd": plan_systemd, "launchd": plan_launchd}


class SetupReport(Record):
    target: str
    applied: bool
    steps: list[Step]  # none where all is as it should be
    notes: list[str]


def set_up(
    target: str,
    wiki: str | os.PathLike[str] | None = None,
    *,
    apply: bool = False,
    remove: bool = False,
    mcp: bool = False,
    shell: str | None = None,
    manager: str | None = None,
) -> SetupReport:
    """The steps that install a target or, with `remove`, undo that. Only `apply` changes anything.

    `mcp` is for the agents, `shell` for completion, and `manager` (systemd or launchd) for watch.
    """
    if target not in TARGETS:
        raise KbError(f"cannot set up {target!r}. Choose one of: {', '.join(TARGETS)}")
    plan = Plan(remove=remove)
    if target == "completion":
        plan_completion(plan, shell)
    elif target in ("claude", "codex"):
        (plan_claude if target == "claude" else plan_codex)(plan, _config(wiki, remove), mcp)
    elif target == "cron":
        plan_cron(plan, _config(wiki, remove).root)
    elif target == "watch":
        manager = manager or ("launchd" if sys.platform == "darwin" else "systemd")
        if manager not in _MANAGERS:
            raise KbError(f"unknown service manager {manager!r}. Choose systemd or launchd")
        _MANAGERS[manager](plan, _config(wiki, remove).root, [jobs.WATCH])
    else:
        _MANAGERS[target](plan, _config(wiki, remove).root, jobs.SCHEDULED)
    if apply:
        plan.apply()
    return SetupReport(target=target, applied=apply, steps=plan.steps, notes=plan.notes)


def _config(wiki: str | os.PathLike[str] | None, remove: bool) -> Config:
    try:
        config = find_wiki(wiki)
    except KbError:
        if not (remove and wiki):
            raise
        # Removal needs only the path, so it still works after the wiki has moved or gone.
        root = real_folder(wiki)
        config = Config(root=root, pages=root, settings={}, problems=[])
    jobs.require_printable(config.root)
    return config
