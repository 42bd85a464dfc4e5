"""The index follows the files, with no index command."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from kb import KbError, Wiki
from kb.index import state

from support import kb, kb_json, paths, write_files

WORDS = ["walrus", "narwhal", "puffin", "otter"]
PATHS = st.sampled_from(["a.md", "b.md", "x/a.md", "x/index.md", "y/c.md"])
TEXTS = st.builds("---\ntitle: {}\n---\n{}".format, st.sampled_from(WORDS), st.sampled_from(WORDS))
EDITS = st.one_of(
    st.tuples(st.just("write"), PATHS, TEXTS),
    st.tuples(st.just("write"), st.just("meta/wiki-redirects.json"), PATHS.map('{{"old": "{}"}}'.format)),
    st.tuples(st.just("move"), PATHS, PATHS),
    st.tuples(st.just("move"), st.sampled_from("xy"), st.sampled_from("xy")),
    st.tuples(st.just("delete"), PATHS, st.none()),
)


def answers(wiki):
    found = {
        word: sorted(paths(wiki.search(word, 50))) for word in [*WORDS, "walrsu", "puff", "narwhal otter"]
    }
    for name in [*WORDS, "a", "x", "old"]:
        try:
            found[f"get {name}"] = wiki.get(name).to_dict()
        except KbError as error:
            found[f"get {name}"] = error.details().get("candidates")
    return found


@settings(max_examples=10)
@given(st.lists(EDITS, min_size=3, max_size=10))
def test_an_updated_index_answers_like_a_fresh_one(tmp_path_factory, edits):
    root = tmp_path_factory.mktemp("wiki")
    wiki = Wiki(root)
    for action, path, argument in edits:
        if action == "write":
            write_files(root, {path: argument})
        elif action == "delete":
            (root / path).unlink(missing_ok=True)
        elif (root / path).exists() and not (root / argument).is_dir():
            (root / argument).parent.mkdir(exist_ok=True)
            (root / path).rename(root / argument)
        wiki.search("walrus")
    updated = answers(wiki)
    wiki.index(rebuild=True)
    assert updated == answers(wiki)


def test_only_what_changed_is_indexed(make_wiki):
    root = make_wiki({f"p{n}.md": "Text." for n in range(10)})
    assert kb_json("index")["rebuilt"]
    write_files(root, {"p1.md": "New text.", "new.md": "Text."})
    (root / "p2.md").unlink()
    report = kb_json("index")
    assert (report["pages"], report["indexed"], report["removed"], report["rebuilt"]) == (10, 2, 1, False)


def test_an_edit_that_keeps_size_and_time(make_wiki):
    file = make_wiki({"a.md": "word0"}) / "a.md"
    wiki, before = Wiki(), file.stat()
    for number in range(1, 10):
        file.write_text(f"word{number}")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert wiki.get("a").summary == f"word{number}"


def test_a_file_restored_with_an_older_time(make_wiki, tmp_path):
    root = make_wiki({"a.md": "Walrus."})
    os.utime(root / "a.md", (1e9, 1e9))
    shutil.copy2(root / "a.md", tmp_path / "backup")
    write_files(root, {"a.md": "Puffin."})
    assert paths(Wiki().search("walrus")) == []
    shutil.copy2(tmp_path / "backup", root / "a.md")
    assert paths(Wiki().search("walrus")) == ["a.md"]


def test_a_cache_from_another_version_rebuilds_itself(make_wiki, monkeypatch):
    make_wiki({"a.md": "Walrus."})
    with monkeypatch.context() as patch:
        patch.setattr(state, "FORMAT", 0)
        old = Wiki().reader().state.generation
    assert paths(Wiki().search("walrus")) == ["a.md"]
    assert not Path(Wiki().config.cache_dir, old).exists()


def test_many_replaced_pages_bring_a_rebuild(make_wiki):
    make_wiki({f"p{n}.md": "One." for n in range(40)})
    Wiki().search("one")
    make_wiki({f"p{n}.md": "Two." for n in range(30)})
    assert Wiki().reader().state.replaced == 0


def test_worker_processes_index_every_page(make_wiki):
    make_wiki({f"f{n % 7}/p{n}.md": f"# Page {n}\n\nticket{n}x" for n in range(2100)})
    assert kb_json("index")["indexed"] == 2100
    assert kb_json("ticket2099x")["hits"][0]["path"] == "f6/p2099.md"


def test_the_cache_is_private_and_reading_writes_nothing_in_the_wiki(make_wiki, home):
    root = make_wiki({"a.md": "Walrus.", "kb.toml": ""})
    kb("walrus", umask=0)
    made = [home / ".cache/kb", *(home / ".cache/kb").rglob("*")]
    assert len(made) > 10
    assert [path for path in made if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    assert sorted(os.listdir(root)) == ["a.md", "kb.toml"]


def test_a_killed_first_index_goes_on_from_its_last_commit(make_wiki):
    root = make_wiki({f"p{n:02}.md": f"Ticket{n}x." for n in range(60)})
    script = (
        "import os, kb, kb.index.write as write; write._COMMIT_SECONDS = 0, 0; "
        "kb.Wiki(progress=lambda task, done, total: done == 25 and os.kill(os.getpid(), 9)).search('x')"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    write_files(root, {"p00.md": "Puffin."})
    (root / "p01.md").unlink()
    report = Wiki().index()
    assert (report.pages, report.indexed, report.removed, report.rebuilt) == (59, 36, 1, False)
    assert paths(Wiki().search("puffin")) == ["p00.md"] and paths(Wiki().search("ticket59x"))[0] == "p59.md"


def test_a_rebuild_leaves_the_old_index_to_lookups_until_it_is_done(make_wiki):
    make_wiki({"a.md": "Walrus."})
    before, seen = Wiki().reader().state.generation, []
    Wiki(progress=lambda *_: seen.append(Wiki().reader().state.generation)).index(rebuild=True)
    assert seen == [before] != [Wiki().reader().state.generation]


def test_off_a_terminal_a_long_build_says_so_in_one_line(make_wiki):
    make_wiki({f"p{n}.md": "Walrus." for n in range(60)})
    script = "import kb.cli.caller; kb.cli.caller._LONG_SECONDS = 0; kb.cli.run()"
    first, second = (
        subprocess.run([sys.executable, "-c", script, "--json", "walrus"], capture_output=True, text=True)
        for _ in range(2)
    )
    assert first.stderr.startswith("kb: indexing this wiki") and first.stderr.count("\n") == 1
    assert (second.stdout, second.stderr) == (first.stdout, "")


def test_a_walk_shared_between_processes_sees_every_change(make_wiki, tmp_path):
    root = make_wiki({f"f{n % 3}/p{n}.md": "Walrus." for n in range(30)} | {"meta/wiki-redirects.json": "{}"})
    script = (
        "import kb.cli, kb.index.cache as cache, kb.pages.shared_scan as shared; "
        "cache._LARGE = 0; shared.usable_cores = lambda: 3; {}; kb.cli.run()"
    )

    def found(also="cache.Scan = None"):
        command = [sys.executable, "-c", script.format(also), "--json", "-n", "50", "puffin"]
        return len(json.loads(subprocess.check_output(command))["hits"])

    Wiki().index()
    assert found("cache.Scan = cache.IndexCache.update = None") == 0
    write_files(root, {f"f{n % 3}/p{n}.md": "Puffin." for n in range(20, 40)})
    assert found() == 20 and Wiki().index().indexed == 0
    (root / "link").symlink_to(write_files(tmp_path / "far", {"e.md": "Puffin."}))
    assert found("pass") == 21
