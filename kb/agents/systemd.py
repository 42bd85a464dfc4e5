"""Jobs as systemd user units: a timer for each scheduled one, a service for the watcher."""

import os

from kb.agents import jobs
from kb.agents.plan import Plan
from kb.base.places import config_home, path_key
from kb.base.programs import run_program

_SYSTEMCTL = ["systemctl", "--user"]
_HEADER = "# Written by `kb setup`, which replaces this file. To change it: systemctl --user edit\n"


def plan_systemd(plan: Plan, root: str, wanted: list[jobs.Job]) -> None:
    units, started = {}, []
    for job in wanted:
        units[_unit_file(root, job, "service")] = _service(plan.runner, root, job)
        if job.time:
            units[_unit_file(root, job, "timer")] = _timer(root, job)
        started.append(os.path.basename(_unit_file(root, job, "timer" if job.time else "service")))
    if plan.remove:
        if any(map(os.path.exists, units)):
            plan.run([*_SYSTEMCTL, "disable", "--now", *started], may_fail=True)
            for file in units:
                plan.put(file, None)
            plan.run([*_SYSTEMCTL, "daemon-reload"], may_fail=True)
        return
    existed = any(map(os.path.exists, units))
    changed = [file for file, text in units.items() if plan.put(file, text.encode())]
    if changed or not all(map(_is_running, started)):
        plan.run([*_SYSTEMCTL, "daemon-reload"])
        plan.run([*_SYSTEMCTL, "enable", "--now", *started])
        if changed and existed:
            plan.run([*_SYSTEMCTL, "restart", *started])
        plan.notes.append("User units run while you are logged in. To run always: loginctl enable-linger")


def has_systemd(root: str, job: jobs.Job) -> bool:
    return os.path.exists(_unit_file(root, job, "service"))


def can_use_systemd() -> bool:
    """A container or WSL may have the program, and no manager for the user."""
    return not run_program([*_SYSTEMCTL, "show-environment"]).returncode


def _unit_file(root: str, job: jobs.Job, kind: str) -> str:
    return f"{config_home()}/systemd/user/kb-{job.name}-{path_key(root)}.{kind}"


def _is_running(unit: str) -> bool:
    return not any(run_program([*_SYSTEMCTL, ask, unit]).returncode for ask in ("is-enabled", "is-active"))


def _service(runner: jobs.Runner, root: str, job: jobs.Job) -> str:
    command = runner.command(root, job.arguments)
    if any(char in command[0] for char in "\"'\\$"):  # systemd takes these in arguments, not in a program
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    lines = [*_unit_section(root, job), "[Service]", f"Type={'oneshot' if job.time else 'simple'}"]
    lines += [f"Environment={_quote(f'{name}={value}')}" for name, value in runner.environment.items()]
    lines.append("ExecStart=" + " ".join(_quote(word.replace("$", "$$")) for word in command))
    if not job.time:
        lines += ["Restart=on-failure", "RestartSec=30", "", "[Install]", "WantedBy=default.target"]
    return _HEADER + "\n".join(lines) + "\n"


def _timer(root: str, job: jobs.Job) -> str:
    when = f"{'Mon ' if job.is_weekly else ''}*-*-* {job.time}"
    lines = [*_unit_section(root, job), "[Timer]", f"OnCalendar={when}", "Persistent=true", ""]
    return _HEADER + "\n".join([*lines, "[Install]", "WantedBy=timers.target"]) + "\n"


def _unit_section(root: str, job: jobs.Job) -> list[str]:
    return ["[Unit]", f"Description=kb {job.name} ({root.replace('%', '%%')})", ""]


def _quote(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
