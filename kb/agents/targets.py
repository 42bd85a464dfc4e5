"""`kb setup`: which plan to make, and whether to carry it out."""

import os
import shutil
import sys
from functools import reduce

from kb.agents import jobs
from kb.agents.completion import plan_completion
from kb.agents.cron import has_cron, plan_cron
from kb.agents.harnesses import AGENTS, chosen_start
from kb.agents.headless import Access
from kb.agents.hooks import added_limits, check_no_wider
from kb.agents.launchd import has_launchd, plan_launchd
from kb.agents.meaning import plan_meaning
from kb.agents.plan import Plan, Step
from kb.agents.playbooks import checked_playbook
from kb.agents.systemd import can_use_systemd, has_systemd, plan_systemd
from kb.agents.user_settings import plan_symlink
from kb.agents.wiring import AgentPlan
from kb.base.config import Config, find_wiki, folder_of, user_settings
from kb.base.limits import as_options, checked_folder, route_limit
from kb.base.places import real_folder
from kb.errors import KbError
from kb.results import Record, Texts, as_list
from kb.search.bounds import is_same_wiki

EVERYTHING = "all"
TARGETS = (*AGENTS, "cron", "systemd", "launchd", "watch", "run", "completion", "symlink", EVERYTHING)
_MANAGERS = {
    "cron": (plan_cron, has_cron),
    "systemd": (plan_systemd, has_systemd),
    "launchd": (plan_launchd, has_launchd),
}
_TASKS = {"": jobs.SCHEDULED, "watch": [jobs.WATCH]} | {
    f"run {name}": [job] for name, job in jobs.RUNS.items()
}


class SetupReport(Record):
    target: str
    applied: bool
    steps: list[Step]  # none where all is as it should be
    notes: list[str]

    @property
    def is_unfinished(self) -> bool:
        """It was applied, but left a file for the user to edit."""
        return self.applied and any(step.action == "manual" for step in self.steps)


def set_up(
    target: str = EVERYTHING,
    wiki: str | os.PathLike[str] | None = None,
    *,
    apply: bool = False,
    remove: bool = False,
    mcp: bool = False,
    shell: str | None = None,
    manager: str | None = None,
    allow: Texts = None,
    deny: Texts = None,
    public: bool = False,
    route: Texts = None,
    reset_limits: bool = False,
    playbook: str | None = None,
    path: str | os.PathLike[str] | None = None,
) -> SetupReport:
    """The steps that install a target or, with `remove`, undo that. Only `apply` changes anything.

    `mcp` and the limits are for the agents, `shell` for completion, `playbook` for run, `manager` for
    watch and run, and `path` for symlink. Limits add to the present ones, unless `reset_limits` is set.
    """
    if target not in TARGETS:
        raise KbError(f"cannot set up {target!r}. Choose one of: {', '.join(TARGETS)}")
    plan = Plan(remove=remove)
    if target == "completion":
        plan_completion(plan, shell)
    elif target == "symlink":
        plan_symlink(plan, path)
    else:
        config = _config(wiki, remove)
        limits = "" if remove else _limit_options(config, allow, deny, public, route)
        if target == EVERYTHING:
            _plan_everything(plan, config, mcp, limits, reset_limits)
        elif target in AGENTS:
            _plan_agents(plan, config, {AGENTS[target].folder: target}, mcp, limits, reset_limits)
        elif target == "watch":
            manager = manager or ("launchd" if sys.platform == "darwin" else "systemd")
            plan_job(plan, config.root, f"watch --with {manager}")
        elif target == "run":
            _plan_run(plan, config.root, checked_playbook(playbook or ""), manager)
        else:
            plan_job(plan, config.root, target)
    if apply:
        plan.apply()
    return SetupReport(target=target, applied=apply, steps=plan.steps, notes=list(dict.fromkeys(plan.notes)))


def plan_job(plan: Plan, root: str, target: str) -> None:
    """`target` is a scheduler, `watch --with MANAGER` or `run PLAYBOOK --with MANAGER`."""
    task, _, manager = target.rpartition(" --with ")
    if manager not in _MANAGERS or (task, manager) == ("watch", "cron"):
        raise KbError(f"unknown service manager {manager!r}. Choose systemd or launchd, or for a run cron")
    usual = plan.runner
    if task.startswith("run") and not plan.remove:
        program = chosen_start(None, Access(root, [], [])).command[0]
        plan.runner = usual.finding(program, [agent.home[0] for agent in AGENTS.values()])
    _MANAGERS[manager][0](plan, root, _TASKS[task])
    plan.record(root, target, target)
    plan.runner = usual


def _plan_run(plan: Plan, root: str, playbook: str, manager: str | None) -> None:
    """With the scheduler that has it already, else the one that has the wiki's other jobs."""
    if (task := f"run {playbook}") not in _TASKS:
        raise KbError(f"only {' and '.join(jobs.RUNS)} can be scheduled. Run the others with `kb run`")
    in_use = _jobs_in_use(root)
    known = [target for target in dict.fromkeys([*in_use, *plan.wirings(root)]) if target.startswith(task)]
    if manager and known and known != [f"{task} --with {manager}"] and not plan.remove:
        raise KbError(f"it is scheduled already. First undo that: kb setup {known[0]} --remove")
    managers = [manager] if manager else [each for each in in_use if each in _MANAGERS] or _best_scheduler()
    if not (known or managers):
        raise KbError("neither systemd nor cron is at hand. Install one, or use `kb run` yourself")
    for target in known or [f"{task} --with {managers[0]}"]:
        plan_job(plan, root, target)
    if not plan.remove:
        may = "edit pages" if user_settings()["run.edits"] else "only queue notes"
        plan.notes.append(
            f"Each run may {may}. It has none of your shell's variables, so sign the agent in first."
        )


def _plan_agents(
    plan: Plan, config: Config, agents: dict[str, str], mcp: bool, given: str, reset_limits: bool
) -> None:
    """`agents` are names by folder. One that is new to the wiki starts with the limits of all the others."""

    def limits_of(folder: str, name: str) -> str | None:
        return AgentPlan(plan, config, name, False, folder).limits()

    present = {f: "" if plan.remove or reset_limits else limits_of(f, name) for f, name in agents.items()}
    of_others = ""
    if None in present.values():
        wired = (limits_of(*each) or "" for each in _wired_agents(plan, config.root).items())
        recorded = [
            wiring.get("limits", "")
            for root, places in plan.receipt["wikis"].items()
            for wiring in places.values()
            if is_same_wiki(config, root, wiring)
        ]
        of_others = reduce(added_limits, [*recorded, *wired, *filter(None, present.values())], "")
    for folder, name in agents.items():
        earlier = of_others if (own := present[folder]) is None else own
        check_no_wider(earlier, given)
        AgentPlan(plan, config, name, mcp, folder).make(added_limits(earlier, given))


def _wired_agents(plan: Plan, root: str) -> dict[str, str]:
    """Names by folder. A record of version 1 names none, and knew only Claude Code and Codex."""
    usual = {agent.folder: name for name, agent in AGENTS.items()}
    return {
        place: name
        for place, wiring in plan.wirings(root).items()
        if (name := wiring.get("target") or usual.get(place) or _agent_in(place)) in AGENTS
    }


def _agent_in(folder: str) -> str:
    return "claude" if os.path.exists(f"{folder}/CLAUDE.md") else "codex"


def _plan_everything(plan: Plan, config: Config, mcp: bool, limits: str, reset_limits: bool) -> None:
    root = config.root
    known = plan.wirings(root)
    agents = {agent.folder: name for name, agent in AGENTS.items() if agent.is_installed()}
    agents |= _wired_agents(plan, root)
    if not plan.remove:  # an agent that has gone gets no folder back
        agents = {f: name for f, name in agents.items() if os.path.isdir(f) or f == AGENTS[name].folder}
    in_use = _jobs_in_use(root)
    in_use += [place for place in known if place.split()[0] in TARGETS and place not in in_use]
    if not plan.remove and _MANAGERS.keys().isdisjoint(in_use):
        in_use += _best_scheduler()
    if not plan.remove:
        titles = [*dict.fromkeys(AGENTS[name].title for name in agents.values()), *in_use]
        plan.notes.append(f"Found: {', '.join(titles) or 'nothing'}.")
        if not agents:
            plan.notes.append(f"No agent was found. To wire one in anyway: kb setup {'|'.join(AGENTS)}")
        if not in_use:
            plan.notes.append("Neither systemd nor cron is at hand, so run `kb intake` yourself, once a day.")
    _plan_agents(plan, config, agents, mcp, limits, reset_limits)
    for target in in_use:
        plan_job(plan, root, target)
    plan_meaning(plan, config)


def _jobs_in_use(root: str) -> list[str]:
    """They are kept, lest a job run twice."""
    return [
        f"{task} --with {manager}" if task else manager
        for manager, (_, has) in _MANAGERS.items()
        for task, wanted in _TASKS.items()
        if has(root, wanted[0])
    ]


def _best_scheduler() -> list[str]:
    """Unlike cron, the first two make up for a run that was missed."""
    if sys.platform == "darwin":
        return ["launchd"]
    return ["systemd"] if can_use_systemd() else ["cron"] if shutil.which("crontab") else []


def _limit_options(config: Config, allow: Texts, deny: Texts, public: bool, routes: Texts) -> str:
    for name in as_list(routes):
        route_limit(config, name)
    allowed, denied = (
        [checked_folder(config, folder, flag) for folder in as_list(folders)]
        for flag, folders in (("--allow", allow), ("--deny", deny))
    )
    return jobs.require_printable(as_options(as_list(routes), allowed, denied, public))


def _config(wiki: str | os.PathLike[str] | None, remove: bool) -> Config:
    try:
        config = find_wiki(wiki)
    except KbError:
        if not (remove and wiki):
            raise
        # Removal needs only the path, so it still works after the wiki has moved or gone.
        root = real_folder(folder_of(wiki, None))
        config = Config(root=root, pages=root, settings={}, problems=[])
    jobs.require_printable(config.root)
    return config
