import os
import subprocess
from pathlib import Path

from kb import Wiki
from kb.base.data_folder import card_file

from support import KB, kb, kb_json, write_files

PAGES = {
    "kb.toml": "[intake]\nfolder_indexes = true\n",
    "tools/a (b).md": "---\ntitle: A [b]\ncard: true\n---\n> The first.\n",
    "tools/salary.md": "---\nprivate: true\n---\n",
    "tools/deep/c.md": "# C\n",
    "diary/monday.md": "---\nprivate: true\n---\n",
    "mine/_index.md": "# By hand\n",
    "mine/d.md": "# D\n",
    "theirs/_index.md": "---\ngenerated: true\n---\n",
    "theirs/e.md": "# E\n",
}


def contents(root):
    return {str(file.relative_to(root)): file.read_text() for file in root.rglob("*") if file.is_file()}


def test_by_default_the_wiki_is_not_written_to(make_wiki):
    root = make_wiki({**PAGES, "kb.toml": ""})
    assert kb_json("status")["last_intake"] is None
    kb("intake")
    assert contents(root) == {**PAGES, "kb.toml": ""}
    assert Path(card_file(Wiki().config)).read_text() == Wiki().card().text
    assert kb_json("status")["last_intake"]["failures"] == []


def test_folder_indexes_list_public_pages_and_overwrite_nothing_else(make_wiki, tmp_path):
    root = make_wiki(PAGES)
    outside = write_files(tmp_path / "outside", {"f.md": "# F\n"})
    (root / "linked").symlink_to(outside)
    result = Wiki().intake()
    assert (result.folder_indexes.written, result.failures) == (
        ["_index.md", "tools/_index.md", "tools/deep/_index.md"],
        [],
    )
    files = contents(root)
    assert files.items() >= PAGES.items() and os.listdir(outside) == ["f.md"]
    assert files["tools/_index.md"].endswith(
        "- [deep/](deep/_index.md)\n- [A \\[b\\]](a%20%28b%29.md): The first.\n"
    )
    assert "diary" not in files["_index.md"] and Wiki().page("tools/_index.md").generated
    assert Wiki().intake().folder_indexes.written == []

    write_files(root, {"tools/deep/c.md": "---\nprivate: true\n---\n"})
    assert Wiki().intake().folder_indexes.removed == ["tools/deep/_index.md"]
    assert "deep" not in (root / "tools/_index.md").read_text()


def test_overlapping_runs_in_a_bare_environment(make_wiki, home):
    root = make_wiki(PAGES)
    bare = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    runs = [subprocess.Popen([*KB, "--wiki", root, "intake"], env=bare, cwd="/") for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert "The first." in Path(card_file(Wiki().config)).read_text()


def test_a_failure_exits_2_and_shows_in_status(make_wiki):
    root = make_wiki(PAGES)
    os.makedirs(card_file(Wiki().config))
    assert "card.md" in kb("intake", code=2).stderr
    assert (root / "tools/_index.md").exists()
    assert "failed: cannot write" in kb("status").stdout


def test_silent_damage_to_the_index_is_repaired(make_wiki):
    make_wiki({"a.md": "# A\n\nzebra\n"})
    store = max(Path(Wiki().index().cache).rglob("*.store"), key=lambda file: file.stat().st_size)
    status, data = store.stat(), bytearray(store.read_bytes())
    data[20] ^= 0xFF
    store.write_bytes(data)
    os.utime(store, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert kb_json("intake")["index"]["rebuilt"]
    assert Wiki().search("zebra")[0].path == "a.md"


def test_the_card_from_before_the_name_is_kept_current(make_wiki):
    root = make_wiki({"a.md": "# A\n"})
    earlier = Path(Wiki().intake().card)
    write_files(root, {"kb.toml": 'name = "home"\n', "pin.md": "---\ncard: true\n---\n"})
    assert Wiki().intake().card != str(earlier)
    assert "`pin`" in earlier.read_text()
