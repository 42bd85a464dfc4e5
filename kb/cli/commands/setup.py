"""`kb setup` and its targets."""

from typing import Any

import click

from kb.cli.common import KbGroup, emit, wiki_option

_MCP = click.Option(["--mcp"], is_flag=True, help="Also register `kb mcp` as a server.")
_MANAGER = click.Option(
    ["--with", "manager"],
    type=click.Choice(["systemd", "launchd"]),
    help="Default: launchd on macOS, else systemd.",
)
_SHELL = click.Argument(["shell"], required=False, type=click.Choice(["bash", "zsh", "fish"]))

_TARGETS: dict[str, tuple[str, list[click.Parameter]]] = {
    "claude": ("Give Claude Code the card, instructions, playbooks and inbox.", [_MCP]),
    "codex": ("Give Codex the card, instructions, playbooks and inbox.", [_MCP]),
    "cron": ("Schedule intake (06:40) and harvest (Mondays, 09:00) in cron.", []),
    "systemd": ("Schedule intake and harvest as systemd user timers.", []),
    "launchd": ("Schedule intake and harvest as launchd agents (macOS).", []),
    "watch": ("Run `kb watch` as a user service.", [_MANAGER]),
    "completion": ("Complete commands and page names in your shell.", [_SHELL]),
}


@click.group("setup", cls=KbGroup, invoke_without_command=True)
@click.pass_context
def setup_command(ctx: click.Context) -> None:
    """Wire kb into agents, a scheduler and the shell.

    Each target prints what it would do. --apply does it, and --remove undoes it.
    """
    if ctx.invoked_subcommand is None:
        emit({"targets": {name: summary for name, (summary, _) in _TARGETS.items()}}, ctx.get_help())


def _run(apply: bool, remove: bool, **options: Any) -> None:
    from kb.setup import set_up

    target = click.get_current_context().command.name or ""
    report = set_up(target, wiki_option(), apply=apply or remove, remove=remove, **options)
    lines = []
    for step in report.steps:
        lines += [f"{step.action} {step.target}", *(f"    {line}" for line in step.details)]
    lines += report.notes
    if not report.steps:
        lines.append("Nothing to remove." if remove else "Already set up: nothing to do.")
    elif not report.applied:
        lines.append("Nothing was changed. Add --apply to do this.")
    else:
        lines.append("Removed." if remove else "Done. --remove undoes it.")
    emit(report, "\n".join(lines))


for _name, (_summary, _own) in _TARGETS.items():
    _switches = [
        click.Option(["--apply"], is_flag=True, help="Do it. Without this, only the plan is printed."),
        click.Option(["--remove"], is_flag=True, help="Undo it."),
    ]
    setup_command.command(_name, help=_summary, short_help=_summary, params=[*_own, *_switches])(_run)
