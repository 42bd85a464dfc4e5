"""`kb mcp`."""

import signal
from typing import Any

import click

from kb import extras
from kb.cli.common import KbCommand, emit, limit_options, wiki_option
from kb.errors import KbError
from kb.wiki.whole import Wiki

_DEFAULT_PORT = 8765


@click.command("mcp", cls=KbCommand)
@limit_options
@click.option("--read-only", is_flag=True, help="Leave out `note`, the one tool that writes.")
@click.option("--http", is_flag=True, help="Serve on 127.0.0.1, behind a bearer token, instead of stdio.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"0 picks a free one. Default: {_DEFAULT_PORT}.",
)
@click.option("--token-file", metavar="FILE", help="Holds the token; made if missing. Else KB_MCP_TOKEN.")
def mcp_command(read_only: bool, http: bool, port: int | None, token_file: str | None, **limits: Any) -> None:
    """Serve the wiki to agents over the Model Context Protocol.

    The tools are search, get, context, links, note, inbox, stale and card. The limits bind them all.
    """
    if not http and (port is not None or token_file is not None):
        raise KbError("--port and --token-file go with --http. Add it, or drop them")
    extras.require("mcp")
    wiki = Wiki(wiki_option(), **limits)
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
    with listen(_DEFAULT_PORT if port is None else port) as listener:
        url = url_of(listener)
        made = "" if given else f"\nBearer token for this run: {token}"
        emit({"url": url, "token": None if given else token}, f"Serving {url}{made}")
        serve_http(server, listener, token)
