"""`kb search` and `kb get`, for the calls that the shortcut hands over."""

from typing import Any

import click

from kb.cli.common import KbCommand, click_option, complete_page_name, wants_json, wiki_option
from kb.cli.lookup import run_lookup
from kb.cli.options import LOOKUP_OPTIONS


def _lookup_command(name: str, metavar: str, help: str) -> KbCommand:
    def run(**values: Any) -> None:
        run_lookup(name, {**values, "wiki": wiki_option(), "as_json": wants_json()})

    words = click.Argument(
        ["words"], nargs=-1, required=True, metavar=metavar, shell_complete=complete_page_name
    )
    return KbCommand(name, callback=run, params=[words, *map(click_option, LOOKUP_OPTIONS[name])], help=help)


search_command = _lookup_command(
    "search",
    "WORDS...",
    "Find the pages that best match some words. `kb WORDS` is the same.\n\n"
    'No word is required and no character is syntax, but a "quoted phrase" is preferred whole.',
)
get_command = _lookup_command(
    "get",
    "NAME...",
    "Open a page by name: its top lines and its outline.\n\n"
    "NAME is a path, slug, title, alias, retired name, repo folder or site domain.",
)
