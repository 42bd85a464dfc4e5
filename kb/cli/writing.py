"""What the commands that write share: input, the word on a commit, and telling them from lookups."""

import os
import select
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

STDIN_SECONDS = 10.0


class SilentStdin(KbError):
    """Agent harnesses leave stdin open, and never write to it."""


def read_stdin(limit: int, *, patience: float | None = None, instead: str = "") -> bytes:
    """One byte over the limit at most, and nothing from a terminal. `patience` is for the first byte only."""
    if sys.stdin is None or os.isatty(0):
        return b""
    data = bytearray()
    try:
        while len(data) <= limit:
            if not select.select([0], [], [], None if data else patience)[0]:
                raise SilentStdin(
                    f"no text came on stdin in {patience:g} s, so nothing was changed. "
                    f"Give {instead}, or put - after the name to wait for stdin without a limit"
                )
            if not (chunk := os.read(0, min(1 << 20, limit + 1 - len(data)))):
                break
            data += chunk
    except OSError as error:
        if data:  # else it is not open for reading, as under nohup
            raise KbError(f"cannot read all of stdin: {error.strerror}. Send it again") from None
    return bytes(data)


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


def read_as_search(hint: str) -> NoReturn:
    output.warn(f"read as a search. {hint}")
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
