"""What the commands that write share: input, the word on a commit, and telling them from lookups."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import click
from click.core import ParameterSource

from kb.cli import output
from kb.cli.common import ReallyASearch
from kb.errors import KbError, PageNotFound

if TYPE_CHECKING:
    from kb.upkeep.git import Commit


def read_stdin(limit: int) -> bytes:
    """One byte over the limit at most, and nothing from a terminal."""
    return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(limit + 1)


def has_options() -> bool:
    """Whether the line has one of the command's own options, as no lookup would."""
    ctx = click.get_current_context()
    options = [param.name for param in ctx.command.params if isinstance(param, click.Option)]
    given = [name for name in ctx.params if ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE]
    return bool(set(options).intersection(given))


def search_instead(usage: str) -> NoReturn:
    """For words that do not fit a command. It says so, in case a change was meant."""
    if has_options():
        raise KbError(f"nothing was changed: {usage}")
    output.warn(f"nothing was changed, and this is a search. To make a change: {usage}")
    raise ReallyASearch


@contextmanager
def unknown_page_advice(*, explain: bool) -> Iterator[None]:
    """A mistyped name must fail, or its writer would take the change for made. So this only explains."""
    try:
        yield
    except PageNotFound as error:
        if explain:
            verb = click.get_current_context().info_name
            error.args = (f"{error}\nNothing was changed. If this was a lookup: kb search page {verb} ...",)
        raise


def commit_note(commit: "Commit | None") -> str:
    if commit and commit.id:
        return f" Commit {commit.id}."
    if commit and commit.state == "refused":
        return f" Saved but not committed: {commit.reason}."
    return ""
