"""`kb index` and `kb watch`."""

import click

from kb.cli.common import KbCommand, emit, open_wiki


@click.command("index", cls=KbCommand)
@click.option("--rebuild", is_flag=True, help="Start from nothing.")
@click.option("--deep", is_flag=True, help="Also embed the passages for `kb --deep`.")
def index_command(rebuild: bool, deep: bool) -> None:
    """Update and check the index by hand. Every lookup updates it too."""
    wiki = open_wiki()
    report = wiki.index(rebuild=rebuild)
    work = "built anew" if report.rebuilt else f"{report.indexed} indexed, {report.removed} removed"
    embedded = wiki.update_vectors() if deep else None
    work += f", {embedded} passages embedded" if deep else ""
    emit({**report.to_dict(), "embedded": embedded}, f"{report.pages} pages ({work}). Cache: {report.cache}")
