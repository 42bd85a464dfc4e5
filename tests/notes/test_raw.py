"""`kb raw`."""

import json
from pathlib import Path

import pytest

from kb import Wiki
from kb.errors import KbError, NoAnswer

from support import commit_all, git, kb, kb_json

PAGES = {"caddy.md": "Caddy renews each certificate.\n", "restic.md": "Restic prunes each snapshot.\n"}


def test_a_capture_waits_out_of_the_search_until_it_is_done(make_wiki, tmp_path):
    root = make_wiki(PAGES)
    commit_all(root)
    (tmp_path / "call.md").write_text("Zebra said that pruning a snapshot takes hours.")
    kept = kb_json("raw", "add", tmp_path / "call.md")
    assert (kept["origin"], kept["state"]) == (str(tmp_path / "call.md"), "unprocessed")
    assert Wiki().search("zebra").hits == []
    assert [row["owners"] for row in kb_json("raw", "list")["captures"]] == [["restic.md"]]
    kb("raw", "done", kept["id"][:6])
    assert Wiki().captures().captures == []
    again = kb_json("raw", "add", "-", stdin=(tmp_path / "call.md").read_text())
    assert (again["id"], again["duplicate"], again["state"]) == (kept["id"], True, "archived")
    assert len(Wiki().captures(all=True).captures) == 1
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize("data", [bytes(range(256)), b"a\r\nb\r\n", "é".encode("utf-16")])
def test_any_bytes_are_kept_as_they_came_even_by_git(make_wiki, data):
    root = make_wiki({**PAGES, ".gitattributes": "* text=auto\n"})
    commit_all(root)
    file = Path(Wiki().capture(data, name="../.gitignore", origin='a "b"\nc').file)
    file.unlink()
    git(root, "checkout", "--", ".")
    assert file.parent == root / ".raw" and file.read_bytes() == data
    assert [capture.origin for capture in Wiki().captures().captures] == ['a "b"\nc']


def test_bad_input_and_bad_sidecars(make_wiki, tmp_path):
    root = make_wiki(PAGES)
    wiki = Wiki()
    for source in (b"", tmp_path / "missing", tmp_path):
        with pytest.raises(KbError):
            wiki.capture(source)
    good, newer, broken = (wiki.capture(data).id for data in (b"one", b"two", b"three"))
    (root / f".raw/{newer}.json").write_text(json.dumps({"version": 2}))
    (root / f".raw/{broken}.json").write_text("[1")
    with pytest.raises(NoAnswer):
        wiki.archive_captures(good, "0000000")
    found = wiki.captures()
    assert [capture.id for capture in found.captures] == [good] and len(found.problems) == 2


def test_a_raw_folder_that_leads_outside_is_refused(make_wiki, tmp_path):
    root = make_wiki(PAGES)
    (tmp_path / "out").mkdir()
    (root / ".raw").symlink_to(tmp_path / "out")
    with pytest.raises(KbError, match="outside"):
        Wiki().capture(b"text")
    assert list((tmp_path / "out").iterdir()) == []


def test_a_word_that_is_no_file_is_a_search(make_wiki, home):
    make_wiki({"jam.md": "Take raw fruit and add sugar.\n"})
    done = kb("raw", "add", "sugar")
    assert "jam.md" in done.stdout and "read as a search" in done.stderr
    for meant in (["sugar.txt"], ["a/sugar"], ["sugar", "--origin", "a call"]):
        assert "cannot read" in kb("raw", "add", *meant, code=2).stderr
    (home / "sugar").write_text("Sweet.")
    assert kb_json("raw", "add", "sugar")["name"] == "sugar"
