"""`kb page mv` and `kb page merge`."""

from typing import TYPE_CHECKING

import click

from kb.cli.common import KbCommand, complete_page_name, emit, open_wiki
from kb.cli.output import one_line
from kb.cli.writing import commit_note, has_options, read_stdin, search_instead, unknown_page_advice
from kb.errors import KbError

if TYPE_CHECKING:
    from kb.upkeep.moves.results import Restructuring

_SHOWN = 20
_MAX_PLAN_BYTES = 1024 * 1024

_apply = click.option("--apply", is_flag=True, help="Do it. Without this, only the plan is shown.")
_plan = click.option("--plan", metavar="FILE", help="Many at once, a pair on each line. - reads stdin.")
_force = click.option("--force", is_flag=True, help="Allow an old name to lead elsewhere. Links still hold.")


@click.command("mv", cls=KbCommand)
@click.argument("names", nargs=-1, metavar="OLD NEW", shell_complete=complete_page_name)
@_apply
@_plan
@_force
def mv_command(names: tuple[str, ...], apply: bool, plan: str | None, force: bool) -> None:
    """Move or rename a page, and keep every link and old name.

    NEW is a name in the same folder, a folder such as archive/, or a path.
    With a slash after OLD, all the pages of that folder move.
    """
    _restructure("mv", names, apply, plan, force)


@click.command("merge", cls=KbCommand)
@click.argument("names", nargs=-1, metavar="THIN INTO", shell_complete=complete_page_name)
@_apply
@_plan
@_force
def merge_command(names: tuple[str, ...], apply: bool, plan: str | None, force: bool) -> None:
    """Fold a page into another, and keep its links and names."""
    _restructure("merge", names, apply, plan, force)


def _restructure(action: str, names: tuple[str, ...], apply: bool, plan: str | None, force: bool) -> None:
    from kb.upkeep.moves.plan_file import parse_plan
    from kb.upkeep.moves.results import Move

    usage = f"`kb page {action}` takes two names, or --plan FILE"
    if not names and plan is None:
        raise KbError(usage)
    if len(names) != (2 if plan is None else 0):
        search_instead(usage)
    if plan is None:
        moves = [Move(action=action, old=names[0], new=names[1])]
    else:
        moves = parse_plan(_read_plan(plan), action)
    with unknown_page_advice(explain=not has_options()):
        result = open_wiki().restructure(moves, apply=apply, force=force)
    emit(result, "\n".join(map(one_line, _lines(result))))


def _read_plan(file: str) -> bytes:
    if file == "-":
        data = read_stdin(_MAX_PLAN_BYTES)
    else:
        try:
            with open(file, "rb") as stream:
                data = stream.read(_MAX_PLAN_BYTES + 1)
        except OSError as error:
            raise KbError(f"cannot read the plan {file}: {error.strerror}. Check its path") from None
    if len(data) > _MAX_PLAN_BYTES:
        raise KbError("the plan is over 1 MiB. Split it")
    return data


def _lines(result: "Restructuring") -> list[str]:
    lines = _some([f"{move.action} {move.old} -> {move.new}" for move in result.moves])
    if not result.applied:
        lines += _some([f"  redirect {row.old} -> {row.new}" for row in result.redirects])
        lines += _some([f"  {row.path}: add {row.key}: {row.value}" for row in result.fields])
        lines += _some([f"  {row.path}:{row.line}  {row.old} -> {row.new}" for row in result.links])
    lines += _some([f"Note: {warning}" for warning in result.warnings])
    counts = f"links rewritten: {len(result.links)}, files: {len(result.files)}"
    if result.applied:
        return [*lines, f"Done ({counts}).{commit_note(result.commit)}"]
    return [*lines, f"Only a plan ({counts}). Add --apply to do it."]


def _some(rows: list[str]) -> list[str]:
    return rows[:_SHOWN] + [f"  and {len(rows) - _SHOWN} more, which --json lists"] * (len(rows) > _SHOWN)
