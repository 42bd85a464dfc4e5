"""For `kb doctor`: whether what `kb setup` did for a wiki is still in place, and can still start kb."""

import os
import shlex
from collections.abc import Iterator

from kb.agents.harnesses import AGENTS
from kb.agents.jobs import Runner
from kb.agents.plan import Plan, Step
from kb.agents.receipt import EDITION, Wiring, read_receipt
from kb.agents.targets import plan_job
from kb.agents.wiring import AgentPlan
from kb.base.config import Config
from kb.base.limits import limits_from
from kb.base.programs import failure, run_program
from kb.base.wiki_names import spelled_out
from kb.errors import KbError
from kb.search.visibility import check_folders


def check_wiring(config: Config) -> tuple[list[str], list[str]]:
    """What is wired, and what is wrong with it. Each place is planned again, as the kb that made it would."""
    wired, problems = [], []
    names = {agent.folder: name for name, agent in AGENTS.items()}
    for place, wiring in read_receipt()["wikis"].get(config.root, {}).items():
        if "file" in wiring:  # meaning has a check of its own
            continue
        name = wiring.get("target") or names.get(place, place)
        try:
            found = list(_problems(config, place, name, wiring))
        except KbError as error:
            found = [str(error)]
        is_removed = "removed" in wiring
        if _is_earlier(wiring):
            wired.append(f"{name} (by an earlier kb: `kb setup` has more for it)")
        elif found or not is_removed:
            wired.append(name)
        if found:
            mend = f"{spelled_out(config.root)} setup {name} {'--remove' if is_removed else '--apply'}"
            problems.append(f"{name}: {'; '.join(found)}. To mend it: {mend}")
        if not is_removed and (cause := _broken_limit(config, wiring)):
            mend = f"{spelled_out(config.root)} setup {name} --reset-limits --apply"
            problems.append(
                f"{name} can read nothing: {cause}. Bring that back, or run {mend} "
                f"with all the limits that it is to have. It has{wiring['limits']}"
            )
    return wired, problems


def _broken_limit(config: Config, wiring: Wiring) -> str | None:
    try:
        for limit in limits_from(config, wiring.get("limits") or ""):
            check_folders(config, limit)
    except KbError as error:
        return str(error)
    return None


def _problems(config: Config, place: str, name: str, wiring: Wiring) -> Iterator[str]:
    plan = Plan(remove="removed" in wiring)
    if plan.remove:
        AgentPlan(plan, config, name, False, folder=place).make()
        yield from (f"{step.target} still has kb's entries" for step in plan.steps)
        return
    if "runner" not in wiring:  # from a record of version 1
        commands = (
            AgentPlan(plan, config, name, False, folder=place).hook_commands() if name in AGENTS else []
        )
        for words in (shlex.split(command.partition(" -P -m kb ")[0]) for command in commands):
            yield from _failure_to_start(Runner([words[-1], "-P", "-m", "kb"], {}, dict(os.environ)))
        return
    plan.runner, installed = Runner(**wiring["runner"]), set(plan.receipt["playbooks"])
    yield from _failure_to_start(plan.runner)
    may_be_unbound = wiring.get("limits") and AGENTS[name].variables  # those bind it, and may be missing
    if _is_earlier(wiring) and not may_be_unbound:
        return
    if name in AGENTS:
        agent = AgentPlan(plan, config, name, wiring["mcp"], folder=place)
        agent.make(agent.limits() or "")
    else:
        plan_job(plan, config.root, name)
    # All still works if an upgrade has outdated a playbook, or brought a new one.
    lost = [step for step in plan.steps if step.action != "update" and step.target in installed]
    steps = [step for step in plan.steps if step in lost or not step.target.endswith("/SKILL.md")]
    yield from dict.fromkeys(map(_described, steps))


def _is_earlier(wiring: Wiring) -> bool:
    return wiring.get("edition") != EDITION and "removed" not in wiring


def _failure_to_start(runner: Runner) -> Iterator[str]:
    done = run_program([*runner.launcher, "--version"], env=runner.environment)
    if done.returncode:
        yield failure(done)


def _described(step: Step) -> str:
    if step.action == "run":
        return "its job is not loaded"
    if step.action == "create":
        return f"{step.target} is missing"
    if step.action == "manual":
        return f"{step.target} waits for an edit by hand, which set-up prints"
    if not step.target.endswith((".json", ".jsonc", ".toml")):
        return f"{step.target} is not as it should be"
    keys = dict.fromkeys(line[2:].partition(": ")[0] for line in step.details)
    return f"{step.target} is not as it should be at {', '.join(keys)}"
