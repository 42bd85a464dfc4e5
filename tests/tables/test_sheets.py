"""Logs as people and spreadsheets save them: each gives the right values, or a message with the cause."""

import pytest

from kb import KbError, SettingsError, Wiki

from support import kb, paths


def column(query, **limits):
    found = Wiki(**limits).sql(query)
    assert found.problems == []
    return [row[0] for row in found.rows]


def with_cells(name, cells, delimiter=","):
    return f"key{delimiter}{name}\n" + "".join(f'k{n}{delimiter}"{cell}"\n' for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("n", ["1,200", " 900 ", "4.5E+00", "1.200E+03", ".5", "1.250"], [1200, 900, 4.5, 1200, 0.5, 1.25]),
        ("n", ["1,5", "1 200,5", "1.200,25", "3.000"], [1.5, 1200.5, 1200.25, 3000]),
        ("n", ["1'200.50", "1,23,456.5", "１２．５", "−3"], [1200.5, 123456.5, 12.5, -3]),
        ("n", ["$1,200.00", "($5)", "$ (6)", "-$7", "$-8", "9-", " $-  "], [1200, -5, -6, -7, -8, -9, None]),
        ("n", ["3,50 €", "12 €"], [3.5, 12]),
        ("n", ["12%", "0", "-2.5 %"], [12, 0, -2.5]),
        ("n", ["5 kg", "12kg"], [5, 12]),
        ("n", ["1", "N/A", "NaN", "#DIV/0!", "NA", "-"], [1, None, None, None, None, None]),
        ("country", ["NA", "DE", "-", "N/A"], ["NA", "DE", "-", None]),
        ("version", ["3.1", "3.10", "2"], ["3.1", "3.10", "2"]),
        ("python", ["3.9", "3.10"], ["3.9", "3.10"]),
        ("price", ["3.9", "3.10"], [3.9, 3.1]),
        ("contact", ["+4915112345678", "+1 415 555 010"], ["+4915112345678", "+1 415 555 010"]),
        ("Phone number", ["4155550100", "415 555 010"], ["4155550100", "415 555 010"]),
        ("phone", ["45.50", "9"], [45.5, 9]),
        ("ref", ["12345678901234567890", "007", "12e45"], ["12345678901234567890", "007", "12e45"]),
        ("host", ["192.168.100.200"], ["192.168.100.200"]),
        ("user_id", ["7.0", "8.0"], [7, 8]),
        ("at", ["1/15/2026", "2/3/26 3:05 PM"], ["2026-01-15", "2026-02-03 15:05"]),
        ("at", ["15/01/2026", "02/03/2026 9:05:01"], ["2026-01-15", "2026-03-02 09:05:01"]),
        ("at", ["03.04.2026", "01.02.26"], ["2026-04-03", "2026-02-01"]),
        (
            "at",
            ["5 Jan 2026", "7-Feb-26", "Monday, March 2, 2026"],
            ["2026-01-05", "2026-02-07", "2026-03-02"],
        ),
        ("at", ["2026/1/5", "2026年2月7日", "Mar 2026"], ["2026-01-05", "2026-02-07", "2026-03"]),
        ("at", ["2026-01-05T09:00:00Z", "2026-01-06"], ["2026-01-05T09:00:00Z", "2026-01-06"]),
        ("Start time", ["9:05", "1:15 PM"], ["09:05", "13:15"]),
        ("Due date", ["46037"], ["2026-01-15"]),
        ("salary", ["46037"], [46037]),
        ("lib", ["1.2.10", "1.10.12"], ["1.2.10", "1.10.12"]),
        ("name", ["Cafe\u0301\u00a0Rex "], ["Café Rex"]),
    ],
)
def test_cells(make_log, name, cells, values):
    make_log(with_cells(name, cells))
    assert column(f'select "{name}" from log') == values


@pytest.mark.parametrize(
    "text",
    [
        "item|cost\nrent|100\nfood|50\n",
        "```csv\nitem,cost\nrent,100\nfood,50\n```\n",
        "Costs, 2026\n\nitem;cost\nrent;100,0\nfood;50,0\n",
        "Costs,,\nBy Ada,,\n,,\nitem,cost,\nrent,100,\nfood,50,\n,,\n",
        "Account:;12\nFrom:;1.1.2026\nitem;cost\nrent;100\nfood;50\n",
        "Account,12\nOwner,Ada\n\nitem,cost,note\nrent,100,\nfood,50,\n",
        "item,cost\n,EUR\nrent,100\nfood,50\n",
        "item,cost\n(text),lux\nrent,100\nfood,50\n",
        "item,cost\n,-\nrent,100\nfood,50\n",
        "item,cost,note\nrent,100\nfood,50,x,,\n",
        "item,cost\nrent,100\nitem,cost\nfood,50\n",
        "item,cost\nrent,100\nfood,50\nTotal,150\nAverage,75\nSource: the bank,\n",
        "item,cost\nrent,100\nSubtotal,100\nfood,50\nSubtotal,50\nGrand total:,150\n",
        "item,cost\nrent,100\nfood,50\nTotal 2026,$150.00\n\nPrinted on Monday\n",
        "item,cost\nrent,100\nfood,50\nTotal,#REF!\nPrices exclude VAT,\n",
        "item,cost,n\nrent,100,1\nfood,50,2\n,150,3\n",
        "day;item;cost\n13.01.26;rent;100\n14.01.26;food;50\nEndsaldo;;9.150,00\n",
        "item;cost;note\nrent;100;a, b\0\nfood;50;\n",
    ],
)
def test_only_the_records_of_a_sheet_count(make_log, text):
    make_log(text)
    found = Wiki().sql("select item, cost from log")
    assert (found.rows, found.problems) == ([["rent", 100], ["food", 50]], [])


@pytest.mark.parametrize(
    "text",
    [
        "item,cost\nrent,100\nfood,50\nTotal Recall,9\n",
        "day,payee,cost\n2026-01-01,Aral,100\n2026-01-02,Esso,50\n2026-01-03,Total,9\n",
        "item,cost\nrent,100\n\nfood,50\n,9\n",
        "# of items,cost\n1,100\n2,50\n3,9\n",
        "country,2025,cost\nrent,1,100\nfood,2,50\njam,3,9\n",
    ],
)
def test_a_record_is_not_taken_for_a_total_or_header(make_log, text):
    make_log(text)
    assert column("select cost from log") == [100, 50, 9]


@pytest.mark.parametrize(
    ("text", "query", "setting", "answer"),
    [
        ("k;n\na;1.250\nb;2\n", "sum(n)", 'decimal = ","', 1252),
        ("k;n\na;1.250\nb;2\n", "sum(n)", 'decimal = "."', 3.25),
        ('k,n\na,1.250\nb,"3,5"\n', "sum(n)", 'decimal = "."', 4.75),
        ("k,d\na,03/04/2026\n", "d", 'dates = "dmy"', "2026-04-03"),
        ("k,d\na,03/04/2026\n", "d", 'dates = "mdy"', "2026-03-04"),
        ("k,n\na,9\nb,about 5\nc,100\n", "max(n)", 'columns.n = "number"', 100),
        ("k,n\na,9\nb,XL\nc,100\n", "max(n)", 'columns.n = "text"', "XL"),
        ("k,n\na,$9\nb,€1\n", "sum(n)", 'columns.n = "number"', 10),
        ("k,n\na,1:30\nb,x\nc,2\nd,y\n", "sum(n)", 'columns.n = "number"', 2),
        ("k,date\na,5. März 2026\nb,7. Mai 2026\n", "min(date)", 'columns.date = "text"', "5. März 2026"),
        ("k,n\na,1\nb,2\nTotal,7\n", "sum(n)", "totals = true", 3),
        ("k,n\na,1\nb,2\nTotal,7\n", "count(*)", "totals = false", 3),
        ("k,n\na,1\nb,2\n,3\n", "count(*)", "totals = true", 2),
        (",Q1,\nk,n,m\na,1,2\n", "count(*)", "header = 2", 1),
        ("Exported,2026-01-01\nk,n\na,1\n", "count(*)", "header = 2", 1),
        ("a,b,c\n1,2,3\n\nk,l,m,n\nx,1,2,3\n", "count(*)", "header = 4", 1),
        ("2026-01-01,5\n2026-01-02,6\n", "count(*)", "header = 0", 2),
        ("k,n\na,1\nb,2,3\nc,4\n", "sum(n)", "skip_bad_lines = true", 5),
        ("id,date,n\nc7,2026-01-01,1\nc7,2026-01-02,2\n", "sum(n)", "supersede = true", 2),
        ("id,date,n\n7,2026-01-01,1\n7,2026-01-02,2\n", "sum(n)", "supersede = false", 3),
    ],
)
def test_an_open_question_is_refused_with_the_setting_that_decides_it(make_log, text, query, setting, answer):
    make_log(text)
    with pytest.raises(KbError) as raised:
        Wiki().sql(f"select {query} from log")
    assert setting in str(raised.value) and '[logs."log.csv"]' in str(raised.value)
    make_log(text, f'[logs."log.csv"]\n{setting}')
    assert Wiki().sql(f"select {query} from log").rows == [[answer]]


def test_a_sheet_of_one_column_has_no_delimiter(make_log):
    make_log("cost\n3,50\n12,25\n")
    Wiki().add_record("log", {"cost": "4.75"})
    assert column("select cost from log") == [3.5, 12.25, 4.75]


def test_two_header_rows_can_be_joined(make_log):
    make_log(",Q1,,Q2,\nk,n,m,n,m\na,1,2,3,4\n", "header = [1, 2]")
    assert column('select "Q2 m" from log') == [4]


def test_other_columns_settle_the_format(make_log):
    make_log("n;price;from;to\n1.250;3,50;03/04/2026;25/04/2026\n")
    assert Wiki().sql('select n, "from" from log').rows == [[1250, "2026-04-03"]]


def test_only_a_query_that_depends_on_the_question_is_refused(make_log):
    make_log("k;n;size\na;1.250;8\nb;2;XL\nc;3;10\n")
    assert column("select count(*) from log") == [3] and len(Wiki().sql().problems) == 2
    assert column("select k from log where size = 'XL'") == ["b"]
    assert column("select size from log order by k") == ["8", "XL", "10"]
    assert column("select count(distinct size) from log") == [3]
    for query in (
        "select * from log",
        "select k from log where n > 2",
        "select count(*) from log a join log b using (n)",
        "select size from log order by 1",
        "select k from log where size > 9",
        "select max(s) from (select size as s from log)",
    ):
        with pytest.raises(KbError, match=r"kb\.toml"):
            Wiki().sql(query)


def test_values_that_differ_stay_apart(make_log):
    long = "12345678901234567890"
    make_log(f'{{"id":{long}1,"T":293,"t":7}}\n{{"id":{long}2,"t":NaN}}\n', suffix="jsonl")
    found = Wiki().sql("select * from log")
    assert (found.columns, found.rows) == (
        ["id", "T_1", "t_2"],
        [[long + "1", 293, 7], [long + "2", None, None]],
    )


@pytest.mark.parametrize(
    ("suffix", "text", "kept", "is_said"),
    [
        ("jsonl", '{"id":7,"day":"x","n":1}\n{"id":7,"day":"y","n":2}\n', [1, 2], False),
        ("jsonl", '{"id": "a", "date": "x", "n": 1}\n{"id": "a", "date": "y", "n": 2}\n', [1, 2], False),
        ("jsonl", '{"id":"a","date":"x","n":"1"}\n{"id":"a","date":"y","n":"2"}\n', [2], False),
        ("jsonl", '{"id": 7, "n": 1}\n{"id":7,"date":"y","n":2}\n', [2], False),
        ("jsonl", '{"id":"a","date":"x","n":1}\n{"id":"a","date":"y","n":2}\n', [2], True),
        ("csv", "id,day,n\n7,2026-01-01,1\n7,2026-01-02,2\n", [1, 2], False),
        ("csv", '"id","n"\n"7","1"\n"7","2"\n', [1, 2], False),
        ("csv", "id,date,n\nab12cd34ef56,2026-01-01,1\nab12cd34ef56,2026-01-02,2\n", [2], False),
        ("csv", "id,date,n\nd-1,2026-01-01,x\nd-1,2026-01-02,y\n", ["y"], True),
    ],
)
def test_a_repeated_id_supersedes_only_where_kb_wrote_it(make_log, suffix, text, kept, is_said):
    make_log(text, suffix=suffix)
    found = Wiki().sql("select n from log")
    assert ([row[0] for row in found.rows], bool(found.problems)) == (kept, is_said)
    if is_said:
        assert "supersede = true" in kb("sql", "select count(*) from log", code=2).stderr


def test_rows_that_share_an_id_are_each_found(make_log):
    make_log("id,what\n7,walrus\n7,narwhal\n")
    assert paths(Wiki().search("walrus")) == ["log.csv#7"] and Wiki().get("log#7@3").lines == (3, 3)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("id,what,private\n7,walrus,false\n7,walrus,true\n", ""),
        ("what,n,private\nwalrus,1\n", ""),
        ("Costs\n1,what,private\n2,walrus,true\n", ""),
        (",,private\nwhat,n,flag\nwalrus,1,true\n", ""),
        ("Costs,,\n1,what,private\n2,walrus,true\n", ""),
        ("what,private\nwalrus,true\n", 'delimiter = ";"'),
        ("what,private\nwalrus,true\n", "header = 0"),
        ("what,Flags\nname,private\nwalrus,true\n", "header = [1, 2]"),
    ],
)
def test_no_reading_makes_a_private_record_public(make_log, text, settings):
    make_log(text, settings)
    assert paths(Wiki(public=True).search("walrus")) == []


def test_a_public_view_is_not_told_a_hidden_cell(make_log):
    make_log("k,n,private\na,1,\nb,about 77,true\nc,2,\n")
    with pytest.raises(KbError) as raised:
        Wiki(public=True).sql("select sum(n) from log")
    assert "77" not in str(raised.value) + str(Wiki(public=True).sql())


@pytest.mark.parametrize("setting", ['decimal = ".,"', "header = -1", 'columns.n = "int"', "private = true"])
def test_a_wrong_setting_is_named(make_log, setting):
    make_log("k,n\n", setting)
    with pytest.raises(SettingsError, match=r"logs\.log"):
        Wiki().sql()
