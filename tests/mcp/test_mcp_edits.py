import pytest

from kb import Wiki

from support import commit_all, git, kb, made_up_key

pytest.importorskip("mcp")

from kb.mcp.server import build_server

from mcp_support import connect, over_stdio

PAGES = {
    "atlas.md": "# Atlas\n\nIt waits 30 s.\n",
    "own/pay.md": "---\nprivate: true\n---\n# Pay\n\nIt is 5.\n",
}


@pytest.fixture
def root(make_wiki):
    root = make_wiki(PAGES)
    commit_all(root)
    return root


def test_each_edit_is_made_and_committed(root):
    with over_stdio("--writable") as call:
        hints = {tool.name: tool.annotations for tool in call.tools()}
        assert hints["page_write"].destructive_hint and not hints["raw_add"].destructive_hint
        call("page_new", name="Wren", type="person", text="Runs the servers.")
        call("page_replace", name="atlas", old="30 s", new="90 s", if_hash=call("get", name="atlas")["hash"])
        call("page_append", name="atlas", section="Timeline", text="- began")
        call("page_write", name="atlas", section="Timeline", text="- ended")
        call("page_set", name="atlas", key="status", value="active")
        call("page_set", name="atlas", key="tags", value=["a", "b"])
        call("page_checked", names=["atlas", "wren"])
        edits = [{"action": "set", "name": name, "key": "card", "value": True} for name in ("atlas", "wren")]
        call("page_batch", edits=edits)
        assert not call("page_set", name="wren", key="card", value=True)["changed"]
        call("page_set", name="wren", key="card", value=[])
        kept = call("raw_add", text="/etc/hostname", origin="a call")
    page = Wiki().page("atlas")
    assert (page.status, page.tags, page.pinned, Wiki().page("wren").pinned) == (
        "active",
        ["a", "b"],
        True,
        False,
    )
    assert page.updated and (root / "atlas.md").read_text().endswith("90 s.\n\n## Timeline\n\n- ended\n")
    assert (root / kept["file"]).read_text() == "/etc/hostname"
    assert (git(root, "status", "--porcelain"), git(root, "rev-list", "--count", "HEAD")) == ("", "11\n")


def test_no_guard_can_be_forced(root):
    with connect(build_server(Wiki(), structured=True, writable=True)) as call:
        assert call("page_append", name="atlas", text=made_up_key(), fails=True)["refused"] == "secret"
        assert call("raw_add", text=made_up_key(), fails=True)["refused"] == "secret"
        assert (
            call("page_append", name="atlas", text="x", if_hash="00000000", fails=True)["refused"]
            == "changed"
        )
        assert "force" in call("page_append", name="atlas", text="x", force=True, fails=True)["error"]
        forced = {"action": "append", "name": "atlas", "text": made_up_key(), "force": True}
        assert "force" in call("page_batch", edits=[forced], fails=True)["error"]
    assert git(root, "status", "--porcelain") == ""
    assert "either" in kb("mcp", "--writable", "--read-only", code=2).stderr


@pytest.mark.parametrize("limit", [{"public": True}, {"deny": "own"}])
def test_the_limits_bind_the_edits(root, limit):
    with connect(build_server(Wiki(**limit), structured=True, writable=True)) as call:
        assert "no page" in call("page_replace", name="own/pay", old="5", new="6", fails=True)["error"]
        assert "limited" in call("page_new", name="own/pay", type="person", fails=True)["error"]
        assert "limited" in call("page_set", name="atlas", key="repo", value=str(root), fails=True)["error"]
        binding = f"---\nrepo: {root}\n---\n{PAGES['atlas.md']}"
        assert "limited" in call("page_write", name="atlas", text=binding, fails=True)["error"]
        assert call("page_replace", name="atlas", old="30", new="90")["changed"]
    assert git(root, "diff", "--name-only", "HEAD~") == "atlas.md\n"


@pytest.mark.parametrize("value", ["null", "1.10", "[[wren]]"])
def test_a_value_that_reads_as_json_stays_text(root, value):
    with connect(build_server(Wiki(), structured=True, writable=True)) as call:
        call("page_set", name="atlas", key="status", value=value)
    assert value in (root / "atlas.md").read_text()


def test_a_record_is_added_and_queried(make_wiki):
    make_wiki({"kb.toml": 'records = ["runs.jsonl"]'})
    with connect(build_server(Wiki(), structured=True, writable=True)) as call:
        added = call("record_add", log="runs", fields={"ms": 90})
        assert call("sql", query="select id, ms from runs")["rows"] == [[added["id"], 90]]
        assert call("sql")["tables"][-1]["name"] == "runs"


@pytest.mark.parametrize("text", ["[[2026]]", "[]", '["a","b"]', '{"a":1}', "null"])
def test_a_text_that_looks_like_json_stays_text(make_wiki, text):
    make_wiki({"a.md": "---\nyear: 1\n---\nA.\n"})
    with connect(build_server(Wiki(), structured=True, writable=True)) as call:
        call("page_set", name="a", key="year", value=text)
    assert Wiki().page("a").fields["year"] == [text]


def test_a_write_keeps_what_was_not_seen_and_a_correction_leads(root):
    with connect(build_server(Wiki(), structured=True, writable=True)) as call:
        text = call("get", name="atlas")["text"]
        call("page_append", name="atlas", text="By another client.")
        assert call("page_write", name="atlas", text=text + "Mine.", fails=True)["refused"] == "changed"
        assert call("note", name="atlas", text="90 s", replaces="30 s")["replaces"] == "30 s"
        for tool, arguments in [("get", {"name": "atlas"}), ("context", {"query": "atlas"})]:
            assert "90 s" in call.raw(tool, **arguments).content[0].text.partition("30 s")[0]
