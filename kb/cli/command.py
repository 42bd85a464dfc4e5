"""What every click command shares."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, TypeVar

import click

from kb.cli.caller import Caller
from kb.cli.options import COMMON, LIMITS, Option, looks_like_option, take_limits
from kb.errors import KbError
from kb.wiki import Wiki

Function = TypeVar("Function", bound=Callable[..., Any])

_SHIELD = "\0"  # no real argument can hold one


class Call:
    """One run of a command: who asked, about which wiki, and how to answer."""

    def __init__(self, ctx: click.Context) -> None:
        self.caller: Caller = ctx.obj["caller"]
        self.ctx = ctx
        self.take_options(
            {each.name: ctx.meta.get(f"kb.{each.name}", each.default) for each in COMMON + LIMITS}
        )

    def take_options(self, values: dict[str, Any]) -> None:
        """Those that may stand before or after the command."""
        self.common = {each.name: values[each.name] for each in COMMON + LIMITS}
        self.limits = take_limits(dict(values))
        self.wiki: str | None = values["wiki"]
        self.as_json: bool = values["as_json"]

    def open(self, **other_limits: Any) -> Wiki:
        return self.caller.open(self.wiki, **self.limits | other_limits)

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
            Call(ctx).caller.say(text(ctx))
            ctx.exit()

    return callback


class KbCommand(click.Command):
    """Takes --wiki, --json and the limits, and reads an argument such as `- a bullet` as text.

    Its function gets the Call first, and may return an exit code.
    """

    def __init__(self, *args: Any, has_limits: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.callback = self.callback and _vetted(self.callback, has_limits)
        shared = LIMITS * has_limits + COMMON
        self.params += [click_option(option, expose_value=False, callback=_remember) for option in shared]

    def get_help_option(self, ctx: click.Context) -> click.Option | None:
        if option := super().get_help_option(ctx):
            option.callback = prints(click.Context.get_help)
        return option

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_value = {
            flag
            for param in self.params
            if isinstance(param, click.Option) and not param.is_flag
            for flag in param.opts
        }
        shielded: list[str] = []
        for before, argument in zip(["", *args], args, strict=False):
            is_text = argument[:1] == "-" and argument not in ("-", "--") and not looks_like_option(argument)
            shielded.append(_SHIELD + argument if is_text and before not in takes_value else argument)
        rest = super().parse_args(ctx, shielded)
        ctx.params = {name: _unshield(value) for name, value in ctx.params.items()}
        return rest


class KbGroup(KbCommand, click.Group):
    """A noun with verbs under it. Pass `invoke_without_command=True` if it also runs alone."""

    command_class = KbCommand


def _vetted(function: Callable[..., int | None], has_limits: bool) -> Callable[..., int | None]:
    @click.pass_context
    def run(ctx: click.Context, /, **_: Any) -> int | None:
        if ctx.invoked_subcommand:
            return None
        call = Call(ctx)
        if not has_limits and any(call.limits.values()):
            raise click.UsageError(f"{ctx.command_path} takes no --route, --allow, --deny or --public", ctx)
        ctx.obj["vet"](call)
        return function(call, **ctx.params)

    return run


def _unshield(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unshield, value))
    return value.removeprefix(_SHIELD) if isinstance(value, str) else value


def _remember(ctx: click.Context, param: click.Parameter, value: object) -> None:
    key = f"kb.{param.name}"
    if value not in (None, False, ()):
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


def page_names(metavar: str, required: bool = True) -> Callable[[Function], Function]:
    """An argument of any number of words, which the shell completes with pages' names."""
    return click.argument("words", nargs=-1, required=required, metavar=metavar, shell_complete=complete_name)


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    return lambda function: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


full_option = click.option("--full", is_flag=True, help="Print all of it, not one screenful.")


def complete_name(ctx: click.Context, param: click.Parameter | None, incomplete: str) -> list[str]:
    """For `shell_complete=`: slugs that start with what was typed, or paths once it has a slash."""
    try:
        pages = Wiki(ctx.meta.get("kb.wiki")).pages()
    except KbError:
        return []
    typed = incomplete.replace("\\ ", " ").lower()
    names = {name for page in pages for name in ([page.path] if "/" in typed else [page.slug, *page.aliases])}
    return sorted(name for name in names if name.lower().startswith(typed) and name.isprintable())[:200]
