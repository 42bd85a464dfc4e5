import resource
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kb import KbError, Wiki
from kb.base.data_folder import inbox_dir
from kb.notes.entry import timeline_entry
from kb.results import Note
from kb.write.journal import Journal
from kb.write.page_file import PageFile
from kb.write.timeline import with_lines

from support import KB, commit_all, git, kb, kb_json, write_files

ATLAS = "---\nupdated: 2020-01-01 # by hand\n---\n# Atlas\n\n## Timeline\n\n- 2019-05-01: began\n\n## Links\n"


@pytest.fixture
def root(make_wiki):
    root = make_wiki({"atlas.md": ATLAS, "other.md": "# Other\n", "third.md": "# Third\n"})
    commit_all(root)
    return root


def line(note):
    return f"- {note.created[:10]}: {note.text} (source: {note.source or 'note ' + note.id})\n"


def test_the_table_has_notes_and_stale_pages(root):
    write_files(
        root, {"old.md": "---\nupdated: 2020-01-01\nreview_every: 1y\n---\n## Interview questions\n- Why?\n"}
    )
    note = Wiki().note("atlas", "a | b\nc", source="PR 7")
    Wiki().note("nowhere", "has no page")
    table = kb_json("harvest", "--save")
    rows = [row for row in table["text"].split("\n") if row.startswith("|")][2:]
    assert rows[0] == f"| {note.id} | atlas.md | fact | {note.created[:10]} | a \\| b c | PR 7 |  |"
    assert "nowhere (unfiled)" in rows[1] and "| old.md | stale |" in rows[2] and "- Why?" in table["text"]
    with open(table["file"]) as saved:
        assert saved.read() == table["text"]
    assert "hits" in kb_json("harvest", "festival")
    kb("harvest", "--apply", code=2)


def test_apply_writes_a_line_and_commits_only_that(root):
    write_files(root, {"other.md": "# Other\n\nStaged.\n", "draft.md": "Untracked.\n"})
    git(root, "add", "other.md")
    note, unapproved = Wiki().note("atlas", "moved to Fly", source="PR 7"), Wiki().note("atlas", "not yet")
    kb("harvest", "--apply", note.id)
    assert (root / "atlas.md").read_text() == ATLAS.replace("began\n", "began\n" + line(note))
    assert git(root, "show", "--name-only", "--format=").split() == ["atlas.md"]
    assert git(root, "status", "--porcelain") == "M  other.md\n?? draft.md\n"
    assert [pending.id for pending in Wiki().inbox().notes] == [unapproved.id]
    assert "already done" in kb("harvest", "--apply", note.id).stdout
    assert git(root, "rev-list", "--count", "HEAD") == "2\n"


@pytest.mark.parametrize("staged", [False, True])
def test_work_in_progress_on_the_same_page_is_not_committed(root, staged):
    write_files(root, {"atlas.md": ATLAS + "Half a thought\n"})
    if staged:
        git(root, "add", "atlas.md")
    result = Wiki().apply_notes([Wiki().note(name, "a fact").id for name in ("atlas", "other")])
    assert (result.uncommitted, len(result.applied)) == (["atlas.md"], 2)
    assert "a fact" in (root / "atlas.md").read_text()
    assert git(root, "show", "--name-only", "--format=").split() == ["other.md"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "## Timeline\n\n- @\n"),
        ("text", "text\n\n## Timeline\n\n- @\n"),
        ("+++\na = 1\n+++\n", "+++\na = 1\n+++\n\n## Timeline\n\n- @\n"),
        ("```\n## Timeline\n```\n", "```\n## Timeline\n```\n\n## Timeline\n\n- @\n"),
        ("## Timeline\n## Next\n", "## Timeline\n\n- @\n\n## Next\n"),
        ("TIMELINE\n---\n\nIntro.\n\nNext\n---\n", "TIMELINE\n---\n\nIntro.\n\n- @\n\nNext\n---\n"),
        ("## Timeline\n* a\n\n  more\nlazy\n\nAfter.\n", "## Timeline\n* a\n\n  more\nlazy\n* @\n\nAfter.\n"),
        ("## Thin\n### Timeline\n- a\n", "## Thin\n### Timeline\n- a\n\n## Timeline\n\n- @\n"),
        ("## T\n### Timeline\n- a\n## Timeline\n- b\n", "## T\n### Timeline\n- a\n## Timeline\n- b\n- @\n"),
        ("# Timeline\n- a\n## T\n### Timeline\n- b\n", "# Timeline\n- a\n- @\n## T\n### Timeline\n- b\n"),
        ("# Page\n### Timeline\n- a\n", "# Page\n### Timeline\n- a\n- @\n"),
        (
            "A[^1]\n\n[^1]: b\n    c\n\n[r]: /u\n",
            "A[^1]\n\n## Timeline\n\n- @\n\n[^1]: b\n    c\n\n[r]: /u\n",
        ),
        ("Text\n[r]: /u\n", "Text\n[r]: /u\n\n## Timeline\n\n- @\n"),
        ("[r]: /u\n\nText.\n", "[r]: /u\n\nText.\n\n## Timeline\n\n- @\n"),
        ("```\n[r]: /u\n```\n", "```\n[r]: /u\n```\n\n## Timeline\n\n- @\n"),
        ("## Timeline\n\n[r]: /u\n", "## Timeline\n\n- @\n\n[r]: /u\n"),
        ("## Timeline\n- a\n[^1]: b\n", "## Timeline\n- a\n- @\n[^1]: b\n"),
        ("## Timeline\n- a\n\n[r]: /u\n", "## Timeline\n- a\n- @\n\n[r]: /u\n"),
        ("## Timeline\n- a", "## Timeline\n- a\n- @\n"),
        ("## Timeline\n- a\n\n- - -\n", "## Timeline\n- a\n- @\n\n- - -\n"),
        ("# Timeline\n- 2020-02-02 b\n- 2020-01-01 a\n", "# Timeline\n- @\n- 2020-02-02 b\n- 2020-01-01 a\n"),
    ],
)
def test_where_the_line_goes(root, before, after):
    assert with_lines(Wiki().config, PageFile("p.md", before.encode()), ["@"], as_items=True).text == after


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_every_other_byte_stays_and_git_is_optional(make_wiki, encoding):
    text = ATLAS.replace("Atlas", "Café  ").replace("\n", "\r\n")
    root = make_wiki({"atlas.md": text.encode(encoding)})
    note = Wiki().note("atlas", "é → b")
    assert Wiki().apply_notes(note.id).commit.state == "no-git"
    expected = text.replace("began\r\n", "began\r\n" + line(note).replace("\n", "\r\n"))
    assert (root / "atlas.md").read_bytes() == expected.encode(encoding, "xmlcharrefreplace")


PIECES = [
    "\n",
    "\r",
    "\u2028",
    "\n---\n",
    "\n# h",
    "```",
    "`",
    "<!--",
    "-->",
    "<div>",
    "\\",
    "\x1b",
    "a",
    " ",
]
MARKUP = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@given(text=MARKUP, source=MARKUP)
def test_a_note_cannot_restructure_its_page(root, text, source):
    page = PageFile("atlas.md", ATLAS.encode())
    note = Note(id="1", created="2026-01-01", kind="fact", text=text, source=source)
    edited = with_lines(Wiki().config, page, [timeline_entry(note, page)], as_items=True).text
    plain = ATLAS.replace("began\n", "began\n- x\n")
    tokens = MarkdownIt().parse(edited)
    outside = [[t.type for t in each if t.level <= 1] for each in (tokens, MarkdownIt().parse(plain))]
    assert outside[0] == outside[1]
    assert {t.type for t in tokens if t.level > 1} <= {"paragraph_open", "paragraph_close", "inline", "fence"}
    assert "html_inline" not in [child.type for token in tokens for child in token.children or ()]
    assert "\x1b" not in edited


def test_unfit_notes_stop_the_harvest_before_it_starts(root):
    wiki = Wiki()
    good, unfiled, dropped = wiki.note("atlas", "a b"), wiki.note("nowhere", "c d"), wiki.note("other", "e f")
    wiki.drop_notes(dropped.id)
    for bad in (unfiled.id, dropped.id, "0000ffff"):
        with pytest.raises(KbError, match="nothing was changed"):
            wiki.apply_notes([good.id, bad])
    assert (root / "atlas.md").read_text() == ATLAS


def test_a_page_that_cannot_take_a_line_stops_no_other(root, tmp_path):
    write_files(root, {"other.md": "```\nnever closed\n"})
    write_files(tmp_path, {"outside.md": "Not the wiki's.\n"})
    (root / "linked.md").symlink_to(tmp_path / "outside.md")
    ids = [Wiki().note(name, "a fact").id for name in ("other", "linked", "atlas")]
    errors = kb("harvest", "--apply", *ids, code=2).stderr
    assert "never closed" in errors and "outside the wiki" in errors
    assert [note.path for note in Wiki().inbox().notes] == ["linked.md", "other.md"]
    assert (tmp_path / "outside.md").read_text() == "Not the wiki's.\n"


def test_a_refused_commit_is_finished_by_the_next_run(root):
    note = Wiki().note("atlas", "a fact")
    (root / ".git/MERGE_HEAD").write_text(git(root, "rev-parse", "HEAD"))
    assert "merge" in kb("harvest", "--apply", note.id, code=2).stderr
    (root / ".git/MERGE_HEAD").unlink()
    kb("harvest", "--apply", note.id)
    assert git(root, "show", "HEAD:atlas.md").count("a fact") == 1


def test_a_full_disk_leaves_the_page_whole_and_the_note_pending(root):
    note = Wiki().note("atlas", "long " * 400)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "free space" in kb("harvest", "--apply", note.id, code=2, preexec_fn=limit).stderr
    assert git(root, "status", "--porcelain") == ""
    assert [pending.id for pending in Wiki().inbox().notes] == [note.id]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_harvest_that_an_earlier_release_left_half_done_is_finished(root, is_committed):
    notes = [Wiki().note(name, "a fact") for name in ("atlas", "other")]
    write_files(root, {"atlas.md": ATLAS.replace("began\n", "began\n" + line(notes[0]))})
    if is_committed:
        commit_all(root)
    write_files(root, {".kb-0123456789ab.tmp": "# Other\n"})
    result = Wiki().apply_all_notes()
    assert (len(result.applied), result.failures, Wiki().inbox().notes) == (2, [], [])
    assert [git(root, "show", f"HEAD:{note.path}").count(line(note)) for note in notes] == [1, 1]
    assert git(root, "status", "--porcelain") == ""


def test_a_page_that_changes_during_the_harvest_stops_no_other(root, monkeypatch):
    ids, save = [Wiki().note(name, "a fact").id for name in ("atlas", "other")], Journal.save

    def save_and_edit(journal):
        save(journal)
        write_files(root, {"atlas.md": "By hand.\n"})

    monkeypatch.setattr(Journal, "save", save_and_edit)
    result = Wiki().apply_notes(ids)
    assert [note.path for note in result.applied] == ["other.md"] and "atlas.md changed" in result.failures[0]
    assert [note.path for note in Wiki().inbox().notes] == ["atlas.md"]
    assert ((root / "atlas.md").read_text(), git(root, "status", "-s")) == ("By hand.\n", " M atlas.md\n")


def test_notes_that_cannot_be_archived_hold_up_no_writer(root):
    note = Wiki().note("atlas", "a fact")
    (blocker := Path(inbox_dir(Wiki().config), "done")).touch()
    result = Wiki().apply_notes(note.id)
    assert (result.applied, result.commit.state) == ([], "committed") and note.id in result.failures[0]
    assert Wiki().recover() is None
    blocker.unlink()
    assert len(Wiki().apply_notes(note.id).applied) == (root / "atlas.md").read_text().count("a fact") == 1


def test_parallel_harvests_take_turns(root):
    notes = [Wiki().note("atlas", f"fact {number}") for number in range(4)]
    runs = [subprocess.Popen([*KB, "harvest", "--apply", notes[0].id, note.id]) for note in notes]
    assert [run.wait() for run in runs] == [0] * 4
    assert [git(root, "show", "HEAD:atlas.md").count(line(note)) for note in notes] == [1] * 4


@pytest.mark.parametrize("how", ["--apply", "--apply-all"])
def test_a_harvest_that_the_first_release_left_half_done_is_finished(root, how):
    note = Wiki().note("atlas", "Restart it so:\n```sh\nsvc restart\n```\nThen wait.", source="PR 7")
    flat = f"- {note.created[:10]}: Restart it so: ```sh svc restart ``` Then wait. (source: PR 7)\n"
    write_files(root, {"atlas.md": (half_done := ATLAS.replace("began\n", "began\n" + flat))})
    kb("harvest", how, *[note.id][: how == "--apply"])
    assert git(root, "show", "HEAD:atlas.md") == half_done and Wiki().inbox().notes == []


def test_many_notes_keep_the_order_of_a_timeline_that_starts_with_the_newest(root):
    write_files(root, {"other.md": (page := "## Timeline\n\n- 2020-02-02: b\n- 2020-01-01: a\n")})
    notes = [Wiki().note("other", f"Fact {n}") for n in range(3)]
    Wiki().apply_notes([note.id for note in notes])
    assert (root / "other.md").read_text() == page.replace("\n\n", "\n\n" + "".join(map(line, notes[::-1])))
