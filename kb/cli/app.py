"""The click front: the commands, and the top-level help."""

from importlib import import_module
from typing import cast

import click
from click.shell_completion import CompletionItem

from kb.base.version import __version__
from kb.cli.command import Call, KbGroup, complete_name, prints
from kb.cli.options import COMMAND_GROUPS, COMMANDS

_print_version = prints(lambda _: f"kb {__version__}")


class _App(KbGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"kb.cli.commands.{COMMANDS[cmd_name]}")
        return cast(click.Command, getattr(module, f"{cmd_name}_command"))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """`kb WORDS` is a search, so the first word may be a page's name as well as a command."""
        names = complete_name(ctx, None, incomplete) if incomplete else []
        return [*super().shell_complete(ctx, incomplete), *map(CompletionItem, names)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in COMMAND_GROUPS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                if title == list(COMMAND_GROUPS)[-1]:
                    formatter.write_text(", ".join(names))
                else:
                    formatter.write_dl([(name, c.get_short_help_str(68)) for name, c in commands if c])
        formatter.write_text("Commands take --wiki DIR, --route NAME and --json.")

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage("kb", "WORDS...  |  kb COMMAND [ARGS]...")

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        pass


@click.group(cls=_App, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--version", is_flag=True, is_eager=True, expose_value=False, callback=_print_version)
def app(call: Call) -> None:
    call.answer({"version": __version__, "commands": list(COMMANDS)}, call.ctx.get_help())
