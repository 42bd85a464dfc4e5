"""A lookup in a large wiki leaves merges to a copy of the index."""

import json
from pathlib import Path

import pytest

from kb import Wiki
from kb.index import merge, update

from support import kb, paths, until, write_files


def segments():
    reader = Wiki().reader()
    return len(json.loads(Path(reader.folder, reader.state.generation, "meta.json").read_text())["segments"])


@pytest.fixture
def edited(make_wiki, monkeypatch):
    """Ten pages were added one by one, with no wait for a merge."""
    root = make_wiki({f"p{n}.md": f"Walrus {n}." for n in range(50)})
    monkeypatch.setattr(update, "_MERGED_QUICKLY", 10)
    Wiki().index()
    for number in range(10):
        write_files(root, {f"new{number}.md": f"Quokka q{number}x."})
        assert paths(Wiki().search(f"q{number}x")) == [f"new{number}.md"]
    assert Wiki().reader().state.needs_merge
    return root


@pytest.mark.parametrize("line", ["index", "search quokka"])
def test_the_merge_is_made_later(edited, line):
    write_files(edited, {"last.md": "Quokka."})
    kb(*line.split())
    until(lambda: not Wiki().reader().state.unmerged)
    assert segments() < 8 and len(Wiki().search("quokka", n=20)) == 11 and Wiki().doctor("index").ok


def test_an_edit_during_the_merge_is_not_held_up_or_lost(edited, monkeypatch):
    def edit_meanwhile(index, real=merge.merge_segments):
        write_files(edited, {"last.md": "Narwhal."})
        assert paths(Wiki().search("narwhal")) == ["last.md"]
        real(index)

    monkeypatch.setattr(merge, "merge_segments", edit_meanwhile)
    merge.merge_aside(Wiki().config, Wiki().config.cache_dir)
    assert paths(Wiki().search("narwhal")) == ["last.md"] and Wiki().reader().state.needs_merge
