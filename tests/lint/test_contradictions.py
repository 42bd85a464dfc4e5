"""`kb lint contradictions`: pairs of statements for an agent to judge."""

import json
import random

import pytest

from kb import KbError, Wiki

from support import kb, kb_json, made_up_key

BACKUP = "The nightly backup of the billing database is kept for 30 days in Frankfurt."
LONGER = BACKUP.replace("30", "90")


@pytest.fixture
def listed(make_wiki):
    def places(files, **limits):
        pairs = Wiki(make_wiki(files), **limits).contradictions().pairs
        return [(pair.differs, *(f"{side.path}:{side.line}" for side in pair.sides)) for pair in pairs]

    return places


@pytest.mark.parametrize(
    ("text", "differs"),
    [
        (LONGER, "figure"),
        (BACKUP.replace("30", "seven"), "figure"),
        ("In Frankfurt, we keep the billing database's nightly backups for 14 days.", "figure"),
        (f"- {LONGER}", "figure"),
        (BACKUP.replace("Frankfurt", "Dublin"), "name"),
        (BACKUP.replace("Frankfurt", "`vault`"), "name"),
        (BACKUP.replace("Frankfurt", "[[vault]]"), "name"),
        (BACKUP.replace("is kept", "isn’t kept"), "negation"),
        (BACKUP.replace("is kept", "is no longer kept"), "negation"),
    ],
)
def test_one_fact_with_two_values(listed, text, differs):
    assert listed({"a.md": BACKUP, "b.md": f"# Rota\n\n{text}\n"}) == [(differs, "a.md:1", "b.md:3")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Alice approves every refund over the limit.", "Bob approves every refund over the limit."),
        ("The demo server runs on Hetzner.", "The demo server now runs on Fly.io."),
        ("Static files are served by nginx.", "Static files are served by lighttpd."),
    ],
)
def test_names_of_any_shape(listed, first, second):
    assert listed({"a.md": first, "b.md": second}) == [("name", "a.md:1", "b.md:1")]


@pytest.mark.parametrize(
    "text",
    [
        BACKUP,
        BACKUP.replace("kept", "stored"),
        BACKUP.replace("nightly ", ""),
        "The office in Frankfurt closes for 14 days.",
        f"```\n{LONGER}\n```",
        f"<!-- {LONGER} -->",
        f"## Timeline\n\n- 2024-03-01: {LONGER}",
        f"---\nstatus: superseded\n---\n{LONGER}",
        f"---\ngenerated: kb\n---\n{LONGER}",
    ],
)
def test_what_is_no_pair(listed, text):
    assert listed({"a.md": BACKUP, "b.md": text}) == []


def test_a_number_is_the_same_in_words(listed):
    assert listed({"a.md": BACKUP.replace("30", "7"), "b.md": BACKUP.replace("30", "seven")}) == []


@pytest.mark.parametrize(
    "second",
    [
        "It listens on port 4700.",
        "Tollbooth listens on port 4700.",
        "Clients reach Tollbooth on port 4700.",
        "The service listens on `127.0.0.1:4700`.",
    ],
)
def test_two_ports_on_one_page_come_before_those_of_two_services(listed, second):
    files = {f"{name}.md": f"It listens on port {port}." for port, name in enumerate("abcdefghijklmno", 4593)}
    files["tollbooth.md"] = f"# Tollbooth\n\nIt listens on port 4600.\n\n## Running it\n\n{second}\n"
    assert listed(files)[0] == ("figure", "tollbooth.md:3", "tollbooth.md:7")


def test_two_labelled_values_on_one_page(listed):
    files = {"atlas.md": "- Port: 5100\n- Workers: 4\n\n## Running it\n\n- Port: 5200\n"}
    assert listed(files) == [("figure", "atlas.md:1", "atlas.md:6")]


def test_forms_tables_and_logs_do_not_crowd_out_a_real_pair(listed):
    chance = random.Random(1)
    tools = "Caddy Grafana Restic Stripe Postmark Tailscale Litestream Playwright".split()
    days = [f"2024-{month:02}-{day:02}" for month in (1, 2, 3) for day in range(1, 29)]

    def some():
        return chance.randrange(2, 60)

    files = {
        "a.md": "The export worker stops after 60 seconds.",
        "b.md": "Each export worker is stopped after 90 seconds.",
        "options.md": "| option | default |\n|-|-|\n"
        + "".join(f"| `{tool}` | The timeout of each request, {some()} seconds |\n" for tool in tools),
        "changes.md": "".join(
            f"## 1.{n}.0\n\n### Changed\n\n- Upgraded {chance.choice(tools)} to {some()}.{some()}.\n\n"
            for n in range(40)
        ),
        "log.md": "".join(
            f"- {day}: The backup took {some()} minutes and wrote {some()} GB.\n" for day in days
        ),
        **{f"days/{day}.md": f"The morning run by the river took {some()} minutes." for day in days},
        **{f"{tool}.md": f"{tool} is renewed each year by the office manager." for tool in tools},
    }
    pairs = listed(files)
    assert pairs[0] == ("figure", "a.md:1", "b.md:1") and len(pairs) < 20


def test_copies_of_a_statement_give_one_pair(listed):
    files = {f"copy{n}.md": BACKUP for n in range(30)} | {"z.md": LONGER}
    assert listed(files) == [("figure", "copy0.md:1", "z.md:1")]


def test_each_side_is_printed_as_the_page_has_it(make_wiki):
    wrapped = "The **nightly** backup of the [billing](b.md) database\n  is kept for 90 days in Frankfurt."
    make_wiki({"a.md": BACKUP, "b.md": f"# B\n\n- Rest easy.\n  {wrapped} Ask Kim.\n"})
    (pair,) = kb_json("lint", "contradictions")["pairs"]
    assert pair["sides"] == [
        {"path": "a.md", "line": 1, "text": BACKUP},
        {"path": "b.md", "line": 4, "text": wrapped},
    ]
    assert kb("lint", "contradictions").stdout.startswith(f"1. figure\na.md:1: {BACKUP}\nb.md:4: {wrapped}\n")


def test_the_limit(make_wiki):
    make_wiki(
        {"a.md": f"{BACKUP} Kim is on call this week.", "b.md": f"{LONGER} Kim is not on call this week."}
    )
    found = kb_json("lint", "contradictions", "-n", "1")
    assert ([pair["differs"] for pair in found["pairs"]], found["truncated"]) == (["figure"], True)
    assert not Wiki().contradictions(2).truncated
    with pytest.raises(KbError, match="from 1 to 1000"):
        Wiki().contradictions(0)


def test_hidden_pages_are_left_out(listed):
    files = {"a.md": BACKUP, "hr/b.md": f"---\nprivate: true\n---\n{LONGER}"}
    assert listed(files) == [("figure", "a.md:1", "hr/b.md:4")]
    assert listed(files, public=True) == listed(files, deny="hr") == []
    assert "No two statements" in kb("lint", "contradictions", "--public").stdout


def test_no_credential_is_printed(make_wiki):
    said = f"The upload job signs in with {made_up_key()} every 5 minutes."
    make_wiki({"a.md": f"{said}\n\n{BACKUP}", "b.md": f"{said.replace(' 5 ', ' 9 ')}\n\n{LONGER}"})
    assert [pair.sides[0].text for pair in Wiki().contradictions().pairs] == [BACKUP]


def test_claims_can_be_switched_off_for_a_folder(listed):
    files = {"a.md": BACKUP, "old/b.md": LONGER}
    assert listed(files | {"kb.toml": '[lint.off]\nold = ["superseded"]\n'})
    assert listed(files | {"kb.toml": '[lint.off]\nold = ["claims"]\n'}) == []


def test_stored_files_may_name_a_rule_that_is_gone(make_wiki):
    baseline = json.dumps({"version": 1, "accepted": [["status-conflict", "a.md", "0123456789abcdef"]]})
    settings = '[lint.off]\nold = ["port-conflict"]\n'
    make_wiki({"a.md": BACKUP, "b.md": LONGER, "kb.toml": settings, ".kb-lint-baseline.json": baseline})
    assert "port-conflict" in kb("lint", "--strict").stderr
    assert len(kb_json("lint", "contradictions")["pairs"]) == 1
