"""`kb index`, `kb watch` and `kb mcp`."""

import signal
import threading
from typing import Any

import click

from kb import extras
from kb.cli.command import Call, KbCommand, limit_options
from kb.errors import KbError
from kb.render.reports import render_index
from kb.wiki import Wiki

_PORT = 8765


@click.command("index", cls=KbCommand)
@click.option("--rebuild", is_flag=True, help="Start from nothing.")
@click.option("--deep", is_flag=True, help="Also embed the passages for `kb --deep`.")
def index_command(call: Call, rebuild: bool, deep: bool) -> None:
    """Update and check the index by hand. Every lookup updates it too."""
    wiki = call.open()
    report, embedded = wiki.index(rebuild=rebuild), wiki.update_vectors() if deep else None
    call.answer({**report.to_dict(), "embedded": embedded}, render_index(report, embedded))


@click.command("watch", cls=KbCommand)
def watch_command(call: Call) -> None:
    """Keep the index current, so that lookups skip checking the files.

    Never required: if it stops, lookups check the files themselves. Runs until interrupted.
    """
    wiki, stop = call.open(), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    wiki.watch(stop, call.caller.warn)
    call.answer({"wiki": wiki.config.root, "stopped": True}, "")


@click.command("mcp", cls=KbCommand)
@limit_options
@click.option("--read-only", is_flag=True, help="Leave out `note`, the one tool that writes.")
@click.option("--http", is_flag=True, help="Serve on 127.0.0.1, behind a bearer token, instead of stdio.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help=f"Default: {_PORT}. 0 is any.")
@click.option("--token-file", metavar="FILE", help="Holds the token; made if missing. Else KB_MCP_TOKEN.")
def mcp_command(
    call: Call, read_only: bool, http: bool, port: int | None, token_file: str | None, **limits: Any
) -> None:
    """Serve the wiki to agents over the Model Context Protocol.

    The tools are search, get, context, list, links, note, inbox, stale and card. The limits bind all.
    """
    if not http and (port is not None or token_file is not None):
        raise KbError("--port and --token-file go with --http. Add it, or drop them")
    extras.require("mcp")
    wiki = Wiki(call.wiki, **limits)
    if limits["allow"] or limits["deny"]:
        wiki.reader()  # a mistyped folder should stop the server, not fail each call

    from kb.mcp.server import build_server, serve_stdio

    server = build_server(wiki, read_only=read_only)
    if not http:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # else Ctrl-C waits for the SDK's read of stdin
        serve_stdio(server)
        return

    from kb.mcp.http import given_token, listen, new_token, serve_http, url_of

    given = given_token(token_file)
    token = given or new_token()
    with listen(_PORT if port is None else port) as listener:
        url = url_of(listener)
        made = "" if given else f"\nBearer token for this run: {token}"
        call.answer({"url": url, "token": None if given else token}, f"Serving {url}{made}")
        serve_http(server, listener, token)
