"""The click front: which command a line means, and the top-level help."""

from importlib import import_module
from typing import Any

import click
from click.shell_completion import CompletionItem

from kb.cli.common import KbGroup, ReallyASearch, complete_page_name, emit, prints
from kb.cli.lookup import command_position
from kb.cli.options import COMMAND_GROUPS, COMMANDS, looks_like_option
from kb.errors import KbError
from kb.version import __version__

_TOP_LEVEL_FLAGS = ("-h", "--help", "--version")


class _App(KbGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            import_module(f"kb.cli.commands.{COMMANDS[cmd_name]}"), f"{cmd_name}_command"
        )
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """`kb WORDS` is a search, so the first word may be a page's name as well as a command."""
        names = complete_page_name(ctx, None, incomplete) if incomplete else []
        return [*super().shell_complete(ctx, incomplete), *map(CompletionItem, names)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in COMMAND_GROUPS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                if title == list(COMMAND_GROUPS)[-1]:
                    formatter.write_text(", ".join(names))
                else:
                    formatter.write_dl([(name, c.get_short_help_str(68)) for name, c in commands if c])
        formatter.write_paragraph()
        formatter.write_text("Every command takes --wiki DIR, --json and --help.")

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage("kb", "WORDS...  |  kb COMMAND [ARGS]...")

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        pass


@click.group(cls=_App, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=prints(lambda _: f"kb {__version__}"),
)
@click.pass_context
def app(ctx: click.Context) -> None:
    if ctx.invoked_subcommand is None:
        emit({"version": __version__, "commands": list(COMMANDS)}, ctx.get_help())


def _invoke(arguments: list[str]) -> int:
    code: Any = app.main(arguments, prog_name="kb", complete_var="_KB_COMPLETE", standalone_mode=False)
    return code if isinstance(code, int) else 0


def run_click(arguments: list[str]) -> int:
    position = command_position(arguments)
    before, words = arguments[:position], arguments[position:]
    if words[:1] == ["help"] and (len(words) == 1 or words[1] in COMMANDS):
        words = [*words[1:], "--help"]
    as_search = [*before, "search", *words]
    is_command = not words or words[0] in (*COMMANDS, *_TOP_LEVEL_FLAGS)
    try:
        try:
            return _invoke([*before, *words] if is_command else as_search)
        except ReallyASearch:
            return _invoke(as_search)
        except click.UsageError as error:
            if not (is_command and words and _is_only_words(error, words)):
                raise
            return _invoke(as_search)
    except click.Abort:
        return 130
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        advice = f"See `{context.command_path if context else 'kb'} --help`"
        if isinstance(error, click.NoSuchOption):
            advice += ", or put -- before words that start with a dash"
        raise KbError(f"{error.format_message().replace(chr(0), '').rstrip('.')}. {advice}") from None


def _is_only_words(error: click.UsageError, words: list[str]) -> bool:
    """Whether a line that does not fit its command reads as a search, like `kb card sorting`."""
    if words[0] in ("search", "get") or isinstance(error, click.MissingParameter):
        return False
    try:
        search = app.get_command(click.Context(app), "search")
        assert search
        found = search.make_context("search", list(words)).params["words"]
    except (click.UsageError, click.exceptions.Exit):
        return False
    return len(found) > 1 and not any(map(looks_like_option, found))
