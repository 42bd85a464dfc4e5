"""A week with a wiki, through real processes and real git."""

from datetime import date, timedelta
from pathlib import Path

from kb.setup import set_up

from support import commit_all, git, kb, kb_json, run_as_cron, write_files


def day(number):
    """Day 7 is today."""
    return str(date.today() - timedelta(7 - number))


def test_a_week(home, schedulers):
    wiki, app = home / "my wiki", home / "code" / "atlas"
    commit_all(write_files(app, {"main.py": "v1"}), "Start", date=f"{day(1)}T09:00:00")
    page = (
        f"---\ntype: project\nrepo: ~/code/atlas\nupdated: {day(1)}\n---\n# Atlas\n\n> Serves map tiles.\n\n"
        f"## Interview Questions\n\n- Who pays for tiles?\n\n"
        f"## Timeline\n\n- {day(1)}: began (source: git log)\n"
    )
    commit_all(
        write_files(wiki, {"projects/atlas.md": page, "deploy.md": "---\ncard: true\n---\n> How to ship.\n"})
    )

    # Day 1: the owner sets up, and an agent boots in the project's repo.
    kb("init", wiki)
    commit_all(wiki)
    set_up("cron", wiki, apply=True)
    [morning] = [
        line for line in (schedulers / "crontab").read_text().splitlines() if line.startswith("40 6 ")
    ]
    run_as_cron(morning, home)
    card = Path(kb_json("status")["card"])
    assert f"`atlas` ({day(1)}): Serves map tiles." in card.read_text() and "`deploy`" in card.read_text()
    assert kb_json("map", "tiles", cwd=app)["hits"][0]["path"] == "projects/atlas.md"
    assert kb_json("stale") == {"stale": [], "unknown": []}

    # Days 2 to 5: agents learn things, and the code moves on.
    fact = kb_json("note", "atlas", "Tiles are cached for a day", "--source", "cache.py", cwd=app)
    wrong = kb_json("note", "atlas", "It may need a GPU", "--kind", "hypothesis", cwd=app)
    lost = kb_json("note", "shipping", "Deploys need the VPN", "--source", "a failed deploy", cwd=app)
    assert git(wiki, "status", "--porcelain") == ""
    for number in (3, 5):
        commit_all(
            write_files(app, {"main.py": f"v{number}"}), f"Change {number}", date=f"{day(number)}T09:00:00"
        )

    # Day 6: the morning job, then another agent sees what the first one left.
    run_as_cron(morning, home)
    assert f"`atlas` ({day(5)})" in card.read_text()
    seen = kb("get", "atlas", cwd=app).stdout
    assert f"stale: 2 commits since {day(1)}" in seen and "Tiles are cached for a day" in seen
    assert kb_json("stale")["stale"][0]["subjects"] == ["Change 5", "Change 3"]
    status = kb_json("status")
    assert (status["notes"], status["unfiled"], status["stale"]) == (3, 1, 1)

    # Day 7: the owner harvests.
    table = kb("harvest").stdout
    assert all(part in table for part in (fact["id"], wrong["id"], lost["id"], "2 commits", "Who pays"))
    kb("inbox", "drop", wrong["id"])
    kb("inbox", "assign", lost["id"], "deploy")
    kb("harvest", "--apply", fact["id"], lost["id"])
    harvested = page + f"- {fact['created'][:10]}: Tiles are cached for a day (source: cache.py)\n"
    assert git(wiki, "show", "HEAD:projects/atlas.md") == harvested
    assert git(wiki, "status", "--porcelain") == ""
    assert kb_json("vpn", cwd=app)["hits"][0]["path"] == "deploy.md"
    assert kb_json("status")["stale"] == 1  # a harvest is no check of the page

    write_files(wiki, {"projects/atlas.md": harvested.replace(f"updated: {day(1)}", f"updated: {day(7)}")})
    assert "Nothing to harvest" in kb("harvest").stdout
    assert sorted(note["state"] for note in kb_json("inbox", "--all")["notes"]) == ["done", "done", "dropped"]
