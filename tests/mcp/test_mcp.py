import fcntl
import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from kb import KbError, Wiki

from support import KB, kb, kb_json, write_files

pytest.importorskip("mcp")

from mcp import MCPError

from kb.mcp.http import given_token, listen
from kb.mcp.server import build_server

from http_support import http_server, list_tools, over_http
from mcp_support import connect, over_stdio

TOKEN = "a-token-for-this-test"
PAGES = {
    "deploy.md": "---\ncard: true\nupdated: 2020-01-01\nreview_every: 30d\ntags: [ops]\n---\n"
    "# Deploy\n\nShip it. See [[backups]].\n\n## Rollback\n\nRestore the previous build.\n",
    "backups.md": "# Backups\n\nRestore from last night.\n",
    "a/twin.md": "One.\n",
    "b/twin.md": "Two.\n",
}


@pytest.fixture
def root(make_wiki):
    return make_wiki(PAGES)


def test_stdio_gives_what_the_cli_gives(root):
    with over_stdio() as call:
        note = call("note", name="deploy", text="Takes a minute.", source="a run")
        assert kb_json("note", "deploy", "Takes a minute.", "--source", "a run") == {**note, "repeated": True}
        assert call("inbox")["notes"][0]["text"] == "Takes a minute."
        for tool, arguments, command in [
            ("search", {"query": "restore", "tag": ["ops"]}, "search restore --tag ops"),
            ("list", {"where": "card=true", "fields": ["tags"]}, "list --where card=true --fields tags"),
            ("get", {"name": "deploy", "section": "Rollback"}, "get deploy --section Rollback"),
            ("context", {"query": "restore", "half_life": "90d"}, "context restore --half-life 90d"),
            ("links", {"name": "backups"}, "page links backups"),
            ("inbox", {}, "inbox"),
            ("stale", {}, "stale"),
            ("card", {}, "card"),
        ]:
            answer = call(tool, **arguments)
            assert answer == kb_json(*command.split()) and "deploy.md" in json.dumps(answer)
            assert call.raw(tool, **arguments).content[0].text.strip() == kb(*command.split()).stdout.strip()
        missing = call("get", name="bakups", fails=True)
        assert missing == kb_json("get", "bakups", code=1) and missing["suggestions"][0] == "backups.md"
        assert call("get", name="twin", fails=True)["candidates"] == ["a/twin.md", "b/twin.md"]


def test_results_are_text_alone_by_default(root):
    with connect(build_server(Wiki())) as call:
        assert [tool.name for tool in call.tools() if tool.output_schema] == []
        results = call.raw("search", query="xylophone tuning"), call.raw("get", name="bakups")
    assert [(each.structured_content, each.is_error) for each in results] == [(None, False), (None, True)]
    assert results[0].content[0].text.startswith("The wiki probably does not have this.")
    assert "backups.md" in results[1].content[0].text


def test_edits_show_at_once_and_no_lock_is_kept(root):
    with connect(build_server(Wiki(), structured=True)) as call:
        assert not call("search", query="wombat")["hits"]
        write_files(root, {"zoo.md": "A wombat.\n"})
        assert call("search", query="wombat")["hits"][0]["path"] == "zoo.md"
        with open(os.path.join(Wiki().config.cache_dir, "lock")) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        write_files(root, {"kb.toml": 'private = ["zoo.md"]'})
        assert not call("search", query="wombat", public=True)["hits"]


def test_the_tool_list_is_short_and_marks_what_writes(root):
    with connect(build_server(Wiki(), structured=True)) as call:
        tools = call.tools()
    assert [tool.name for tool in tools] == "search get context list sql links note inbox stale card".split()
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["note"]
    for_the_model = [tool.model_dump(exclude_none=True, exclude={"output_schema"}) for tool in tools]
    assert len(json.dumps(for_the_model)) < 6600
    search = tools[0]
    assert search.input_schema["required"] == ["query"] and not search.input_schema["additionalProperties"]
    assert search.input_schema["properties"]["deep"].keys() == {"type", "description"}
    assert search.output_schema["properties"]["hits"] == {"type": "array"}


def test_read_only_has_no_note_even_for_an_older_client(root):
    with over_stdio("--read-only", mode="legacy") as call:
        assert len(call.tools()) == 9
        with pytest.raises(MCPError, match="no tool 'note'"):
            call.raw("note", name="deploy", text="Hello there.")
        assert "write" in call("card", write=True, fails=True)["error"]
        assert call("inbox")["notes"] == []


def test_bad_arguments_are_tool_errors_and_near_misses_are_read(root):
    with connect(build_server(Wiki(), structured=True)) as call:
        for tool, arguments, message in [
            ("search", {}, "`query`: Field required"),
            ("search", {"query": "x", "n": "many"}, "`n`"),
            ("search", {"query": "x", "n": 0}, "from 1 to 1000"),
            ("search", {"query": "x" * 5000}, "over 4 KiB"),
            ("context", {"query": "x", "half_life": "soon"}, "not a period"),
            ("note", {"name": "deploy", "text": " "}, "empty"),
            ("stale", {"check_urls": True}, "stale takes: unbound"),
        ]:
            assert message in call(tool, fails=True, **arguments)["error"]
        assert call("list", tag='["ops"]')["total"] == 1
        assert call("search", query="restore", n=1.0, tag="ops", type=None)["hits"][0]["path"] == "deploy.md"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes")
def test_a_file_name_that_is_not_utf8(root):
    name = os.fsdecode(b"caf\xe9.md")
    write_files(root, {name: "A wombat.\n"})
    with connect(build_server(Wiki(), structured=True)) as call:
        result = call.raw("search", query="wombat")
    assert result.model_dump_json() and "caf\\udce9.md" in result.content[0].text


def test_ctrl_c_ends_a_stdio_server_whose_input_is_open(root):
    with subprocess.Popen([*KB, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(process.stdout.readline())["id"] == 1
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT


def test_misuse_stops_the_server_from_starting(root):
    assert "no such folder" in kb("mcp", "--deny", "typo", code=2).stderr
    assert "go with --http" in kb("mcp", "--port", "0", code=2).stderr


def test_without_the_extra_it_says_how_to_get_it(root):
    program = "import sys; sys.modules['mcp'] = None; from kb.cli import main; sys.exit(main(['mcp']))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, input="")
    assert done.returncode == 2 and f"{sys.executable} -m pip install 'mcp>=" in done.stderr


def test_http_needs_the_token_and_its_own_origin(root):
    with http_server("--deny", "a", KB_MCP_TOKEN=TOKEN) as started:
        url = started["url"]
        assert url.startswith("http://127.0.0.1:") and started["token"] is None
        for mode in ("auto", "legacy"):
            with over_http(url, TOKEN, mode=mode) as call:
                assert call("get", name="twin")["path"] == "b/twin.md"
                assert call("note", name="deploy", text=f"Seen in {mode} mode.")["path"] == "deploy.md"

        def status(**headers):
            return list_tools(url, **headers).status_code

        bearer = f"Bearer {TOKEN}"
        assert status(authorization=bearer, origin=url.removesuffix("/mcp")) == 200
        assert status() == 401
        assert "resource_metadata" not in list_tools(url).headers["www-authenticate"]
        for wrong in ("Bearer", bearer[:-1], bearer + "x", f"Basic {TOKEN}", b"Bearer caf\xe9"):
            assert status(authorization=wrong) == 401
        for origin in ("https://site.example", "http://localhost:1", "null"):
            assert status(authorization=bearer, origin=origin) == 403
        assert status(authorization=bearer, host="site.example") == 421


def test_http_takes_a_proxys_name_and_no_other(root):
    with http_server("--allow-host", "Wiki.example", KB_MCP_TOKEN=TOKEN) as started:
        assert started["url"].startswith("http://127.0.0.1:")

        def status(token=TOKEN, **headers):
            return list_tools(started["url"], authorization=f"Bearer {token}", **headers).status_code

        assert status(host="wiki.example", origin="https://wiki.example") == 200
        assert status(host="wiki.example:8443") == status() == 200
        assert status("wrong", host="wiki.example") == 401
        assert status(host="wiki.example", origin="http://wiki.example") == 403
        assert status(host="wiki.example.org") == 421
    assert "no wildcard" in kb("mcp", "--http", "--allow-host", "*", code=2).stderr
    assert "go with --http" in kb("mcp", "--allow-host", "wiki.example", code=2).stderr


def test_http_makes_a_token_when_given_none(root):
    with http_server() as started, over_http(started["url"], started["token"]) as call:
        assert len(started["token"]) > 40 and call("get", name="deploy")["title"] == "Deploy"


def test_token_sources(home, monkeypatch):
    monkeypatch.setenv("KB_MCP_TOKEN", "")
    made = given_token("token")
    assert made == given_token("token") == (home / "token").read_text().strip()
    assert (home / "token").stat().st_mode & 0o777 == 0o600
    (home / "token").write_text(TOKEN + "\r\n", encoding="utf-16")
    assert given_token("token") == TOKEN
    with pytest.raises(KbError, match="KB_MCP_TOKEN must be 16 or more"):
        given_token(None)


def test_a_busy_port_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(KbError, match="another --port"):
        listen(taken.getsockname()[1])
