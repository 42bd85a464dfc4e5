"""A log that has grown is read from where it was left, and tells the same as when it is read whole."""

import json
import random
import shutil

import pytest

from kb import KbError, Wiki
from kb.base.config import find_wiki
from kb.pages.logs.log import Log
from kb.tables import append, unchanged
from kb.tables.kinds import typed_columns
from kb.tables.log_cache import as_cached, extended

USUAL = {
    "ms": lambda chance: chance.randrange(2000),
    "cost": lambda chance: f"{chance.randrange(9)}.50",
    "date": lambda chance: f"2026-03-{chance.randint(10, 28)}",
    "text": lambda chance: chance.choice(["walrus", "otter", "seal"]) + f" at pier {chance.randrange(99)}",
    "version": lambda chance: chance.choice([3, "4", "beta"]),
}
ODD = [
    None,
    True,
    2.5,
    ["a"],
    "007",
    "1.250",
    "1,5",
    "$4",
    "12%",
    "3.10",
    "3 boxes",
    "45000",
    "N/A",
    "-",
    "é",
]
ODD += ["03/04/2026", "25/04/2026", "2026-01-02", "soon", "r1", "r2"]
BAD_LINES = [b"\n", b"[1]\n", b'{"text": "cut', b'{"text": "caf\xe9"}\n', b'{"text": "otter"}\r']


def random_row(chance, oddness):
    row = {"id": f"r{chance.randrange(10**6)}"} if chance.random() < 0.8 else {}
    row |= {name: make(chance) for name, make in USUAL.items()}
    if chance.random() < oddness:
        row[chance.choice([*USUAL, *USUAL, "id", "MS", "more"])] = chance.choice(ODD)
    return row | {"private": chance.random() < 0.2}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def outcome(call, *arguments):
    try:
        return call(*arguments).to_dict()
    except KbError as error:
        return str(error)


def answers(root, ids):
    found = []
    for wiki in Wiki(root), Wiki(root, public=True):
        found += [outcome(wiki.sql, query) for query in (None, "select rowid, * from log")]
        found += [outcome(wiki.get, f"log#{id}") for id in ids]
        found.append(sorted(hit.path for hit in wiki.search("walrus", n=100).hits))
    return found


@pytest.fixture
def whole_reads(monkeypatch):
    """Gains an item whenever a log is read from its first line."""
    reads, read = [], Log.__init__

    def counted(self, config, path, text, lines_before=0):
        reads.extend([path] if text and not lines_before else [])
        read(self, config, path, text, lines_before)

    monkeypatch.setattr(Log, "__init__", counted)
    return reads


@pytest.mark.parametrize("seed", range(3))
def test_a_grown_log_reads_as_it_does_whole(make_log, monkeypatch, tmp_path, seed):
    monkeypatch.setattr(unchanged, "_ENOUGH_ALIKE", 3)  # so that the sample lacks rows of a short log
    chance = random.Random(seed)
    rows = [random_row(chance, 0) for _ in range(20)]
    file = make_log(lines(rows), ["", "skip_bad_lines = true", "supersede = true"][seed], "jsonl")

    def both_ways(ask, restore=None):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "fresh"))
        shutil.rmtree(tmp_path / "fresh", ignore_errors=True)
        whole, data = ask(), file.read_bytes()
        if restore:
            file.write_bytes(restore)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "kept"))
        assert (ask(), file.read_bytes()) == (whole, data)

    for step in range(8):
        new = [random_row(chance, 0.3) for _ in range(chance.randint(1, 3))]
        if chance.random() < 0.15:
            new[0]["id"] = chance.choice(rows).get("id", "r1")
        data, luck = file.read_bytes(), chance.random()
        if luck < 0.4:
            monkeypatch.setattr(append, "new_id", lambda step=step: f"new{step}")
            fields = {name: str(value) for name, value in new[0].items()}
            both_ways(lambda fields=fields: outcome(Wiki().add_record, "log", fields), restore=data)
        elif luck < 0.5:
            file.write_bytes(data.replace(b"otter", b"OTTER", 1) + lines(new))
        else:
            file.write_bytes(data + lines(new) + (chance.choice(BAD_LINES) if luck < 0.6 else b""))
        rows += new
        both_ways(lambda rows=rows: answers(file.parent, [row.get("id") for row in rows[-3:]]))


def test_columns_are_typed_as_in_the_whole_log(make_log, monkeypatch):
    """Many more logs than above, since these need no index."""
    monkeypatch.setattr(unchanged, "_ENOUGH_ALIKE", 2)
    config, tails = find_wiki(make_log("", suffix="jsonl").parent), 0

    def whole(data):
        log = Log(config, "log.jsonl", data.decode())
        return as_cached(log, typed_columns(log), data)

    def told(log):
        columns = [
            (each.name, each.type, each.is_public, repr(sorted(each.values().items())))
            for each in log.columns
        ]
        return log.lines, log.public_lines, log.guess, log.doubts, log.mark, columns

    for seed in range(100):
        chance = random.Random(seed)
        data = lines(random_row(chance, 0.1) for _ in range(chance.randint(1, 20)))
        cached = whole(data)
        for _ in range(5):
            data += lines(random_row(chance, 0.5) for _ in range(chance.randint(1, 3)))
            grown, expected = extended(config, "log.jsonl", cached, data), whole(data)
            cached, tails = grown[0] if grown else expected, tails + bool(grown)
            assert told(cached) == told(expected), seed
    assert tails > 100


def test_only_the_tail_is_read(make_log, whole_reads):
    chance = random.Random(1)
    file = make_log(b"a bad line\n" + lines(random_row(chance, 0) for _ in range(150)), suffix="jsonl")
    problems = Wiki().sql().problems
    whole_reads.clear()
    file.write_bytes(file.read_bytes() + lines([{"id": "by-hand", "ms": 1}]))
    added = Wiki().add_record("log", {"ms": "7", "text": "a narwhal at pier 9"})
    assert Wiki().get(added.id).lines == (153, 153) and Wiki().search("narwhal").hits
    assert Wiki().sql("select id, ms from log where rowid > 151").rows == [["by-hand", 1], [added.id, 7]]
    assert Wiki().sql().problems == problems != [] and not whole_reads
