"""`kb init`, and `kb setup` with its targets."""

from typing import Any

import click

from kb.agents.harnesses import AGENTS
from kb.agents.jobs import RUNS
from kb.agents.targets import EVERYTHING
from kb.base.config import user_settings
from kb.base.places import named_folder
from kb.cli.arguments import PLAYBOOK, Kind, each, is_written_as_path
from kb.cli.command import Call, KbCommand, KbGroup
from kb.render.reports import render_init, render_setup
from kb.setup import init_wiki, set_up

_SWITCHES = [
    click.Option(["--apply"], is_flag=True, help="Do it. Without this, only the plan is printed."),
    click.Option(["--remove"], is_flag=True, help="Undo it at once, with no plan."),
]
_FOR_AGENTS: list[click.Parameter] = [
    click.Option(["--mcp"], is_flag=True, help="Also register `kb mcp` as a server."),
    click.Option(["--reset-limits"], is_flag=True, help="Keep only the limits that are given now."),
]
_FOLDER = Kind("a folder written as a path, such as ./notes", each(is_written_as_path), completes="dir")
_PATH = Kind("a path, such as ~/docs", each(is_written_as_path), completes="file")


def _with(managers: list[str], default: str) -> click.Option:
    return click.Option(["--with", "manager"], type=click.Choice(managers), help=f"Default: {default}.")


_TARGETS: dict[str, tuple[str, list[click.Parameter]]] = {
    **{name: (f"Connect {agent.title} to the wiki.", _FOR_AGENTS) for name, agent in AGENTS.items()},
    "cron": ("Schedule intake (06:40) and harvest (Mondays, 09:00) in cron.", []),
    "systemd": ("Schedule intake and harvest as systemd user timers.", []),
    "launchd": ("Schedule intake and harvest as launchd agents (macOS).", []),
    "watch": (
        "Run `kb watch` as a user service.",
        [_with(["systemd", "launchd"], "launchd on macOS, else systemd")],
    ),
    "run": (
        "Schedule `kb run`: fact-check (03:10) or ingest (05:10).",
        [
            click.Argument(["playbook"], metavar="|".join(RUNS), type=PLAYBOOK),
            _with(["cron", "systemd", "launchd"], "the one that runs the intake"),
        ],
    ),
    "completion": (
        "Complete commands and page names in your shell.\n\n"
        "bash needs version 4.4, and on macOS a ~/.bash_profile that loads ~/.bashrc.",
        [click.Argument(["shell"], required=False, type=click.Choice(["bash", "zsh", "fish"]))],
    ),
    "symlink": (
        "Follow symlinks in git that lead out of a wiki to TARGET.",
        [click.Argument(["path"], metavar="TARGET", type=_PATH)],
    ),
}


@click.command("init", cls=KbCommand, has_limits=False)
@click.argument("folder", metavar="[DIR]", type=_FOLDER, required=False)
@click.option("--keep-default", is_flag=True, help="Do not make this wiki the default.")
@click.option("--dry-run", is_flag=True, help="Only print what would be done.")
@click.option("--no-git", is_flag=True, help="Do not make it a git repo, where it is in none.")
@click.option("--name", metavar="NAME", help="Its short name, for --wiki and --also. Default: the folder's.")
def init_command(call: Call, folder: str | None, keep_default: bool, no_git: bool, **options: Any) -> None:
    """Make a folder your default wiki, or start a new one.

    Write DIR as a path, such as ./notes or ~/notes: `kb init scripts` is a search.
    """
    folder = call.wiki if folder is None else folder
    result = init_wiki(folder, make_default=not keep_default, git=not no_git, **options)
    call.answer(result, render_init(result, options["dry_run"]))


@click.command("setup", cls=KbCommand, params=[*_FOR_AGENTS, *_SWITCHES])
def _everything(call: Call, **options: Any) -> int:
    """Connect your agents to the wiki, and schedule its upkeep.

    Alone, it finds the agents and the scheduler that you have, and prints a plan. Limits such as --public
    or --deny DIR bind the card, the hints, the MCP server and the commands that the agent types.
    """
    targets = {"targets": {name: summary for name, (summary, _) in _TARGETS.items()}}
    if not (
        any(options.values()) or call.wiki or named_folder(None, None) or user_settings()["default_wiki"]
    ):
        call.answer(
            targets, setup_command.get_help(call.ctx), ["there is no wiki yet. Start with: kb init DIR"]
        )
        return 0
    return _run(call, EVERYTHING, targets, **options)


def _run(call: Call, target: str, more: dict[str, Any], apply: bool, remove: bool, **options: Any) -> int:
    report = set_up(target, call.wiki, apply=apply or remove, remove=remove, **options, **call.limits)
    call.answer(report.to_dict() | more, render_setup(report, remove))
    return 1 if report.is_unfinished else 0


def _target(name: str, summary: str, params: list[click.Parameter]) -> KbCommand:
    def run(call: Call, **options: Any) -> int:
        return _run(call, name, {}, **options)

    params = [*params, *_SWITCHES]
    return KbCommand(name, callback=run, params=params, help=summary, has_limits=name in AGENTS)


setup_command = KbGroup(
    "setup", default=_everything, commands=[_target(name, *about) for name, about in _TARGETS.items()]
)
