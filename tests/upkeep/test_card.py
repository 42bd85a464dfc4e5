import json
import re
import shlex
from datetime import date, timedelta
from pathlib import Path

import pytest

from kb import KbError, Reader, Wiki
from kb.base.budget import count_tokens

from support import commit_all, git, kb, kb_json, made_up_key, write_files


def ago(days):
    return str(date.today() - timedelta(days))


def page(summary="A summary.", **fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n> {summary}\n"


def test_active_projects_come_newest_first_then_pins(make_wiki, home):
    for name, days in {"new": 1, "edge": 21, "quiet": 22}.items():
        commit_all(home / name, date=f"{ago(days)}T12:00:00")
    make_wiki(
        {
            "new.md": page("The newest.", repo="~/new", updated=ago(100)),
            "edge.md": page(repo="~/edge"),
            "quiet.md": page(repo="~/quiet", updated=ago(0)),
            "no-repo.md": page(type="project", updated=ago(3)),
            "elsewhere.md": page(repo="~/gone", updated=ago(4)),
            "old.md": page(type="project", updated=ago(22)),
            "closed.md": page(type="project", updated=ago(0), status="archived"),
            "typo.md": page(type="project", updated="2206-01-01"),
            "concept.md": page(updated=ago(0)),
            "pin.md": page("Always.", card="true"),
        }
    )
    card = kb_json("card")
    assert [entry["path"] for entry in card["active"]] == ["new.md", "no-repo.md", "elsewhere.md", "edge.md"]
    assert [entry["path"] for entry in card["pinned"]] == ["pin.md"]
    assert f"- `new` ({ago(1)}): The newest.\n" in card["text"] and "- `pin`: Always.\n" in card["text"]
    assert kb("card").stdout == card["text"]


def test_each_name_opens_its_page(make_wiki):
    paths = ["-x.md", "a/twin.md", "b/twin.md", "it's $HOME.md", "plain.md"]
    make_wiki(dict.fromkeys(paths, page(card="true")))
    names = re.findall(r"^- `(.*)`: A summary", Wiki().card().text, re.MULTILINE)
    assert [kb_json("get", *shlex.split(name))["path"] for name in names] == paths


def test_mentions_are_in_backticks_and_controls_gone(make_wiki):
    make_wiki({"@me.md": page("Uses @scope/pkg, `@b` and (@~/.ssh/id) ` @c \x1b[1m", card="true")})
    text = Wiki().card().text
    assert "@scope/pkg" in text and "@" not in re.sub("`[^`]*`", "", text) and "\x1b" not in text


@pytest.mark.parametrize("summary", ["word " * 100, "漢字😀" * 100])
def test_any_wiki_fits_and_says_what_was_left_out(make_wiki, summary):
    files = {f"p{n}.md": page(summary, type="project", updated=ago(n % 20)) for n in range(120)}
    files |= {f"pin{n}.md": page(summary, card="true") for n in range(60)}
    make_wiki({**files, "kb.toml": "[card]\nmax_tokens = 99999\n"})
    card = Wiki().card()
    assert 1800 < count_tokens(card.text) <= 2000 and len(card.text) <= 8000
    assert card.pinned and card.active[0].last_active == ago(0)
    assert f"{120 - len(card.active)} active projects and {60 - len(card.pinned)} pinned pages" in card.text
    Wiki().index(rebuild=True)
    assert Wiki().card().text == card.text


@pytest.mark.parametrize(("pins", "warned"), [(9, False), (10, True)])
def test_ten_pins_bring_a_warning(make_wiki, pins, warned):
    make_wiki({f"{n}.md": page(card="true") for n in range(pins)})
    assert ("pinned" in kb("card").stderr) == warned


def test_a_written_public_card_stays_public_through_intake(make_wiki):
    make_wiki({"open.md": page(card="true"), "secret.md": page(card="true", private="true")})
    file = Path(Wiki().card(write=True).file)
    assert "`secret` (private)" in file.read_text() and file.stat().st_mode & 0o077 == 0
    with file.open() as earlier:
        kb("card", "--write", "--public")
        assert "secret" in earlier.read()  # replaced, not rewritten in place
    Wiki().intake()
    assert "`open`" in file.read_text() and "secret" not in file.read_text()
    with pytest.raises(KbError, match="limited"):
        Wiki(public=True).card(write=True)


def test_the_card_looks_a_shared_name_up_once(make_wiki, monkeypatch):
    make_wiki({f"p{n}/notes.md": "---\ncard: true\n---\n" for n in range(60)})
    wiki, loaded, load = Wiki().snapshot(), [], Reader.page
    monkeypatch.setattr(Reader, "page", lambda *arguments: loaded.append(1) or load(*arguments))
    assert wiki.card().pinned[0].name == "p0/notes.md"
    assert len(loaded) <= 3 * 60


def test_inside_a_bound_repo_it_leads_with_that_project(make_wiki, home):
    commit_all(write_files(home / "app", {"src/main.py": ""}), "Add a rudder")
    git(home / "app", "worktree", "add", "-q", home / "branch")
    make_wiki({"app.md": page("The app.", repo="~/app", updated=ago(60)), "pin.md": page(card="true")})
    Wiki().note("app", "It needs Python 3.12")
    for folder in ("app/src", "branch"):
        lead = kb("card", cwd=home / folder).stdout.split("\n## ")[1]
        assert lead.startswith("This repo: `app`\nThe app.\n- Stale: ") and "needs Python 3.12" in lead
    assert "This repo" in kb("hook", "card", stdin=json.dumps({"cwd": str(home / "app")})).stdout
    assert "This repo" not in Wiki().card().text + Wiki(cwd=home / "app").card(write=True).text


def test_a_full_page_is_loaded_whole_if_it_fits(make_wiki):
    rules = "\n## Rules\n\n- Ask @first.\n- Keep ```fences``` short.\n"
    make_wiki({"me.md": page(card="full") + rules, "long.md": page(card="full") + "Many words. " * 2000})
    card = Wiki().card()
    assert rules.strip() in card.text and list(card.whole) == ["me.md"] and card.tokens <= 2000
    assert "- `long`: A summary" in card.text and "long.md does not fit" in card.warnings[0]


def test_a_wiki_without_projects_or_pins_gets_a_map(make_wiki):
    notes = {f"notes/n{n}.md": page(type="note") + "See [[hub]] and [[secret]].\n" for n in range(3)}
    make_wiki({**notes, "hub.md": page("The middle."), "diary/secret.md": page(private="true")})
    card = Wiki().card(public=True)
    assert card.map.to_dict() == {
        "pages": 4,
        "folders": {"notes/": 3},
        "types": {"note": 3},
        "most_linked": {"hub.md": 3},
    }
    assert "- `hub`: The middle." in card.text and "diary" in Wiki().card().text


def test_no_part_of_a_key_is_on_the_card_or_in_a_hint(make_wiki, home):
    key = made_up_key()
    commit_all(home / "app", f"Use {key}")
    make_wiki(
        {
            "kb.toml": f'name = "{key}"\n[routes.ops]\nabout = "Ask with {key}"\n',
            "zorbulator.md": page(f"Uses {key}.", repo="~/app", updated=ago(9), title=f"Zorb {key}"),
            "rules.md": page(card="full") + f"\nSign in with {key} first.\n",
        }
    )
    wiki = Wiki(cwd=home / "app")
    wiki.note("zorbulator", "word " * 43 + key, source=key, force=True)  # the card cuts it inside the key
    wiki.note("zorbulator", f"Stopped at {key}", kind="handover", force=True)
    wiki.take_lease("zorbulator", holder=key)
    card, hints = wiki.card(), wiki.hints("what is Zorbulator")
    for start in ("# Wiki:", "Ask with", "Uses", "Sign in with", "word", "Stopped at", "leased to"):
        assert f"{start} ‹hidden›" in card.text
    assert hints.hints and key[:10] not in str([card.to_dict(), hints.to_dict()])
