"""`kb harvest`."""

import click

from kb.cli import output
from kb.cli.common import KbCommand, ReallyASearch, emit, open_wiki
from kb.errors import KbError
from kb.upkeep.harvest import Harvested


@click.command("harvest", cls=KbCommand)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--apply", is_flag=True, help="Write these notes into their pages' Timelines, and commit.")
@click.option("--save", is_flag=True, help="Also write the table to a file, which `kb status` names.")
@click.pass_context
def harvest_command(ctx: click.Context, ids: tuple[str, ...], apply: bool, save: bool) -> None:
    """Review pending notes and stale pages; --apply writes notes in."""
    if ids and not (apply or save):
        raise ReallyASearch
    if bool(ids) != apply or (apply and save):
        raise KbError("use `kb harvest [--save]` to review, then `kb harvest --apply ID...` to approve")
    if not apply:
        table = open_wiki().harvest(save=save)
        emit(table, table.text)
        return
    result = open_wiki().apply_notes(
        [id for given in ids for id in given.replace(",", " ").split() or [given]]
    )
    emit(result, _render(result))
    for failure in result.failures:
        output.warn(failure)
    if result.failures:
        output.warn("those notes are still pending. Run the same command again: it writes nothing twice")
        ctx.exit(2)


def _render(result: Harvested) -> str:
    lines = [f"Wrote {note.id} into {note.path}." for note in result.applied]
    lines += [f"{note.id} was already done." for note in result.already_done]
    if result.commit.state == "committed":
        lines.append(f"Committed as {result.commit.id}.")
    elif result.commit.state == "ignored":
        lines.append("Not committed: git ignores these pages.")
    lines += [
        f"Not committed: {path} also holds other changes. Commit it yourself." for path in result.uncommitted
    ]
    return "\n".join(map(output.one_line, lines))
