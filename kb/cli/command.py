"""What every click command shares."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import click
from click.shell_completion import CompletionItem

from kb.cli.caller import Caller
from kb.cli.options import LIMITS, SHARED, Option, command_position, looks_like_option
from kb.errors import KbError
from kb.wiki import Wiki

Words = tuple[str, ...]

HELP_FLAGS = ["-h", "--help"]
SHARED_HELP = "For --wiki, --json and the other flags of every command: kb help flags"


class Call:
    """One run of a command: who asked, about which wiki, and how to answer."""

    def __init__(self, ctx: click.Context) -> None:
        self.caller: Caller = ctx.obj
        self.ctx = ctx
        self.shared = {each.name: ctx.meta.get(f"kb.{each.name}", each.default) for each in SHARED}
        self.limits = {each.name: self.shared[each.name] for each in LIMITS}
        self.wiki: str | None = self.shared["wiki"]
        self.as_json: bool = self.shared["as_json"]

    def open(self, **others: Any) -> Wiki:
        return self.caller.open(self.wiki, **self.limits | {"with_repo": self.shared["with_repo"]} | others)

    def answer(self, result: object, text: str, warnings: Iterable[str] = ()) -> None:
        """`result` (records, dicts, lists) under --json, else `text`."""
        if self.as_json:
            self.caller.say_json(result)
        elif text:
            self.caller.say(text)
        self.caller.warn(*warnings)


def prints(text: Callable[[click.Context], str]) -> Callable[[click.Context, click.Parameter, bool], None]:
    """A callback for a flag such as --help. click's own would exit 1 at a closed pipe."""

    def callback(ctx: click.Context, param: click.Parameter, given: bool) -> None:
        if given and not ctx.resilient_parsing:
            ctx.obj.say(text(ctx))
            ctx.exit()

    return callback


class KbCommand(click.Command):
    """Takes the shared flags. Its function gets the Call first, and may return an exit code."""

    def __init__(self, *args: Any, has_limits: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.has_limits = has_limits
        self.arguments = [param for param in self.params if isinstance(param, click.Argument)]
        self.own_options = [param for param in self.params if isinstance(param, click.Option)]
        self.shared_options = [click_option(each, expose_value=False, callback=_remember) for each in SHARED]
        self.params += self.shared_options

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """An argument such as `- a bullet` is text, where click would take it for a flag."""
        if not ctx.resilient_parsing:  # a line that is being completed may end in a flag
            flags, words = split_line(args, self.params)
            args = [*chain(*flags), "--", *words]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        call = Call(ctx)
        if not self.has_limits and any(call.limits.values()):
            raise KbError(f"`{ctx.command_path}` takes no --route, --allow, --deny or --public")
        assert self.callback
        return ctx.invoke(self.callback, call, **ctx.params)

    def get_help_option(self, ctx: click.Context) -> click.Option | None:
        if option := super().get_help_option(ctx):
            option.callback = prints(click.Context.get_help)
        return option

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_options(ctx, formatter, "Options", self.own_options)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_epilog(ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(SHARED_HELP)


class KbGroup(KbCommand, click.Group):
    """A noun with verbs under it. A line that names none of them goes to `default`, or gets the help.

    A default with a name of its own is a verb too.
    """

    command_class = KbCommand

    def __init__(
        self, name: str, help: str | None = None, default: KbCommand | None = None, **kwargs: Any
    ) -> None:
        help = help or (default.help if default else None)
        super().__init__(name, help=help, invoke_without_command=True, callback=self._alone, **kwargs)
        self.default = default
        if default and default.name != name:
            self.add_command(default)

    def every_verb(self) -> list[KbCommand]:
        return [each for each in (self.default, *self.commands.values()) if isinstance(each, KbCommand)]

    def _alone(self) -> None:
        ctx = click.get_current_context()
        if not ctx.invoked_subcommand:
            self.run_alone(Call(ctx))

    def run_alone(self, call: Call) -> None:
        if call.as_json:
            raise KbError(f"`{call.ctx.command_path}` needs one of: {', '.join(sorted(self.commands))}")
        call.caller.say(call.ctx.get_help())

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        first = args[command_position(args) :][:1]
        is_for_group = first[0] in (*self.commands, *HELP_FLAGS) if first else extra.get("resilient_parsing")
        if self.default and not is_for_group:
            return self.default.make_context(info_name, args, parent, **extra)
        return super().make_context(info_name, args, parent, **extra)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return click.Group.parse_args(self, ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        return click.Group.invoke(self, ctx)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        items = super().shell_complete(ctx, incomplete)
        if self.default and incomplete.startswith("-"):
            return self.default.shell_complete(ctx, incomplete)
        if self.default and self.default.arguments:
            items += self.default.arguments[0].shell_complete(ctx, incomplete)
        return items

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.default:
            self.default.format_usage(ctx, formatter)
        formatter.write_usage(ctx.command_path, "COMMAND [ARGS]...", "   or: " if self.default else None)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.default:
            self.default.format_options(ctx, formatter)
        self.format_commands(ctx, formatter)


def split_line(args: list[str], params: Iterable[click.Parameter]) -> tuple[list[list[str]], list[str]]:
    """The flags, each with its value, and the words."""
    takes_value = {
        flag for each in params if isinstance(each, click.Option) and not each.is_flag for flag in each.opts
    }
    flags: list[list[str]] = []
    words: list[str] = []
    rest = iter(args)
    for argument in rest:
        if argument == "--":
            words += rest
        elif not looks_like_option(argument):
            words.append(argument)
        elif argument not in takes_value:
            flags.append([argument])
        elif (value := next(rest, None)) is not None:
            flags.append([argument, value])
        else:
            raise click.UsageError(f"{argument} needs a value after it")
    return flags, words


def write_options(
    ctx: click.Context, formatter: click.HelpFormatter, title: str, options: list[click.Option]
) -> None:
    if records := [record for option in options if (record := option.get_help_record(ctx))]:
        with formatter.section(title):
            formatter.write_dl(records)


def _remember(ctx: click.Context, param: click.Parameter, value: object) -> None:
    """Shared flags may stand before or after a command, and those that repeat add up."""
    key = f"kb.{param.name}"
    if value not in (None, ()) and (value or param.default is None):
        ctx.meta[key] = (*ctx.meta.get(key, ()), *value) if isinstance(value, tuple) else value


def click_option(option: Option, **extra: Any) -> click.Option:
    return click.Option(
        [option.flag, option.name],
        is_flag=option.kind is bool or None,
        multiple=option.kind is list,
        type=int if option.kind is int else None,
        default=option.default,
        metavar=option.metavar or None,
        help=option.help,
        **extra,
    )


full_option = click.option("--full", is_flag=True, help="Print all of it, not one screenful.")
publish_option = click.option(
    "--publish", is_flag=True, help="Allow hidden text to be committed, or to be seen by more people."
)
force_option = click.option("--force", is_flag=True, help="Allow text that seems to hold a credential.")
