"""The current fact, confidence, links as evidence, and what is known but unseen."""

import re
from datetime import date, timedelta

import pytest

from kb import KbError, Wiki
from kb.search.layout import NO_ANSWER, render_hits

from support import kb, kb_json, paths

FILLER = {
    f"other/{topic}.md": f"# {topic}\n\nNotes on {topic}, kept for the team. The docs say more.\n"
    for topic in "baking cycling gardening knitting rowing sailing".split()
}
PADDING = "Nothing of note happens in this paragraph.\n\n" * 30


@pytest.fixture
def wiki(make_wiki):
    return lambda files: Wiki(make_wiki({**FILLER, **files}))


def shown(hit):
    return [passage.text for passage in hit.passages]


def test_an_exact_name_gives_its_summary(make_wiki):
    make_wiki({"atlas.md": "> The map service.\n\nAtlas, atlas, atlas."})
    assert kb("atlas").stdout.splitlines()[1:] == ["   The map service."]


@pytest.mark.parametrize(
    ("path", "text", "day"),
    [
        ("2026-01-05.md", "## 2026-01-04\n\n- 3 January 2026: the walrus came", "2026-01-03"),
        ("a.md", "---\ncreated: 2020-01-01\n---\nThe walrus came on March 2nd, 2026.", "2026-03-02"),
        ("a.md", "- **2026-02-01** Visitors\n  - the walrus came", "2026-02-01"),
        ("2026-01-05.md", "## 2026-01-04\n\n### Visitors\n\nThe walrus came.", "2026-01-04"),
        ("2026-01-05.md", "## 2026-01-04\n\nRain.\n\n## Visitors\n\nThe walrus came.", "2026-01-05"),
        ("2026-01-05.md", "The walrus is due back on 2026-06-01.", "2026-01-05"),
        ("journal/2026/01/05.md", "The walrus came.", "2026-01-05"),
        ("journals/2026_01_05.md", "---\ndate: 2025-01-01\n---\nThe walrus came.", "2026-01-05"),
        *[
            ("a.md", f"---\n{key}: 2026-01-06T10:00\n---\nA walrus.", "2026-01-06")
            for key in ("date", "ingested")
        ],
        ("a.md", "---\nupdated: 2026-01-06\n---\nThe walrus came.", None),
        ("a.md", "**2026-04-01**\n\n- a seal came\n- a walrus came", "2026-04-01"),
        ("a.md", "Friday, 3 April 2026\n\nRain.\n\nA walrus came.", "2026-04-03"),
        ("a.md", "We met on 2026-04-01.\n\nA walrus came.", None),
        ("a.md", "---\ncreated: 2020-01-01\n---\n## March 2026\n\nA walrus came.", None),
        ("a.md", "## March 2026\n\nA walrus came to the beach on 2026-03-14.", "2026-03-14"),
        ("a.md", "---\ndate: 2026-08-01\n---\n## Q2 2026 results\n\nA walrus came.", "2026-08-01"),
        ("a.md", "Walrus 2026.06.2 is out.", None),
        ("a.md", "03/04/2026: the walrus came.", None),
    ],
)
def test_a_passages_date(wiki, path, text, day):
    assert wiki({path: text}).search("walrus")[0].passage.date == day


@pytest.mark.parametrize("query", ["seat price", "latest seat price", "what is the price of a seat"])
@pytest.mark.parametrize("form", ["file", "front matter", "heading", "line"])
def test_the_newest_of_the_same_thing_comes_first(wiki, form, query):
    said = {
        "2026-01-10": "The seat price is $10. That seat price covers one seat.",
        "2026-05-02": "After a long talk with sales, the seat price is $14.",
        "2026-03-01": "The seat price is $12.",
    }
    files = {
        "file": {f"log/{day}.md": text for day, text in said.items()},
        "front matter": {
            f"n{n}.md": f"---\ndate: {day}\n---\n{text}" for n, (day, text) in enumerate(said.items())
        },
        "heading": {"a.md": "".join(f"## {day}\n\n{text}\n\n" for day, text in said.items())},
        "line": {"a.md": "".join(f"- {day}: {text}\n" for day, text in said.items())},
    }[form]
    result = wiki(files).search(query)
    order = ["$10", "$14", "$12"] if form in ("heading", "line") else ["$14", "$12", "$10"]  # as in the page
    assert re.findall(r"\$\d+", render_hits(result)) == order
    assert result[0].passage.date == "2026-05-02" and "2026-05-02" in render_hits(result)
    assert "$14" in Wiki().context(query, budget=150).text


@pytest.mark.parametrize("form", ["## {}\n\n{}\n\n", "- {}: {}\n"])
@pytest.mark.parametrize(
    "periods", ["January 2026,Sept 2026,March 2026", "2026-01,2026-09,2026-03", "Q4 2025,2026-Q3,Q1 2026"]
)
def test_months_and_quarters_order_passages(wiki, form, periods):
    said = "The seat price is $10.", "After a long talk, the seat price is $14.", "The seat price is $12."
    result = wiki({"a.md": "".join(map(form.format, periods.split(","), said))}).search("seat price")
    assert "$14" in result[0].passage.text


def test_the_owners_newest_line_leads_and_a_reworded_later_one_shows(wiki):
    lines = [
        "2026-02-01: The gateway timeout is 30 s.",
        "2026-03-10: Crew size is 6.",
        "2026-05-01: The gateway timeout is now 90 s, after the long outage of that week.",
        "2026-06-02: Two more joined, so the crew is 8.",
    ]
    found = wiki(
        {
            "atlas.md": "# Atlas\n\n## Timeline\n\n" + "".join(f"- {line}\n" for line in lines),
            "log/2026-01-05.md": "Atlas gateway timeout is 20 s.",
        }
    )
    assert "90 s" in found.search("atlas gateway timeout")[0].passage.text
    assert f"- {lines[3]}" in shown(found.search("latest atlas crew size")[0])


def test_the_latest_of_many_logs_is_found(wiki):
    days = [date(2026, 1, 1) + timedelta(days=n) for n in range(60)]
    logs = {f"log/{day}.md": f"Queue depth was {n}. Queue depth matters." for n, day in enumerate(days)}
    logs["log/2026-03-15.md"] = f"{PADDING * 2}Queue depth was 777."
    assert "777" in wiki(logs).search("queue depth")[0].passage.text


def test_the_owner_of_a_subject_beats_logs_and_sources(wiki):
    mention = "Heron deploys need a ticket. Heron deploys were discussed, and Heron deploys again."
    files = {
        "heron.md": f"# Heron\n\n{PADDING}It deploys from main.",
        "sources/heron-deploys-talk.md": f"---\ningested: 2026-02-01\n---\n{mention}",
        "daily/2026-02-03.md": mention,
    }
    assert paths(wiki(files).search("heron deploys"))[0] == "heron.md"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('---\nsuperseded_by: "[[new]]"\n---\n', ""),
        ("---\nstatus: superseded\n---\nReplaced in May by [the new plan](new.md).\n\n", ""),
        ("", "---\nsupersedes: old\n---\n"),
    ],
)
def test_a_superseded_page_ranks_lower_and_names_its_successor(wiki, old, new):
    files = {
        "old.md": f"{old}We host on Fly. Hosting is cheap.",
        "new.md": f"{new}We host on Hetzner, in one rack.",
    }
    result = wiki(files).search("where do we host")
    assert [(hit.path, hit.superseded_by) for hit in result] == [("new.md", None), ("old.md", "new.md")]
    assert (
        "superseded by new.md" in render_hits(result) and "superseded by new.md" in Wiki().context("fly").text
    )


def test_an_archived_page_ranks_lower_and_a_hidden_successor_is_not_named(wiki):
    files = {
        "archive/a.md": "Host: Fly.",
        "b.md": "---\nstatus: Archived\nsuperseded_by: hidden\n---\nHost: Heroku.",
        "c.md": "The host these days is Hetzner.",
        "hidden.md": "---\nprivate: true\n---\n",
        "idea.md": "---\nstatus: proposed\nsupersedes: c\n---\n",
    }
    result = wiki(files).search("host", public=True)
    assert [(hit.outdated, hit.superseded_by) for hit in result] == [
        (False, None),
        (True, None),
        (True, None),
    ]


@pytest.mark.parametrize(
    "day",
    [
        "2026/3/14",
        "14 March 2026",
        "March 14th, 2026",
        "mar 14",
        "14.03.2026",
        "3/14/2026",
        "20260314",
        "2026年3月14日",
    ],
)
def test_a_date_in_any_spelling_finds_that_days_page(wiki, day):
    files = {f"daily/2026-03-{n}.md": f"The standup covered item {n * 7}." for n in (13, 14, 15)}
    files["plan.md"] = "The standup of 2026-03-14 is one standup of 14 in March 2026."
    for query in (day, f"standup on {day}", f"what happened on {day}?"):
        assert paths(wiki(files).search(query))[0] == "daily/2026-03-14.md"


def test_a_date_finds_its_line(wiki):
    lines = "".join(f"- 2026-03-{n}: shipped build {n * 7}\n" for n in range(10, 30))
    assert (
        wiki({"a.md": lines}).search("shipped on 14 March")[0].passage.text
        == "- 2026-03-14: shipped build 98"
    )


def test_a_day_that_the_wiki_lacks_is_no_answer(wiki):
    found = wiki(
        {"log/2026-03-05.md": "Shipped 06.", "log/2025-03-06.md": "Rain.", "a.md": "Due on Sept 17."}
    )
    assert found.search("what happened on 2026-03-05").confidence != "low"
    assert found.search("17 September 2026")[0].passage.text == "Due on Sept 17."
    for query in ("2026-03-06", "what shipped on 2026-03-06"):
        assert (found.search(query).confidence, found.search(query).unmatched) == ("low", ["2026-03-06"])


def test_a_front_matter_field_answers_by_its_key(wiki):
    found = wiki({"atlas.md": f"---\nbudget: 5000\nstack:\n  - go\n\n  - rust\n---\n# Atlas\n\n{PADDING}"})
    result = found.search("atlas budget")
    assert (result[0].passage.text, result[0].passage.line, result.unmatched) == ("budget: 5000", 2, [])
    assert found.search("atlas stack")[0].passage.text == "stack:\n  - go\n\n  - rust"


def test_a_page_that_is_partly_read_says_so_and_is_no_proof_of_no_answer(wiki):
    found = wiki({"a.md": "- row\n" * 30_000 + "- the walrus tusk is long"})
    result = found.search("walrus tusk")
    assert paths(result) == ["a.md"] and result.confidence != "low"
    assert "over 30,000 blocks" in kb("doctor", code=1).stdout


def test_half_life_in_search(wiki):
    old, new = date.today() - timedelta(days=200), date.today()
    files = {
        "a.md": f"---\nupdated: {old}\n---\nWalrus, walrus.",
        "b.md": f"---\nupdated: {new}\n---\nA walrus.",
    }
    assert paths(wiki(files).search("walrus")) == ["a.md", "b.md"]
    assert [hit["path"] for hit in kb_json("walrus", "--half-life", "90d")["hits"]] == ["b.md", "a.md"]
    with pytest.raises(KbError, match="not a period"):
        Wiki().search("walrus", half_life=0)


@pytest.mark.parametrize("query", ["Kubernetes ingress for the team", "docx notes", "docx", "zzzzqq"])
def test_no_answer_is_said_first_and_briefly(wiki, query):
    result, context = wiki({}).search(query), Wiki().context(query)
    assert result.confidence == context.confidence == "low"
    assert render_hits(result).startswith(NO_ANSWER) and len(render_hits(result)) < 1000
    assert context.text.startswith(NO_ANSWER) and context.tokens <= 400


@pytest.mark.parametrize(
    "query",
    [
        "baking",
        "notes on sailing",
        "team",
        "who keeps the rowing notes",
        "cyclnig notes",
        "latest team docs",
        "how many docs",
    ],
)
def test_an_answer_is_not_called_none(wiki, query):
    assert wiki({}).search(query).confidence != "low"


HOOKS = {
    "hooks.md": "# Hooks\n\nUse a hook to run a tool before a commit. "
    "The pre-commit one is the same, or a flake."
}


@pytest.mark.parametrize("name", ["PreToolUse", "pre_tool_use", "--use-tool", "hook.tool"])
def test_an_identifier_that_no_page_has_is_named(wiki, name):
    result = wiki(HOOKS).search(f"run a {name} hook before a commit")
    assert result.unmatched == [name] and result.confidence != "high"
    assert f"No page has: {name}." in render_hits(result)


@pytest.mark.parametrize("word", ["SAML", "saml", "flaky", "hooky", "comet"])
def test_a_real_word_or_an_acronym_is_not_repaired(wiki, word):
    result = wiki(HOOKS).search(f"{word} tool")
    assert (result.repairs, result.unmatched) == ([], [word.lower()])


@pytest.mark.parametrize(
    "query",
    [
        "kubernetes OR helm OR sailing",
        "kubernetes|helm|sailing",
        r"kubernetes\|sailing",
        "2026-03-14T09:21:07.114Z ERROR [worker-3] lease table is locked by pid 48211",
        "Mar 14 09:21:07 node7 atlasd[812]: lease table is locked",
    ],
)
def test_choices_and_pasted_log_lines_are_answered(wiki, query):
    found = wiki({"faults.md": "# Faults\n\n`lease table is locked`\n\nRun `atlas unlock`."})
    result = found.search(query)
    assert result.confidence != "low"
    assert (
        result[0].path == "other/sailing.md" if "sailing" in query else "atlas unlock" in render_hits(result)
    )


def test_a_key_that_most_pages_have_does_not_outrank_a_page_that_uses_the_word(wiki):
    files = {f"p{n}.md": f"---\nweight: {n}\n---\nPage {n}." for n in range(20)}
    assert paths(wiki(files | {"cargo.md": f"{PADDING}Its weight is 9 t."}).search("weight"))[0] == "cargo.md"


def test_a_myst_label_costs_a_page_neither_title_nor_summary(wiki):
    page = wiki({"a.md": "(install-guide)=\n# Installing\n\n(first)=\nGet the wheel."}).page("a")
    assert (page.title, page.summary) == ("Installing", "Get the wheel.")


def test_links_count_by_the_words_around_them(wiki):
    files = {
        "heron.md": "# Heron\n\nIts investors are [[ada]] and [Bo](bo.md). It rents a desk from [[cy]].",
        "ada.md": "# Ada\n\nLikes chess.",
        "bo.md": "# Bo\n\nLikes tea.",
        "cy.md": "# Cy\n\nLikes rain.",
        "di.md": "# Di\n\nLikes maps.\n\nAn early investor in [[heron]].",
        "ed.md": "---\nprivate: true\n---\nAn investor in [[heron]].",
    }
    result = wiki(files).search("Heron investors", public=True)
    assert paths(result)[0] == "heron.md" and set(paths(result)[1:4]) == {"ada.md", "bo.md", "di.md"}
    assert {hit.path: hit.match for hit in result}["ada.md"] == "link" and "ed.md" not in paths(result)
    assert paths(Wiki().search("heron investors", folder="other")) == []


def test_pending_notes_are_searched_and_packed(wiki):
    found = wiki({"atlas.md": "# Atlas\n\nThe map service.", "own/pay.md": ""})
    note = found.note("atlas", "The zorblax timeout is 90 s")
    found.note("atlas", "Its owner is on leave")
    found.note("pay", "The zorblax timeout cost a bonus")
    result = Wiki(deny="own").search("atlas zorblax timeout")
    assert [each.id for each in result.notes] == [note.id] and result.confidence != "low"
    assert re.search("Unreviewed note on atlas.md .*is 90 s", render_hits(result)) and not result.unmatched
    context = Wiki(deny="own").context("zorblax timeout")
    assert "(unreviewed fact" in context.text and "90 s" in context.text and "bonus" not in context.text
    assert len(found.search("zorblax").notes) == 2
    found.drop_notes(note.id)
    assert [each.path for each in found.search("zorblax").notes] == ["own/pay.md"]


def test_context_keeps_its_first_pages_opening(wiki):
    sections = "".join(
        f"## Run {n}\n\nThe heron import failed with code {n}, as before.\n\n" for n in range(16)
    )
    context = wiki({"a.md": f"# Jobs\n\nWhat runs at night.\n\n{sections}"}).context(
        "heron import failed", budget=200
    )
    assert "What runs at night." in context.text and "failed with code" in context.text


def test_get_shows_the_newest_timeline_lines_past_the_cut(wiki):
    lines = "".join(f"- 2020-01-{n:02}: step {n}\n" for n in range(1, 9))
    found = wiki({"atlas.md": f"# Atlas\n\n{PADDING}## Timeline\n\n{lines}\n## Links\n\nNone.\n"})
    found.apply_notes(found.note("atlas", "The timeout is 90 s").id)
    assert [entry.line for entry in found.get("atlas").timeline] == [73, 72, 71, 70, 69]
    assert "The timeout is 90 s" in kb("get", "atlas").stdout
    assert not found.get("atlas", full=True).timeline and not found.get("atlas", lines=74).timeline


@pytest.mark.parametrize("line", ["short\n", "long words " * 90 + "\n"])
def test_a_cut_section_goes_on_with_from(wiki, line):
    wiki({"a.md": f"## Big one\n{line * 170}## Next\n"})
    more = re.search(
        r"More: kb get a.md --section 'Big one' --from (\d+), or --full", kb("get", "a#Big one").stdout
    )
    assert Wiki().get("a", section="Big one", start=int(more[1])).text.startswith(line)
