"""`kb init`, and `kb setup` with its targets."""

from typing import Any

import click

from kb.cli.command import Call, KbCommand, KbGroup
from kb.render.reports import render_init, render_setup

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


@click.command("init", cls=KbCommand)
@click.argument("words", nargs=-1, metavar="[DIR]", type=click.Path(readable=False))
@click.option("--keep-default", is_flag=True, help="Do not make this wiki the default.")
@click.option("--dry-run", is_flag=True, help="Only print what would be done.")
@click.option("--name", metavar="NAME", help="Its short name, for --wiki and --also. Default: the folder's.")
def init_command(call: Call, words: tuple[str, ...], keep_default: bool, **options: Any) -> None:
    """Adopt a folder or start a small wiki, and make it the default.

    Write DIR as a path, such as ./notes or ~/notes: `kb init scripts` is a search.
    """
    from kb.setup import init_wiki

    result = init_wiki(words[0] if words else call.wiki, make_default=not keep_default, **options)
    call.answer(result, render_init(result, options["dry_run"]))


@click.group("setup", cls=KbGroup, invoke_without_command=True)
def setup_command(call: Call) -> None:
    """Wire kb into agents, a scheduler and the shell.

    Each target prints what it would do. --apply does it, and --remove undoes it.
    """
    call.answer({"targets": {name: summary for name, (summary, _) in _TARGETS.items()}}, call.ctx.get_help())


def _run(call: Call, apply: bool, remove: bool, **options: Any) -> None:
    from kb.setup import set_up

    report = set_up(str(call.ctx.info_name), call.wiki, apply=apply or remove, remove=remove, **options)
    call.answer(report, render_setup(report, remove))


for _name, (_summary, _own) in _TARGETS.items():
    _switches = [
        click.Option(["--apply"], is_flag=True, help="Do it. Without this, only the plan is printed."),
        click.Option(["--remove"], is_flag=True, help="Undo it."),
    ]
    setup_command.command(_name, help=_summary, short_help=_summary, params=[*_own, *_switches])(_run)
