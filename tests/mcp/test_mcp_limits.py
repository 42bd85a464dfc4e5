"""Each limit holds through every tool. The same calls without a limit show that each could have leaked."""

import json

import pytest

from kb import Wiki

pytest.importorskip("mcp")

from kb.mcp.server import build_server

from mcp_support import connect, over_stdio

STALE_AND_PINNED = "card: true\nupdated: 2020-01-01\nreview_every: 30d\n"
PAGES = {
    "kb.toml": 'private = ["vault/**"]\n[routes.open]\nallow = "open"',
    "open/guide.md": f"---\n{STALE_AND_PINNED}---\n# Guide\n\nThe budget is in [[money]].\n",
    "vault/payroll.md": f"---\naliases: [money]\n{STALE_AND_PINNED}---\n"
    "# Payroll\n\nThe budget for zanzibar. See [[guide]].\n",
    "vault/merger.md": "---\ntype: project\n---\n# Merger\n",
    "meta/wiki-redirects.json": '{"wages": "payroll"}',
}
SECRETS = ("payroll", "zanzibar", "merger", "bonus")


def calls(root):
    names = ["money", "wages", "open/shortcut.md", "open/door/payroll.md", "open/../vault/payroll.md"]
    names += [str(root / "vault/payroll.md"), "payrol"]
    return [
        *[(tool, {"name": name}) for tool in ("get", "links", "inbox") for name in names],
        *[("note", {"name": name, "text": "Seen today."}) for name in names],
        *[
            (tool, {"query": query})
            for tool in ("search", "context")
            for query in ("budget", "zanzibra", "zanzib", "wages", "guide")
        ],
        ("search", {"query": "budget", "public": False, "explain": True}),
        ("search", {"query": "budget", "folder": ["open/door", "open/../vault"]}),
        *[(tool, {"query": "due"}) for tool in ("search", "context")],
        ("search", {"query": "budget", "links_to": ["guide"]}),
        *[("sql", {"query": f"select * from {table}"}) for table in ("pages", "fields", "links", "notes")],
        ("list", {"public": False}),
        ("list", {"where": ["aliases=money"], "fields": ["summary"]}),
        ("list", {"since": "1d", "links_to": ["guide"]}),
        ("get", {"name": "guide"}),
        ("links", {"name": "guide", "depth": 3}),
        ("inbox", {"all": True}),
        ("stale", {}),
        ("stale", {"unbound": True}),
        ("card", {"public": False}),
    ]


def secrets_in(call, tool, arguments):
    answer = json.dumps(call.raw(tool, **arguments).structured_content).lower()
    for given in arguments.values():  # an answer may repeat what was asked
        for quote in "\"'":
            answer = answer.replace(f"{quote}{given}{quote}".lower(), "")
    return [secret for secret in SECRETS if secret in answer]


@pytest.fixture
def root(make_wiki):
    root = make_wiki(PAGES)
    (root / "open/shortcut.md").symlink_to("../vault/payroll.md")
    (root / "open/door").symlink_to("../vault")
    Wiki().note("payroll", "A bonus is due.")
    Wiki().note("no such page", "An unfiled bonus.")
    Wiki().note("guide", "Reads well.")
    return root


def test_without_limits_every_call_shows_a_secret(root):
    with connect(build_server(Wiki(), structured=True)) as call:
        assert [each for each in calls(root) if not secrets_in(call, *each)] == []


@pytest.mark.parametrize("limit", [{"allow": "open"}, {"deny": "open/door"}, {"route": "open"}, "--public"])
def test_no_call_gets_round_a_limit(root, limit):
    is_flag = isinstance(limit, str)  # one real process shows that the command passes its limits on
    with over_stdio(limit) if is_flag else connect(build_server(Wiki(**limit), structured=True)) as call:
        assert {tool for tool, _ in calls(root)} == {tool.name for tool in call.tools()}
        assert [each for each in calls(root) if secrets_in(call, *each)] == []
        assert call("search", query="budget")["hits"][0]["path"] == "open/guide.md"
        assert [note["text"] for note in call("inbox")["notes"]] == ([] if is_flag else ["Reads well."])
        # A hidden page answers just as one that never was.
        hidden, absent = (json.dumps(call("get", name=name, fails=True)) for name in ("merger", "quokka"))
        assert hidden.replace("merger", "quokka") == absent
        assert not call("note", name="payroll", text="A bonus is due.")["repeated"]
