"""Leases and handovers."""

import json
import subprocess
import time

import pytest

from kb import Approval, KbError, LeaseHeld, NoAnswer, Wiki

from support import KB, commit_all, git, kb, kb_json, until, write_files


@pytest.fixture
def root(make_wiki, tmp_path):
    repo = write_files(tmp_path / "atlas-app", {"main.py": ""})
    return make_wiki({"atlas.md": f"---\nrepo: {repo}\n---\nA map maker.\n", "own/boat.md": "A boat.\n"})


def test_of_ten_at_once_one_wins_and_the_others_learn_who(root):
    Wiki().index()
    take = [*KB, "lease", "take", "atlas", "--json", "--as"]
    takers = [
        subprocess.Popen([*take, f"a{n}"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) for n in range(10)
    ]
    answers = [json.loads(taker.communicate()[0]) for taker in takers]
    assert sorted(taker.returncode for taker in takers) == [0] + [1] * 9
    [lease] = Wiki().leases()
    assert {(answer["holder"], answer["until"]) for answer in answers} == {(lease.holder, lease.until)}


def test_taking_again_renews_and_time_ends_it(root):
    first = Wiki().take_lease("atlas", holder="ada")
    longer = Wiki().take_lease("atlas-app", holder="ada", duration="2h")
    assert (longer.since, longer.until > first.until, len(Wiki().leases())) == (first.since, True, 1)
    Wiki().take_lease("atlas", holder="ada", duration="0.1s")
    until(lambda: Wiki().get("atlas").lease is None)
    assert Wiki().take_lease("atlas", holder="bo").holder == "bo"
    for duration in ("soon", "0m", "8d"):
        kb("lease", "take", "boat", "--for", duration, code=2)
    kb("lease", "take", "nothing", code=1)


def test_only_its_holder_or_force_releases_it(root):
    Wiki().take_lease("atlas", holder="ada")
    assert "leased to ada" in kb("lease", "release", "atlas", "--as", "bo", code=1).stderr
    assert kb_json("lease", "release", "atlas", "--as", "ada")["released"]
    assert not kb_json("lease", "release", "atlas")["released"]
    Wiki().take_lease("atlas", holder="ada")
    assert Wiki().release_lease("atlas", force=True).holder == "ada" and kb_json("lease")["leases"] == []


def test_agents_on_one_machine_are_told_apart(root):
    kb("lease", "take", "atlas", env={"CODEX_THREAD_ID": "one"})
    kb("lease", "take", "atlas", env={"CODEX_THREAD_ID": "one"})
    kb("lease", "take", "atlas", env={"CODEX_THREAD_ID": "two"}, code=1)


def test_get_and_the_card_show_it_within_their_limits(root):
    Wiki().take_lease("boat", holder="ada")
    assert (
        "leased to ada until" in kb("get", "boat").stdout and "- `boat`: leased to ada" in Wiki().card().text
    )
    assert "ada" not in Wiki(deny="own").card().text + Wiki().card(write=True).text
    assert Wiki().status().notes == 0 and Wiki().inbox().damaged == []


def test_anothers_lease_is_honoured(root):
    note = Wiki().note("atlas", "It prints").id
    Wiki().take_lease("atlas", holder="ada")
    before = (root / "atlas.md").read_text()
    for line in [
        "append atlas --text More",
        "set atlas status done",
        "checked atlas",
        "mv atlas maps --apply",
    ]:
        assert kb_json("page", *line.split(), code=2)["refused"] == "leased"
    for pair in (["boat", "atlas"], ["atlas", "boat"]):
        assert "leased to ada" in kb("page", "merge", *pair, "--apply", code=2).stderr
    assert "leased to ada" in Wiki().apply_notes(note).failures[0]
    assert "leased to ada" in Wiki().apply_all_notes().skipped[0].reason
    with pytest.raises(NoAnswer, match="leased to ada"):
        Wiki().review().approve(Approval(id=note))
    assert (root / "atlas.md").read_text() == before and Wiki().append("boat", "More.").warnings == []


def test_force_overrules_a_lease_which_follows_a_move(root, monkeypatch):
    Wiki().append("atlas", "See [[boat]].")
    Wiki().take_lease("atlas", holder="ada")
    assert "leased to ada" in Wiki().move("boat", "ship", apply=True).warnings[-1]
    assert "[[ship]]" in (root / "atlas.md").read_text()
    assert "leased to ada" in Wiki().append("atlas", "More.", force=True).warnings[0]
    assert "leased to ada" in Wiki().apply_notes(Wiki().note("atlas", "It prints").id, force=True).warnings[0]
    assert "leased to ada" in Wiki().move("atlas", "own/maps.md", apply=True, force=True).warnings[-1]
    with pytest.raises(LeaseHeld):
        Wiki().take_lease("maps", holder="bo")
    monkeypatch.setenv("KB_AUTHOR", "ada")
    assert Wiki().append("maps", "Mine.").warnings == []


def test_leases_hold_across_worktrees(root, tmp_path):
    commit_all(root)
    git(root, "worktree", "add", "-q", other := tmp_path / "other")
    write_files(root, {"feature.md": "Only here.\n"})
    Wiki().take_lease("feature", holder="ada")
    Wiki(other).take_lease("atlas", holder="bo")
    Wiki(other).take_lease("boat", holder="bo")
    Wiki(other).release_lease("boat", holder="bo")
    assert [(each.path, each.holder) for each in Wiki().leases()] == [
        ("atlas.md", "bo"),
        ("feature.md", "ada"),
    ]
    assert "leased to bo" in kb("page", "append", "atlas", "--text", "More.", code=2).stderr


def test_a_damaged_file_binds_nobody_and_a_newer_one_is_kept(root):
    Wiki().take_lease("atlas", holder="ada")
    inbox = Wiki().status().inbox
    write_files(root / inbox, {".leases": "{half"})
    assert Wiki().take_lease("atlas", holder="bo").holder == "bo"
    write_files(root / inbox, {".leases": '{"version": 2}'})
    with pytest.raises(KbError, match="newer kb"):
        Wiki().take_lease("atlas")


def test_the_newest_handover_shows_until_the_next(root, tmp_path):
    kb("note", "atlas", "Stopped at the fonts", "--kind", "handover")
    Wiki().note("boat", "Half painted", kind="handover")
    Wiki().note("atlas-app", "Stopped at the legend", kind="handover")
    shown = [kb("get", "atlas").stdout, kb("card", cwd=tmp_path / "atlas-app").stdout, kb("card").stdout]
    for text in [*shown, kb("inbox").stdout, kb("atlas stopped").stdout]:
        assert "at the legend" in text and "fonts" not in text
    Wiki().note("atlas", "Stopped at the fonts", kind="handover")
    assert (Wiki().get("atlas").handover.text, Wiki().get("atlas").notes) == ("Stopped at the fonts", [])
    assert (
        Wiki().get("boat").handover.text == "Half painted" and "painted" not in Wiki(deny="own").card().text
    )
    assert len(Wiki().inbox(all=True).notes) == 4


def test_harvest_never_writes_a_handover(root):
    handover, fact = (
        Wiki().note("atlas", "Stopped at the fonts", kind="handover"),
        Wiki().note("atlas", "It prints"),
    )
    assert (
        [note.id for note in Wiki().harvest().notes]
        == [note.id for note in Wiki().review().waiting]
        == [fact.id]
    )
    with pytest.raises(NoAnswer, match="handover"):
        Wiki().apply_notes(handover.id)
    assert [note.id for note in Wiki().apply_all_notes().applied] == [fact.id]
    assert "fonts" not in (root / "atlas.md").read_text() and Wiki().get("atlas").handover.id == handover.id


def test_a_handover_travels(root, monkeypatch, tmp_path):
    Wiki().note("atlas", "Stopped at the fonts", kind="handover")
    sent = kb("inbox", "export").stdout
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "elsewhere"))
    Wiki().note("atlas", "Stopped at the legend", kind="handover")
    assert Wiki().import_notes(sent.encode()).received == 1
    assert Wiki().get("atlas").handover.text == "Stopped at the legend" and "fonts" not in Wiki().card().text


def test_after_a_merge_one_lease_holds_and_renewing_never_shortens_it(root):
    Wiki().take_lease("boat", holder="bo")
    long = Wiki().take_lease("atlas", holder="ada", duration="2h")
    Wiki().merge("boat", "atlas", apply=True, force=True)
    assert Wiki().leases() == [long] == [Wiki().take_lease("atlas", holder="ada")]


def elsewhere(tmp_path, *line):
    return kb(*line, env={"XDG_DATA_HOME": str(tmp_path / "elsewhere")})


def test_the_newest_handover_wins_whatever_a_clock_said(root, monkeypatch, tmp_path, remote):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda real=time.time_ns: real() + 3600 * 10**9)
        Wiki().note("atlas", "First orders", kind="handover")
    Wiki().sync_notes(remote)
    elsewhere(tmp_path, "inbox", "sync", "--remote", remote)
    elsewhere(tmp_path, "note", "atlas", "Second orders", "--kind", "handover")
    assert "Second orders" in elsewhere(tmp_path, "get", "atlas").stdout
    elsewhere(tmp_path, "inbox", "sync", "--remote", remote)
    Wiki().sync_notes(remote)
    shown = Wiki().get("atlas").handover
    assert shown.text == "Second orders"
    Wiki().mark_done(shown.id)
    Wiki().note("atlas", "Third orders", kind="handover")
    Wiki().sync_notes(remote)
    elsewhere(tmp_path, "inbox", "sync", "--remote", remote)
    assert "Third orders" in elsewhere(tmp_path, "get", "atlas").stdout


@pytest.mark.parametrize("cleared", ["there", "here"])
def test_an_older_handover_never_returns(root, tmp_path, cleared):
    Wiki().note("atlas", "Old orders", kind="handover")
    Wiki().note("boat", "Other orders", kind="handover")
    id = json.loads(elsewhere(tmp_path, "note", "atlas", "Finished", "--kind", "handover", "--json").stdout)[
        "id"
    ]
    if cleared == "there":
        elsewhere(tmp_path, "inbox", "done", id)
    Wiki().import_notes(elsewhere(tmp_path, "inbox", "export").stdout.encode())
    if cleared == "here":
        Wiki().drop_notes(id)
    assert [note.text for note in Wiki().inbox().notes] == ["Other orders"]


def test_nor_does_one_that_a_merge_brought(root):
    Wiki().note("boat", "Old orders", kind="handover")
    newest = Wiki().note("atlas", "Finished", kind="handover")
    Wiki().merge("boat", "atlas", apply=True)
    Wiki().mark_done(newest.id)
    assert Wiki().get("atlas").handover is None
