"""`kb page links`."""

import click

from kb.cli.common import KbCommand, complete_page_name, emit, limit_options, open_wiki
from kb.cli.output import one_line
from kb.lookup.link_graph import LinkedPage

_SHOWN = 40


@click.command("links", cls=KbCommand)
@click.argument("name", nargs=-1, required=True, shell_complete=complete_page_name)
@click.option("--depth", default=1, metavar="N", help="How many links to follow. Default: 1.")
@limit_options
def links_command(name: tuple[str, ...], depth: int, **limits: object) -> None:
    """Show a page's links, backlinks and unresolved links."""
    found = open_wiki(**limits).links(" ".join(name), depth=depth)
    groups = {
        "Links": [_linked(page) for page in found.links],
        "Backlinks": [_linked(page) for page in found.backlinks],
        "Unresolved": [f"{link.target}  ({link.path}:{link.line})" for link in found.unresolved],
    }
    lines = [found.path]
    for title, rows in groups.items():
        lines += [f"{title} ({len(rows)}){':' if rows else ''}", *(f"  {row}" for row in rows[:_SHOWN])]
        if len(rows) > _SHOWN:
            lines.append(f"  and {len(rows) - _SHOWN} more, which --json lists")
    emit(found, "\n".join(map(one_line, lines)))


def _linked(page: LinkedPage) -> str:
    where = f"line {page.line}" if page.depth == 1 else f"depth {page.depth}, through {page.via}"
    return f"{page.path}  ({where}){'  [private]' if page.private else ''}"
