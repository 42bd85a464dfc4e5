"""An added row is written as its log writes them, and never changes how the earlier rows read."""

import csv
import io
import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kb import KbError, Refused, Wiki
from kb.base.config import find_wiki
from kb.base.encoding import decode
from kb.pages.logs.log import Log
from kb.tables import append
from kb.tables.kinds import typed_columns

from support import write_files


@pytest.mark.parametrize(
    ("cell", "value", "written", "read"),
    [
        ("3,50", "4.75", "4,75", 4.75),
        ("3,50", 1.125, "1,125", 1.125),
        ("3.50", "4,75", "4.75", 4.75),
        ("(3.50)", "-4", "-4", -4),
        ("$3.50", "-4.75", "-$4.75", -4.75),
        ("3,50 €", "4.75", "4,75 €", 4.75),
        ("12%", "7", "7%", 7),
        ("1/15/2026", "2026-03-04", "3/4/2026", "2026-03-04"),
        ("1/15/2026", "25/12/2026", "12/25/2026", "2026-12-25"),
        ("15.01.26", "2026-03-04", "04.03.26", "2026-03-04"),
        ("15.01.26", "1950-03-04", "1950-03-04", "1950-03-04"),
        ("15 Jan 2026", "2026-03-04 09:30", "04 Mar 2026 09:30", "2026-03-04 09:30"),
        ("2026-01-15", "March 4, 2026", "2026-03-04", "2026-03-04"),
        ("tea", "=1+1", "'=1+1", "=1+1"),
        ("tea", "@SUM(A1)", "'@SUM(A1)", "@SUM(A1)"),
        ("tea", "-2+3", "'-2+3", "-2+3"),
        ("tea", "+4915112345678", "'+4915112345678", "+4915112345678"),
        ("tea", "'=1", "''=1", "'=1"),
    ],
)
def test_a_cell_is_written_as_its_column_is(make_log, cell, value, written, read):
    file = make_log(f"k;v\r\na;{cell}\r\n")
    Wiki().add_record("log", {"k": "b", "v": value})
    assert file.read_bytes().decode().endswith(f"\r\nb;{written}\r\n")
    assert Wiki().sql("select v from log where k = 'b'").rows == [[read]]


@pytest.mark.parametrize(
    ("text", "fields", "said"),
    [
        ("k;n\na;3,50\n", {"n": "1.250"}, "two numbers"),
        ("k;n\na;1.250\n", {"n": "3,5"}, "decimal ="),
        ("k,n\na,1\n", {"n": "slow"}, "columns.n"),
        ("k,n\na,1\nb,2\n", {"k": "Total", "n": "3"}, "totals = false"),
        ('"id","n"\n"7","1"\n', {"id": "7", "n": "2"}, "supersede = true"),
        ("id,n,private\n7,1,\n7,2,true\n", {"id": "7", "n": "3", "private": "false"}, "earlier rows"),
        (",Q1,\nk,n,m\na,1,2\n", {"n": "1"}, "header = 2"),
    ],
)
def test_a_row_that_would_change_the_others_is_refused(make_log, text, fields, said):
    file = make_log(text)
    with pytest.raises(Refused, match=said):
        Wiki().add_record("log", fields)
    assert file.read_text() == text


def test_a_date_does_not_settle_an_open_order(make_log):
    file = make_log("k,d\na,03/04/2026\n")
    Wiki().add_record("log", {"k": "b", "d": "25/04/2026"})
    assert file.read_text().endswith("\nb,2026-04-25\n")


def test_a_correction_supersedes_in_any_csv_log_that_repeats_no_id(make_log):
    make_log("n;ID\n1;7\nabout 5;8\n")
    assert [Wiki().add_record("log", {"id": "8", "n": n}).supersedes for n in "56"] == [3, 4]
    found = Wiki().sql("select sum(n) from log")
    assert (found.rows, found.problems) == ([[7]], [])


def test_and_in_any_json_log(make_log):
    make_log('{"id":"a","date":"2026-01-01","n":1}\n', suffix="jsonl")
    Wiki().add_record("log", {"id": "a", "n": 5})
    found = Wiki().sql("select sum(n) from log")
    assert (found.rows, found.problems) == ([[5]], [])


def test_a_log_that_repeats_ids_gets_one_more_row(make_log):
    make_log("id,n\n7,1\n7,2\n")
    assert Wiki().add_record("log", {"id": "7", "n": "4"}).supersedes is None
    Wiki().add_record("log", {"n": "8"})
    assert Wiki().sql("select sum(n) from log where id = 7").rows == [[7]]


def test_an_add_past_the_limit_is_refused(make_log, monkeypatch):
    file = make_log("k,n\na,1\n")
    monkeypatch.setattr(append, "MAX_LOG_BYTES", 10)
    with pytest.raises(KbError, match="would be over"):
        Wiki().add_record("log", {"k": "b"})
    assert file.read_text() == "k,n\na,1\n"


NAMES = ["id", "what", "n", "date", "private"]
CELLS = [
    ["1", "2", "a", "007"],
    ["tea", "Total", "=1+1", "a;b;c", 'x,"y\n\tz\n\tz', "# note", "kg", "what", ""],
    ["3", "1.250", "3,5", "4.75", "$5", "N/A", "-", "3.10", "soon", ""],
    ["2026-01-15", "03/04/2026", "25/04/2026", "04/25/2026", "46037", ""],
    ["true", "false", ""],
]
ROWS = st.tuples(*map(st.sampled_from, CELLS))


def saved(rows, names, delimiter, title):
    if not delimiter:
        return "".join(json.dumps({name: row[NAMES.index(name)] for name in names}) + "\n" for row in rows)
    cells = [[row[NAMES.index(name)] for name in names] for row in rows]
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows([names, *cells])
    return title + out.getvalue()


def read(file):
    log = Log(find_wiki(file.parent), file.name, decode(file.read_bytes()))
    return log, {column.name: column for column in typed_columns(log)}


@settings(max_examples=300)
@given(
    rows=st.lists(ROWS, min_size=1, max_size=3),
    added=st.lists(st.tuples(ROWS, st.sets(st.sampled_from(NAMES), min_size=1)), min_size=1, max_size=2),
    names=st.lists(st.sampled_from(NAMES), min_size=1, unique=True),
    delimiter=st.sampled_from([",", ";", "\t", None]),
    title=st.sampled_from(["", "Costs\n", "Costs, 2026\n\n"]),
)
def test_after_any_add_every_earlier_row_reads_as_before(tmp_path, rows, added, names, delimiter, title):
    shutil.rmtree(root := tmp_path / "wiki", ignore_errors=True)
    name = "log.csv" if delimiter else "log.jsonl"
    files = {"kb.toml": 'records = ["log.*"]\nlanguage = "none"', name: saved(rows, names, delimiter, title)}
    file = write_files(root, files) / name
    for row, keys in added:
        data, (log, columns) = file.read_bytes(), read(file)
        try:
            new = Wiki(root).add_record("log", {key: row[NAMES.index(key)] for key in names if key in keys})
        except KbError:
            assert file.read_bytes() == data
            continue
        log_now, columns_now = read(file)
        entries = {entry.line: entry for entry in log_now.entries.values()}
        earlier = [entry for entry in log.entries.values() if entry.line != new.supersedes]
        assert entries.keys() == {new.line, *(entry.line for entry in earlier)}
        for entry in earlier:
            assert entries[entry.line].row == entry.row and entries[entry.line].private >= entry.private
            for name, was in columns.items():
                is_mended = was.doubt and was.doubt.may_list and was.doubt.line == new.supersedes
                if not is_mended and name in columns_now:
                    assert columns_now[name].values.get(entry.line) == was.values.get(entry.line)
                    assert was.kind == "text" or bool(columns_now[name].doubt) == bool(was.doubt)
