"""`kb watch` as a real process. Waits are for a condition, never for a time."""

import fcntl
import os
import random
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from itertools import chain
from pathlib import Path

import pytest

from kb import Wiki
from kb.base.data_folder import LOCK_FILE
from kb.index import cache
from kb.index.watch_proof import watcher_pid
from kb.index.watchdog_events import WatchdogEvents

from support import KB, commit_all, git, kb, kb_json, paths, until, watching, write_files

# With no regular walk, only an event can bring a change into the index.
NO_POLL = "import kb.index.watch as watch; watch._POLL_SECONDS = 1e9"
AS_ON_MACOS = f"{NO_POLL}; import types; watch.sys = types.SimpleNamespace(platform='darwin')"


class WouldWalk(Exception):
    pass


def without_walking(query):
    """The hits of a lookup that takes the watcher's word, or None if it would check the files."""

    def refuse(config):
        raise WouldWalk

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "Scan", refuse)
        try:
            return sorted(paths(Wiki().search(query)))
        except WouldWalk:
            return None


def indexed(query):
    """The hits in the index as it stands, which this neither checks nor updates."""
    reader = cache.IndexCache(Wiki().config).as_indexed()
    if reader:
        found = reader.top(reader.term(query), 50)
        return sorted(reader.page(address).path for _, address in found)
    return None


@pytest.fixture
def watched(make_wiki):
    if sys.platform != "linux":
        pytest.skip("elsewhere every lookup walks")
    root = make_wiki({"a.md": "Walrus.", "sub/b.md": "Seal."})
    with watching(NO_POLL) as watcher:
        until(lambda: without_walking("walrus") == ["a.md"])
        yield root, watcher


def changes(root, outside):
    """Makes each kind of change in turn, and yields the pages that then have a puffin."""
    far = write_files(outside / "far", {"e.md": "Puffin."})
    write_files(outside / "moved", {"d.md": "Puffin."})
    steps = [
        (lambda: write_files(root, {"a.md": "Puffin."}), ["a.md"]),
        (lambda: (write_files(root, {".tmp": "Puffin."}) / ".tmp").rename(root / "c.md"), ["a.md", "c.md"]),
        (lambda: (root / "a.md").rename(outside / "a.md"), ["c.md"]),
        (lambda: (outside / "a.md").rename(root / "sub/a.md"), ["c.md", "sub/a.md"]),
        (lambda: (root / "sub/a.md").unlink(), ["c.md"]),
        (lambda: (outside / "moved").rename(root / "in"), ["c.md", "in/d.md"]),
        (lambda: write_files(root, {"in/d.md": "Otter."}), ["c.md"]),
        (lambda: (root / "link").symlink_to(far), ["c.md", "link/e.md"]),
        (lambda: write_files(far, {"e.md": "Otter."}), ["c.md"]),
        (lambda: write_files(root, {"x/y/z/g.md": "Puffin."}), ["c.md", "x/y/z/g.md"]),
        (lambda: (root / "x").rename(root / "w"), ["c.md", "w/y/z/g.md"]),
        (lambda: write_files(root, {"w/y/z/h.md": "Puffin."}), ["c.md", "w/y/z/g.md", "w/y/z/h.md"]),
        (lambda: (root / "w").rename(root / ".w"), ["c.md"]),
        (lambda: write_files(root, {"kb.toml": 'exclude = ["c.md"]'}), []),
    ]
    for change, expected in steps:
        change()
        yield expected


def changes_behind_a_link(root, outside):
    """As `changes`, for those that raise no event in a watched folder."""
    (root / "f.md").symlink_to(outside / "late/f.md")
    yield []
    write_files(outside / "late", {"f.md": "Puffin."})
    yield ["f.md"]
    (outside / "late").rename(outside / "gone")
    yield []


def test_every_kind_of_change_reaches_lookups_that_do_not_walk(watched, tmp_path):
    root, watcher = watched
    for expected in chain(changes(root, tmp_path), changes_behind_a_link(root, tmp_path)):
        assert sorted(paths(Wiki().search("puffin"))) == expected
        until(lambda expected=expected: without_walking("puffin") == expected)
    watcher.terminate()
    assert watcher.wait(30) == 0


def test_on_watchdogs_events_it_updates_the_index_and_lookups_still_walk(make_wiki, tmp_path):
    root = make_wiki({"a.md": "Walrus.", "sub/b.md": "Seal."})
    with watching(AS_ON_MACOS) as watcher:
        for expected in changes(root, tmp_path):
            until(lambda expected=expected: indexed("puffin") == expected)
            assert without_walking("puffin") is None
        for expected in changes_behind_a_link(root, tmp_path):
            assert paths(Wiki().search("puffin")) == expected
        watcher.terminate()
        assert watcher.wait(30) == 0


@pytest.fixture
def heard(make_wiki):
    root = make_wiki({"a.md": "Walrus.", ".git/HEAD": "", "node_modules/b.md": "Seal."})
    with closing(WatchdogEvents()) as events:
        events.walk(Wiki().config)
        events.needs_walk = False
        yield root, events


def test_reads_and_files_that_are_no_pages_cause_no_walk(heard):
    root, events = heard
    (root / "a.md").read_text()
    write_files(root, {".git/HEAD": "main", "node_modules/b.md": "Otter.", "last.png": ""})
    until(lambda: events.gather(0.1) or events.paths)
    assert (events.paths, events.needs_walk) == ({"last.png"}, False)


def test_watchdog_is_started_again_on_a_recreated_root(heard):
    root, events = heard
    shutil.rmtree(root)
    write_files(root, {"z.md": "Otter."})
    until(lambda: events.gather(0.1) or not events._observer.emitters)
    assert events.needs_walk and list(events.walk(Wiki().config).stamps) == ["z.md"]
    write_files(root, {"y.md": "Otter."})
    until(lambda: events.gather(0.1) or "y.md" in events.paths)


def test_a_folder_that_watchdog_cannot_watch_is_reported_and_still_walked(heard, monkeypatch):
    def refuse(*_, **__):
        raise SystemError("Cannot start fsevents stream")

    root, events = heard
    with monkeypatch.context() as patch:
        patch.setattr(events._observer, "schedule", refuse)
        assert list(events.walk(Wiki().config).stamps) == ["a.md"]
    assert events.trouble == f"cannot watch {root}: Cannot start fsevents stream"
    events.walk(Wiki().config)
    assert events.trouble is None


def test_a_lookup_straight_after_a_write_sees_it(watched):
    root, _ = watched
    for number in range(10):
        word = "".join(random.Random(number).choices("bcdfghjklmnpqrstvwxz", k=12))
        write_files(root, {"sub/b.md": word})
        assert paths(Wiki().search(word)) == ["sub/b.md"]
        until(lambda word=word: without_walking(word))


def test_it_survives_a_branch_switch_a_recreated_root_and_a_deleted_cache(watched):
    root, _ = watched
    commit_all(root)
    git(root, "switch", "-c", "other")
    write_files(root, {f"new/p{n}.md": "Filler." for n in range(100)} | {"a.md": "Puffin."})
    commit_all(root)
    until(lambda: without_walking("puffin") == ["a.md"])
    git(root, "switch", "main")
    until(lambda: without_walking("puffin filler") == [])
    shutil.rmtree(root)
    write_files(root, {"z.md": "Otter."})
    until(lambda: without_walking("otter") == ["z.md"])
    shutil.rmtree(Wiki().config.cache_dir, ignore_errors=True)
    write_files(root, {"y.md": "Otter."})
    until(lambda: without_walking("otter") == ["y.md", "z.md"])


def test_it_holds_no_lock_while_idle_and_runs_once(watched):
    with open(os.path.join(Wiki().config.cache_dir, LOCK_FILE)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert "already watching" in kb("watch", process=True).stderr


def test_lookups_walk_at_once_when_it_dies(watched):
    root, watcher = watched
    watcher.kill()
    watcher.wait()
    write_files(root, {"c.md": "Puffin."})
    assert paths(Wiki().search("puffin")) == ["c.md"]


def test_lookups_walk_while_it_hangs(watched):
    root, watcher = watched
    watcher.send_signal(signal.SIGSTOP)
    write_files(root, {"c.md": "Puffin."})
    assert without_walking("puffin") is None
    assert paths(Wiki().search("puffin")) == ["c.md"]
    watcher.send_signal(signal.SIGCONT)
    until(lambda: without_walking("puffin") == ["c.md"])


def test_a_write_that_overflows_the_kernels_queue_is_found(watched):
    root, watcher = watched
    watcher.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, watcher.pid, os.WSTOPPED | os.WNOWAIT)
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())):
        os.utime(root / ("a.md", "sub/b.md")[number % 2])  # the kernel merges an event with its repeat
    write_files(root, {"c.md": "Puffin."})
    watcher.send_signal(signal.SIGCONT)
    assert until(lambda: without_walking("puffin walrus")) == ["a.md", "c.md"]


# In a user namespace of its own, the limit binds this watcher and nothing else on the machine.
FEW_WATCHES = [
    "unshare",
    "--map-root-user",
    "sh",
    "-c",
    'echo 5 > /proc/sys/user/max_inotify_watches && exec "$@"',
    "-",
]


def test_lookups_walk_when_it_runs_out_of_watches(make_wiki):
    if not shutil.which("unshare") or subprocess.run([*FEW_WATCHES, "true"]).returncode:
        pytest.skip("needs Linux user namespaces")
    root = make_wiki({"a.md": "Walrus."})
    with subprocess.Popen([*FEW_WATCHES, *KB, "watch"], stderr=subprocess.PIPE, text=True) as watcher:
        try:
            until(lambda: without_walking("walrus") == ["a.md"])
            write_files(root, {f"f{n}/p.md": "Filler." for n in range(20)})
            assert any("raise the fs.inotify limits" in line for line in watcher.stderr)
            write_files(root, {"f19/p.md": "Puffin."})
            assert without_walking("puffin") is None
            assert paths(Wiki().search("puffin")) == ["f19/p.md"]
        finally:
            watcher.kill()


def test_a_hard_link_and_a_link_whose_real_path_changes(watched):
    root, _ = watched
    write_files(root, {"kb.toml": 'private = [".x/secret/**"]', ".x/open/in/s.md": "Salary."})
    (root / "twin.md").hardlink_to(root / "a.md")
    (root / ".x/now").symlink_to("open")
    (root / "via").symlink_to(".x/now/in")
    until(lambda: without_walking("salary") == ["via/s.md"])
    write_files(root, {"a.md": "Puffin."})
    assert sorted(paths(Wiki().search("puffin"))) == ["a.md", "twin.md"]
    (root / ".x/open").rename(root / ".x/secret")
    (root / ".x/now").unlink()
    (root / ".x/now").symlink_to("secret")
    assert not Wiki().search("salary", public=True).hits


def test_stop_ends_the_watcher(make_wiki):
    make_wiki({"a.md": "Walrus."})
    pid = kb_json("watch", "--detach", process=True)["pid"]
    assert kb_json("watch", "--stop") == {"wiki": Wiki().config.root, "pid": pid, "stopped": True}
    assert watcher_pid(Wiki().config) is None and "No watcher runs" in kb("watch", "--stop").stdout
