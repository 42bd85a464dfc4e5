"""`kb lease` and `kb run`."""

import signal
from typing import Any

import click

from kb.cli.command import Call, KbCommand, KbGroup, page_names
from kb.render.agents import render_leases, render_run
from kb.render.text import one_line
from kb.setup.harnesses import AGENTS
from kb.setup.playbooks import playbook_names

_as = click.option(
    "--as", "holder", metavar="WHO", help="Default: KB_AUTHOR, else you and your agent's session."
)


@click.group("lease", cls=KbGroup, invoke_without_command=True)
def lease_command(call: Call) -> None:
    """Claim a page for a while, so that other agents leave it alone."""
    _list_leases(call)


@lease_command.command("take")
@page_names("NAME")
@_as
@click.option("--for", "duration", metavar="TIME", help="Up to 7d. Default: 30m.")
def take_command(call: Call, words: tuple[str, ...], **options: Any) -> None:
    """Claim a page, or renew your claim. Exits 1 while another holds it."""
    lease = call.open().take_lease(" ".join(words), **options)
    call.answer(lease, render_leases([lease]))


@lease_command.command("release")
@page_names("NAME")
@_as
@click.option("--force", is_flag=True, help="Even if another holds it.")
def release_command(call: Call, words: tuple[str, ...], **options: Any) -> None:
    """End your claim. Exits 1 if another holds it."""
    lease = call.open().release_lease(" ".join(words), **options)
    said = one_line(f"Released {lease.path}.") if lease else "It was not leased."
    call.answer({"released": bool(lease), **(lease.to_dict() if lease else {})}, said)


def _list_leases(call: Call) -> None:
    """Show who holds which page, and until when."""
    leases = call.open().leases()
    call.answer({"leases": leases}, render_leases(leases))


lease_command.command("list")(_list_leases)


@click.command("run", cls=KbCommand, epilog=f"The playbooks: {', '.join(playbook_names())}.")
@click.argument("words", nargs=-1, required=True, metavar="PLAYBOOK [WORDS]...")
@click.option("--agent", type=click.Choice(list(AGENTS)), help="Default: under [run] in your config.toml.")
@click.option(
    "--edits/--no-edits", default=None, help="Let it edit pages. Default: `run.edits`, else notes only."
)
@click.option(
    "--for", "duration", metavar="TIME", help="Stop it after this long. Default: `run.time`, else 15m."
)
@click.option("--dry-run", is_flag=True, help="Only print the command and the prompt.")
def run_command(call: Call, words: tuple[str, ...], **options: Any) -> int:
    """Have your own agent follow a playbook, unattended.

    It shows what the agent does, then the commits and notes that it made. Exits 2 if the agent fails.
    """
    for number in (signal.SIGTERM, signal.SIGHUP):  # as Ctrl-C does, so that the agent is stopped too
        signal.signal(number, signal.default_int_handler)
    report = call.caller.warn if call.as_json else call.caller.say
    run = call.open().run(words[0], " ".join(words[1:]), report=report, **options)
    call.answer(run, render_run(run, options["dry_run"]), [run.failure] if run.failure else [])
    return 2 if run.failure else 0
