import tomllib

import pytest

from kb import Wiki
from kb.base.data_folder import inbox_dir

from support import commit_all, kb, kb_json, write_files


def settings(file):
    return tomllib.loads(file.read_text())


def default_wiki(home):
    return settings(home / ".config/kb/config.toml")["default_wiki"]


def test_starts_a_clean_wiki_that_lookups_then_find(home):
    started = kb_json("init", "~/my notes")
    assert (started["state"], started["pages"]) == ("started", 2)
    assert default_wiki(home) == str(home / "my notes")
    assert kb_json("writing", "pages")["hits"][0]["path"] == "writing-pages.md"
    assert kb_json("lint")["findings"] == []
    again = kb_json("init", "./my notes")
    assert (again["state"], again["steps"]) == ("existing", [])


def test_adopts_the_working_directory_and_changes_no_page(home):
    root = write_files(home / "notes", {"a.md": b"# A\r\n", "deep/b.md": "# B"})
    assert kb_json("init", cwd=root)["state"] == "adopted"
    assert sorted(path.name for path in root.iterdir()) == [".git", "a.md", "deep", "kb.toml"]
    assert (root / "a.md").read_bytes() == b"# A\r\n"
    assert kb_json("init", cwd=root / "deep")["root"] == str(root)


def test_adoption_keeps_the_notes_that_were_waiting(home):
    root = write_files(home / "notes", {"a.md": "# A"})
    kb("--wiki", root, "note", "a", "it moved to port 4000", "--source", "me")
    kb("init", root)
    assert [note["text"] for note in kb_json("inbox")["notes"]] == ["it moved to port 4000"]


def test_a_repo_with_a_wiki_folder_keeps_its_pages_there(home):
    root = write_files(home / "repo", {"README.md": "# Repo", "wiki/a.md": "# A"})
    commit_all(root)
    kb("init", root)
    assert [page.path for page in Wiki().pages()] == ["a.md"]


def test_folders_of_one_name_get_separate_inboxes(home):
    kb("init", "./work/notes")
    assert kb_json("init", "./play/notes")["previous_default"] == str(home / "work/notes")
    assert inbox_dir(Wiki(home / "work/notes").config) != inbox_dir(Wiki(home / "play/notes").config)


@pytest.mark.parametrize("words", [["scripts"], ["scripts/ci"], [".env"], ["scripts", "order"]])
def test_a_lookup_starts_nothing(home, words):
    (home / "scripts/ci").mkdir(parents=True)
    kb("init", *words, code=2)  # a search, with no wiki to search
    assert not (home / ".config").exists()
    kb("init", "./notes")
    assert kb_json("init", *words)["query"] == " ".join(["init", *words])
    assert default_wiki(home) == str(home / "notes")
    assert list(home.rglob("kb.toml")) == [home / "notes/kb.toml"]


def test_keeps_the_other_settings_and_the_symlink(home):
    text = "# mine\r\nversion = 1\r\ndefault_wiki = '/old'  # here\r\nmodel = \"m\"\r\n"
    write_files(home, {"dotfiles/kb": text})
    (home / ".config/kb").mkdir(parents=True)
    (home / ".config/kb/config.toml").symlink_to(home / "dotfiles/kb")
    kb("init", './a "b"')
    wanted = text.replace("/old", f'{home}/a "b"') + f'\r\n[wikis]\r\na-b = "{home}/a \\"b\\""\r\n'
    assert (home / "dotfiles/kb").read_bytes().decode() == wanted
    assert (home / ".config/kb/config.toml").is_symlink()


def test_dry_run_and_keep_default(home):
    assert len(kb_json("init", "./a", "--dry-run")["steps"]) == 5
    assert not (home / "a").exists()
    kb("init", "./a", "--keep-default")
    assert (home / "a/kb.toml").exists()
    settings = tomllib.loads((home / ".config/kb/config.toml").read_text())
    assert settings == {"version": 1, "wikis": {"a": str(home / "a")}}


def test_refusals_change_nothing(home):
    write_files(home, {"file": "x"})
    assert "is a file" in kb("init", "./file", code=2).stderr
    assert "kb init ~/notes" in kb("init", code=2).stderr
    write_files(home, {".config/kb/config.toml": "default_wiki = "})
    assert "config.toml" in kb("init", "./notes", code=2).stderr
    assert not (home / "notes").exists() and not (home / "kb.toml").exists()
