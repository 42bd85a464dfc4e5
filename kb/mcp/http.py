"""Streamable HTTP: on loopback only, behind a bearer token, and closed to web pages."""

import hmac
import os
import re
import secrets
import socket
from collections.abc import Sequence
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl

from kb.base.encoding import decode
from kb.base.files import MIB, read_whole
from kb.base.in_a_run import check_not_in_a_run
from kb.errors import FailsAs, KbError
from kb.mcp.oauth import IssuedTokens
from kb.mcp.tool import READ_SCOPE, WRITE_SCOPE

HOST = "127.0.0.1"
TOKEN_VARIABLE = "KB_MCP_TOKEN"
_SHORTEST_TOKEN = 16
_LONGEST_TOKEN = 4096


class StaticToken:
    """One shared secret, which has both scopes."""

    # The SDK wants an issuer, but with no resource URL it names it to nobody.
    settings = AuthSettings(issuer_url=AnyHttpUrl(f"http://{HOST}"), resource_server_url=None)

    def __init__(self, secret: str) -> None:
        self._secret = secret

    async def verify_token(self, token: str) -> AccessToken | None:
        if not hmac.compare_digest(token.strip().encode(), self._secret.encode()):
            return None
        return AccessToken(token=token, client_id="", scopes=[READ_SCOPE, WRITE_SCOPE])


def given_token(file: str | None) -> str | None:
    """The token in `file`, else in the environment. Never an argument, which `ps` shows to everyone."""
    if file is not None:
        token, source = _read_or_create(file), file
    elif TOKEN_VARIABLE in os.environ:
        token, source = os.environ.pop(TOKEN_VARIABLE), TOKEN_VARIABLE  # git need not inherit it
    else:
        return None
    token = token.strip()
    if not (_SHORTEST_TOKEN <= len(token) <= _LONGEST_TOKEN and all("!" <= char <= "~" for char in token)):
        raise KbError(
            f"the token in {source} must be {_SHORTEST_TOKEN} or more ASCII characters, with no spaces. "
            "Correct it, or remove it and kb makes one"
        )
    return token


def new_token() -> str:
    return secrets.token_urlsafe(32)


def _read_or_create(file: str) -> str:
    with FailsAs(f"cannot use --token-file {file}", "Check the path"):
        if not os.path.lexists(file):
            check_not_in_a_run("make a token")
            with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as created:
                created.write(new_token() + "\n")
        return decode(read_whole(file, MIB, may_be_pipe=True))


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise KbError(f"cannot listen on {HOST}:{port}: {cause}. Choose another --port") from None


def url_of(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/mcp"


def public_url(listener: socket.socket, hosts: Sequence[str]) -> str:
    return f"https://{hosts[0]}/mcp" if hosts else url_of(listener)


def proxy_host(given: str) -> str:
    """A name with an optional port, as a Host header has it."""
    host = given.lower().removeprefix("https://").removesuffix("/").removesuffix(":443")
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]*(?::\d{1,5})?", host):
        raise KbError(
            f"--allow-host {given!r} is no host name. Give one such as wiki.example.org, with no wildcard"
        )
    return host


def serve_http(
    server: Server[Any],
    listener: socket.socket,
    verifier: StaticToken | IssuedTokens,
    hosts: Sequence[str] = (),
) -> None:
    """`hosts` are the names under which the user's own TLS proxy passes requests on."""
    port = listener.getsockname()[1]
    names = HOST, "localhost", *hosts
    # The SDK's default lets in a page from any local port, such as a development server's.
    security = TransportSecuritySettings(
        allowed_hosts=[f"{name}{suffix}" for name in names for suffix in ("", ":*")],
        allowed_origins=[f"http://{name}:{port}" for name in names[:2]]
        + [f"https://{name}" for name in hosts],
    )
    app = server.streamable_http_app(
        json_response=True,
        stateless_http=True,
        transport_security=security,
        auth=verifier.settings,
        token_verifier=verifier,
    )
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])
