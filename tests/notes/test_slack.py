"""Slack exports as captures."""

import io
import json
import zipfile
from pathlib import Path

import pytest

from kb import Refused, Wiki
from kb.notes import zips

from support import commit_all, git, kb, kb_json, made_up_key, write_files

MONDAY, DAY = 1772442000, 86400  # 2026-03-02 09:00 UTC


def ts(seconds):
    return f"{MONDAY + seconds}.000100"


def said(seconds, text, user="U1", **fields):
    return {"type": "message", "ts": ts(seconds), "user": user, "text": text, **fields}


OPENING = said(0, "Shall we prune daily?", thread_ts=ts(0))
LISTS = {
    "users.json": [{"id": "U1", "name": "ann", "real_name": "Ann Lee"}, {"id": "U2", "name": "bo"}],
    "channels.json": [{"id": "C1", "name": "ops"}],
}
PUBLIC = LISTS | {
    "ops/2026-03-02.json": [OPENING, said(60, "Lunch?", "U2")],
    "ops/2026-03-03.json": [said(DAY, "Weekly is enough.", "U2", thread_ts=ts(0))],
}
WHOLE = PUBLIC | {
    "groups.json": [{"id": "G1", "name": "board"}],
    "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
    "mpims.json": [{"id": "G2", "name": "mpdm-ann--bo-1", "members": ["U1", "U2", "U3"]}],
    **{
        f"{folder}/2026-03-02.json": [said(0, "whisper")]
        for folder in ("board", "D1", "mpdm-ann--bo-1", "unlisted")
    },
}


def as_files(export, top=""):
    return {
        top + path: rows if isinstance(rows, str | bytes) else json.dumps(rows)
        for path, rows in export.items()
    }


def zipped(export, top=""):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in as_files(export, top).items():
            archive.writestr(path, text)
    return data.getvalue()


def texts(batch):
    return [Path(capture.file).read_text() for capture in batch.captures]


@pytest.fixture
def root(make_wiki):
    commit_all(root := make_wiki({"restic.md": "Restic prunes each snapshot.\n"}))
    return root


@pytest.fixture
def add(root, tmp_path):
    def add(export, **options):
        (tmp_path / "export.zip").write_bytes(export if isinstance(export, bytes) else zipped(export))
        return Wiki().capture_all(tmp_path / "export.zip", **options)

    return add


def test_a_day_reads_with_names_and_its_threads_together(add, tmp_path):
    assert texts(add(PUBLIC)) == [
        "# Slack: #ops, 2026-03-02 (times in UTC)\n\n"
        "- **Ann Lee** (2026-03-02 09:00): Shall we prune daily?\n"
        "  - **bo** (2026-03-03 09:00): Weekly is enough.\n"
        "- **bo** (2026-03-02 09:01): Lunch?\n"
    ]
    [listed] = Wiki().captures().captures
    assert (listed.name, listed.owners) == ("slack-ops-2026-03-02.md", ["restic.md"])
    assert kb_json("raw", "add", write_files(tmp_path / "unpacked", as_files(PUBLIC)))["captures"] == []


def test_a_later_export_adds_only_what_is_new(add):
    Wiki().archive_captures(add(PUBLIC).captures[0].id)
    later = {
        "users.json": [{"id": "U1", "real_name": "Ann Roe"}, {"id": "U2", "name": "bo"}],
        "channels.json": [{"id": "C1", "name": "infra"}],
        "infra/2026-03-02.json": [OPENING, said(60, "Lunch at one?", "U2", edited={"ts": ts(2 * DAY)})],
        "infra/2026-03-03.json": PUBLIC["ops/2026-03-03.json"],
        "infra/2026-03-04.json": [said(2 * DAY, "Done.", thread_ts=ts(0))],
    }
    assert [text.partition("\n\n")[2] for text in texts(add(later))] == [
        "- **bo** (2026-03-02 09:01, edited 2026-03-04 09:00): Lunch at one?\n",
        "- In a thread from 2026-03-02 09:00, which Ann Roe began with “Shall we prune daily?”:\n"
        "  - **Ann Roe** (2026-03-04 09:00): Done.\n",
    ]
    assert add(later).captures == add(PUBLIC).captures == []
    only_a_reply = LISTS | {"ops/2026-03-05.json": [said(3 * DAY, "Thanks.", thread_ts=ts(0))]}
    assert "- In a thread from 2026-03-02 09:00:\n  - **Ann Lee**" in texts(add(only_a_reply))[0]


def test_overlapping_exports_in_one_folder_repeat_nothing(root, tmp_path):
    later = PUBLIC | {"ops/2026-03-02.json": [*PUBLIC["ops/2026-03-02.json"], said(120, "Pizza.")]}
    drop = write_files(tmp_path / "drop", {"a.zip": zipped(PUBLIC), "b.zip": zipped(later)})
    together = "".join(texts(Wiki().capture_all(drop)))
    assert (together.count("Lunch?"), together.count("Pizza.")) == (1, 1)


TOKEN = "?t=" + made_up_key("xoxe-1-2-3-")
SECTION = {"type": "section", "text": {"type": "mrkdwn", "text": "Disk full"}}
RICH = {"type": "rich_text", "elements": [{"type": "text", "text": "Same"}]}


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"text": "a &lt;b&gt; &amp;lt; &lt;@U2&gt;"}, " a <b> &lt; <@U2>"),
        ({"text": "<@U2> <@U9|cy> <#C1> <#C9|old> <#G1>"}, " @bo @cy #ops #old #private"),
        ({"text": "<!here> <!subteam^S1|@sre> <!date^1^{date}|1 May>"}, " @here @sre 1 May"),
        (
            {"text": "<https://a.example/?x&amp;y|Docs> <mailto:a@b.example>"},
            " [Docs](https://a.example/?x&y) mailto:a@b.example",
        ),
        ({"text": "One\n- **bo** (09:00): two"}, " One\n  - **bo** (09:00): two"),
        ({"text": "half \ud83d"}, " half ?"),
        ({"text": f"<https://files.example/a.png{TOKEN}>"}, " https://files.example/a.png"),
        (
            {
                "files": [
                    {"title": "Plan", "permalink": "https://s.example/F1", "url_private": TOKEN},
                    {"mode": "tombstone"},
                ]
            },
            " File: [Plan](https://s.example/F1)\n  File: not in the export",
        ),
        ({"text": "Alert", "blocks": [SECTION]}, " Alert\n  Disk full"),
        ({"text": "*Same*", "blocks": [RICH]}, " *Same*"),
        (
            {"attachments": [{"title": "Build", "fields": [{"title": "State", "value": "red"}]}]},
            "\n  > Build\n  > State: red",
        ),
        (
            {"attachments": [{"from_url": "https://a.example", "title": "A page", "text": "Its blurb"}]},
            "\n  > A page",
        ),
    ],
)
def test_what_a_message_shows(add, fields, shown):
    batch = add(WHOLE | {"ops/2026-03-02.json": [said(0, "") | fields], "ops/2026-03-03.json": []})
    assert texts(batch)[0].partition("09:00):")[2] == shown + "\n" and batch.problems == []


def test_bots_and_guests_are_named_and_noise_is_dropped(add):
    messages = [
        said(0, "Deployed.", None, subtype="bot_message", bot_id="B1", username="Deploys"),
        said(1, "Hello.", "U7", user_profile={"real_name": "A Guest"}),
        said(2, "Frist"),
        said(3, "First", subtype="message_changed", original=said(2, "Frist")),
        said(4, "Oops"),
        said(5, "", subtype="message_deleted", deleted_ts=ts(4)),
    ]
    joins = [said(DAY, "<@U1> has joined the channel", subtype="channel_join")]
    [text] = texts(add(LISTS | {"ops/2026-03-02.json": messages, "ops/2026-03-03.json": joins}))
    assert text.splitlines()[2:] == [
        "- **Deploys [bot]** (2026-03-02 09:00): Deployed.",
        "- **A Guest** (2026-03-02 09:00): Hello.",
        "- **Ann Lee** (2026-03-02 09:00, edited 2026-03-02 09:00): First",
    ]


def test_a_credential_is_hidden_and_a_bad_day_stops_no_other(add, root):
    key = made_up_key()
    days = {"ops/2026-03-02.json": [said(0, f"Use {key} there")], "ops/2026-03-03.json": "[{"}
    export = LISTS | days | {"ops/2026-03-04.json": [{"ts": "soon"}]}
    batch = add(export)
    assert "Use ‹hidden› there" in texts(batch)[0] and key not in repr(batch) + git(root, "log", "-p")
    assert sum("is not JSON as Slack" in each for each in batch.problems) == 2
    assert "#ops, 2026-03-02" in batch.problems[-1] and "credential" in batch.problems[-1]


@pytest.mark.parametrize(
    "files",
    [
        {"export.zip": zipped(WHOLE)},
        {"sub/renamed.bin": zipped(WHOLE, "Acme Slack export/")},
        as_files(WHOLE),
        as_files(WHOLE | {"__uploads/F1/channels.json": "whisper", "D1/a.txt": "whisper"}, "a/b/"),
        as_files(
            {"org_users.json": [], "dms.json": WHOLE["dms.json"], "D1/2026-03-02.json": [said(0, "whisper")]}
        )
        | as_files(
            {path: rows for path, rows in WHOLE.items() if path[:2] not in ("D1", "dm")}, "teams/acme/"
        ),
    ],
    ids=["zip", "top folder", "folder", "nested", "grid"],
)
def test_private_talk_is_left_out_wherever_the_export_lies(root, tmp_path, files):
    done = kb("raw", "add", write_files(tmp_path / "drop", files))
    assert "Left out: 4 conversations" in done.stdout
    [text] = texts(Wiki().captures())
    assert "**Ann Lee**" in text and "whisper" not in git(root, "log", "-p")


def test_a_part_of_an_export_or_one_packed_twice_is_not_kept_as_a_file(root, tmp_path):
    part = {"D1/2026-03-02.json": WHOLE["D1/2026-03-02.json"]}
    files = {"part.zip": zipped(part), "twice.zip": zipped({"export.zip": zipped(WHOLE)}), **as_files(part)}
    batch = Wiki().capture_all(write_files(tmp_path / "drop", files))
    assert batch.captures == [] and ["private text" in each for each in batch.problems] == [True] * 3
    with pytest.raises(Refused, match="private messages"):
        Wiki().capture(zipped(WHOLE))


def test_another_zip_is_kept_as_it_came(root, tmp_path):
    data = zipped({"channels.json": [], "notes.txt": "Notes."})
    kept = kb_json("raw", "add", write_files(tmp_path / "drop", {"a.zip": data}) / "a.zip")
    assert Path(kept["file"]).read_bytes() == data
    write_files(tmp_path / "drop", {"b.docx": zipped({"word/document.xml": "<a/>"})})
    assert [each.name for each in Wiki().capture_all(tmp_path / "drop").captures] == ["b.docx"]


def test_private_talk_that_is_asked_for_stays_out_of_git(add, root):
    batch = add(WHOLE, private=True)
    assert len(batch.captures) == 1 and ["add --publish" in each for each in batch.problems] == [True]
    write_files(root, {".gitignore": ".raw/\n"})
    found = texts(add(WHOLE, private=True))
    assert len(found) == 4 and all(text.startswith("---\nprivate: true\n---\n") for text in found)
    assert any("# Slack: DM of Ann Lee, bo, 2026-03-02" in text for text in found)
    assert "whisper" not in git(root, "log", "-p") and "DM" not in git(root, "log", "-p")


def test_in_a_searched_folder_it_is_a_private_page(add, root):
    commit_all(write_files(root, {"kb.toml": 'raw = "raw"', ".gitignore": "raw/\n"}))
    assert len(add(WHOLE, private=True).captures) == 1  # the sidecars would name who talked
    assert len(add(WHOLE, private=True, publish=True).captures) == 4
    assert Wiki().search("whisper").hits and not Wiki(public=True).search("whisper").hits


def test_a_named_source_can_ask_for_private_talk(make_wiki, home):
    root = make_wiki({"a.md": "# A\n"})
    source = f'[[intake.sources]]\npath = "~/export.zip"\nwiki = "{root}"\nprivate = true\n'
    write_files(home, {".config/kb/config.toml": source, "export.zip": zipped(WHOLE)})
    assert len(kb_json("intake")["sources"][0]["captures"]) == 5


def test_a_name_in_utf8_needs_no_flag_and_no_one_form(add):
    export = LISTS | {"channels.json": [{"id": "C1", "name": "café"}], "cafe__/2026-03-02.json": [OPENING]}
    batch = add(zipped(export).replace(b"cafe__", "cafe\u0301".encode()))
    assert [each.name for each in batch.captures] == ["slack-café-2026-03-02.md"]


@pytest.mark.parametrize(
    ("extra", "limit", "cause"),
    [
        ({"../out.json": []}, None, "leads outside"),
        ({"/out.json": []}, None, "leads outside"),
        ({"ops\\..\\..\\out.json": []}, None, "leads outside"),
        ({"big": "0" * 2000}, "MAX_UNPACKED_BYTES", "unpacks to over"),
        ({"big": "0" * 2000}, "MAX_FILE_BYTES", "holds a file of over"),
        ({str(number): "" for number in range(1000)}, "MAX_ENTRIES", "holds over 1,000 files"),
        ({"channels.json": "[1]"}, None, "channels.json is not JSON as Slack exports it"),
    ],
)
def test_a_bad_archive_is_refused_whole(root, tmp_path, monkeypatch, extra, limit, cause):
    if limit:
        monkeypatch.setattr(zips, limit, 1000)
    (tmp_path / "export.zip").write_bytes(zipped(PUBLIC | extra))
    assert cause in kb("raw", "add", tmp_path / "export.zip", code=2).stderr
    assert not (root / ".raw").exists()


def test_markup_hides_no_password_and_names_no_private_channel(add):
    address = "Xk29fjq0Zp7aZZ@db.internal.org"
    elements = [
        {"type": "text", "text": "Ask "},
        {"type": "user", "user_id": "U2"},
        {"type": "text", "text": " at "},
        {"type": "link", "url": "https://example.org/desk"},
    ]
    blocks = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}]
    rows = [said(0, f"postgres://app:<mailto:{address}|{address}>/app"), said(1, "See <#G1|board>")]
    [text] = texts(
        add(WHOLE | {"ops/2026-03-02.json": [*rows, said(2, "", blocks=blocks)], "ops/2026-03-03.json": []})
    )
    assert "Xk29" not in text and "See #private" in text and "Ask @bo at https://example.org/desk" in text
