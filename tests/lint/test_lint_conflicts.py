"""The rules that compare claims: statuses, and ports in a wiki of one host."""

import pytest

from kb import Wiki

from support import kb, kb_json


def page(body="", **fields):
    head = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return f"---\n{head}---\n{body}\n"


@pytest.fixture
def findings(make_wiki):
    return lambda rule, files: Wiki(make_wiki(files)).lint(only=rule).findings


@pytest.fixture
def paths(findings):
    return lambda rule, files: [finding.path for finding in findings(rule, files)]


ATLAS = {"projects/atlas.md": page("> Maps.", title="Atlas", aliases="[map maker]", status="active")}


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("[[Atlas]] is archived.", 1),
        ("Atlas is deprecated", 1),
        ("Atlas is archived, so do not deploy it.", 1),
        ("The Atlas project has been **retired** in favour of Beacon.", 1),
        ("The map maker is now on hold.", 1),
        ("[Our maps](projects/atlas.md) are discontinued.", 1),
        ("[[atlas|The viewer]] is `paused`.", 1),
        ("Beacon draws the tiles, and has\ndone so for long. Atlas is\narchived.", 2),
        ("Beacon: live\nAtlas: paused", 2),
        ("## Side projects\n- **Atlas** — done", 2),
        ("- [[Atlas]] (status: paused)", 1),
        ("- [[Atlas]] (archived): maps", 1),
        ("| Name | Status |\n|-|-|\n| Beacon | live |\n| [[atlas\\|Maps]] | ⏸ On hold |", 4),
        ("| Project | Owner | State |\n|-|-|-|\n| Atlas | Kim | completed |", 3),
        ("| Page | Status | Date |\n|-|-|-|\n| [[Atlas]] | Rejected | 2024-03-01 |", 3),
        ("Name | Status\n--|--\nAtlas | paused", 3),
        ("Atlas is on hold until spring.", 1),
        ("Atlas is an archived project.", 1),
        ("The status of Atlas is paused.", 1),
        ("## Atlas\n\n**Status:** paused", 3),
        ("# Notes\n\n> Atlas is archived.", 3),
        ("Text.\n\n> [!warning]\n> Atlas is deprecated.", 4),
        ("## Timeline\n- Began.\n\n## Now\nAtlas is archived.", 5),
    ],
)
def test_a_statement_against_a_status_field(findings, text, line):
    (finding,) = findings("status-conflict", {**ATLAS, "notes.md": text})
    assert (finding.path, finding.line, finding.severity) == ("notes.md", line, "warning")
    assert "projects/atlas.md:4 says active" in finding.message


@pytest.mark.parametrize(
    "text",
    [
        "Atlas is live. Atlas is in production. Atlas: maintenance",
        "Atlas is live, but deprecated.",
        "Atlas was archived.\n\nAtlas will be archived.\n\nAtlas is not archived.\n\nAtlas isn't paused.",
        "If Atlas is archived, tell Kim. Atlas is archived, unless Kim objects.",
        "Ask Kim whether\nAtlas is archived.",
        "Atlas is archived?",
        "- 2024-03-01: A bad day. Atlas is paused.",
        "- 2024-03-01\n  - Atlas is paused.",
        "Atlas is paused (March 2024).",
        "## Timeline\n### Spring\nAtlas is paused.",
        "## 3 March 2024\nAtlas is paused.",
        "If the money runs out:\n\n- Atlas is archived.",
        "For example:\n\n| Name | Status |\n|-|-|\n| Atlas | paused |",
        "| Date | Name | Status |\n|-|-|-|\n| 2024-03-01 | Atlas | paused |",
        "- [ ] Atlas is archived",
        "~~Atlas is archived.~~",
        "`Atlas is archived`\n\n```\nAtlas is archived\n```\n\n<!-- Atlas is archived -->",
        'Kim wrote "It is over. Atlas is archived. Sorry."\n\n> Atlas is archived.',
        "Atlas is deprecated for new users. Atlas is archived nightly.",
        "The importer of Atlas is deprecated. Atlas v1 is retired. [[Atlas#Export]] is deprecated.",
        "[Atlas](https://example.org/atlas) is archived.",
        "## Backups\n- Atlas: paused",
        "# Move to the new server\n| Service | Status |\n|-|-|\n| Atlas | done |",
        "| Service | Environment | Status |\n|-|-|-|\n| Atlas | staging | retired |",
        "Atlas is paused. Then the copy is made. Atlas is live.",
        page("Atlas is paused.", date="2024-03-01"),
        page("Atlas is paused.", status="superseded"),
        page("Atlas is paused.", status="proposed"),
        page("Atlas is paused.", generated="kb"),
    ],
)
def test_what_gives_no_other_status(paths, text):
    assert paths("status-conflict", {**ATLAS, "notes.md": text}) == []


@pytest.mark.parametrize("path", ["journal/2024-03-01.md", "archive/plans.md"])
def test_a_page_of_the_past_gives_no_status(paths, path):
    assert paths("status-conflict", {**ATLAS, path: "Atlas is paused."}) == []


@pytest.mark.parametrize(
    ("path", "fields", "conflicts"),
    [
        ("services/atlas.md", {"title": "Atlas", "status": "archived"}, True),
        ("viewer.md", {"aliases": "[Map Maker]", "status": "on-hold"}, True),
        ("viewer.md", {"subject": '"[[Atlas]]"', "status": "paused"}, True),
        ("status.md", {"title": "Atlas status", "project": "Atlas", "status": "paused"}, True),
        ("services/atlas.md", {"title": "Atlas", "status": "Live"}, False),
        ("services/atlas.md", {"title": "Atlas", "status": "draft"}, False),
        ("services/atlas.md", {"title": "Atlas", "status": "superseded"}, False),
        ("archive/atlas.md", {"title": "Atlas", "status": "archived"}, False),
        ("tasks/login.md", {"title": "Fix the login", "project": "Atlas", "status": "done"}, False),
        ("sell.md", {"type": "decision", "subject": "Atlas", "status": "rejected"}, False),
    ],
)
def test_two_pages_about_one_subject(paths, path, fields, conflicts):
    assert paths("status-conflict", {**ATLAS, path: page(**fields)}) == [path] * conflicts


@pytest.mark.parametrize("title", ["Roadmap", "Launch"])
def test_namesakes_in_two_projects_are_two_subjects(paths, title):
    files = {**ATLAS, "beacon.md": page(status="active"), "notes.md": f"{title} is paused."}
    files |= {
        "atlas/a.md": page(title=title, status="done"),
        "beacon/b.md": page(title=title, status="active"),
    }
    assert paths("status-conflict", files) == []


@pytest.mark.parametrize(
    ("text", "conflicts"),
    [
        ("Atlas is archived.", True),
        ("This project is archived.", True),
        ("**Status:** paused", True),
        ("| Field | Value |\n|-|-|\n| Status | paused |", True),
        ("## Export\n**Status:** paused", False),
        ("There is an old importer. It is deprecated.", False),
    ],
)
def test_a_page_against_its_own_field(paths, text, conflicts):
    assert paths("status-conflict", {"atlas.md": page(text, status="active")}) == ["atlas.md"] * conflicts


def test_an_index_against_a_decision_record(findings):
    files = {
        "0001-queue.md": "# Use a queue\n\n## Status\n\nSuperseded by [the next](0002-cron.md)",
        "0002-cron.md": "# Use cron\n\n## Status\n\nAccepted",
        "index.md": "|No.|Status|\n|-|-|\n|[1](0001-queue.md)|Accepted|\n|[2](0002-cron.md)|Accepted|",
    }
    assert [(f.path, f.line) for f in findings("status-conflict", files)] == [("index.md", 3)]


@pytest.mark.parametrize(
    ("first", "second", "conflicts"),
    [
        ("Beacon is live.", "Beacon is retired.", True),
        ("[[Beacon]]: paused", "The Beacon service is in production.", True),
        ("Beacon is live. Run `make beacon now`.\n\n| beacon | 2 GB |", "Beacon is retired.", True),
        ("Beacon is archived.", "Beacon is decommissioned.", False),
        ("Logging is active.", "Logging is paused. We need no logging here.", False),
        ("Phase 1 is complete.", "Phase 1 is planned.", False),
        ("Rollout: active", "Rollout: paused", False),
        ("This is live.", "This is deprecated.", False),
    ],
)
def test_two_statements_about_a_thing_with_no_page(paths, first, second, conflicts):
    assert paths("status-conflict", {"a.md": first, "b.md": second}) == ["b.md"] * conflicts


def test_an_accepted_status_conflict_hides_no_other(make_wiki):
    root = make_wiki({**ATLAS, "beacon.md": page(status="live"), "notes.md": "Atlas is paused."})
    kb("lint", "--only", "claims", "--update-baseline")
    kb("lint", "--only", "claims", "--strict")
    (root / "notes.md").write_text("Beacon is retired.\n\nAtlas is paused.\n")
    report = kb_json("lint", "--only", "claims", "--strict", code=1)
    assert [(f["rule"], f["line"]) for f in report["findings"]] == [("status-conflict", 1)]


CLAIMS_TO_4600 = ["It listens on port 4600.", "It listens on harbour:4600.", "It listens on localhost:4600."]


@pytest.mark.parametrize("first", CLAIMS_TO_4600)
@pytest.mark.parametrize(
    "second",
    [
        *CLAIMS_TO_4600,
        "It listens on `:4600`.",
        page(port=4600),
        "| Service | Port |\n|-|-|\n| Grafana | 4600 |",
    ],
)
def test_one_port_twice_in_a_wiki_of_one_host(paths, first, second):
    assert len(paths("port-conflict", {"tollbooth.md": first, "zebra.md": second})) == 1


@pytest.mark.parametrize(
    "other",
    [
        "It listens on skerry:9000.",
        "It listens on skerry:443.",
        "It runs on `skerry`.",
        page(host="skerry"),
        "| Machine | Role |\n|-|-|\n| skerry | backups |",
    ],
)
def test_a_second_host_leaves_a_bare_port_unplaced(paths, other):
    files = {"tollbooth.md": "It listens on harbour:4600.", "zebra.md": "It listens on port 4600."}
    assert paths("port-conflict", {**files, "other.md": other}) == []


def test_a_platform_is_no_second_host(findings):
    files = {"ant.md": "It runs on Linux. It listens on port 4600.", "bee.md": "It listens on harbour:4600."}
    (finding,) = findings("port-conflict", files)
    assert finding.message == "gives port 4600 to ant, but bee.md:1 gives it to bee"


@pytest.mark.parametrize(
    "text",
    [
        "Tollbooth listens on port 4600.",
        "By default, Grafana listens on port 4600.",
        "## Defaults\nGrafana listens on port 4600.",
        "It connects to port 4600.",
        "It calls billing running on port 4600.",
        "## Database\n- Port: 4600",
        "## Download client\n1. Enter:\n   - Host: harbour\n   - Port: 4600",
        page("## Downloads\n| Setting | Value |\n|-|-|\n| Port | 4600 |", host="harbour"),
        "Caddy listens on port 4600 and forwards to the app.",
        "The proxy listens on port 4600.",
        "The container listens on port 4600.",
        "The dev server runs on localhost:4600.",
        "| Name | Action | Port |\n|-|-|-|\n| Office | allow | 4600 |",
        "## Timeline\n- It listens on port 4600.",
        "# Setup guide\nIt listens on localhost:4600.",
        "It listens on port 4601.",
        page("It listens on port 4600.", status="retired"),
    ],
)
def test_what_claims_no_port_of_the_one_host(paths, text):
    assert paths("port-conflict", {"tollbooth.md": "It listens on port 4600.", "zebra.md": text}) == []
