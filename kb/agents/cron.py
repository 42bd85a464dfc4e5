"""The scheduled jobs as lines in the user's crontab."""

import os
import shlex
import sys

from kb.agents import jobs
from kb.agents.blocks import with_block
from kb.agents.plan import Plan, Step, changed_lines
from kb.base.places import path_key
from kb.base.programs import NOT_FOUND, failure, run_program
from kb.errors import KbError

_MAX_COMMAND_BYTES = 990  # Vixie cron and its heirs refuse, or cut, a command at 1,000


def plan_cron(plan: Plan, root: str, wanted: list[jobs.Job]) -> None:
    old = _read_crontab() if plan.crontab is None else plan.crontab
    lines = None if plan.remove else "\n".join(cron_line(plan.runner, root, job) for job in wanted)
    try:
        new = with_block(old, _label(root, wanted[0]), lines)
    except ValueError as error:
        raise KbError(f"in the crontab, {error}. Correct that with `crontab -e`") from None
    if new == old:
        return
    plan.crontab = table = new and new.removesuffix("\n") + "\n"
    if sys.platform == "darwin" and not plan.remove:
        plan.notes += jobs.access_warning(root)

    def install() -> None:
        if _read_crontab() != old:
            raise KbError("the crontab changed while kb was working. Run the same command again")
        done = run_program(["crontab", "-"], os.fsencode(table))
        if done.returncode:
            raise KbError(f"{failure(done)}. Correct that, or use `kb setup systemd`")

    plan.add(Step(action="update", target="crontab", details=changed_lines(old, new)), install, "crontab")


def has_cron(root: str, job: jobs.Job) -> bool:
    return f"begin {_label(root, job)}".encode() in run_program(["crontab", "-l"]).stdout


def _label(root: str, job: jobs.Job) -> str:
    """Intake and harvest share a block."""
    return path_key(root) if job in jobs.SCHEDULED else f"{job.name}-{path_key(root)}"


def cron_line(runner: jobs.Runner, root: str, job: jobs.Job) -> str:
    """Cron mails what a job prints: for intake, that should be failures alone."""
    assert job.time
    words = [f"{name}={_quote(value)}" for name, value in runner.environment.items()]
    words += map(_quote, runner.command(root, job.arguments))
    command = " ".join(words) + (" >/dev/null" if job.name == "intake" else "")
    if len(os.fsencode(command)) > _MAX_COMMAND_BYTES:
        raise KbError("these paths make a line too long for cron. Use `kb setup systemd` or `launchd`")
    return f"{job.time.minute} {job.time.hour} * * {1 if job.is_weekly else '*'} {command}"


def _quote(word: str) -> str:
    r"""Cron ends a command at `%`, even in quotes. Crons differ on `\\`, so a backslash ends its quote."""
    return shlex.quote(word).replace("\\", "\\''").replace("%", "\\%")


def _read_crontab() -> str:
    """A crontab that cannot be read must not pass for an empty one, which would then replace it."""
    done = run_program(["crontab", "-l"])
    if not done.returncode:
        return os.fsdecode(done.stdout)
    said = (done.stderr + done.stdout).lower()
    if done.returncode == NOT_FOUND or b"no crontab" in said or b"no such file" in said:
        return ""
    raise KbError(f"{failure(done)}. Correct that, or use `kb setup systemd`")
