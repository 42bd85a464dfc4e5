"""The parts that every writer shares: exact bytes, the lock, the commit, and placeholders."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import Wiki
from kb.base.git import run_git
from kb.errors import KbError
from kb.write.commit import commit_files
from kb.write.page_file import Edit, PageFile, write_lock
from kb.write.placeholders import find_placeholders

from support import commit_all, git, write_files

PIECES = [b"a", b"b ", b"\n", b"\r\n", b"\r", b"\xff", b"\x81", "é".encode(), b"\0"]
MARKS = [b"", b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]


@given(st.sampled_from(MARKS), st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_bytes_survive_a_round_trip(mark, pieces):
    page = PageFile("a.md", mark + b"".join(pieces))
    assert page.with_text(page.text).data == page.edited([]).data == page.data


@given(st.lists(st.sampled_from(["a", "é", "\n", "\r\n", "\r"]), max_size=20), st.integers(0, 20))
def test_an_edit_lands_where_the_plain_text_says(pieces, at):
    page = PageFile("a.md", "".join(pieces).encode())
    at = min(at, len(page.text))
    assert page.edited([Edit(at, at, "\nX\n")]).text == page.text[:at] + "\nX\n" + page.text[at:]


def test_a_whole_new_text_keeps_the_bytes_of_old_lines():
    page = PageFile("a.md", "é é\r\n".encode() + b"bad \xff\nthree\r\nend")
    new = page.with_text(page.text.replace("three", "3\n4"))
    assert new.data == "é é\r\n".encode() + b"bad \xff\n3\r\n4\r\nend"


def test_a_character_that_the_encoding_lacks_is_refused():
    with pytest.raises(KbError, match="cp1252"):
        PageFile("a.md", "# Café “menu”\n".encode("cp1252")).edited([Edit(0, 0, "→")])


def test_a_write_keeps_the_mode_and_symlink_and_notices_an_editor(make_wiki):
    root = make_wiki({"a.md": "one\n"})
    (root / "a.md").chmod(0o640)
    (root / "b.md").symlink_to("a.md")
    writer = Wiki()._writer()

    def stage(staging, meanwhile=None):
        staging.put(staging.read("b.md").with_text("three\n" if meanwhile else "two\n"))
        write_files(root, meanwhile or {})

    writer.transact(stage)
    assert (root / "b.md").is_symlink() and (root / "a.md").stat().st_mode & 0o777 == 0o640
    assert (root / "a.md").read_text() == "two\n"
    with pytest.raises(KbError, match="changed meanwhile"):
        writer.transact(lambda staging: stage(staging, {"a.md": "by hand\n"}))
    assert (root / "a.md").read_text() == "by hand\n"


def test_the_lock_is_reentrant_and_keeps_other_threads_out(make_wiki):
    make_wiki({"a.md": "a"})
    config = Wiki().config

    def try_lock():
        with write_lock(config, patience=0):
            return True

    with ThreadPoolExecutor() as pool:
        with write_lock(config), write_lock(config), pytest.raises(KbError, match="still writing"):
            pool.submit(try_lock).result()
        assert pool.submit(try_lock).result()


def test_a_commit_has_only_its_own_files(make_wiki, monkeypatch):
    root = make_wiki({"a.md": "a", "gone.md": "g", "staged.md": "s", ".gitignore": "secret.md\n"})
    commit_all(root)
    write_files(root, {"a.md": "A", "*.md": "star", "staged.md": "S", "secret.md": "x", "other.md": "o"})
    write_files(root, {".git/hooks/pre-commit": "#!/bin/sh\ntouch ran\n"})
    (root / ".git/hooks/pre-commit").chmod(0o755)
    (root / "gone.md").unlink()
    git(root, "add", "staged.md")
    config = Wiki().config
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(root / "nowhere"))
        done = commit_files(config, ["a.md", "*.md", "gone.md", "secret.md", "never.md"], "Edit")
    assert done.id == git(root, "rev-parse", "--short", "HEAD").strip()
    assert git(root, "show", "--format=", "--name-only").split() == ["*.md", "a.md", "gone.md"]
    assert git(root, "status", "--porcelain") == "M  staged.md\n?? other.md\n"
    assert commit_files(config, ["a.md"], "Again").state == "unchanged"
    assert commit_files(config, ["secret.md"], "Secret").state == "ignored"


def test_a_refused_commit_says_why_and_stages_nothing(make_wiki, monkeypatch):
    root = make_wiki({"a.md": "a"})
    commit_all(root)
    git(root, "config", "user.useConfigOnly", "true")
    for name in [name for name in os.environ if name.startswith(("GIT_AUTHOR", "GIT_COMMITTER"))]:
        monkeypatch.delenv(name)
    write_files(root, {"b.md": "b"})
    done = commit_files(Wiki().config, ["b.md"], "Add")
    assert done.state == "refused" and "user.email" in done.reason
    assert git(root, "status", "--porcelain") == "?? b.md\n"


def test_the_first_commit_and_a_repo_that_only_surrounds_the_wiki(make_wiki):
    root = make_wiki({"a.md": "a"})
    git(root.parent, "init", "-q")
    assert commit_files(Wiki().config, ["a.md"], "Add").state == "no-git"
    git(root, "init", "-q")
    assert commit_files(Wiki().config, ["a.md"], "Add").state == "committed"


def test_a_missing_git_is_a_failed_result(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert run_git(str(tmp_path), "status").code == 127


@pytest.mark.parametrize(
    "line",
    [
        "<<truncated…>>",
        "Before <<truncated 4,210 chars>> after.",
        "rest unchanged",
        "(Rest of the page remains the same)",
        "... existing content ...",
        "<!-- remaining sections unchanged -->",
        "[... 200 lines omitted ...]",
        "- [previous entries omitted for brevity]",
        "It ends here... (truncated)",
        "*(unchanged)*",
    ],
)
def test_placeholders_are_found(line):
    assert [number for number, _ in find_placeholders(f"---\na: b\n---\n\n{line}\n\nMore.\n")] == [5]


@pytest.mark.parametrize(
    "text",
    [
        "Never write `<<truncated>>`.",
        'Agents write "[rest unchanged]" at times.',
        "```\n... existing code ...\n```",
        "> [truncated]",
        "It leaves the rest unchanged.",
        "The price (unchanged) is 5.",
        "See [truncated](truncated.md) and [[truncated]].",
        "## Other details",
        "The log is truncated daily.",
    ],
)
def test_mentions_are_no_placeholders(text):
    assert find_placeholders(text) == []


def test_an_edit_keeps_the_files_attributes(make_wiki, tmp_path):
    root = make_wiki({"a.md": "# A\n", "linked.md": "# Linked\n"})
    os.link(root / "linked.md", tmp_path / "twin")
    owner = (12345, 54321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(root / "a.md", *owner)
    (root / "a.md").chmod(0o640)
    for name in ("a", "linked"):
        Wiki().append(name, "More")
    status = (root / "a.md").stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o640)
    assert (tmp_path / "twin").read_text() == "# Linked\n\nMore\n"


def test_an_edit_keeps_extended_attributes(make_wiki):
    file = make_wiki({"a.md": "# A\n"}) / "a.md"
    try:
        os.setxattr(file, "user.label", b"red")
    except (AttributeError, OSError):
        pytest.skip("no extended attributes here")
    Wiki().append("a", "More")
    assert os.getxattr(file, "user.label") == b"red"


@pytest.mark.parametrize(
    ("encoding", "text", "word"),
    [
        ("cp1251", "# Резервные копии\n\nКопия базы данных делается каждую ночь.\n", "ночь"),
        ("cp932", "# バックアップ\n\nデータベースは毎晩保存されます。\n", "毎晩"),
        ("cp1252", "# Café\n\nOuvert à midi, fermé le lundi.\n", "cafe"),
    ],
)
def test_older_encodings_are_found_read_and_kept(make_wiki, encoding, text, word):
    root = make_wiki({"a.md": text.encode(encoding)})
    assert Wiki().search(word).hits[0].title == text[2:].partition("\n")[0]
    assert Wiki().get("a").text == text
    Wiki().append("a", word)
    assert (root / "a.md").read_bytes() == f"{text}\n{word}\n".encode(encoding)
