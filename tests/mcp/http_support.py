"""A `kb mcp --http` process, and ways to call it."""

import json
import os
import subprocess
from contextlib import contextmanager

import httpx2
from mcp.client.oauth import BearerAuth

from mcp_support import connect
from support import KB


@contextmanager
def http_server(*flags, **environment):
    command = [*KB, "mcp", "--structured", "--http", "--port", "0", "--json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, **environment}) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


def over_http(url, token, **options):
    return connect(url, auth=BearerAuth(token), **options)


def list_tools(url, **headers):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers["accept"] = "application/json, text/event-stream"
    return httpx2.post(url, json=body, headers=headers, trust_env=False)
