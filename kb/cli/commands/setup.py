"""`kb init`, and `kb setup` with its targets."""

from collections.abc import Callable
from typing import Any

import click

from kb.agents.harnesses import AGENTS
from kb.agents.jobs import RUNS
from kb.agents.targets import EVERYTHING
from kb.base.config import user_settings
from kb.base.places import named_folder
from kb.cli.command import Call, KbCommand, KbGroup, stacked
from kb.errors import KbError
from kb.render.reports import render_init, render_setup
from kb.setup import init_wiki, set_up

_FOR_AGENTS = click.option("--mcp", is_flag=True, help="Also register `kb mcp` as a server.")
_MANAGER = click.option(
    "--with",
    "manager",
    type=click.Choice(["systemd", "launchd"]),
    help="Default: launchd on macOS, else systemd.",
)
_RUN = stacked(
    click.argument("playbook", metavar="|".join(RUNS)),
    click.option(
        "--with",
        "manager",
        type=click.Choice(["cron", "systemd", "launchd"]),
        help="Default: the one that runs the intake.",
    ),
)
_SHELL = click.argument("shell", required=False, type=click.Choice(["bash", "zsh", "fish"]))

_TARGETS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    **{name: (f"Wire the wiki into {agent.title}.", _FOR_AGENTS) for name, agent in AGENTS.items()},
    "cron": ("Schedule intake (06:40) and harvest (Mondays, 09:00) in cron.", stacked()),
    "systemd": ("Schedule intake and harvest as systemd user timers.", stacked()),
    "launchd": ("Schedule intake and harvest as launchd agents (macOS).", stacked()),
    "watch": ("Run `kb watch` as a user service.", _MANAGER),
    "run": ("Schedule `kb run fact-check` (03:10) or `kb run ingest` (05:10).", _RUN),
    "completion": ("Complete commands and page names in your shell.", _SHELL),
}


@click.command("init", cls=KbCommand, has_limits=False)
@click.argument("words", nargs=-1, metavar="[DIR]", type=click.Path(readable=False))
@click.option("--keep-default", is_flag=True, help="Do not make this wiki the default.")
@click.option("--dry-run", is_flag=True, help="Only print what would be done.")
@click.option("--name", metavar="NAME", help="Its short name, for --wiki and --also. Default: the folder's.")
def init_command(call: Call, words: tuple[str, ...], keep_default: bool, **options: Any) -> None:
    """Adopt a folder or start a small wiki, and make it the default.

    Write DIR as a path, such as ./notes or ~/notes: `kb init scripts` is a search.
    """
    result = init_wiki(words[0] if words else call.wiki, make_default=not keep_default, **options)
    call.answer(result, render_init(result, options["dry_run"]))


_SWITCHES = stacked(
    click.option("--apply", is_flag=True, help="Do it. Without this, only the plan is printed."),
    click.option("--remove", is_flag=True, help="Undo it."),
)


@click.group("setup", cls=KbGroup, invoke_without_command=True)
@_FOR_AGENTS
@_SWITCHES
def setup_command(call: Call, **options: Any) -> None:
    """Wire kb into your agents and a scheduler.

    Without a target, it finds those that you have. It prints a plan: --apply does it, and --remove undoes it.
    The limits bind the card, the hints and the MCP server, and go into the agent's instructions.
    """
    targets = {"targets": {name: summary for name, (summary, _) in _TARGETS.items()}}
    if not (
        any(options.values()) or call.wiki or named_folder(None, None) or user_settings()["default_wiki"]
    ):
        call.answer(targets, call.ctx.get_help(), ["there is no wiki yet. Start with: kb init DIR"])
    else:
        _run(call, EVERYTHING, targets, **options)


def _run(call: Call, target: str, more: dict[str, Any], apply: bool, remove: bool, **options: Any) -> None:
    report = set_up(target, call.wiki, apply=apply or remove, remove=remove, **options, **call.limits)
    call.answer(report.to_dict() | more, render_setup(report, remove))


def _add_target(name: str, summary: str, own_options: Callable[[Any], Any]) -> None:
    @setup_command.command(name, help=summary, short_help=summary, has_limits=name in AGENTS)
    @own_options
    @_SWITCHES
    def run(call: Call, **options: Any) -> None:
        if call.ctx.parent and any(call.ctx.parent.params.values()):
            raise KbError(f"nothing was done. Put the options after the target: kb setup {name} --apply")
        _run(call, name, {}, **options)


for _name, (_summary, _own) in _TARGETS.items():
    _add_target(_name, _summary, _own)
