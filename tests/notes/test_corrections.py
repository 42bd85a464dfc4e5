"""A note that says what it replaces: queued, printed ahead of its line, and harvested in its place."""

import json
import shlex

import pytest

from kb import KbError, NoAnswer, Wiki

from support import commit_all, git, kb, kb_json, made_up_key, write_files

OLD, NEW = "The demo server runs on Hetzner.", "It has moved to Fly.io."
ATLAS = f"""---
status: active
---
# Atlas

> A map maker for hikers.

## Hosting

{OLD} Its request timeout
is 30 s. See [the setup](ops/setup.md) first. <!-- ask Ada -->

- Port 80 is open.

| host | size |
|---|---|
| ash | 5 GB |

```sh
run <in> --fast
```
"""


@pytest.fixture
def root(make_wiki):
    root = make_wiki({"atlas.md": ATLAS, "ops/setup.md": "# Setup\n\n![[atlas#Hosting]]\n\nWombats.\n"})
    commit_all(root)
    return root


def page(root):
    return (root / "atlas.md").read_text()


def correct(text=NEW, old=OLD):
    return Wiki().note("atlas", text, replaces=old, source="PR 7")


def test_a_plain_note_is_told_its_nearest_line_and_the_command_that_corrects_it(root):
    said = kb("note", "atlas", "The demo server's on Fly.io", "--source", "PR 7").stdout
    assert f"Line 10 says: {OLD}" in said
    command = said.partition("If that is now wrong: kb ")[2].partition("\n")[0]
    assert "line 10 reads: The demo server's on Fly.io. Its request" in kb(*shlex.split(command)).stdout
    assert [(note.replaces, note.source) for note in Wiki().inbox().notes] == [(OLD, "PR 7")]
    assert kb_json("note", "atlas", "It has a dark theme")["nearest"] is None


@pytest.mark.parametrize(
    ("old", "said"),
    [
        ("The demo server runs on AWS.", f"nearest is line 10: {OLD}"),
        ("is", "more than once (lines: 11, 13)"),
        ("Port 8", "does not have"),
        ("ask Ada", "does not have"),
    ],
)
def test_the_old_text_must_stand_once(root, old, said):
    assert said in kb("note", "atlas", NEW, "--replaces", old, code=1).stderr
    with pytest.raises(NoAnswer):
        Wiki().note("nowhere", NEW, replaces=OLD)
    for text, options in [
        (OLD, {}),
        (NEW, {"kind": "handover"}),
        (NEW, {"replaces": " "}),
        (NEW, {"replaces": made_up_key(), "force": True}),
    ]:
        with pytest.raises(KbError):
            Wiki().note("atlas", text, **{"replaces": OLD} | options)
    assert Wiki().inbox().notes == []


@pytest.mark.parametrize("options", [{"replaces": OLD}, {}])
def test_a_note_leads_wherever_its_line_is_printed(root, options):
    note = Wiki().note("atlas", NEW if options else "The demo server has moved to Fly.io.", **options)
    prompt = json.dumps({"prompt": "what is the request timeout of Atlas?"})
    for line in ("request timeout", "context request timeout", "get atlas", "setup wombats", "hook prompt"):
        line = ["search", *line.split()] if line.startswith("setup") else line.split()
        before, old, _ = kb(*line, stdin=prompt).stdout.partition("runs on Hetzner")
        assert old and "Fly.io" in before and "nreviewed" in before, line
    passage = kb_json("request timeout")["hits"][0]["passage"]
    assert [(each["id"], each["line"]) for each in passage["notes"]] == [(note.id, 10)]
    assert kb("demo server").stdout.count("Fly.io") == 1
    assert "Fly.io" not in kb("--public", "request timeout").stdout


def test_and_where_it_is_the_summary(root):
    correct("A map maker for sailors", "A map maker for hikers")
    for number in range(3):
        Wiki().note("atlas", f"Wish {number}")
    for shown in (kb("atlas"), kb("hook", "prompt", stdin='{"prompt": "Tell me of Atlas"}')):
        assert "sailors" in shown.stdout.partition("hikers")[0]
    assert "4 pending notes" in kb("atlas").stdout


def test_no_budget_keeps_the_line_and_drops_its_correction(root):
    correct()
    for number in range(8):
        Wiki().note("atlas", f"The demo server's request timeout was discussed on day {number}")
    seen = set()
    for budget in range(10, 400, 10):
        context = Wiki().context("hetzner timeout", budget=budget)
        assert context.tokens <= budget
        for text in (context.text, kb("hetzner timeout", "--budget", budget).stdout):
            seen.add(has_line := "Hetzner. Its" in text)
            assert "Fly.io" in text or not has_line, text
    assert seen == {True, False}


def test_a_harvested_plain_note_leads_until_the_page_is_checked(root):
    Wiki().apply_notes(Wiki().note("atlas", "The request timeout is 90 s").id)
    for text in (kb("hetzner").stdout, kb("context", "hetzner").stdout):
        assert "90 s" in text.partition("30 s")[0]
    Wiki().set_field("atlas", "updated", "2999-01-01")
    assert "90 s" not in kb("hetzner").stdout.partition("30 s")[0]


@pytest.mark.parametrize(
    ("old", "text", "was", "now"),
    [
        (OLD, "It has moved", OLD, "It has moved."),
        ("Hetzner", "Fly.io.", "Hetzner.", "Fly.io."),
        ("request timeout is 30 s", "limit is 9 s", "request timeout\nis 30 s", "limit is 9 s"),
        ("- Port 80 is open.", "Port 81 is.", "Port 80 is open.", "Port 81 is."),
        ("- Port 80 is open.", "- Port 81 is.", "Port 80 is open.", "Port 81 is."),
        (OLD, "# No <b>\n\nheading", OLD, "\\# No &lt;b> heading."),
        ("5 GB", "5 | 6 GB", "5 GB", "5 \\| 6 GB"),
        ("| ash | 5 GB |", "| oak | 6 GB |", "| ash | 5 GB |", "| oak | 6 GB |"),
        ("--fast", "<out>", "--fast", "<out>"),
        ("status: active", "status: paused", "active", "paused"),
    ],
)
def test_a_harvest_replaces_the_line_and_records_that(root, old, text, was, now):
    note = correct(text, old)
    assert [each.id for each in Wiki().apply_all_notes().applied] == [note.id]
    body, _, timeline = page(root).partition("\n## Timeline\n\n")
    assert body == ATLAS.replace(was, now)
    assert timeline.startswith(f"- {note.created[:10]}: ") and "(source: PR 7) Replaces ~~" in timeline
    assert (git(root, "status", "--porcelain"), git(root, "rev-list", "--count", "HEAD")) == ("", "2\n")


@pytest.mark.parametrize("text", ["private: true", "status: [broken"])
def test_a_correction_neither_breaks_nor_hides_its_page(root, text):
    note, other = correct(text, "status: active"), correct()
    result = Wiki().apply_all_notes()
    assert ([each.id for each in result.skipped], result.applied[0].id) == ([note.id], other.id)


@pytest.mark.parametrize("now", ["is 130 s", "is 30 sec", "is 1.30 s"])
def test_a_note_waits_if_its_text_has_changed(root, now):
    note, other = correct("90 s", "30 s"), correct()
    Wiki().replace("atlas", "is 30 s", now)
    assert "has changed" in kb("harvest").stdout
    done = kb("harvest", "--apply", note.id, other.id, code=2)
    assert "has changed" in done.stderr and NEW in page(root) and now in page(root)
    assert "has changed" in Wiki().apply_all_notes().skipped[0].reason


def test_a_line_is_corrected_again_and_history_stays(root):
    correct()
    late = correct("It runs at home.")
    assert Wiki().apply_all_notes().skipped[0].id == late.id == Wiki().apply_all_notes().skipped[0].id
    Wiki().drop_notes(late.id)
    again, rival = correct("It is on a Pi.", NEW), correct("It is off.", NEW)
    Wiki().apply_notes(again.id)
    assert Wiki().apply_notes(rival.id).failures and page(root).count(NEW) == 2
    assert "It is on a Pi. Its request" in page(root)


def test_an_entry_of_the_timeline_is_corrected_too(root):
    Wiki().apply_notes(Wiki().note("atlas", "Dark mode ships in May").id)
    note = Wiki().note("atlas", "Dark mode ships in June")
    assert note.nearest.text == "Dark mode ships in May"
    Wiki().apply_notes(correct(note.text, note.nearest.text).id)
    assert page(root).count("in May") == 1 and Wiki().inbox().notes == []


def test_after_a_refused_commit_the_same_command_finishes_it(root):
    note = correct("Hetzner and Fly.io", "Hetzner")
    git(root, "config", "commit.gpgSign", "true")
    git(root, "config", "gpg.program", "false")
    kb("harvest", "--apply", note.id, code=2)
    git(root, "config", "commit.gpgSign", "false")
    kb("harvest", "--apply-all")
    assert page(root).count("Fly.io") == 2 and git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize("way", ["sync", "export"])
def test_it_survives_travel_and_moves(root, remote, tmp_path, monkeypatch, way):
    correct("Skip the setup.", "See [the setup](ops/setup.md) first.")
    sent = Wiki().sync_notes(remote) if way == "sync" else kb("inbox", "export").stdout.encode()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "elsewhere"))
    Wiki().sync_notes(remote) if way == "sync" else Wiki().import_notes(sent)
    Wiki().move("setup", "install", apply=True)
    Wiki().move("atlas", "ops/maps.md", apply=True)
    assert len(Wiki().apply_all_notes().applied) == 1
    assert "is 30 s. Skip the setup. <!--" in (root / "ops/maps.md").read_text()


def test_but_not_a_link_that_leads_elsewhere_now(root):
    correct("Skip the setup.", "See [the setup](ops/setup.md) first.")
    write_files(root, {"atlas.md": ATLAS.replace("ops/setup.md", "other.md"), "other.md": "Other.\n"})
    assert Wiki().apply_all_notes().applied == []


def test_nor_the_same_words_in_another_sentence(root):
    correct("10 GB", "5 GB"), correct("90 s", "30 s")
    write_files(
        root,
        {
            "atlas.md": ATLAS.replace("| ash | 5 GB |", "| ash | 8 GB |\n| oak | 5 GB |").replace(
                "Its r", "The r"
            )
        },
    )
    assert [note.text for note in Wiki().apply_all_notes().applied] == ["90 s"]


def test_a_correction_that_was_undone_is_made_again(root):
    for old, text in [("Port 80", "Port 90"), ("Port 90", "Port 80"), ("Port 80", "Port 90")]:
        Wiki().apply_notes(correct(text, old).id)
        assert f"- {text} is open." in page(root)


def test_its_links_follow_a_move_too(root):
    correct("Read [the setup](ops/setup.md) last.", "See [the setup](ops/setup.md) first.")
    Wiki().move("setup", "install", apply=True)
    Wiki().apply_all_notes()
    assert "Read [the setup](ops/install.md) last." in page(root)


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("- [ ] The cache holds 50 entries ^id", "- [ ] The cache holds 80 entries ^id"),
        ("> [!warning] No restarts\n> The cache holds\n> 50 entries",
         "> [!warning] No restarts\n> The cache holds 80 entries"),
        ("The cache holds 50 entries[^q]\n\n[^q]: By hand.",
         "The cache holds 80 entries[^q]\n\n[^q]: By hand."),
        ("Yes[^q].\n\n[^q]: The cache holds 50 entries", "Yes[^q].\n\n[^q]: The cache holds 80 entries"),
        ("Size\n: The cache holds 50 entries", "Size\n: The cache holds 80 entries"),
        ("| a | b |\n|---|---|\n| cache entries | 50 |", None),
        ("```sh\ncache --entries 50\n```", None),
    ],
)  # fmt: skip
def test_the_suggested_command_leaves_the_markup(make_wiki, was, now):
    root = make_wiki({"p.md": f"# P\n\n{was}\n"})
    said = kb("note", "p", "The cache holds 80 entries").stdout
    command = shlex.split(said.partition("If that is now wrong: kb ")[2].partition("\n")[0])
    if now is None:
        assert "THE LINE AS IT SHOULD READ" in command
    else:
        kb(*command)
        kb("harvest", "--apply-all")
        assert set(now.split("\n")) <= set((root / "p.md").read_text().split("\n"))


def test_a_row_keeps_its_cells_and_code_takes_whole_lines(make_wiki):
    root = make_wiki(
        {"p.md": "Use svc.\n\n- Or not.\n\n| a | b |\n|---|---|\n| x | 1 |\n\n要求の制限は\n三十秒です。\n"}
    )
    code = "Use:\n\n```sh\ndocker\n```"
    for text, old in [("Just words", "| x | 1 |"), (code, "Or not.")]:
        kb("note", "p", text, "--replaces", old, code=1)
    kb("note", "p", code, "--replaces", "Use svc.")
    kb("note", "p", "制限はありません。", "--replaces", "要求の制限は三十秒です。")
    assert len(Wiki().apply_all_notes().applied) == 2
    assert (root / "p.md").read_text().startswith(code + "\n\n- Or not.")
