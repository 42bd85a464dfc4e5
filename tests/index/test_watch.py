"""`kb watch` as a real process. Waits are for a condition, never for a time."""

import fcntl
import os
import random
import shutil
import signal
import subprocess
import sys

import pytest

from kb import Wiki
from kb.index import cache, state

from support import KB, commit_all, git, kb, paths, until, watching, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every lookup walks")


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


@pytest.fixture
def watched(make_wiki):
    root = make_wiki({"a.md": "Walrus.", "sub/b.md": "Seal."})
    with watching() as watcher:
        until(lambda: without_walking("walrus") == ["a.md"])
        yield root, watcher


def test_every_kind_of_change_reaches_lookups_that_do_not_walk(watched, tmp_path):
    root, watcher = watched
    far = write_files(tmp_path / "far", {"e.md": "Puffin."})
    write_files(tmp_path / "moved", {"d.md": "Puffin."})
    steps = [
        (lambda: write_files(root, {"a.md": "Puffin."}), ["a.md"]),
        (lambda: (write_files(root, {".tmp": "Puffin."}) / ".tmp").rename(root / "c.md"), ["a.md", "c.md"]),
        (lambda: (root / "a.md").unlink(), ["c.md"]),
        (lambda: (tmp_path / "moved").rename(root / "in"), ["c.md", "in/d.md"]),
        (lambda: write_files(root, {"in/d.md": "Otter."}), ["c.md"]),
        (lambda: (root / "link").symlink_to(far), ["c.md", "link/e.md"]),
        (lambda: write_files(far, {"e.md": "Otter."}), ["c.md"]),
        (lambda: (root / "f.md").symlink_to(tmp_path / "late/f.md"), ["c.md"]),
        (lambda: write_files(tmp_path / "late", {"f.md": "Puffin."}), ["c.md", "f.md"]),
        (lambda: (tmp_path / "late").rename(tmp_path / "gone"), ["c.md"]),
        (lambda: write_files(root, {"x/y/z/g.md": "Puffin."}), ["c.md", "x/y/z/g.md"]),
        (lambda: (root / "x").rename(root / "w"), ["c.md", "w/y/z/g.md"]),
        (lambda: write_files(root, {"w/y/z/h.md": "Puffin."}), ["c.md", "w/y/z/g.md", "w/y/z/h.md"]),
        (lambda: (root / "w").rename(root / ".w"), ["c.md"]),
        (lambda: write_files(root, {"kb.toml": 'exclude = ["c.md"]'}), []),
    ]
    for change, expected in steps:
        change()
        assert sorted(paths(Wiki().search("puffin"))) == expected
        until(lambda expected=expected: without_walking("puffin") == expected)
    watcher.terminate()
    assert watcher.wait(30) == 0


def test_a_lookup_straight_after_a_write_sees_it(watched):
    root, _ = watched
    for number in range(30):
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
    with open(os.path.join(Wiki().config.cache_dir, state.LOCK_FILE)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert "already watching" in kb("watch", code=2).stderr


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
