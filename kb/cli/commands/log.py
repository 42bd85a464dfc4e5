"""`kb log`."""

import click

from kb.cli.common import KbCommand, ReallyASearch, complete_page_name, emit, open_wiki
from kb.cli.output import one_line
from kb.errors import PageNotFound
from kb.text.encoding import clip


@click.command("log", cls=KbCommand)
@click.argument("name", nargs=-1, shell_complete=complete_page_name)
@click.option("-n", default=10, metavar="N", help="How many changes. Default: 10.")
def log_command(name: tuple[str, ...], n: int) -> None:
    """Show the changes to a page or the wiki, and how to undo one."""
    try:
        history = open_wiki().history(" ".join(name) or None, n=n)
    except PageNotFound:
        raise ReallyASearch from None
    lines = [
        f"{row.id}  {row.date}  {clip(row.subject, 120)}  ({'kb' if row.by_kb else row.author})"
        for row in history.changes
    ]
    if history.repo is None:
        lines = [
            f"{history.path or 'The wiki'} is not in git, so it has no history. Start one with `git init`."
        ]
    elif not lines:
        lines = [f"No commit has changed {history.path or 'the wiki'} yet."]
    else:
        lines += [f"Older changes: -n {min(n * 3, 1000)}"] * history.truncated
        lines.append(f"Undo one: {history.changes[0].undo.rpartition(' ')[0]} ID")
    emit(history, "\n".join(map(one_line, lines)))
