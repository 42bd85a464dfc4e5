"""The index follows the files, with no index command."""

import os
import shutil
import stat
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


@settings(max_examples=20)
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
