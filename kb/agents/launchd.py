"""Jobs as launchd agents."""

import os
import plistlib
import shlex
from typing import Any

from kb.agents import jobs
from kb.agents.plan import Plan, read_bytes
from kb.base.places import path_key
from kb.base.programs import run_program

_BOOTSTRAP_TRIES = 25  # it fails until the old job has gone, for which launchd allows 20 s


def plan_launchd(plan: Plan, root: str, wanted: list[jobs.Job]) -> None:
    domain = f"gui/{os.getuid()}"
    logs = os.path.expanduser("~/Library/Logs")
    if not plan.remove:
        plan.make_folder(logs)
        plan.notes += jobs.access_warning(root)
    for job in wanted:
        file = _plist_file(root, job)
        label = os.path.basename(file).removesuffix(".plist")
        old = read_bytes(file)
        new = (
            None
            if plan.remove
            else plistlib.dumps(_agent(plan.runner, root, job, label, f"{logs}/{label}.log"))
        )
        is_loaded = (
            old is not None and not run_program(["launchctl", "print", f"{domain}/{label}"]).returncode
        )
        if is_loaded and old != new:  # launchd reads a plist only when it is loaded
            plan.run(["launchctl", "bootout", f"{domain}/{label}"], may_fail=True)
        plan.put(file, new, [f"+ {_describe(plan.runner, root, job)}"] if new else [])
        if new and (old != new or not is_loaded):
            plan.run(["launchctl", "bootstrap", domain, file], tries=_BOOTSTRAP_TRIES if is_loaded else 1)


def has_launchd(root: str, job: jobs.Job) -> bool:
    return os.path.exists(_plist_file(root, job))


def _plist_file(root: str, job: jobs.Job) -> str:
    return os.path.expanduser(f"~/Library/LaunchAgents/kb.{job.name}.{path_key(root)}.plist")


def _agent(runner: jobs.Runner, root: str, job: jobs.Job, label: str, log: str) -> dict[str, Any]:
    agent: dict[str, Any] = {
        "Label": label,
        "ProgramArguments": runner.command(root, job.arguments),
        "EnvironmentVariables": runner.environment,
        "StandardErrorPath": log,
        "MaterializeDatalessFiles": True,  # or a page that iCloud has evicted cannot be read
    }
    if not job.time:
        return {**agent, "RunAtLoad": True, "KeepAlive": {"SuccessfulExit": False}, "ThrottleInterval": 30}
    weekday = {"Weekday": 1} if job.is_weekly else {}
    if job.name == "intake":  # launchd makes up for a sleep, but not for a Mac that was off
        agent["RunAtLoad"] = True
    return {**agent, "StartCalendarInterval": {"Hour": job.time.hour, "Minute": job.time.minute, **weekday}}


def _describe(runner: jobs.Runner, root: str, job: jobs.Job) -> str:
    when = f"{'weekly' if job.is_weekly else 'daily'} at {job.time:%H:%M}" if job.time else "from login on"
    return f"{when}: {shlex.join(runner.command(root, job.arguments))}"
