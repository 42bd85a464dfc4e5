"""Logs that kb.toml names: their records are found, opened, added and linted."""

import json
import os
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from kb import AmbiguousName, KbError, PageNotFound, Refused, Wiki

from support import KB, commit_all, git, kb, kb_json, made_up_key, paths, watching, write_files


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


QUEUE = {"id": "d-1", "date": "2026-03-01", "decision": "Use Valkey for the queue", "why": "The licence"}
SAFARI = {
    "id": "d-2",
    "date": "2026-04-02",
    "title": "Drop Safari",
    "why": "Too few visitors",
    "tags": ["web"],
}
LOG = "memory/decisions.jsonl"


@pytest.fixture
def root(make_wiki):
    return make_wiki(
        {
            "kb.toml": 'records = ["memory/*.jsonl", "memory/*.csv"]',
            "boat.md": "The boat is moored at pier nine.\n",
            LOG: lines(QUEUE, SAFARI),
            "memory/weight.csv": "date,kilos,note\n2026-01-01,80.5,after the marathon\n",
            "other/unnamed.jsonl": lines({"id": "x", "what": "a walrus"}),
        }
    )


def test_a_record_is_found_with_its_line_and_date(root):
    [hit] = kb_json("search", "why valkey licence")["hits"][:1]
    assert (hit["path"], hit["file"], hit["type"]) == (f"{LOG}#d-1", str(root / LOG), "record")
    assert hit["passage"] == {
        "text": "decision: Use Valkey for the queue; why: The licence",
        "line": 1,
        "end_line": 1,
        "date": "2026-03-01",
        "heading": None,
        "headings": [],
        "more": None,
        "left_out": None,
        "clipped": False,
        "embeds": [],
        "notes": [],
        "drift": [],
        "bears_on": None,
    }
    assert Wiki().search("marathon")[0].passage.line == 2
    assert paths(Wiki().search("walrus")) == []
    assert paths(Wiki().search("safari valkey pier", tag="web")) == [f"{LOG}#d-2"]
    assert paths(Wiki().search("valkey pier", type="record")) == [f"{LOG}#d-1"]
    assert (Wiki().search("d-2")[0].match, [page.path for page in Wiki().pages()]) == ("id", ["boat.md"])


@pytest.mark.parametrize("name", ["d-2", "D-2", "decisions#d-2", "decisions.jsonl#d-2", f"{LOG}#d-2"])
def test_get_opens_one_record(root, name):
    write_files(root, {"decisions.md": "A page with the log's name.\n"})
    found = Wiki().get(name)
    assert (json.loads(found.text), found.lines, found.truncated) == (SAFARI, (2, 2), False)


def test_a_page_keeps_its_name_and_a_shared_id_lists_both(root):
    write_files(root, {"memory/more.jsonl": lines({"id": "boat", "a": "b"}, {"id": "d-1", "a": "c"})})
    assert Wiki().get("boat").path == Wiki().search("boat")[0].path == "boat.md"
    assert Wiki().get("more#boat").path == "memory/more.jsonl#boat"
    with pytest.raises(AmbiguousName) as raised:
        Wiki().get("d-1")
    assert raised.value.candidates == [f"{LOG}#d-1", "memory/more.jsonl#d-1"]
    with pytest.raises(PageNotFound):
        Wiki().append("d-2", "Nothing edits a record.")


def test_context_packs_it_and_the_manifest_lists_it(root, tmp_path):
    text = kb("context", "safari visitors", "--manifest", tmp_path / "m.json").stdout
    assert text.startswith(f"== {LOG}#d-2:2-2 (dated 2026-04-02)\n") and "Too few visitors" in text
    [loaded] = json.loads((tmp_path / "m.json").read_text())["loaded"]
    assert (loaded["path"], loaded["lines"]) == (f"{LOG}#d-2", [2, 2])


def test_adding_appends_one_line_with_an_id_and_a_date(root):
    before, inode = (root / LOG).read_bytes(), (root / LOG).stat().st_ino
    text = 'a "walrus", =1+1\nand a second line'
    added = kb_json("record", "add", "decisions", "--set", f"what={text}", "--set", "version=1.10")
    now = (root / LOG).read_bytes()
    assert now.startswith(before) and (root / LOG).stat().st_ino == inode
    row = {"id": added["id"], "date": date.today().isoformat(), "what": text, "version": "1.10"}
    assert json.loads(now[len(before) :]) == added["record"] == row
    assert (added["line"], added["what"], Wiki().search("walrus")[0].slug) == (3, text, added["id"])


def test_a_later_line_supersedes_the_earlier(root):
    assert Wiki().search("valkey").hits
    added = Wiki().add_record("decisions", {"id": "d-1", "decision": "Use Postgres for the queue"})
    assert (added.supersedes, added.warnings) == (1, ["the record that this supersedes also had: why"])
    assert paths(Wiki().search("valkey")) == [] and "Postgres" in Wiki().get("d-1").text
    assert Wiki().sql("select id from decisions order by 1").rows == [["d-1"], ["d-2"]]


def test_a_value_takes_the_type_that_its_key_has(root):
    write_files(root, {"memory/runs.jsonl": lines({"ms": 5, "ok": True, "tags": ["a"], "zip": "01"})})
    given = {"ms": "1.5", "ok": "false", "tags": "b", "zip": "12", "new": "3"}
    assert (
        Wiki().add_record("runs", given).record.items()
        >= {**given, "ms": 1.5, "ok": False, "tags": ["b"]}.items()
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("delimiter", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r\n")])
def test_a_spreadsheet_is_read_and_added_to_as_it_was_saved(root, encoding, delimiter, end):
    text = f"ID{delimiter}Where{end}7{delimiter}the café in the old brewery"
    write_files(root, {"memory/lunch.csv": (before := text.encode(encoding))})
    Wiki().add_record("lunch", {"where": ' crêpes; "thin",\nhot', "id": "8"})
    assert (root / "memory/lunch.csv").read_bytes().startswith(before)
    found = Wiki().sql("select * from lunch")
    assert found.rows == [[7, "the café in the old brewery"], [8, ' crêpes; "thin",\nhot']]
    assert found.problems == [] and Wiki().search("cafe brewery")[0].slug == "7"


def test_rows_without_ids_get_lasting_ones(root):
    first, second = (Wiki().add_record("weight", {"kilos": "80"}) for _ in range(2))
    assert first.id != second.id and Wiki().get(second.id).lines == (4, 4)
    with pytest.raises(KbError, match="no column 'mood'"):
        Wiki().add_record("weight", {"mood": "good"})


def test_an_id_that_kb_picks_never_reads_as_a_number(root, monkeypatch):
    monkeypatch.setattr("secrets.token_hex", lambda count: "7" * 2 * count)
    write_files(root, {LOG: ""})
    added = Wiki().add_record("decisions", {"n": 1})
    assert Wiki().sql("select id from decisions").rows == [[added.id]]


def test_parallel_writers_lose_nothing(root):
    with ThreadPoolExecutor(10) as pool:
        add = ["record", "add", "decisions", "--set", "pad=" + "x " * 9000, "--set"]
        list(pool.map(lambda number: kb(*add, f"n={number}"), range(10)))
    rows = list(map(json.loads, (root / LOG).read_text().splitlines()))
    assert sorted(row["n"] for row in rows[2:]) == list("0123456789")
    assert len({row["id"] for row in rows}) == 12


def test_half_a_line_does_not_spoil_the_next(root):
    write_files(root, {LOG: lines(QUEUE) + '{"id": "d-9", "wh'})
    assert Wiki().get(Wiki().add_record("decisions", {"what": "next"}).id).lines == (3, 3)


def test_a_full_disk_leaves_the_log_as_it_was(root):
    before = (root / LOG).read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 10,) * 2)

    command = [*KB, "record", "add", "decisions", "--set", "a=b"]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, (root / LOG).read_bytes()) == (2, before) and "cannot add" in done.stderr


@pytest.mark.parametrize(
    ("name", "text", "bad"),
    [
        ("a.jsonl", '{"w": "first"}\n{"w": \n\n[1]\n{"w": "last"}\n', [2, 4]),
        ("a.jsonl", '{"w": "first"}\n{"w": ' + "[" * 300 + "]" * 300 + '}\n{"w": "last"}', [2]),
        ("a.csv", 'w,x\nfirst,1\n"open,2\nshort\nlong,1,2\nlast,3\n', [3, 4, 5]),
        ("a.csv", 'w,x\nfirst,1\n"open,2\nlast,"3"\n', [3]),
    ],
)
def test_a_bad_line_is_reported_and_hides_no_other(root, name, text, bad):
    write_files(root, {f"memory/{name}": text})
    found = Wiki().sql("select w from a")
    assert (found.rows, len(found.problems)) == ([["first"], ["last"]], len(bad))
    assert [(f.rule, f.line) for f in Wiki().lint("logs").findings] == [("bad-record", line) for line in bad]
    assert Wiki().search("last").hits and not Wiki().doctor("pages").ok


def test_lint_reports_committed_lines_that_changed(root):
    def found():
        return [(f.rule, f.path, f.line) for f in Wiki().lint("log-rewritten").findings]

    write_files(root, {LOG: lines(QUEUE) + "broken\n" + lines(SAFARI).strip()})
    commit_all(root)
    Wiki().add_record("decisions", {"id": "d-1", "decision": "Another"})
    write_files(root, {LOG: (root / LOG).read_text().replace("broken\n", "").replace("\n", "\r\n")})
    assert found() == []
    commit_all(root)
    assert found() == []
    write_files(root, {LOG: (root / LOG).read_text().replace("Too few", "Too many")})
    assert found() == [("log-rewritten", LOG, 2)] and kb("lint", code=1)
    commit_all(root)
    assert git(root, "rev-parse", "HEAD")[:7] in Wiki().lint("logs").findings[0].message
    Wiki().lint("log-rewritten", update_baseline=True)
    assert found() == []


def test_the_index_follows_the_log(root):
    assert Wiki().search("valkey").hits and Wiki().index().pages == 1
    write_files(root, {LOG: lines(SAFARI)})
    assert paths(Wiki().search("valkey")) == [] and Wiki().get("d-2").lines == (1, 1)
    (root / LOG).rename(root / "memory/old.jsonl")
    assert paths(Wiki().search("safari")) == ["memory/old.jsonl#d-2"]
    write_files(root, {"kb.toml": ""})
    assert paths(Wiki().search("safari")) == []


def test_logs_beside_the_pages_are_watched_and_limited(make_wiki):
    settings = 'pages = "wiki"\nrecords = [".m/**/*.jsonl"]\nprivate = [".m/own/**"]'
    files = {".m/a.jsonl": lines(QUEUE), ".m/own/b.jsonl": lines({"id": "p", "what": "valkey at home"})}
    root = make_wiki({"kb.toml": settings, "wiki/boat.md": "A boat.\n", **files})
    assert Wiki().get("a#d-1").file == str(root / ".m/a.jsonl")
    assert paths(Wiki(public=True).search("valkey")) == ["../.m/a.jsonl#d-1"]
    assert paths(Wiki(deny=".m").search("valkey")) == [] == paths(Wiki(allow="wiki").search("valkey"))
    assert paths(Wiki(allow=".m/own").search("valkey")) == ["../.m/own/b.jsonl#p"]
    with watching():
        kb("record", "add", "a", "--set", "what=a walrus")
        assert "a walrus" in kb("walrus").stdout


def test_public_output_has_no_private_record_or_ignored_log(root):
    secret = {"id": "s", "private": True, "salary": "walrus money"}
    write_files(
        root, {LOG: lines(QUEUE, secret), "memory/own.jsonl": lines({"w": "walrus"}), ".gitignore": "own.*"}
    )
    assert len(Wiki().search("walrus").hits) == 2
    public = Wiki(public=True)
    assert paths(public.search("walrus")) == [] and public.sql("select id from decisions").rows == [["d-1"]]
    assert "salary" not in str(public.sql()) and "own" not in str(public.sql())
    with pytest.raises(KbError, match="limited"):
        public.add_record("decisions", {"id": "s", "a": "b"})
    assert public.add_record("decisions", {"id": "d-1", "a": "b"}).supersedes == 1


def test_a_log_is_started_only_on_purpose_and_inside_the_wiki(root, tmp_path):
    assert "--new" in kb("record", "add", "decisons", "--set", "a=b", code=1).stderr
    assert kb_json("record", "add", "failures", "--new", "--set", "a=b")["log"] == "memory/failures.jsonl"
    kb("record", "add", "../../out", "--new", "--set", "a=b", code=1)
    os.symlink(
        write_files(tmp_path, {"outside.jsonl": lines({"w": "walrus"})}) / "outside.jsonl",
        root / "memory/o.jsonl",
    )
    assert paths(Wiki().search("walrus")) == []
    assert "outside the wiki" in kb("record", "add", "o", "--new", "--set", "a=b", code=2).stderr
    write_files(root, {"kb.toml": 'records = ["logs/spent.csv"]'})
    added = Wiki().add_record("spent", {"sum": "4.50"})
    assert (root / "logs/spent.csv").read_text() == f"id,date,sum\n{added.id},{added.date},4.50\n"
    write_files(root, {"kb.toml": 'records = ["../*.jsonl"]'})
    assert "inside the wiki" in kb("boat", code=2).stderr


def test_credentials_are_refused_and_linted(root):
    with pytest.raises(Refused):
        Wiki().add_record("decisions", {"key": made_up_key()})
    Wiki().add_record("decisions", {"key": made_up_key()}, force=True)
    assert [(f.path, f.line) for f in Wiki().lint("secret").findings] == [(LOG, 3)]


def test_a_careless_line_adds_nothing(root):
    before = (root / LOG).read_bytes()
    assert "hits" in kb_json("record", "player") and "hits" in kb_json("record", "add", "ons")
    assert "--set" in kb("record", "add", "decisions", code=2).stderr
    assert "--set" in kb("record", "add", "decisions", "a=b", code=2).stderr
    assert "has no =" in kb("record", "add", "decisions", "--set", "a", code=2).stderr
    assert (root / LOG).read_bytes() == before


def test_many_records_do_not_bury_a_page(root):
    rows = [{"id": f"e{number}", "event": f"boat moored {number}"} for number in range(700)]
    write_files(root, {"memory/events.jsonl": lines(*rows)})
    assert Wiki().search("where is the boat moored")[0].path == "boat.md"
    assert Wiki().get("e699").lines == (700, 700)


def test_a_private_record_stays_so_and_is_guarded_by_the_gate(root):
    words = "the owner plans to sell the boat before the winter comes"
    Wiki().add_record("decisions", {"id": "p", "what": words, "private": "true"})
    with pytest.raises(Refused, match="would be public"):
        Wiki().add_record("decisions", {"id": "p", "what": "corrected"})
    write_files(root, {"blog.md": f"News: {words}.\n"})
    assert [finding.path for finding in Wiki().lint("private-quote").findings] == ["blog.md"]
    assert Wiki(public=True).lint().problems
    assert Wiki().add_record("decisions", {"id": "p", "what": "told", "private": "false"}).supersedes


def test_a_log_stays_when_its_folder_moves(root):
    write_files(root, {"memory/page.md": "A page.\n"})
    assert LOG in Wiki().move("memory/", "past/", apply=True).warnings[0] and Wiki().get("d-1")


def test_a_record_is_never_stale_and_can_be_a_right_answer(root):
    write_files(root, {"kb.toml": 'records = ["memory"]\n[freshness]\nreview_every = "1d"'})
    assert Wiki().get("d-1").stale is None and Wiki().get("boat").stale
    Wiki().add_lookup("why valkey", "d-1")
    assert Wiki().evaluate().sets[0].scores.top1.value == 1


@pytest.mark.parametrize("top", ["sep=;\n", "Costs of 2026;\n\n", "# From: the bank, today\n"])
def test_lines_above_the_header_are_passed_over(root, top):
    write_files(root, {"memory/costs.csv": top + "what;sum\ntea;3,50\nrent;1.200,00\n"})
    Wiki().add_record("costs", {"what": "jam", "sum": "2"})
    found = Wiki().sql("select sum(sum) from costs")
    assert (found.rows, found.problems) == ([[1205.5]], [])


def test_a_new_csv_file_reads_back(root):
    Wiki().add_record("costs.csv", {"a;b;c;d": "x"}, new=True)
    assert Wiki().sql('select "a;b;c;d" from costs').rows == [["x"]]
    write_files(root, {"memory/bare.csv": "a,b\n"})
    with pytest.raises(Refused):
        Wiki().add_record("bare", {"a": " "})
