"""`kb index` and `kb watch`."""

import click

from kb.cli.common import KbCommand, emit, open_wiki


@click.command("index", cls=KbCommand)
@click.option("--rebuild", is_flag=True, help="Start from nothing.")
def index_command(rebuild: bool) -> None:
    """Update and check the index by hand. Every lookup updates it too."""
    report = open_wiki().index(rebuild=rebuild)
    work = "built anew" if report.rebuilt else f"{report.indexed} indexed, {report.removed} removed"
    emit(report, f"{report.pages} pages ({work}). Cache: {report.cache}")
