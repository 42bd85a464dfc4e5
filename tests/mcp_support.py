"""The SDK's real client, against a `kb mcp` process that the test starts."""

import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from support import KB


class Session:
    """The client without `await`."""

    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def raw(self, tool, /, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def __call__(self, tool, /, fails=False, **arguments):
        result = self.raw(tool, **arguments)
        assert result.is_error == fails, result
        assert result.content[0].text
        return result.structured_content


@contextmanager
def connect(server, **options):
    client = Client(server, read_timeout_seconds=60, **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Session(portal, client)


def over_stdio(*flags, **options):
    server = StdioServerParameters(
        command=KB[0], args=[*KB[1:], "mcp", "--structured", *flags], env=dict(os.environ)
    )
    return connect(server, **options)
