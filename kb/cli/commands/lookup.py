"""`kb context`, and `kb search` and `kb get` for the calls that the shortcut hands over."""

from typing import Any

import click

from kb.base.clock import local_time
from kb.base.files import write_atomic
from kb.base.places import absolute
from kb.base.quick_json import json_bytes
from kb.cli.command import Call, KbCommand, click_option, page_names
from kb.cli.lookup import run_lookup
from kb.cli.options import DEEP, FILTERS, LOOKUP_OPTIONS, OTHER_WIKIS
from kb.errors import FailsAs
from kb.render.context import why_empty

MANIFEST_VERSION = 1


@click.command("search", cls=KbCommand, params=list(map(click_option, LOOKUP_OPTIONS["search"])))
@page_names("WORDS...")
def search_command(call: Call, **values: Any) -> None:
    """Answer from the best pages, or say that none does. Or: kb WORDS.

    No word is required and no character is syntax, but a "quoted phrase" is preferred whole.
    """
    run_lookup(call.caller, "search", values | call.common)


@click.command("get", cls=KbCommand, params=list(map(click_option, LOOKUP_OPTIONS["get"])))
@page_names("NAME...")
def get_command(call: Call, **values: Any) -> None:
    """Open a page by name: its top lines and its outline.

    NAME is a path, slug, title, alias, retired name, repo folder or site domain.
    """
    run_lookup(call.caller, "get", values | call.common)


@click.command("list", cls=KbCommand, params=list(map(click_option, FILTERS)))
@click.option(
    "--sort", multiple=True, metavar="[-]KEY", help="By this field; - for descending. Default: path."
)
@click.option("--fields", multiple=True, metavar="A,B", help="Show these fields.")
@click.option("-n", default=50, metavar="N", help="How many pages. Default: 50.")
def list_command(call: Call, **options: Any) -> None:
    """List pages by type, tag, folder, field, link or change."""
    from kb.render.listing import render_listing

    listing = call.open().list_pages(**options)
    call.answer(listing, render_listing(listing, options["fields"]))


@click.command("context", cls=KbCommand, params=list(map(click_option, [DEEP, *OTHER_WIKIS])))
@click.argument("words", nargs=-1, required=True)
@click.option("--budget", default=4000, metavar="TOKENS", help="Never more than this. Default: 4000.")
@click.option("--half-life", metavar="PERIOD", help="Favour recent pages, such as 90d.")
@click.option("--no-links", is_flag=True, help="Do not fill spare room with linked pages.")
@click.option("--manifest", metavar="FILE", help="Record what was loaded and excluded, as JSON.")
def context_command(call: Call, words: tuple[str, ...], manifest: str | None, **options: Any) -> None:
    """Load the best sections of several pages, within a token budget."""
    wiki = call.open()
    context = wiki.context(" ".join(words), links=not options.pop("no_links"), **options)
    if manifest:
        from kb.write.in_a_run import check_not_in_a_run

        check_not_in_a_run("write a manifest")
        created = local_time()
        limits = call.limits | {"route": wiki.routes}
        record = {"version": MANIFEST_VERSION, "created": created, "wiki": wiki.config.root, "limits": limits}
        record |= {key: value for key, value in context.to_dict().items() if key != "text"}
        with FailsAs(f"cannot write --manifest {manifest}", "Choose another place"):
            write_atomic(absolute(manifest, call.caller.cwd), json_bytes(record))
    advice = None if call.as_json else why_empty(context)
    call.answer(context, context.text, [advice] if advice else [])
