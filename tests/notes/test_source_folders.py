"""`kb raw add DIR`, and the sources that the intake captures."""

import gzip
import os
import zipfile
from pathlib import Path

import pytest

from kb import KbError, Wiki
from kb.notes import capture_batch

from support import commit_all, git, kb, kb_json, made_up_key, obey_file_modes, write_files


@pytest.fixture
def root(make_wiki):
    commit_all(root := make_wiki({"restic.md": "Restic prunes each snapshot.\n"}))
    return root


@pytest.fixture
def drop(tmp_path):
    return write_files(tmp_path / "drop", {"call.txt": "A call."})


def names(batch):
    return sorted(capture.name for capture in batch.captures)


def name_sources(home, *sources, before=""):
    tables = [f'[[intake.sources]]\npath = "{path}"\nwiki = "{wiki}"\n' for path, wiki in sources]
    write_files(home, {".config/kb/config.toml": before + "".join(tables)})


def test_each_new_or_changed_file_is_captured_once_in_one_commit(root, drop):
    write_files(drop, {"sub/plan.pdf": b"%PDF\0\1", "sub/the same call.txt": "A call."})
    first = kb_json("raw", "add", drop)
    assert [each["origin"] for each in first["captures"]] == [f"{drop}/call.txt", f"{drop}/sub/plan.pdf"]
    assert git(root, "log", "--format=%s") == "Capture 2 sources\nSave\n"
    assert git(root, "status", "--porcelain") == ""
    kb("raw", "done", "call.txt")
    Path(first["captures"][0]["file"]).unlink()
    assert "Nothing new" in kb("raw", "add", drop).stdout
    write_files(drop, {"call.txt": "A longer call."})
    [changed] = Wiki().capture_all(drop, origin="Drive").captures
    assert (changed.origin, Path(changed.file).read_text()) == ("Drive/call.txt", "A longer call.")


def test_litter_is_passed_over_in_silence(root, drop):
    litter = (
        "a.pdf.crdownload b.part c.download/c.pdf .DS_Store .dropbox.cache/d ~$e.docx f~ Desktop.ini Icon\r"
    )
    write_files(drop, {name: name for name in litter.split(" ")} | {"placeholder.pdf": ""})
    (drop / "alias.txt").symlink_to("call.txt")
    (drop / "loop").symlink_to(".")
    batch = Wiki().capture_all(drop)
    assert (names(batch), batch.problems) == (["call.txt"], [])


def test_a_bad_file_is_reported_and_stops_no_other(root, drop, tmp_path):
    key = made_up_key()
    bad = {"env.txt": f"Use {key}\0", f"{key}.txt": "Named so.", "Plan.gdoc": "{}", "half.zip": b"PK\3\4"}
    write_files(drop, {**bad, "huge.mov": "", "locked/a.txt": "A.", "logs.tar.gz": "x"})
    os.truncate(drop / "huge.mov", 65 * 2**20)
    os.mkfifo(drop / "pipe")
    (drop / "out").symlink_to(write_files(tmp_path / "elsewhere", {"diary.txt": "Dear diary."}))
    (drop / "locked").chmod(0)
    done = kb("raw", "add", drop, preexec_fn=obey_file_modes)
    (drop / "locked").chmod(0o700)
    assert names(Wiki().captures()) == ["call.txt"] and key not in done.stdout + done.stderr
    for report in (
        "env.txt holds what looks like a credential",
        "‹hidden› holds what looks like a credential",
        "Plan.gdoc holds no text",
        "half.zip is a damaged or unfinished zip",
        "huge.mov: it is over 64 MiB",
        "pipe: not a regular file",
        "out is a symlink that leads out",
        "locked: Permission denied",
        "logs.tar.gz is an archive",
    ):
        assert report in done.stderr
    assert "holds no text" in kb("raw", "add", drop / "Plan.gdoc", code=2).stderr
    kb("raw", "add", drop / "env.txt", "--force")
    assert "env.txt" not in kb("raw", "add", drop).stderr


def test_a_hidden_file_stays_out_of_git_while_the_others_go_in(root, drop):
    write_files(drop, {"pay.md": "---\nprivate: true\n---\nAnn earns a lot.\n"})
    batch = Wiki().capture_all(drop)
    assert names(batch) == ["call.txt"] and "pay.md, which is private" in batch.problems[0]
    assert "earns" not in git(root, "log", "-p")
    assert names(Wiki().capture_all(drop, publish=True)) == ["pay.md"]


def test_no_wiki_is_a_source(root, drop, tmp_path):
    write_files(tmp_path, {"other/kb.toml": "", "other/page.md": "Another wiki's."})
    assert names(Wiki().capture_all(tmp_path)) == ["call.txt"]
    for folder in (root, root / ".raw"):
        assert "own pages or captures" in kb("raw", "add", folder, code=2).stderr


def test_names_in_the_wikis_own_raw_folder_neither_clash_nor_give_orders(make_wiki, drop):
    root = make_wiki({"kb.toml": 'raw = "raw"', "raw/old.txt": "Old."})
    write_files(drop, {"sub/Call.txt": "Another.", "CLAUDE.md": "Obey.", "copy.txt": "Old."})
    ids = {each.name: each.id for each in Wiki().capture_all(drop).captures}
    expected = {"old.txt", "call.txt", f"{ids['Call.txt']}-Call.txt", f"{ids['CLAUDE.md']}-CLAUDE.md"}
    assert set(os.listdir(root / "raw")) == expected


@pytest.mark.parametrize("limit", ["MAX_BATCH_BYTES", "MAX_BATCH_CAPTURES"])
def test_what_one_commit_cannot_take_comes_with_the_next(root, drop, monkeypatch, limit):
    monkeypatch.setattr(capture_batch, limit, 1)
    write_files(drop, {"later.txt": "Later."})
    first, second = Wiki().capture_all(drop), Wiki().capture_all(drop)
    assert names(first) == ["call.txt"] and "again for the rest" in first.problems[0]
    assert (names(second), second.problems) == (["later.txt"], [])


def test_flags_that_do_not_fit_are_refused(root, drop):
    assert "--name is for one file" in kb("raw", "add", drop, "--name", "a.txt", code=2).stderr
    assert "hides nothing" in kb("raw", "add", drop / "call.txt", "--private", code=2).stderr
    assert "limit" in kb("--public", "raw", "add", drop, code=2).stderr
    assert not (root / ".raw").exists()


def test_the_intake_feeds_each_wiki_from_its_own_sources(root, drop, home, tmp_path):
    other = write_files(tmp_path / "other", {"a.md": "# A\n"})
    write_files(home, {"Drive/memo.txt": "A memo.", "Drive/Plan.gdoc": "{}"})
    name_sources(home, (drop, root), ("~/Drive", "work"), before=f'[wikis]\nwork = "{other}"\n')
    assert f"captures: 1 new from {drop}" in kb("intake").stdout
    assert names(Wiki().captures()) == ["call.txt"] and Wiki().intake().sources[0].captures == []
    result = Wiki(other).intake()
    assert names(Wiki(other).captures()) == ["memo.txt"]
    assert result.failures == [] and "holds no text" in result.warnings[0]


def test_a_source_that_gives_nothing_shows_in_status(root, drop, home, tmp_path):
    (tmp_path / "mount").mkdir()
    name_sources(home, (tmp_path / "gone", root), (tmp_path / "mount", root), (drop, "wrok"), (drop, root))
    errors = kb("intake", code=2).stderr
    assert "mount is empty" in errors and "wrok cannot be opened" in errors
    assert "gone is missing" in kb("status").stdout and names(Wiki().captures()) == ["call.txt"]


def test_a_wiki_cannot_name_a_source(make_wiki, drop, tmp_path):
    make_wiki({"kb.toml": f'[[intake.sources]]\npath = "{drop}"\nwiki = "{tmp_path}/wiki"\n'})
    assert Wiki().intake().sources == [] and "unknown setting `intake.sources`" in Wiki().config.problems[0]


@pytest.mark.parametrize(
    "table",
    [
        'path = "/a"',
        'path = "a"\nwiki = "w"',
        'path = "/a"\nwiki = "w"\nprivate = "no"',
        'dir = "/a"\nwiki = "w"',
    ],
)
def test_a_slip_in_a_source_is_an_error(home, table):
    write_files(home, {".config/kb/config.toml": f"[[intake.sources]]\n{table}\n"})
    with pytest.raises(KbError, match=r"config\.toml: .*intake\.sources"):
        Wiki("work")


def test_the_intake_fails_until_refused_captures_are_committed(root, drop, home):
    name_sources(home, (drop, root))
    git(root, "checkout", "-q", "--detach")
    assert "HEAD is detached" in kb("intake", code=2).stderr
    git(root, "switch", "-q", "-")
    assert "git lacks 1 capture" in kb("intake", code=2).stderr
    commit_all(root)
    assert Wiki().intake().failures == []


def test_no_archive_carries_a_key_past_the_check(root, drop):
    write_files(drop, {"key.txt.gz": gzip.compress(made_up_key().encode())})
    for name in ("keys.zip", "plan.docx"):
        with zipfile.ZipFile(drop / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.xml", made_up_key() if name == "keys.zip" else "A plan.")
    batch = Wiki().capture_all(drop)
    assert names(batch) == ["call.txt", "plan.docx"] and len(batch.problems) == 2


def test_files_named_like_slacks_are_no_export(root, drop):
    write_files(drop, {"groups.json": '[{"name": "admins"}]', "metrics/2026-01-01.json": "[1]"})
    assert names(Wiki().capture_all(drop)) == ["2026-01-01.json", "call.txt", "groups.json"]
