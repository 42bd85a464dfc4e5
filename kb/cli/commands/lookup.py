"""`kb context`, and `kb search` and `kb get` for the calls that the shortcut hands over."""

import errno
import os
from typing import Any

import click

from kb.base.clock import local_time
from kb.base.files import write_atomic
from kb.base.name_holder import read_object
from kb.base.places import absolute
from kb.base.quick_json import json_bytes
from kb.cli.arguments import WORDS, words_argument
from kb.cli.command import Call, KbCommand, Words, click_option
from kb.cli.lookup import run_lookup
from kb.cli.options import DEEP, FILTERS, HALF_LIFE, LOOKUP_OPTIONS, OTHER_WIKIS
from kb.errors import FailsAs
from kb.render.lookups import why_empty

MANIFEST_VERSION = 1
_MANIFEST_KEYS = {"version", "loaded", "excluded"}


@click.command("search", cls=KbCommand, params=list(map(click_option, LOOKUP_OPTIONS["search"])))
@words_argument("WORDS...", WORDS)
def search_command(call: Call, **values: Any) -> None:
    """Print the passages that answer a question. Same as: kb WORDS.

    No word is required and no character is syntax, but a "quoted phrase" is preferred whole.
    In scripts, write `kb search -- WORDS`, which is never taken for another command.
    """
    run_lookup(call.caller, "search", values | call.shared)


@click.command("get", cls=KbCommand, params=list(map(click_option, LOOKUP_OPTIONS["get"])))
@words_argument("NAME", WORDS)
def get_command(call: Call, **values: Any) -> None:
    """Open a page by name: its top lines and its outline.

    NAME is a path, slug, title, alias, retired name, repo folder or site domain.
    """
    run_lookup(call.caller, "get", values | call.shared)


@click.command("list", cls=KbCommand, params=list(map(click_option, FILTERS)))
@click.option(
    "--sort", multiple=True, metavar="[-]KEY", help="By this field; - for descending. Default: path."
)
@click.option("--fields", multiple=True, metavar="A,B", help="Show these fields.")
@click.option("-n", default=50, metavar="N", help="How many pages. Default: 50.")
def list_command(call: Call, **options: Any) -> None:
    """List pages by type, tag, folder, field, link or date of change."""
    from kb.render.tables import render_listing

    listing = call.open().list_pages(**options)
    call.answer(listing, render_listing(listing, options["fields"]))


@click.command("context", cls=KbCommand, params=list(map(click_option, [HALF_LIFE, DEEP, *OTHER_WIKIS])))
@words_argument("WORDS...", WORDS)
@click.option("--budget", default=4000, metavar="TOKENS", help="Print at most this much. Default: 4000.")
@click.option("--no-links", is_flag=True, help="Do not fill spare room with linked pages.")
@click.option("--manifest", metavar="FILE", help="Record what was loaded and excluded, as JSON.")
def context_command(call: Call, words: Words, manifest: str | None, **options: Any) -> None:
    """Load the best sections of several pages, within a token budget."""
    wiki = call.open()
    context = wiki.context(" ".join(words), links=not options.pop("no_links"), **options)
    if manifest:
        from kb.base.in_a_run import check_not_in_a_run

        check_not_in_a_run("write a manifest")
        created = local_time()
        limits = call.limits | {"route": wiki.routes}
        record = {"version": MANIFEST_VERSION, "created": created, "wiki": wiki.config.root, "limits": limits}
        record |= {key: value for key, value in context.to_dict().items() if key != "text"}
        with FailsAs(f"cannot write --manifest {manifest}", "Choose another place"):
            file = absolute(manifest, call.caller.cwd)
            if (
                os.path.exists(file)
                and os.path.getsize(file)
                and not read_object(file).keys() >= _MANIFEST_KEYS
            ):
                raise FileExistsError(errno.EEXIST, "it is there, and is no manifest")
            write_atomic(file, json_bytes(record))
    advice = None if call.as_json else why_empty(context)
    call.answer(context, context.text, [advice] if advice else [])
