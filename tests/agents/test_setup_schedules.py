"""Fakes of crontab, systemctl and launchctl keep their state in files: the real ones never run."""

import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from kb import Wiki
from kb.base.data_folder import card_file, harvest_file
from kb.errors import KbError
from kb.setup import set_up

from support import commit_all, kb, kb_json, run_as_cron, write_files

AWKWARD = 'it\'s 100% "my" $HOME \\% \\\\ wiki'

pytestmark = pytest.mark.usefixtures("schedulers")


@pytest.fixture
def wiki(tmp_path):
    return write_files(tmp_path / AWKWARD, {"boat.md": "---\ncard: true\n---\n> A small boat.\n"})


def running(schedulers):
    return sorted(path.name.replace(".", "-").split("-")[1] for path in (schedulers / "on").iterdir())


def test_the_cron_lines_really_run(home, wiki, schedulers, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "50% data"))
    commit_all(home / "code", "Add a rudder")
    write_files(wiki, {"app.md": "---\nrepo: ~/code\nupdated: 2020-01-01\n---\n> An app.\n"})
    write_files(home, {"kb/__init__.py": "raise SystemExit('the wrong kb')"})
    set_up("cron", wiki, apply=True)
    intake, harvest = [line for line in (schedulers / "crontab").read_text().splitlines() if line[0] != "#"]
    assert intake.startswith("40 6 * * * ") and harvest.startswith("0 9 * * 1 ")
    assert run_as_cron(intake, home) == ""
    run_as_cron(harvest, home)
    config = Wiki(wiki).config
    assert "A small boat" in Path(card_file(config)).read_text()
    assert "1 commit" in Path(harvest_file(config)).read_text()


def test_cron_keeps_the_users_lines_and_the_other_wikis(tmp_path, wiki, schedulers):
    mine = b"MAILTO=me\n# caf\xe9\n5 4 * * * backup\n"
    (schedulers / "crontab").write_bytes(mine)
    other = write_files(tmp_path / "other" / AWKWARD, {"a.md": "a"})
    assert "40 6 * * *" in kb("setup", "cron", "--wiki", wiki).stdout
    assert (schedulers / "crontab").read_bytes() == mine
    kb("setup", "cron", "--wiki", other, "--apply")
    only_other = (schedulers / "crontab").read_bytes()
    kb("--wiki", wiki, "setup", "cron", "--apply")
    assert (schedulers / "crontab").read_bytes().count(b" intake ") == 2
    assert kb_json("setup", "cron", "--wiki", wiki, "--apply")["steps"] == []
    kb("setup", "cron", "--wiki", wiki, "--remove")
    assert (schedulers / "crontab").read_bytes() == only_other
    shutil.rmtree(other)
    kb("setup", "cron", "--wiki", other, "--remove")
    assert (schedulers / "crontab").read_bytes() == mine


def test_a_crontab_that_is_unreadable_or_half_edited_is_left_alone(wiki, schedulers):
    set_up("cron", wiki, apply=True)
    damaged = (schedulers / "crontab").read_text().rpartition("# kb setup: end")[0] + "5 4 * * * backup\n"
    (schedulers / "crontab").write_text(damaged)
    with pytest.raises(KbError, match="do not pair up"):
        set_up("cron", wiki, apply=True, remove=True)
    (schedulers / "refuse").touch()
    with pytest.raises(KbError, match="not allowed"):
        set_up("cron", wiki, apply=True)
    assert (schedulers / "crontab").read_text() == damaged


def test_a_line_break_in_a_path_is_refused(tmp_path, schedulers):
    with pytest.raises(KbError, match="control character"):
        set_up("cron", write_files(tmp_path / "a\nb", {}), apply=True)
    assert not (schedulers / "crontab").exists()


def test_systemd_units(home, wiki, schedulers):
    units = home / ".config/systemd/user"
    assert set_up("systemd", wiki).steps and not units.exists()
    kb("setup", "systemd", "--wiki", wiki, "--apply")
    kb("setup", "watch", "--with", "systemd", "--wiki", wiki, "--apply")
    assert running(schedulers) == ["harvest", "intake", "watch"]
    assert "OnCalendar=*-*-* 06:40:00" in next(units.glob("kb-intake-*.timer")).read_text()
    assert "OnCalendar=Mon *-*-* 09:00:00" in next(units.glob("kb-harvest-*.timer")).read_text()
    service = next(units.glob("kb-watch-*.service")).read_text()
    assert r'''/it's 100%% \"my\" $$HOME \\%% \\\\ wiki" "watch"''' in service
    assert set_up("systemd", wiki, apply=True).steps == []
    kb("setup", "systemd", "--wiki", wiki, "--remove")
    assert running(schedulers) == ["watch"]
    set_up("watch", wiki, manager="systemd", apply=True, remove=True)
    assert running(schedulers) == [] and not (home / ".config").exists()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd-analyze")
@pytest.mark.parametrize("python", ["my 100% python", "owner's python"])
def test_systemd_accepts_the_units(home, wiki, monkeypatch, python):
    (home / python).symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(home / python))
    set_up("systemd", wiki, apply=True)
    set_up("watch", wiki, manager="systemd", apply=True)
    files = list((home / ".config/systemd/user").iterdir())
    done = subprocess.run(["systemd-analyze", "verify", *files], capture_output=True, text=True)
    assert len(files) == 5 and done.returncode == 0 and "kb-" not in done.stderr, done.stderr


def test_systemd_finishes_on_a_second_try(wiki, schedulers):
    (schedulers / "refuse").touch()
    assert "connect to bus" in kb("setup", "systemd", "--wiki", wiki, "--apply", code=2).stderr
    (schedulers / "refuse").unlink()
    set_up("systemd", wiki, apply=True)
    assert running(schedulers) == ["harvest", "intake"]


def test_launchd_agents(home, wiki, schedulers, monkeypatch):
    set_up("launchd", wiki, apply=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "moved"))
    set_up("launchd", wiki, apply=True)
    set_up("watch", wiki, manager="launchd", apply=True)
    assert set_up("launchd", wiki, apply=True).steps == []
    harvest, intake, watch = (
        plistlib.loads(file.read_bytes()) for file in sorted((schedulers / "on").iterdir())
    )
    assert harvest["StartCalendarInterval"] == {"Hour": 9, "Minute": 0, "Weekday": 1}
    assert intake["StartCalendarInterval"] == {"Hour": 6, "Minute": 40} and intake["RunAtLoad"]
    assert intake["EnvironmentVariables"]["XDG_CACHE_HOME"] == str(home / "moved")
    assert watch["RunAtLoad"] and watch["ProgramArguments"][-2:] == [str(wiki), "watch"]
    subprocess.run(intake["ProgramArguments"], env=intake["EnvironmentVariables"], check=True)
    assert "A small boat" in Path(card_file(Wiki(wiki).config)).read_text()
    set_up("launchd", wiki, apply=True, remove=True)
    set_up("watch", wiki, manager="launchd", apply=True, remove=True)
    assert running(schedulers) == [] and not (home / "Library/LaunchAgents").exists()


def test_launchd_gets_time_to_end_the_old_job(home, wiki, schedulers, monkeypatch):
    set_up("launchd", wiki, apply=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "moved"))
    (schedulers / "refuse").touch()
    monkeypatch.setattr(
        "kb.agents.plan.time", SimpleNamespace(sleep=lambda _: (schedulers / "refuse").unlink())
    )
    set_up("launchd", wiki, apply=True)
    assert running(schedulers) == ["harvest", "intake"] and not (schedulers / "refuse").exists()


def test_jobs_find_what_git_starts_and_the_model(home, wiki, schedulers, monkeypatch):
    (write_files(home / "brew", {"git-lfs": ""}) / "git-lfs").chmod(0o755)
    monkeypatch.chdir(write_files(home, {"model/x": ""}))
    for name, value in (
        ("PATH", f"{os.environ['PATH']}:{home}/brew"),
        ("HF_HUB_CACHE", "hub"),
        ("KB_MODEL", "model"),
    ):
        monkeypatch.setenv(name, value)
    set_up("launchd", wiki, apply=True)
    given = plistlib.loads(next((schedulers / "on").iterdir()).read_bytes())["EnvironmentVariables"]
    assert {f"{home}/brew", "/opt/homebrew/bin", "/usr/local/bin"} <= set(given["PATH"].split(":"))
    assert (given["HF_HUB_CACHE"], given["KB_MODEL"]) == (f"{home}/hub", f"{home}/model")


def test_a_missing_scheduler_changes_nothing(home, wiki, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(KbError, match="`launchctl` is not on PATH"):
        set_up("launchd", wiki, apply=True)
    assert not (home / "Library").exists()


@pytest.mark.parametrize("words", [["guide"], ["cron", "job"], ["completion", "guide"]])
def test_other_words_are_a_search(wiki, words):
    assert kb_json("--wiki", wiki, "setup", *words)["query"] == " ".join(["setup", *words])
