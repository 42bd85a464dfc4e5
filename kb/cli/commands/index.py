"""`kb index` and `kb watch`."""

import signal
import threading

import click

from kb.cli import output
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


@click.command("watch", cls=KbCommand)
def watch_command() -> None:
    """Keep the index current, so that lookups skip checking the files.

    Never required: if it stops, lookups check the files themselves. Runs until interrupted.
    """
    wiki, stop = open_wiki(), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    wiki.watch(stop, output.warn)
    emit({"wiki": wiki.config.root, "stopped": True}, "")
