"""Command or search, and one process that answers for several callers."""

import json
import os
import pty
import shlex
import subprocess

import pytest

from kb import Wiki
from kb.cli import main
from kb.cli.caller import Caller

from support import KB, dotfiles, kb, kb_json, write_files

# Lines that an agent might type.
SEARCHES = """
    card sorting; index funds; stale cache bug; stale "cache bug"; index "mutual funds";
    index rebuild takes forever; index postgres; page rank algorithm; page load time; page set up guide;
    page merge conflicts; page view count; raw milk; raw sql queries; raw add sugar; raw done right;
    log rotation; log postgres slow queries; log level=debug; log rotation -n 3;
    log /var/log/syslog rotation; status codes; status page for atlas; status 502 after deploy;
    status /health endpoint; init scripts; init ci/cd; init .env; init container order; setup guide;
    setup postgres; setup code review; setup cron job; setup claude hooks; setup CLAUDE.md; watch faces;
    watch mode vite; doctor who; inbox zero; inbox zero tips; inbox done right; inbox all hands;
    harvest moon; harvest 2024; lint rollers; lint rules; lint staged files; intake form;
    eval metrics overview; eval context window; eval compare models; mcp servers; mcp config.json;
    mcp port conflict; note taking; note taking apps; note taking apps compared; note source code; help desk;
    list comprehension; list sort order; list of projects --type project; sql injection;
    sql select performance; sql full text search; record player; record add ons; run the tests;
    run migrations on postgres; usage limits; usage ec2; lease agreement; hook order; hook prompt injection;
    stale commit 3f9a21c4; page atlas alert; lease atlas key
"""
REFUSED = """
    lint atlas.md; index ./; status json; card write; usage off; harvest apply 3f9a21c4;
    harvest approve 3f9a21c4; harvest apply-all; inbox 3f9a21c4; inbox approve 3f9a21c4; inbox ls;
    inbox show atlas; inbox all; inbox done; inbox export notes.json; inbox assign 3f9a21c4; page rm atlas;
    page rm NAME; page delete atlas --force; page show atlas; page create redis; page help; page new redis;
    page append atlas a new fact; page write atlas "New text"; page set atlas status;
    page set atlas summary A map server; page mv atlas; page mv atlas globe apply; page merge atlas;
    page replace atlas "old text" "new text"; page replace atlas; note "Atlas now runs on port 80";
    note "atlas: moved to Fly"; note atlas now runs on port 80; note add atlas "Runs on port 80";
    note atlas "Runs on port 80" "PR 7"; note atlas; note; setup claud; setup completion zsh apply;
    log old/atlas.md; record add decisions; record decisions what=ship; lease atlas; lease claim atlas;
    lease ls; raw ls; raw call.txt; raw rm 3f9a21c4; run factcheck; eval heldout; eval typo.json;
    record add decisions '{"what": "ship"}'; record add decisions "Ship it now"; record add decisions ship it;
    eval add roll back; mcp http; sql schema
"""
COMMANDS = """
    inbox; inbox list; inbox atlas; inbox rate limiting; inbox --all; inbox export; log atlas;
    note atlas retired; note atlas "Runs on port 80"; note nowhere "Runs on port 80";
    note atlas runs on port 80 --source PR; page set atlas status active; page set atlas tags a b;
    page links rate limiting; page mv atlas globe; page new redis --type concept; lease take rate limiting;
    lease; raw; raw add call.txt; record add decisions --set what=ship; sql select path from pages;
    sql "with a as (select 1) select * from a"; init ./other; help page; context card sorting
"""
NOT_FOUND = "lease take nothing; page checked boxes; page links nowhere; inbox done 3f9a21c4"
SPELLINGS = {
    "lint privacy": "kb lint --only privacy",
    "lint privcy strict": "kb lint --only privacy --strict",
    "lint privacy --strict": "kb lint --only privacy --strict",
    "lint only privacy": "kb lint --only privacy",
    "lint .": "kb lint --wiki .",
    "doctor retrieval": "kb doctor --only retrieval",
    "harvest 3f9a21c4": "kb harvest --apply 3f9a21c4",
    "usage 3f9a21c4": "kb usage --accept 3f9a21c4",
    "inbox rm 3f9a21c4": "kb inbox drop 3f9a21c4",
    "inbox push": "kb inbox sync",
    "inbox sync git@example.org:notes.git": "kb inbox sync --remote git@example.org:notes.git",
    "index rebuild": "kb index --rebuild",
    "stale unbound": "kb stale --unbound",
    "page rename atlas globe": "kb page mv atlas globe",
    "page apend atlas": "kb page append atlas",
    'page append atlas "A new fact"': "kb page append atlas --text 'A new fact'",
    "setup cron apply": "kb setup cron --apply",
    "setup --apply cron": "kb setup cron --apply",
    "list status=active": "kb list --where status=active",
    "log since 7d": "kb log --since 7d",
    "record add decisions what=ship": "kb record add decisions --set what=ship",
}


def lines(text):
    return [line.strip() for line in text.split(";")]


@pytest.fixture
def root(make_wiki, home):
    (home / "call.txt").write_text("Said.")
    pages = {"atlas.md": "# Atlas\n\nCard sorting.\n", "postgres.md": "Old.\n", "rate-limiting.md": "Old.\n"}
    return make_wiki(
        {**pages, "kb.toml": 'records = ["decisions.jsonl"]', "decisions.jsonl": '{"id": "a"}\n'}
    )


@pytest.fixture
def nothing_changes(root, home):
    def stored():
        files = {**dotfiles(home), **dotfiles(root)}
        return {file: data for file, data in files.items() if file.name != ".usage.jsonl"}

    before = stored()
    yield
    assert stored() == before


def test_words_that_do_not_fit_their_command_are_a_search_and_say_so(nothing_changes):
    for line in lines(SEARCHES):
        done = kb("--json", *shlex.split(line))
        assert "hits" in json.loads(done.stdout) and done.stderr.startswith("kb: read as a search"), line
    assert "atlas.md" in kb("card", "sorting").stdout
    assert kb("search", "--", "card", "sorting").stderr == ""


def test_a_line_that_plainly_meant_a_command_is_refused(nothing_changes):
    for line in lines(REFUSED):
        assert kb(*shlex.split(line), code=2).stdout == "", line
    for line in lines(NOT_FOUND):
        kb(*shlex.split(line), code=1)
    assert "git rm FILE" in " ".join(kb("page", "rm", "atlas", code=2).stderr.split())
    lost = kb("note", "Atlas runs on port 80", code=2).stderr
    assert 'kb note [OPTIONS] NAME ["TEXT"]' in lost and "kb search -- note 'Atlas runs on port 80'" in lost


def test_a_refusal_gives_the_right_spelling(nothing_changes):
    for line, meant in SPELLINGS.items():
        done = kb(*shlex.split(line), code=2)
        assert f"Did you mean: {meant}\n" in done.stderr and done.stdout == "", line


def test_a_line_that_fits_runs_its_command(root):
    for line in lines(COMMANDS):
        assert "read as a search" not in kb(*shlex.split(line)).stderr, line


def test_shared_flags_stand_anywhere_and_name_the_wiki_that_decides(tmp_path):
    wiki = write_files(tmp_path / "wiki", {"atlas.md": "Maps."})
    note = kb_json("note", "atlas", "retired", "--wiki", wiki)
    assert kb_json("inbox", "--wiki", wiki, "atlas")["notes"][0]["id"] == note["id"]
    assert kb_json("inbox", "--wiki", wiki, "done", note["id"])["notes"][0]["state"] == "done"
    assert "Did you mean" in kb("page", "rename", "atlas", "globe", f"--wiki={wiki}", code=2).stderr
    assert "needs a value" in kb("inbox", "--wiki", code=2).stderr


def test_a_page_named_as_a_verb_has_an_inbox(make_wiki):
    make_wiki({"export.md": "Goods."})
    note = kb_json("note", "export", "Needs a licence")
    for line in ("inbox list export", "inbox -- export"):
        assert note["id"] in kb(*line.split()).stdout


def test_piped_text_makes_a_note_of_an_unknown_name(root):
    with subprocess.Popen([*KB, "note", "nowhere"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert b"unfiled" in process.communicate(b"A fact")[0]
    assert kb_json("note", "some where", stdin="Another")["text"] == "Another"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("inb", {"inbox"}),
        ("inbox a", {"assign", "atlas"}),
        ("inbox --al", {"--all", "--allow"}),
        ("inbox sync --re", {"--remote"}),
        ("get --pub", {"--public"}),
        ("page set at", {"atlas"}),
        ("eval add x --expect po", {"postgres"}),
    ],
)
def test_completion(root, monkeypatch, line, offered):
    monkeypatch.setenv("COMP_WORDS", f"kb {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
    done = kb(env={"_KB_COMPLETE": "bash_complete"})
    assert {row.partition(",")[2] for row in done.stdout.split()} == offered


def test_each_caller_has_its_own_colour_and_folder(tmp_path):
    for name in ("first", "second"):
        write_files(tmp_path / name, {"kb.toml": "", f"{name}.md": "Walrus."})
    before = os.getcwd(), oct(mask := os.umask(0o022))
    os.umask(mask)
    shown = {}
    for name, (reading, writing) in (("first", pty.openpty()), ("second", os.pipe())):
        caller = Caller(writing, writing, str(tmp_path / name), {"TERM": "xterm"})
        assert main(["walrus"], caller) == main(["context", "walrus", "--manifest", "m.json"], caller) == 0
        shown[name] = os.read(reading, 10_000).decode()
        assert (tmp_path / name / "m.json").exists() and f"{name}.md" in shown[name]
        os.close(reading)
        os.close(writing)
    assert "\x1b[1m" in shown["first"] and "\x1b" not in shown["second"]
    assert (os.getcwd(), oct(os.umask(mask))) == before


def test_a_wiki_takes_paths_from_its_callers_folder(tmp_path):
    write_files(tmp_path / "here", {"wiki/a.md": "Walrus.", "call.txt": "Said."})
    wiki = Wiki("wiki", cwd=tmp_path / "here")
    assert wiki.capture("call.txt").origin == str(tmp_path / "here/call.txt")
    assert wiki.note("a", "A fact").cwd == str(tmp_path / "here")
