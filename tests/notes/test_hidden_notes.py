"""A note reaches nobody who could not see its page, and no page but the one that it was approved for."""

import json
import shutil
from pathlib import Path

import pytest

from kb import Approval, KbError, LeaseHeld, Wiki
from kb.base.data_folder import inbox_dir

from support import commit_all, git, kb, kb_json, write_files

ROUTES = '[routes.web]\npublic = true\n[routes.team]\ndeny = ["hr"]\n'
PAGES = {"kb.toml": 'name = "w"\n' + ROUTES, "atlas.md": "# Atlas\n\nPricing.\n", "hr/x.md": "", "b.md": ""}
ADA = "# Ada\n"
# The page's path, and the files that hide it.
HIDDEN = {
    "private": ("own/ada.md", {"own/ada.md": "---\nprivate: true\n---\n" + ADA}),
    "draft": ("own/ada.md", {"own/ada.md": "---\ndraft: true\n---\n" + ADA}),
    "ignored": ("own/ada.md", {"own/ada.md": ADA, "own/.gitignore": "*\n"}),
    "route": ("hr/ada.md", {"hr/ada.md": ADA}),
}
each_way = pytest.mark.parametrize("way", HIDDEN)


@pytest.fixture
def root(make_wiki):
    root = make_wiki(PAGES)
    commit_all(root)
    return root


@pytest.fixture
def on(root, tmp_path, monkeypatch):
    """Switches to a machine, with its own clone and data folder."""

    def switch(machine):
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / f"data-{machine}"))
        if not (clone := tmp_path / machine).exists():
            git(tmp_path, "clone", "-q", root, clone)
        monkeypatch.setenv("KB_WIKI", str(clone))
        return clone

    return switch


def filed(wiki=None):
    return [(note.path, note.text) for note in (wiki or Wiki()).inbox().notes]


def as_earlier_release():
    """Its notes had no `hidden_from`, and its inbox no claim."""
    inbox = Path(inbox_dir(Wiki().config))
    for file in inbox.glob("*.json"):
        fields = json.loads(file.read_text())
        del fields["hidden_from"]
        file.write_text(json.dumps(fields | {"version": 1}))
    (inbox / ".holder").unlink()


def assert_it_waits_for_a_person(folder, path="people/ada.md"):
    write_files(folder, {path: ADA})
    [note] = Wiki().inbox().notes
    assert note.path is None and Wiki().get(path).notes == []
    for limits in ({"public": True}, {"route": "team"}, {"deny": "hr"}):
        assert Wiki(**limits).inbox().notes == Wiki(**limits).search("zebrafish").notes == []
    assert Wiki().apply_all_notes().applied == []
    assert "kb inbox assign" in kb("harvest", "--apply", note.id, code=1).stderr
    Wiki().assign_note(note.id, path)
    assert [each.path for each in Wiki().apply_notes(note.id).applied] == [path]


@pytest.mark.parametrize("limit", [["--public"], ["--route", "web"]])
def test_the_public_sees_no_note_handover_or_holder(root, limit):
    note = Wiki().note("atlas", "Pricing has a zebrafish discount", author="quokka")
    Wiki().note("atlas", "Stopped at zebrafish pricing", kind="handover")
    Wiki().take_lease("atlas", holder="quokka")
    lines = ["search pricing", "context pricing", "get atlas", "card", "inbox --all", "harvest", "lease list"]
    for line in [
        *map(str.split, lines),
        ["sql", "select * from notes"],
        ["page", "append", "atlas", "--text", "More."],
        ["page", "append", "atlas", "--text", "More.", "--force"],
    ]:
        for form in ([], ["--json"]):
            done = kb(*limit, *form, *line, stdin="", code=2 if line[-1] == "More." else 0)
            assert not any(word in done.stdout + done.stderr for word in ("zebrafish", "quokka", note.id))
    assert kb_json(*limit, "status")["notes"] == 0
    assert "shows no notes" in kb(*limit, "inbox").stderr
    assert "shows no notes" in kb(*limit, "inbox", "drop", note.id, code=1).stderr
    assert Wiki().search("pricing", public=True).notes == [] and not Wiki().card(public=True).handovers

    again = Wiki(public=True).note("atlas", note.text)
    assert (again.path, again.repeated) == ("atlas.md", False) and again.author != "quokka"
    with pytest.raises(LeaseHeld, match="someone else") as held:
        Wiki(public=True).take_lease("atlas")
    assert "quokka" not in str(held.value.details())


@each_way
@pytest.mark.parametrize("hidden", ["at once", "before an intake", "before a write", "in an earlier release"])
def test_a_hidden_pages_note_does_not_go_to_a_namesake(root, way, hidden):
    path, files = HIDDEN[way]
    write_files(root, {path: ADA} if hidden.startswith("before") else files)
    Wiki().note("ada", "earns zebrafish")
    write_files(root, files)
    if hidden == "before an intake":
        Wiki().intake()
    elif hidden == "before a write":
        Wiki().append("b", "More.")
    elif hidden == "in an earlier release":
        as_earlier_release()
    assert filed() == [(path, "earns zebrafish")]
    for file in files:
        (root / file).unlink()
    assert_it_waits_for_a_person(root)


@each_way
@pytest.mark.parametrize("by", ["sync", "export"])
@pytest.mark.parametrize("author", ["owner", "limited", "torn"])
def test_a_hidden_pages_note_stays_hidden_in_another_clone(on, remote, way, by, author):
    """A limited caller's note has no page at first, nor has one whose name means two."""
    twin = {"people/ada.md": ADA} if author == "torn" else {}
    write_files(on("here"), HIDDEN[way][1] | twin)
    Wiki(**{"public": True, "route": "team"} if author == "limited" else {}).note("ada", "earns zebrafish")
    sent = Wiki().sync_notes(remote, force=True) if by == "sync" else Wiki().export_notes()
    there = on("there")
    Wiki().sync_notes(remote) if by == "sync" else Wiki().import_notes(json.dumps(sent.to_dict()).encode())
    assert Wiki().inbox().notes[0].was_hidden and "hidden page" in kb("harvest").stdout
    assert_it_waits_for_a_person(there)


def test_a_page_that_is_hidden_after_a_sync_hides_its_note_with_the_next(on, remote):
    write_files(here := on("here"), {"own/ada.md": ADA})
    Wiki().note("ada", "earns zebrafish")
    for machine in ("here", "there"):
        on(machine), Wiki().sync_notes(remote)
    write_files(here, HIDDEN["draft"][1])
    assert [(on(machine), Wiki().sync_notes(remote).sent)[1] for machine in ("here", "there") * 2] == [
        1,
        0,
        0,
        0,
    ]
    assert_it_waits_for_a_person(on("there"), "own/ada.md")


@pytest.mark.parametrize("name", ["ada", "own/unwritten", "own/unwritten.md"])
def test_an_ignored_page_need_not_be_there_to_keep_its_note_out_of_git(root, remote, tmp_path, name):
    commit_all(write_files(root, {".gitignore": "own/", "own/ada.md": ADA}))
    git(root, "worktree", "add", "-q", tmp_path / "tree")
    wiki = Wiki(tmp_path / "tree")
    assert wiki.note(name, "earns zebrafish").path is None
    wiki.note("unwritten", "an open fact")
    assert wiki.sync_notes(remote).sent == 1 and "zebrafish" not in git(remote, "log", "-p", "--all")


def test_an_ignored_pages_note_goes_into_git_only_by_force(root, remote):
    write_files(root, HIDDEN["ignored"][1])
    note = Wiki().note("ada", "earns zebrafish")
    Wiki().note("atlas", "an open fact")
    assert f"git ignores their pages: {note.id}" in kb("inbox", "sync", "--remote", remote).stderr
    Wiki().apply_notes(note.id)
    assert Wiki().sync_notes(remote).sent == 0 and "zebrafish" not in git(remote, "log", "-p", "--all")
    assert Wiki().sync_notes(remote, force=True).sent == 1


@each_way
def test_only_a_hidden_pages_note_is_closed_to_earlier_releases(root, way):
    write_files(root, HIDDEN[way][1])
    Wiki().note("atlas", "an open fact"), Wiki().note("ada", "earns zebrafish")
    assert [note["version"] for note in Wiki().export_notes().notes] == [1, 2]


@each_way
def test_a_note_follows_a_page_that_stays_as_hidden(root, way):
    path, files = HIDDEN[way]
    write_files(root, files)
    Wiki().note("ada", "earns zebrafish")
    (root / path).rename(root / (moved := path.replace("ada", "lovelace")))
    assert filed() == [(moved, "earns zebrafish")]


def test_a_limited_caller_sees_no_note_that_came_from_another_folder_by_name(root):
    write_files(root, {"own/ada.md": ADA})
    Wiki().note("ada", "earns zebrafish")
    (root / "own/ada.md").rename(root / "ada.md")
    Wiki().intake()
    assert (filed(), filed(Wiki(deny="own"))) == ([("ada.md", "earns zebrafish")], [])


@pytest.mark.parametrize("change", ["refiled", "dropped", "sourced", "unfiled"])
def test_an_approval_holds_for_what_the_reviewer_saw(root, change):
    write_files(root, {"ada.md": ADA})
    note, other = Wiki().note("ada", "earns zebrafish"), Wiki().note("b", "another fact")
    review = Wiki().review()
    while review.waiting:
        review.approve(Approval(id=review.waiting[0].id))
    {
        "refiled": lambda: Wiki().assign_note(note.id, "b"),
        "dropped": lambda: Wiki().drop_notes(note.id),
        "sourced": lambda: Wiki().note("ada", note.text, source="the payroll"),
        "unfiled": (root / "ada.md").unlink,
    }[change]()
    result = Wiki().apply_notes(review.approvals)
    assert [each.id for each in result.applied] == [other.id] and note.id in result.failures[0]
    assert not any("zebrafish" in file.read_text() for file in root.glob("*.md"))
    assert len(filed()) == (change != "dropped")


@pytest.mark.parametrize("listing", ["inbox", "harvest", "harvest --save"])
def test_an_id_is_approved_for_the_page_that_it_was_listed_under(on, remote, listing):
    here = on("here")
    note = Wiki().note("atlas", "earns zebrafish")
    Wiki().sync_notes(remote)
    kb(*listing.split())
    on("there"), Wiki().sync_notes(remote), Wiki().assign_note(note.id, "b"), Wiki().sync_notes(remote)
    on("here"), Wiki().sync_notes(remote)
    if "--save" in listing:
        kb("harvest")  # the file still has the old page
    assert "now under b.md" in kb("harvest", "--apply", note.id, code=2).stderr
    assert (here / "b.md").read_text() == ""
    kb(*listing.split())
    kb("harvest", "--apply", note.id)
    assert "zebrafish" in (here / "b.md").read_text()


def test_the_reviewers_own_changes_need_no_second_listing(root):
    ids = [Wiki().note(name, f"about {name}").id for name in ("atlas", "b", "new")]
    kb("harvest", "--save")
    (
        Wiki().move("atlas", "globe", apply=True),
        Wiki().assign_note(ids[1], "x"),
        Wiki().new_page("new", "concept"),
    )
    assert len(Wiki().apply_notes(ids).applied) == 3


@pytest.fixture
def copy(root, tmp_path):
    return write_files(
        tmp_path / "copy", {"kb.toml": PAGES["kb.toml"], "atlas.md": "# Atlas\n", "hr/y.md": ""}
    )


@pytest.mark.parametrize("first", ["note b some-fact", "search zebrafish", "card --write", "lease take b"])
def test_whoever_first_used_a_name_keeps_its_folder(root, copy, first):
    inbox = inbox_dir(Wiki().config)
    kb(*first.split())
    assert inbox_dir(Wiki(copy).config) != inbox == inbox_dir(Wiki().config)
    assert (Wiki(copy).usage().searches, Wiki(copy).status().card) == (0, None)
    for line in ("doctor --only settings", "inbox"):
        done = kb("--wiki", copy, *line.split())
        assert f"belongs to the wiki {root}" in done.stdout + done.stderr


@pytest.mark.parametrize("is_earlier", [False, True])
@pytest.mark.parametrize("move", [None, "rename", "to another disk"])
def test_a_copy_and_its_original_keep_their_own_notes(root, copy, tmp_path, is_earlier, move):
    Wiki().note("b", "first"), Wiki().note("atlas", "second")
    inbox = inbox_dir(Wiki().config)
    if is_earlier:
        shared = Wiki().note("atlas", "of the copy")
        as_earlier_release()
        [file] = Path(inbox).glob(shared.id + "*")
        file.write_text(json.dumps(json.loads(file.read_text()) | {"wiki": str(copy)}))
    if move == "rename":
        root = root.rename(tmp_path / "moved")
    elif move:
        root, old = shutil.copytree(root, tmp_path / "moved"), root
        shutil.rmtree(old)
    if not is_earlier:
        Wiki(copy).note("atlas", "of the copy")
    for wiki in (root, copy) if is_earlier and move else (copy, root):
        own = [("atlas.md", "second"), ("b.md", "first")] if wiki == root else [("atlas.md", "of the copy")]
        assert filed(Wiki(wiki)) == own
    assert inbox_dir(Wiki(root).config) == inbox


def test_a_known_copy_takes_over_only_when_told_to(root, tmp_path):
    Wiki().note("atlas", "first")
    copy = shutil.copytree(root, tmp_path / "copy")
    assert filed(Wiki(copy)) == []
    shutil.rmtree(root)
    assert filed(Wiki(copy)) == [] and Wiki(copy).status().stray_inboxes[0].notes == 1
    Path(kb("--wiki", copy, "inbox").stderr.split()[-1]).unlink()
    assert filed(Wiki(copy)) == [("atlas.md", "first")]


def test_a_named_wikis_worktree_is_no_copy(root, tmp_path):
    git(root, "worktree", "add", "-q", branch := tmp_path / "branch")
    Wiki(branch).note("atlas", "first")
    assert filed() == filed(Wiki(branch)) == [("atlas.md", "first")]


def test_a_copy_does_not_sync_with_the_originals_branch_unasked(root, copy, remote, home):
    write_files(home, {".config/kb/config.toml": f'[sync]\nremote = "{remote}"\n'})
    Wiki().note("atlas", "first")
    Wiki().sync_notes()
    with pytest.raises(KbError, match="belongs to the wiki"):
        Wiki(copy).sync_notes()
    assert Wiki(copy).intake().notes is None and filed(Wiki(copy)) == []
