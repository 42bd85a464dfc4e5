"""`kb index`, `kb watch` and `kb mcp`."""

import math
import signal
import threading

import click

from kb.base import extras
from kb.base.lock import LockBusy
from kb.base.places import data_home
from kb.base.settings import duration_seconds
from kb.cli.command import Call, KbCommand
from kb.errors import KbError
from kb.index.watch_proof import watcher_pid
from kb.render.reports import render_index
from kb.wiki import Wiki

_PORT = 8765


@click.command("index", cls=KbCommand, has_limits=False)
@click.option("--rebuild", is_flag=True, help="Start from nothing.")
@click.option("--deep/--no-deep", default=None, help="Switch search by meaning on or off.")
def index_command(call: Call, rebuild: bool, deep: bool | None) -> None:
    """Update and check the index by hand. Every lookup updates it too.

    --deep downloads a model of 23 MB from huggingface.co, once.
    Lookups then use meaning wherever the words leave doubt.

    For another model than Xenova/all-MiniLM-L6-v2, for which kb is tuned, set `model` or KB_MODEL to a
    Hugging Face name, name@revision or a folder. It needs tokenizer.json, and model_quantized.onnx or
    model.onnx. Pooling comes from 1_Pooling/config.json, prefixes from `prompts` in
    config_sentence_transformers.json, and the most tokens from sentence_bert_config.json. Add those files if
    a model needs and lacks them, as E5 lacks its prefixes.
    """
    wiki = call.open()
    report, embedded = wiki.index(rebuild=rebuild), wiki.update_vectors() if deep else None
    if deep is False:
        wiki.switch_meaning(False)
    meaning = wiki.uses_meaning
    warnings = [f"meaning stays off, since {data_home()} cannot be written"] if deep and not meaning else []
    result = {**report.to_dict(), "embedded": embedded, "meaning": meaning}
    call.answer(result, render_index(report, embedded, meaning if deep is not None else None), warnings)


@click.command("watch", cls=KbCommand, has_limits=False)
@click.option("--detach", is_flag=True, help="Start in the background, unless a watcher runs already.")
@click.option("--stop", "ends", is_flag=True, help="End this wiki's watcher, if one runs.")
@click.option("--idle", metavar="TIME", help="Stop after this long without a lookup, such as 30m or 8h.")
def watch_command(call: Call, detach: bool, ends: bool, idle: str | None) -> None:
    """Stay running, to keep the index current and make lookups faster.

    Never required: if it stops, lookups do their own work. Runs until interrupted.

    It answers searches, get, context, list and hints, through a socket that only you can open. On macOS
    it keeps the index current, but every lookup still checks the files. It exits when kb is upgraded.
    """
    wiki, seconds = call.open(), math.inf if idle is None else duration_seconds(idle)
    from kb.cli.detach import detach_watcher, stop_watcher

    root = wiki._wiki.cache.config.root
    if ends:
        if detach or idle:
            raise KbError("--stop takes neither --detach nor --idle")
        pid = stop_watcher(wiki.config)
        said = f"Stopped watching {root} (process {pid})." if pid else f"No watcher runs for {root}."
        return call.answer({"wiki": root, "pid": pid, "stopped": bool(pid)}, said)
    if detach:
        pid, started = detach_watcher(wiki.config, [] if idle is None else [f"--idle={idle}"])
        # Not on stdout, which a hook would add to an agent's context.
        said = f"{'now' if started else 'already'} watching {wiki.config.root} (process {pid})"
        call.answer({"wiki": wiki.config.root, "pid": pid, "started": started}, "", [said])
        return None
    from kb.cli.server import Server

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        Server(wiki, call.caller.warn).run(stop, seconds)
    except LockBusy as busy:  # no failure, or a service manager would start it again and again
        return call.answer({"wiki": root, "pid": watcher_pid(wiki.config), "started": False}, "", [str(busy)])
    return call.answer({"wiki": root, "stopped": True}, "")


@click.command("mcp", cls=KbCommand)
@click.option("--read-only", is_flag=True, help="Leave out `note`, so that no tool writes.")
@click.option("--writable", is_flag=True, help="Add the tools that edit pages and keep sources.")
@click.option("--structured", is_flag=True, help="Add each result's JSON. Many clients then drop the text.")
@click.option("--http", is_flag=True, help="Serve on 127.0.0.1, behind a bearer token, instead of stdio.")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help=f"Default: {_PORT}. 0 is any free one."
)
@click.option("--token-file", metavar="FILE", help="Holds the token; made if missing. Else KB_MCP_TOKEN.")
@click.option(
    "--allow-host",
    "hosts",
    multiple=True,
    metavar="NAME",
    help="Accept this name from your TLS proxy. Repeatable.",
)
@click.option("--issuer", metavar="URL", help="Take this OAuth issuer's tokens instead.")
@click.option(
    "--subject", "subjects", multiple=True, metavar="ID", help="Let this user of the issuer in. Repeatable."
)
def mcp_command(
    call: Call,
    read_only: bool,
    writable: bool,
    structured: bool,
    http: bool,
    port: int | None,
    token_file: str | None,
    hosts: tuple[str, ...],
    issuer: str | None,
    subjects: tuple[str, ...],
) -> None:
    """Serve the wiki to agents over the Model Context Protocol.

    The tools are search, get, context, list, sql, links, note, inbox, stale and card.
    --route, --allow, --deny and --public bind them all.

    A token for --http has 16 or more ASCII characters; if you give none, kb prints a new one. A request
    without it gets a 401, a foreign Origin a 403 and a foreign Host a 421.

    With --issuer, a token's audience is https://NAME/mcp for the first --allow-host, else the local URL.
    Reading needs the scope kb:read. Notes and edits also need kb:write.
    """
    if not http and (port is not None or token_file is not None or hosts or issuer is not None):
        raise KbError("--port, --token-file, --allow-host and --issuer go with --http. Add it, or drop them")
    if (issuer is not None) != bool(subjects) or "" in subjects:
        raise KbError("--issuer and --subject go together. Give the issuer's URL, and your user id there")
    if issuer is not None and token_file is not None:
        raise KbError("give either --issuer or --token-file")
    if read_only and writable:
        raise KbError("give either --read-only or --writable")
    extras.require("mcp")
    wiki = Wiki(call.wiki, logged=True, with_repo=call.shared["with_repo"], **call.limits)
    if call.limits["allow"] or call.limits["deny"] or wiki.routes:
        wiki.reader()  # a mistyped folder should stop the server, not fail each call

    from kb.mcp.server import build_server, serve_stdio

    server = build_server(wiki, read_only=read_only, writable=writable, structured=structured)
    if not http:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # else Ctrl-C waits for the SDK's read of stdin
        serve_stdio(server)
        return

    from kb.mcp.http import (
        StaticToken,
        given_token,
        listen,
        new_token,
        proxy_host,
        public_url,
        serve_http,
        url_of,
    )
    from kb.mcp.oauth import IssuedTokens

    names = list(map(proxy_host, hosts))
    given = given_token(token_file)
    if given and issuer is not None:
        raise KbError("give either --issuer or KB_MCP_TOKEN. Unset the variable to use the issuer")
    with listen(_PORT if port is None else port) as listener:
        url, made = url_of(listener), None
        verifier: StaticToken | IssuedTokens
        if issuer is not None:
            audience = public_url(listener, names)
            verifier = IssuedTokens(issuer, subjects, audience, read_only=read_only, log=call.caller.warn)
            remark = f"\nTokens must come from {issuer} and have the audience {audience}"
        elif given:
            verifier, remark = StaticToken(given), ""
        else:
            made = new_token()
            verifier, remark = StaticToken(made), f"\nBearer token for this run: {made}"
        call.answer({"url": url, "token": made}, f"Serving {url}{remark}")
        serve_http(server, listener, verifier, names)
