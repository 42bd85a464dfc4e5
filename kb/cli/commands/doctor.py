"""`kb doctor`."""

import click

from kb.cli.common import KbCommand, emit, open_wiki
from kb.errors import KbError
from kb.upkeep.doctor import CHECKS, chosen_checks, diagnose_unopened

_PROBLEMS_SHOWN = 20


@click.command("doctor", cls=KbCommand)
@click.option("--only", multiple=True, metavar="CHECK", help=f"One of {', '.join(CHECKS)}. Repeatable.")
@click.pass_context
def doctor_command(ctx: click.Context, only: tuple[str, ...]) -> None:
    """Check the index, settings, redirects, pages and retrieval.

    Exits 1 if a check fails. Retrieval fails when top-5 on the wiki's held-out set is under 85%.
    Without such a set it is skipped, but fails under --only.
    """
    names = chosen_checks(only)
    try:
        diagnosis = open_wiki().doctor(only)
    except KbError as error:
        if not (unopened := diagnose_unopened(error, names)):
            raise
        diagnosis = unopened
    lines = []
    for check in diagnosis.checks:
        status = check.status.upper() if check.status == "failed" else check.status
        lines.append(f"{status:<8}{check.name:<11}{check.summary}")
        lines += ["  " + problem.replace("\n", "\n  ") for problem in check.problems[:_PROBLEMS_SHOWN]]
        if len(check.problems) > _PROBLEMS_SHOWN:
            lines.append(f"  and {len(check.problems) - _PROBLEMS_SHOWN} more, which --json lists")
    emit(diagnosis, "\n".join(lines))
    if not diagnosis.ok:
        ctx.exit(1)
