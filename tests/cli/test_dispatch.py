"""Command or search, and one process that answers for several callers."""

import os
import pty
import shlex

import pytest

from kb import Wiki
from kb.cli import main
from kb.cli.caller import Caller

from support import kb, write_files


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("lint privacy", "kb lint --only privacy"),
        ("lint privcy strict", "kb lint --only privacy --strict"),
        ("doctor retrieval", "kb doctor --only retrieval"),
        ("harvest 3f9a21c4", "kb harvest --apply 3f9a21c4"),
        ("inbox rm 3f9a21c4", "kb inbox drop 3f9a21c4"),
        ("index rebuild", "kb index --rebuild"),
        ("stale unbound", "kb stale --unbound"),
        ("page rm atlas", "git rm FILE"),
        ("page rename atlas globe", "kb page mv atlas globe"),
        ("page apend atlas", "kb page append atlas"),
        ("page append atlas 'A new fact'", "kb page append atlas --text 'A new fact'"),
        ("setup cron apply", "kb setup cron --apply"),
    ],
)
def test_a_line_that_plainly_meant_a_command_fails_with_its_spelling(make_wiki, line, meant):
    root = make_wiki({"atlas.md": "Lint privacy, doctor retrieval."})
    done = kb(*shlex.split(line), code=2)
    assert f"Did you mean: {meant}" in done.stderr and done.stdout == ""
    assert os.listdir(root) == ["atlas.md"]


@pytest.mark.parametrize("words", ["card sorting", "lint rollers", "page rank algorithm", "harvest moon"])
def test_any_other_fallback_says_so(make_wiki, words):
    make_wiki({"a.md": words})
    done = kb(*words.split())
    assert "a.md" in done.stdout and done.stderr.startswith("kb: read as a search")
    assert kb("search", "--", *words.split()).stderr == ""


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
