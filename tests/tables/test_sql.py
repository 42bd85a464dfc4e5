"""`kb sql`: what it reads, and all that it cannot."""

import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kb import KbError, Wiki
from kb.tables import sources, sql

from support import kb, kb_json, write_files


@pytest.fixture
def root(make_wiki):
    root = make_wiki(
        {
            "kb.toml": 'records = ["data"]',
            "atlas.md": "---\ntype: project\nupdated: 2026-01-02\n"
            "stack: [go, rust]\n---\nA map.\n\n[[ada]] [[gone]]",
            "people/ada.md": "---\ntitle: Ada\nprivate: true\nsalary: 9\n---\nOn [[atlas]].\n",
            "data/spent.csv": "what,sum,zip\ntea,4.50,01234\nrent,900,10115\nfree,,\n",
            "data/runs.jsonl": '{"id": 1, "ms": "90", "v": "1.10", "at": {"a": 1}}\n{"id": 2, "MS": 1000}\n',
        }
    )
    with closing(sqlite3.connect(root / "data/health.db")) as database:
        database.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE steps (n, b); INSERT INTO steps VALUES (7, x'0a');"
        )
    return root


def rows(query, **limits):
    return Wiki(**limits).sql(query).rows


def test_pages_fields_links_and_notes(root):
    found = kb_json("sql", "SELECT path, title, type, updated FROM pages ORDER BY path")
    assert found["columns"] == ["path", "title", "type", "updated"]
    assert found["rows"] == [
        ["atlas.md", "atlas", "project", "2026-01-02"],
        ["people/ada.md", "Ada", None, None],
    ]
    assert rows("select value from fields where key = 'stack'") == [["go"], ["rust"]]
    assert rows("select target, written from links where source = 'atlas.md'") == [
        ["people/ada.md", "ada"],
        [None, "gone"],
    ]
    Wiki().note("atlas", "It's 100% done'; --")
    assert rows("select title, text from notes join pages using (path)") == [["atlas", "It's 100% done'; --"]]


def test_numbers_compare_as_numbers_and_texts_stay_texts(root):
    assert rows("select what from spent where sum > 50") == [["rent"]]
    assert rows("select sum(sum), count(sum), min(zip) from spent") == [[904.5, 2, "01234"]]
    assert rows("select rowid, id, ms, v, at ->> 'a' from runs order by ms") == [
        [1, 1, 90, "1.10", 1],
        [2, 2, 1000, None, None],
    ]
    assert rows("select key from runs, json_each(at)") == [["a"]]


def test_an_sqlite_file_is_read_and_left_as_it_is(root):
    before = sorted(root.rglob("*"))
    assert rows("select * from steps") == rows("select * from health.steps") == [[7, "0a"]]
    assert sorted(root.rglob("*")) == before
    write_files(root, {"data/broken.db": "not a database, whatever its name says"})
    assert "data/broken.db is left out" in Wiki().sql("select 1").problems[0]


def test_the_schema_and_a_name_that_is_taken(root):
    write_files(root, {"data/links.csv": 'url,"a ""b"""\nx,y\n'})
    shown = kb("sql", "--schema").stdout
    assert "spent(id, what, sum, zip)  data/spent.csv" in shown and "health.steps(n, b)" in shown
    assert rows('select "a ""b""" from "data/links.csv"') == [["y"]] and len(rows("select * from links")) == 3


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM pages",
        "INSERT INTO steps VALUES (1, 2)",
        "WITH x AS (SELECT 1) UPDATE spent SET sum = 0",
        "CREATE TEMP TABLE t (a)",
        "DROP TABLE steps",
        "ATTACH 'made.db' AS made",
        "VACUUM INTO 'made.db'",
        "PRAGMA query_only = OFF",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('x')",
        "SELECT readfile('/etc/passwd')",
        "SELECT 1; DELETE FROM steps",
        "SELECT length(zeroblob(1000000000))",
        "SELECT 1 \0",
        " ",
    ],
)
def test_it_only_reads_its_own_tables(root, home, query):
    with pytest.raises(KbError):
        Wiki().sql(query)
    assert rows("select n from steps") == [[7]] and not list(home.glob("made.db"))


def test_time_and_rows_are_limited(root, monkeypatch):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    found = Wiki().sql(endless.format("i"), n=3)
    assert (found.rows, found.truncated) == ([[1], [2], [3]], True)
    assert "Not shown: 960 rows" in kb("sql", "-", stdin=endless.format("i")).stdout
    monkeypatch.setattr(sql, "MAX_SECONDS", 0.1)
    with pytest.raises(KbError, match="stopped after"):
        Wiki().sql(endless.format("count(*)"))


@pytest.mark.parametrize("limits", [{"public": True}, {"deny": "people"}])
def test_a_hidden_page_is_in_no_table(root, limits):
    Wiki().note("ada", "Earns more now")
    for table in ("pages", "fields", "notes", "sqlite_master"):
        assert "ada" not in str(rows(f"select * from {table}", **limits)).lower()
    assert rows("select source, target from links", **limits) == [["atlas.md", None]] * 2


def test_a_denied_folder_has_no_tables(root):
    assert [table.name for table in Wiki(deny="data").sql().tables] == ["pages", "fields", "links", "notes"]
    for table in ("spent", "steps"):
        with pytest.raises(KbError, match="no such table"):
            rows(f"select * from {table}", deny="data")


def test_the_cache_follows_the_log_and_mends_itself(root, home):
    assert rows("select count(*) from spent") == [[3]]
    Wiki().add_record("spent", {"what": "jam"})
    assert rows("select count(*) from spent") == [[4]]
    [file] = home.glob(".cache/kb/*/tables/*")
    file.write_bytes(file.read_bytes().replace(b"jam", b"ham"))
    assert rows("select what from spent where rowid = 5") == [["jam"]]


def test_words_that_are_no_query_are_searched_for(root):
    for words in (["injection"], ["select", "performance"], ["delete", "from", "a", "table"]):
        assert "hits" in kb_json("sql", *words)
    assert kb_json("sql", "select", "title", "from", "pages", "-n", "1")["rows"] == [["atlas"]]


def test_the_limit_holds_inside_one_function_and_in_a_thread(root, monkeypatch):
    monkeypatch.setattr(sql, "MAX_SECONDS", 0.1)

    def ask():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
        return Wiki().sql("SELECT instr(hex(zeroblob(2000000)), hex(zeroblob(1000000)) || '1')")

    with ThreadPoolExecutor(1) as pool, pytest.raises(KbError, match="stopped after"):
        pool.submit(ask).result()


def test_a_quoted_name_must_exist(root):
    write_files(root, {"data/my-sheet.csv": "Unit Cost,a`b\n3,x\n"})
    found = Wiki().sql("""select sum("Unit Cost"), "a`b", '"no"' /* "nor" */ from "my-sheet" -- it's "so" """)
    assert (found.columns[0], found.rows) == ('sum("Unit Cost")', [[3, "x", '"no"']])
    for query in ('select sum("Unit Price") from "my-sheet"', 'select 1 from pages where type = "project"'):
        with pytest.raises(KbError, match=r"no such column.*single quotes"):
            rows(query)


def test_a_sparse_log_gives_the_columns_that_are_named(root, monkeypatch):
    write_files(root, {"data/hosts.jsonl": "".join(f'{{"id":{n},"h{n}":1}}\n' for n in range(1500))})
    assert rows("select count(*), sum(h1499) from hosts") == [[1500, 1]]
    assert "past 1000" in Wiki().sql("select * from hosts limit 1").problems[0]
    monkeypatch.setattr(sources, "_MOST_EMPTY_CELLS", 1000)
    with pytest.raises(KbError, match="Name those that you need"):
        rows("select * from hosts")
