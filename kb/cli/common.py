"""What every click command shares."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from kb.cli import output
from kb.cli.options import COMMON, Option, looks_like_option
from kb.errors import KbError
from kb.wiki.whole import Wiki

Function = TypeVar("Function", bound=Callable[..., Any])

_SHIELD = "\0"  # no real argument can hold one


class ReallyASearch(Exception):
    """Raised by a command, before it changes anything, whose words are better read as a lookup."""


def prints(text: Callable[[click.Context], str]) -> Callable[[click.Context, click.Parameter, bool], None]:
    """A callback for a flag such as --help. click's own would exit 1 at a closed pipe."""

    def callback(ctx: click.Context, param: click.Parameter, given: bool) -> None:
        if given and not ctx.resilient_parsing:
            output.say(text(ctx))
            ctx.exit()

    return callback


class KbCommand(click.Command):
    """Takes --wiki and --json, and reads an argument such as `- a bullet` as text."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += [click_option(option, expose_value=False, callback=_remember) for option in COMMON]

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
            is_text = (
                argument.startswith("-") and argument not in ("-", "--") and not looks_like_option(argument)
            )
            shielded.append(_SHIELD + argument if is_text and before not in takes_value else argument)
        rest = super().parse_args(ctx, shielded)
        ctx.params = {name: _unshield(value) for name, value in ctx.params.items()}
        return rest


class KbGroup(KbCommand, click.Group):
    """A noun with verbs under it. Pass `invoke_without_command=True` if it also runs alone."""

    command_class = KbCommand


def _unshield(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unshield, value))
    return value.removeprefix(_SHIELD) if isinstance(value, str) else value


def _remember(ctx: click.Context, param: click.Parameter, value: object) -> None:
    if value is not None and value is not False:
        ctx.meta[f"kb.{param.name}"] = value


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


def wiki_option() -> str | None:
    """What --wiki gave, before or after the command."""
    given: str | None = click.get_current_context().meta.get("kb.wiki")
    return given


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("kb.as_json"))


def open_wiki(**limits: Any) -> Wiki:
    return Wiki(wiki_option(), progress=output.ProgressLine(), **limits)


def emit(result: object, text: str) -> None:
    """The command's one answer: `result` (records, dicts, lists) under --json, else `text`."""
    if wants_json():
        output.say_json(result)
    elif text:
        output.say(text)


def limit_options(function: Function) -> Function:
    """--allow, --deny and --public, as `open_wiki` takes them."""
    for decorate in (
        click.option("--public", is_flag=True, help="Leave out private pages."),
        click.option("--deny", multiple=True, metavar="DIR", help="Never pages in this folder. Repeatable."),
        click.option("--allow", multiple=True, metavar="DIR", help="Only pages in this folder. Repeatable."),
    ):
        function = decorate(function)
    return function


def complete_page_name(ctx: click.Context, param: click.Parameter | None, incomplete: str) -> list[str]:
    """For `shell_complete=`: slugs that start with what was typed, or paths once it has a slash."""
    try:
        pages = Wiki(ctx.meta.get("kb.wiki")).pages()
    except KbError:
        return []
    typed = incomplete.replace("\\ ", " ").lower()
    names = {name for page in pages for name in ([page.path] if "/" in typed else [page.slug, *page.aliases])}
    return sorted(name for name in names if name.lower().startswith(typed) and name.isprintable())[:200]
