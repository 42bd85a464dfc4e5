import re
import shlex
from datetime import date, timedelta
from pathlib import Path

import pytest

from kb import KbError, Reader, Wiki
from kb.text.budget import count_tokens

from support import commit_all, kb, kb_json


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
