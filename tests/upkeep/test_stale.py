import os
import shutil
import threading
from datetime import date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kb import Wiki
from kb.upkeep.freshness import judge, sites

from support import commit_all, git, kb, kb_json, write_files


def page(**fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + "---\nText.\n"


def ago(days):
    return str(date.today() - timedelta(days))


def commit(repo, day, subject="Work", file="code.py"):
    write_files(repo, {file: f"{day} {subject}"})
    commit_all(repo, subject, date=day if "T" in day else f"{day}T12:00:00")


def stale_counts():
    return [(found.path, found.commits) for found in Wiki().stale().stale]


def test_commits_on_later_days_make_a_page_stale_worst_first(make_wiki, home):
    for day in range(1, 6):
        commit(home / "app", f"2026-03-0{day}", f"Day {day}")
    questions = "\n## Interview Questions\n\n- Why?\n\n## Other\n"
    make_wiki(
        {
            "fresh.md": page(repo="~/app", updated="2026-03-05"),
            "behind.md": page(repo="~/app", updated="2026-03-04"),
            "far.md": page(repo=f"[~/app, {home}/app]", updated="2026-03-01") + questions,
            "undated.md": page(repo="~/app"),
            "plain.md": "Binds nothing.\n",
        }
    )
    report = kb_json("stale")
    assert [(s["path"], s["commits"]) for s in report["stale"]] == [
        ("undated.md", 5),
        ("far.md", 4),
        ("behind.md", 1),
    ]
    far = report["stale"][1]
    assert (far["newest_commit"], far["subjects"]) == ("2026-03-05", ["Day 5", "Day 4", "Day 3"])
    assert (far["questions"], report["unknown"]) == ("- Why?", [])
    assert "- Why?" in kb("stale").stdout
    shown = kb("get", "behind", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "stale: 1 commit since 2026-03-04" in shown.stdout and "subprocess" not in shown.stderr.split()
    assert Wiki().get("fresh").stale is None


@pytest.mark.parametrize(("zone", "count"), [("UTC0", 0), ("JST-9", 1)])
def test_the_day_is_the_local_one(make_wiki, home, zone, count):
    commit(home / "app", "2026-03-01T23:59:59+0000")
    make_wiki({"app.md": page(repo="~/app", updated="2026-03-01")})
    assert len(kb_json("stale", env={"TZ": zone})["stale"]) == count


def test_branches_count_but_stashes_and_other_folders_do_not(make_wiki, home, monkeypatch):
    repo = home / "mono"
    commit(repo, "2020-03-01", file="api/a")
    commit(repo, "2020-03-01", file="web/a")
    git(repo, "switch", "-qc", "feature")
    commit(repo, "2020-03-03", file="api/a")
    git(repo, "switch", "-q", "main")
    write_files(repo, {"web/a": "stashed"})
    git(repo, "stash")
    make_wiki(
        {
            f"{n}.md": page(repo=f"~/mono/{n}".removesuffix("all"), updated="2020-03-02")
            for n in ("api", "web", "all")
        }
    )
    monkeypatch.setenv("GIT_DIR", str(home / "elsewhere"))
    assert stale_counts() == [("all.md", 1), ("api.md", 1)]
    assert Wiki().stale().unknown == []


@pytest.mark.parametrize("evidence", ["commit", "file", "written"])
def test_a_commit_later_on_the_day_of_the_check_counts(make_wiki, home, evidence):
    commit(home / "app", "2020-03-02T08:00:00", "Seen")
    commit(home / "app", "2020-03-02T17:00:00", "Unseen")
    updated = "2020-03-02T09:00:00" if evidence == "written" else "2020-03-02"
    root = make_wiki({"app.md": page(repo="~/app", updated=updated)})
    if evidence == "commit":
        commit_all(root, date="2020-03-02T09:00:00")
        write_files(root, {"app.md": page(repo="~/app", updated=updated) + "An edit is no check.\n"})
        commit_all(root, date="2020-03-02T18:00:00")
    elif evidence == "file":
        os.utime(root / "app.md", (datetime(2020, 3, 2, 9).timestamp(),) * 2)
    assert Wiki().get("app").stale.subjects == Wiki().stale().stale[0].subjects == ["Unseen"]


def test_where_the_hour_is_unknown_only_drift_counts_on_that_day(make_wiki, home):
    commit(home / "app", "2020-03-01", file="src/jobs.py")
    git(home / "app", "rm", "-q", "src/jobs.py")
    commit(home / "app", "2020-03-02T08:00:00", "Drop")
    commit(home / "app", "2020-03-02T17:00:00")
    text = page(repo="~/app", updated="2020-03-02")
    make_wiki({"names.md": text + "`src/jobs.py`\n", "other.md": text + "`code.py`\n"})
    assert [(found.path, found.subjects) for found in Wiki().stale().stale] == [("names.md", ["Drop"])]


def test_a_second_check_on_one_day_clears_the_page(make_wiki, home):
    today = date.today()
    root = make_wiki({"app.md": page(repo="~/app", updated=today)})
    commit_all(root, date=f"{today}T00:00:00")
    commit(home / "app", f"{today}T00:00:01")
    assert stale_counts() == [("app.md", 1)]
    Wiki().mark_checked("app")
    assert stale_counts() == [] and Wiki().get("app").updated == str(today)


@pytest.mark.parametrize("how", ["--no-ff", "--ff-only"])
@pytest.mark.parametrize("bound", ["~/app", "~/app/src"])
def test_work_from_before_the_check_counts_once_it_is_merged(make_wiki, home, how, bound):
    repo = home / "app"
    commit(repo, "2020-03-01", file="src/jobs.py")
    git(repo, "switch", "-qc", "feature")
    git(repo, "mv", "src/jobs.py", "src/queue.py")
    commit_all(repo, "Rename", date="2020-03-02T12:00:00")
    git(repo, "switch", "-q", "main")
    make_wiki({"app.md": page(repo=bound, updated="2020-03-05") + "`jobs.py`\n"})
    assert stale_counts() == []
    git(repo, "merge", "-q", how, "feature", date="2020-03-09T12:00:00")
    [stale] = Wiki().stale().stale
    assert "Rename" in stale.subjects and stale.unmerged == 0
    assert [each.now.removeprefix("src/") for each in stale.drift] == ["queue.py"]


def test_a_shallow_clone_is_unknown_unless_it_reaches_the_check(make_wiki, home):
    for day in (1, 3, 5):
        commit(home / "full", f"2020-03-0{day}")
    git(home, "clone", "-q", "--depth=2", f"file://{home}/full", "app")
    make_wiki({f"{day}.md": page(repo="~/app", updated=f"2020-03-0{day}") for day in (2, 4)})
    [unknown] = Wiki().stale().unknown
    assert (unknown.path, stale_counts()) == ("2.md", [("4.md", 1)]) and "shallow clone" in unknown.reason


@pytest.mark.parametrize("checked_out", ["main", "feature"])
def test_drift_leads_then_changed_files_and_unmerged_work_is_labelled(make_wiki, home, checked_out):
    repo = home / "app"
    commit_all(
        write_files(repo, {"old.py": "a", "edited.py": "b", "side/a": "c"}), date="2020-03-01T12:00:00"
    )
    git(repo, "rm", "-q", "old.py")
    commit(repo, "2020-03-05", file="edited.py")
    git(repo, "switch", "-qc", "feature")
    commit(repo, "2020-03-06", file="side/a")
    git(repo, "switch", "-q", checked_out)
    text = page(repo="~/app", updated="2020-03-02")
    make_wiki(
        {
            "a-side.md": page(repo="~/app/side", updated="2020-03-02"),
            "b-moved-on.md": page(repo="~/app"),
            "c-due.md": page(review_every="1d"),
            "d-changed.md": text + "`edited.py`\n",
            "e-drift.md": text + "`old.py`\n",
            "hidden.md": page(private="true"),
        }
    )
    stale = Wiki().stale().stale
    assert "".join(found.path[0] for found in stale) == "edcba"
    assert stale[1].changed == ["edited.py"] and "  changed: edited.py" in kb("stale").stdout
    assert stale[1].reason == "2 commits since 2020-03-02, 1 on an unmerged branch (feature)"
    assert stale[4].reason == "1 commit since 2020-03-02 on an unmerged branch (feature)"
    assert Wiki(public=True).get("a-side").stale.reason.endswith("on an unmerged branch")


def test_edits_to_a_wiki_inside_the_repo_do_not_count(make_wiki, home):
    write_files(home / "app", {"wiki/a.md": page(repo="..", updated="2020-03-02")})
    commit(home / "app", "2020-03-01")
    commit(home / "app", "2020-03-05", file="wiki/b.md")
    assert Wiki(home / "app/wiki").stale().stale == []
    commit(home / "app", "2020-03-06")
    assert [found.commits for found in Wiki(home / "app/wiki").stale().stale] == [1]


def test_it_says_when_no_page_could_be_judged(make_wiki):
    root = make_wiki({"a.md": "Text.\n"})
    assert kb("stale").stdout.startswith("No page could be judged. Give pages a `repo`")
    write_files(root, {"b.md": page(repo="~/gone", updated=ago(0))})
    assert kb("stale").stdout.startswith("No page could be judged.\n\nUnknown:")
    write_files(root, {"b.md": page(review_every="1y", updated=ago(0))})
    assert kb("stale").stdout == "No stale pages.\n"


def test_long_histories_and_wrong_clocks_are_counted(make_wiki, home):
    commit(home / "skew", "2026-03-05")
    commit(home / "skew", "2020-01-01")
    commit(home / "long", "2026-03-02")
    for _ in range(39):
        git(home / "long", "commit", "-q", "--allow-empty", "-m", "More", date="2026-03-03T12:00:00")
    make_wiki({f"{name}.md": page(repo=f"~/{name}", updated="2026-03-01") for name in ("skew", "long")})
    assert stale_counts() == [("long.md", 40), ("skew.md", 1)]


def test_what_cannot_be_read_is_unknown_with_its_cause(make_wiki, home):
    commit(home / "outer", "2020-01-01")
    write_files(home, {"outer/plain/x": "", "outer/broken/.git/x": "", "loose/x": ""})
    git(home, "init", "-q", "empty")
    causes = {
        "~/gone": "does not exist",
        "~/loose": "not a git repo",
        "~/loose/x": "not a folder",
        "~/empty": "no commits",
        "~/outer/plain": "tracks nothing",
        "~/outer/broken": "not a git repo",
        "https://git.example/a.git": "is a URL",
    }
    make_wiki({f"{n}.md": page(repo=repo, updated="2026-01-01") for n, repo in enumerate(causes)})
    report = Wiki().stale()
    assert report.stale == []
    for unknown, cause in zip(report.unknown, causes.values(), strict=True):
        assert cause in unknown.reason
    assert "git cannot be run" in kb_json("stale", env={"PATH": str(home)})["unknown"][1]["reason"]


def test_get_gives_up_on_a_git_that_hangs(make_wiki, home, monkeypatch):
    commit(home / "app", "2026-03-02")
    make_wiki({"app.md": page(repo="~/app", updated="2026-03-01")})
    write_files(home, {"bin/git": f"#!/bin/sh\nexec {shutil.which('sleep')} 1000\n"})
    (home / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.setattr(judge, "LOOKUP_SECONDS", 0.05)
    assert Wiki().get("app").stale is None


def test_a_bound_repos_config_runs_nothing(make_wiki, home):
    repo = home / "app"
    commit(repo, "2026-03-01", file="sub/a")
    commit(repo, "2026-03-02", file="sub/a")
    write_files(home, {"trap": f"#!/bin/sh\ntouch {home}/ran\n"})
    (home / "trap").chmod(0o755)
    settings = dict.fromkeys(
        ["core.fsmonitor", "core.pager", "gpg.program", "remote.origin.uploadpack"], home / "trap"
    )
    settings |= {"log.showSignature": "true", "remote.origin.url": repo, "remote.origin.promisor": "true"}
    tree = git(repo, "rev-parse", "HEAD^{tree}").strip()
    (repo / ".git/objects" / tree[:2] / tree[2:]).unlink()  # what a partial clone would fetch
    for key, value in settings.items():
        git(repo, "config", key, value)
    make_wiki(
        {
            "a.md": page(repo="~/app", updated="2026-03-01"),
            "b.md": page(repo="~/app/sub", updated="2026-03-01"),
        }
    )
    report = Wiki().stale()
    assert ([s.path for s in report.stale], [u.path for u in report.unknown]) == (["a.md"], ["b.md"])
    assert not (home / "ran").exists()


def test_review_every_ages_pages_without_a_repo(make_wiki, home):
    commit(home / "app", "2020-01-01")
    make_wiki(
        {
            "kb.toml": '[freshness.review_every]\n"tools" = "30d"\n"tools/slow/" = "1y"\n',
            "tools/due.md": page(updated=ago(31)),
            "tools/just.md": page(updated=ago(30)),
            "tools/undated.md": "Text.\n",
            "tools/own.md": page(updated=ago(31), review_every="90d"),
            "tools/bound.md": page(updated=ago(400), repo="~/app"),
            "tools/slow/a.md": page(updated=ago(100)),
            "tools/_index.md": page(generated="kb"),
            "toolshed/a.md": page(updated=ago(400)),
            "weekly.md": page(updated=ago(8), review_every="1w"),
            "typo.md": page(updated=ago(8), review_every="often"),
        }
    )
    assert [path for path, _ in stale_counts()] == ["tools/undated.md", "tools/due.md", "weekly.md"]
    assert [unknown.path for unknown in Wiki().stale().unknown] == ["typo.md"]
    assert "31 days ago" in Wiki().get("due").stale.reason


def test_unbound_lists_projects_with_neither_repo_nor_site(make_wiki):
    make_wiki(
        {
            "idea.md": page(type="Project"),
            "projects/bare.md": "Text.\n",
            "projects/README.md": "The list.\n",
            "projects/how.md": page(type="runbook"),
            "projects/coded.md": page(repo="~/x"),
            "projects/live.md": page(url="https://live.example"),
        }
    )
    assert [found["path"] for found in kb_json("stale", "--unbound")["unbound"]] == [
        "idea.md",
        "projects/bare.md",
    ]


def test_only_check_urls_asks_sites(make_wiki, monkeypatch):
    asked, finished = [], threading.Event()

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path == "/slow":
                finished.wait()
                return
            self.send_response(int(self.path[1:]))
            self.send_header("Location", "/200")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(sites, "SECONDS_PER_SITE", 1.5)
        base = f"http://127.0.0.1:{server.server_port}"
        pages = {f"{name}.md": page(url=f"{base}/{name}") for name in ("200", "301", "404", "503", "slow")}
        root = make_wiki(pages)
        write_files(root, {"file.md": page(url=f"file://{root}/200.md")})
        wiki = Wiki()
        wiki.stale(), wiki.get("404"), wiki.harvest(), wiki.intake(), wiki.status()
        assert asked == []
        report = wiki.stale(check_urls=True)
        finished.set()
        server.shutdown()
    assert [(found.path, found.reason) for found in report.stale] == [
        ("404.md", f"site {base}/404 answers 404")
    ]
    assert [found.path for found in report.unknown] == ["503.md", "file.md", "slow.md"]
