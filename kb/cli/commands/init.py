"""`kb init`."""

import shlex

import click

from kb.cli import output
from kb.cli.common import KbCommand, ReallyASearch, emit, wiki_option


@click.command("init", cls=KbCommand)
@click.argument("folder", required=False, metavar="[DIR]", type=click.Path(file_okay=True, readable=False))
@click.option("--keep-default", is_flag=True, help="Do not make this wiki the default.")
@click.option("--dry-run", is_flag=True, help="Only print what would be done.")
def init_command(folder: str | None, keep_default: bool, dry_run: bool) -> None:
    """Adopt a folder or start a small wiki, and make it the default.

    Write DIR as a path, such as ./notes or ~/notes: `kb init scripts` is a search.
    """
    from kb.setup import init_wiki

    if folder and not (_is_written_as_path(folder) or keep_default or dry_run):
        output.warn(f"read as a search. To make a wiki of that folder: kb init {shlex.quote('./' + folder)}")
        raise ReallyASearch
    given = folder if folder is not None else wiki_option()
    result = init_wiki(given, make_default=not keep_default, dry_run=dry_run)
    state = {"started": "a new wiki", "adopted": "adopted", "existing": "already a wiki"}[result.state]
    lines = [f"{result.root}: {state}, {result.pages} page{'s' * (result.pages != 1)}."]
    lines += [f"  {step.action} {step.target}" for step in result.steps]
    lines += result.notes
    if dry_run:
        lines.append("Nothing was changed. Run it again without --dry-run.")
    else:
        lines.append("Next: `kb WORDS` searches it, and `kb setup` wires in agents and schedules.")
    emit(result, "\n".join(lines))


def _is_written_as_path(word: str) -> bool:
    """`ci/cd` and `.env` are things that people look up, whether or not such a folder exists."""
    return word.partition("/")[0] in ("", ".", "..", "~") or word.endswith("/")
