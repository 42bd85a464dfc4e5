"""The click front: the commands, and the top-level help."""

from importlib import import_module
from typing import cast

import click
from click.shell_completion import CompletionItem

from kb.base import __version__
from kb.cli.arguments import WORDS
from kb.cli.command import HELP_FLAGS, SHARED_HELP, Call, KbCommand, KbGroup, prints, write_options
from kb.cli.options import COMMANDS, COMMON

FIRST_SCREEN = {
    "Get started": ["init", "setup"],
    "Every day": ["search", "get", "context", "list", "note", "inbox", "harvest", "stale"],
}
OTHER_COMMANDS = {
    "Write": ["page", "record", "raw", "lease"],
    "Report": ["card", "status", "log", "usage", "sql"],
    "Check": ["lint", "doctor", "eval"],
    "Automate": ["intake", "run", "index", "watch", "mcp", "hook"],
}
_ABOUT_LIMITS = (
    "Limits hide pages from every answer, and can only narrow one another. "
    "init, index, intake, watch and the set-up of anything but an agent take none."
)


class _App(KbGroup):
    """Imports a command only when it is named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.command_named(cmd_name) if cmd_name in COMMANDS else None

    def command_named(self, name: str) -> KbCommand:
        return cast(KbCommand, getattr(import_module(f"kb.cli.commands.{COMMANDS[name]}"), f"{name}_command"))

    def run_alone(self, call: Call) -> None:
        call.answer({"version": __version__, "commands": list(COMMANDS)}, call.ctx.get_help())

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """`kb WORDS` is a search, so the first word may be a page's name as well as a command."""
        names = WORDS.shell_complete(ctx, self.params[0], incomplete) if incomplete else []
        return [*super().shell_complete(ctx, incomplete), *names]

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage("kb", "WORDS...  |  kb COMMAND [ARGS]...")
        for title, names in FIRST_SCREEN.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name, self.command_named(name).get_short_help_str(68)) for name in names]
                )
        with formatter.section("More, each with its own --help"):
            formatter.write_dl([(title, ", ".join(names)) for title, names in OTHER_COMMANDS.items()])
        formatter.write_paragraph()
        formatter.write_text(SHARED_HELP)


_version = click.Option(
    ["--version"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=prints(lambda _: f"kb {__version__}"),
)
app = _App("kb", params=[_version], context_settings={"help_option_names": HELP_FLAGS})


def flags_help() -> str:
    """What `kb help flags` prints."""
    ctx, formatter, options = click.Context(app), click.HelpFormatter(), app.shared_options
    write_options(ctx, formatter, "Before or after any command", options[: len(COMMON)])
    write_options(ctx, formatter, "Limits", options[len(COMMON) :])
    formatter.write_paragraph()
    formatter.write_text(_ABOUT_LIMITS)
    return formatter.getvalue()
