"""`kb watch` answering over its socket, and the command going on without it."""

import json
import marshal
import os
import pty
import re
import shutil
import signal
import socket
import stat
import subprocess
import sys
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import KbError, Wiki
from kb.base.settings import duration_seconds
from kb.cli import client
from kb.index.watch_proof import watcher_pid

from support import CHECKOUT, ONLY_SERVED, kb, kb_json, socket_file, until, watching, write_files

PAGES = {
    "kb.toml": 'pages = "wiki"',
    "wiki/walrus.md": "---\ntype: animal\ntags: [sea]\n---\n# Walrus\n\n## Tusks\n\nUnlike a [[seal]].\n",
    "wiki/sub/seal.md": "---\nprivate: true\n---\n# Seal\n\nIt has no tusks, écoute \x1b[31m.\n",
    "wiki/sub/walrus.md": "A second walrus.",
}
QUICK_CHECKS = "import kb.cli.server; kb.cli.server._CHECK_SECONDS = 0.1"
BY_ITSELF = "import sys; from kb.cli import main; sys.exit(main(sys.argv[1:]))"


@pytest.fixture
def served(make_wiki):
    root = make_wiki(PAGES)
    with watching(QUICK_CHECKS) as watcher:
        yield root, watcher


def outcome(script, arguments, *, terminal=False, **options):
    ours, theirs = pty.openpty() if terminal else os.pipe()
    command = [sys.executable, "-c", script, *arguments]
    with subprocess.Popen(command, stdout=theirs, stderr=subprocess.PIPE, **options) as process:
        os.close(theirs)
        output = b""
        with suppress(OSError):  # a terminal's end
            while data := os.read(ours, 65536):
                output += data
        os.close(ours)
        return output, process.stderr.read(), process.wait()


def served_answer(*arguments):
    """None if the command had to do the work. A busy machine may make it give up on the watcher."""
    output, _, code = outcome(ONLY_SERVED, arguments)
    return output.decode() if code != 99 else None


WORDS = "walrus tusks seal walrsu écoute ./seal.md sub/seal.md walrus#Tusks xylophone \udcff".split()
FLAGS = "--json --public --explain --no-deep --full --nonsense".split()
FLAGS += ["-n 0", "-n 1", "--type animal", "--in sub", "--deny sub", "--budget 90"]
# Between them, these have every value that the random lines are made of.
LINES = [
    (["get"], [], ["./seal.md"], "wiki/sub", "kb.toml", {}, True),
    (["get"], ["--full", "--json"], ["sub/seal.md"], "..", "--wiki", {}, False),
    (["get"], ["--public"], ["walrus#Tusks"], ".", "pages", {"TERM": "dumb"}, True),
    (["get"], [], ["xylophone"], ".", "KB_WIKI", {}, False),
    ([], ["--explain", "--no-deep"], ["walrsu", "écoute"], "wiki/sub", "KB_WIKI", {}, True),
    ([], ["--nonsense"], ["walrus"], ".", "kb.toml", {}, False),
    (["search"], ["-n 1", "--in sub"], ["tusks", "\udcff"], "..", "pages", {"NO_COLOR": "1"}, True),
    (["search"], ["-n 0"], ["seal"], ".", "--wiki", {}, False),
    (["context"], ["--deny sub", "--budget 90"], ["tusks"], "..", "KB_WIKI", {}, False),
    (["list"], ["--type animal"], [], "wiki/sub", "--wiki", {}, True),
]


def same_either_way(root, command, flags, words, place, found_by, variables, terminal):
    cwd = root / ("." if (place, found_by) == ("..", "kb.toml") else place)
    environ = {**os.environ, "TERM": "xterm", **variables}
    named = os.path.relpath(root / "wiki" if found_by == "pages" else root, cwd)
    if found_by != "KB_WIKI":
        del environ["KB_WIKI"]
    arguments = ["--wiki", named, *command] if found_by in ("--wiki", "pages") else [*command]
    arguments += [*" ".join(flags).split(), *(words if command else words or ["walrus"])]
    options = {"cwd": cwd, "env": environ, "terminal": terminal}
    expected = outcome(BY_ITSELF, arguments, **options)
    if expected[2] == 2:  # the watcher leaves a fault to the command, since it may be the watcher's alone
        assert outcome(ONLY_SERVED, arguments, **options)[2] == 99
    else:
        assert until(lambda: (got := outcome(ONLY_SERVED, arguments, **options))[2] != 99 and got) == expected


def test_the_bytes_and_exit_code_are_the_same_either_way(served):
    for line in LINES:
        same_either_way(served[0], *line)


@pytest.mark.release
@given(
    command=st.sampled_from([[], ["search"], ["get"], ["context"], ["list"]]),
    flags=st.lists(st.sampled_from(FLAGS), max_size=2),
    words=st.lists(st.sampled_from(WORDS), max_size=2),
    place=st.sampled_from([".", "wiki/sub", ".."]),
    found_by=st.sampled_from(["KB_WIKI", "--wiki", "pages", "kb.toml"]),
    variables=st.sampled_from([{}, {}, {"NO_COLOR": "1"}, {"TERM": "dumb"}]),
    terminal=st.booleans(),
)
def test_random_lines_give_the_same_either_way(served, **line):
    same_either_way(served[0], **line)


def test_a_killed_watchers_socket_is_taken_over(served):
    served[1].kill()
    served[1].wait()
    with watching():
        assert "Tusks" in until(lambda: served_answer("tusks"))


def test_it_answers_for_the_default_wiki_and_sees_writes_and_notes(served, monkeypatch):
    root, _ = served
    kb("init", root)
    monkeypatch.delenv("KB_WIKI")
    write_files(root, {"wiki/new.md": "A puffin."})
    kb("note", "new", "The puffin has left.")
    found = json.loads(until(lambda: served_answer("--json", "puffin")))
    assert found["hits"][0]["path"] == "new.md" and len(found["notes"]) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_it_keeps_no_earlier_index_open(served):
    root, watcher = served
    for number in range(7):
        write_files(root, {"wiki/new.md": f"A puffin{number}."})
        assert "new.md" in until(lambda: served_answer("puffin"))
    stores = Counter(re.findall(r"\S+\.store", Path(f"/proc/{watcher.pid}/maps").read_text()))
    assert 0 < max(stores.values()) <= 5  # one for each of its three threads, and those being replaced


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_it_lets_go_of_a_large_index_now_and_then(make_wiki):
    make_wiki(PAGES)
    script = "import kb.index.cache; kb.index.cache._LARGE = 0; kb.cli.server._ANSWERS_BETWEEN_RELEASES = 2"
    with watching(f"{QUICK_CHECKS}; {script}") as watcher:

        def mapped():
            return Path(f"/proc/{watcher.pid}/maps").read_text().count(".store")

        assert until(lambda: served_answer("tusks") and mapped() == 3)  # by each of its threads
        assert until(lambda: "Tusks" in (served_answer("tusks") or "") and mapped() < 3)


def test_one_callers_limits_do_not_bind_or_free_the_next(served):
    for flags, is_shown in ((["--public"], False), ([], True), (["--deny", "sub"], False)):
        text = until(lambda flags=flags: served_answer("context", *flags, "tusks"))
        assert ("sub/seal.md" in text) == is_shown


def ask_raw(request):
    return client._exchange(Wiki().config.cache_dir, request)


def test_only_the_owner_can_open_it_and_it_serves_nothing_that_writes(served, tmp_path):
    root, _ = served
    assert stat.S_IMODE(socket_file().stat().st_mode) == 0o600
    assert stat.S_IMODE(socket_file().parent.stat().st_mode) == 0o700

    def ask(*arguments):
        request = ["--wiki", str(root), *arguments], str(tmp_path), {}, [False, False], b""
        with suppress(TimeoutError):
            return ask_raw(client.surroundings() + marshal.dumps(request))

    assert b"Tusks" in until(lambda: ask("get", "sub/../walrus.md") and ask("tusks"))
    for line in (
        ["note", "seal", "A fact."],
        ["--json", "page", "checked", "seal"],
        ["context", "tusks", "--manifest=m.json"],
        ["index", "--rebuild"],
    ):
        assert until(lambda line=line: ask(*line) is not None) and not ask(*line)
    assert not Wiki().inbox().notes and not (tmp_path / "m.json").exists()
    kb("context", "tusks", "--manifest", tmp_path / "m.json")
    assert (tmp_path / "m.json").exists()


def test_bad_and_silent_clients_do_not_stop_it(served):
    for request in (b"", b"\xff" * 5000, client.surroundings() + b"junk"):
        with suppress(OSError):
            assert not ask_raw(request)
    with closing(socket.socket(socket.AF_UNIX)) as silent:
        client.at_socket(Wiki().config.cache_dir, silent.connect)
        assert "Tusks" in until(lambda: served_answer("tusks"))


def test_the_command_does_the_work_itself(served, tmp_path):
    root, watcher = served

    def check(word, before="pass"):
        write_files(root, {"wiki/new.md": f"A {word}."})
        assert outcome(f"{before}\n{ONLY_SERVED}", [word])[2] == 99
        output, errors, code = outcome(f"{before}\nfrom kb.cli import run; run()", [word])
        assert b"new.md" in output and (errors, code) == (b"", 0)

    check("puffin", "import _socket; _socket.socket = lambda *_: open('/', 'w')")
    check("otter", "import kb.base; kb.base.__version__ += '.1'")
    check("narwhal", f"import os; os.environ['XDG_DATA_HOME'] = {str(tmp_path)!r}")
    check("petrel", "import kb.cli.client; kb.cli.client._exchange = lambda *_: b'?'")
    until(lambda: served_answer("petrel"))  # so that it is not stopped with the cache's lock in hand
    watcher.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, watcher.pid, os.WSTOPPED | os.WNOWAIT)
    check("beluga")
    watcher.kill()
    watcher.wait()
    check("gannet")


def test_a_new_socket_follows_a_lost_one_and_none_is_left(served):
    _, watcher = served
    cache = socket_file().parent
    for lose in (socket_file().unlink, lambda: cache.rename(cache.with_name("old"))):
        lose()
        until(lambda: watcher_pid(Wiki().config) == watcher.pid)
        assert "Tusks" in until(lambda: served_answer("tusks"))
    watcher.terminate()
    assert watcher.wait(30) == 0 and not socket_file().exists()


def test_a_socket_that_is_lost_while_it_is_made_is_made_again(make_wiki):
    make_wiki(PAGES)
    lose_the_first = (
        "import os, sys; lost = []\n"
        "def lose(event, args):\n"
        "    if event == 'os.chmod' and str(args[0]).endswith('/socket') and not lost:\n"
        "        lost.append(os.unlink(args[0]))\n"
        "sys.addaudithook(lose)"
    )
    with watching(f"{lose_the_first}\n{QUICK_CHECKS}"):
        assert "Tusks" in until(lambda: served_answer("tusks"))


def test_it_ends_once_kb_is_upgraded(make_wiki, tmp_path):
    make_wiki(PAGES)
    shutil.copytree(CHECKOUT / "kb", tmp_path / "installed/kb")
    with watching(
        f"import sys; sys.path.insert(0, {str(tmp_path / 'installed')!r}); {QUICK_CHECKS}"
    ) as watcher:
        (tmp_path / "installed/kb/base/config.py").touch()
        assert watcher.wait(30) == 2


def test_where_events_prove_nothing_it_answers_after_a_walk(make_wiki):
    root = make_wiki(PAGES)
    with watching("import kb.index.watch as watch; watch._open_events = lambda _: watch.Events()"):
        for word in ("puffin", "otter"):
            write_files(root, {"wiki/new.md": f"A {word}."})
            assert "new.md" in until(lambda word=word: served_answer(word))


def test_detach_starts_one_watcher_which_stops_when_idle(make_wiki, monkeypatch):
    monkeypatch.setenv("HF_HOME", "models/")
    make_wiki(PAGES)
    config = Wiki().config
    first = kb_json("watch", "--detach", "--idle", "8h")
    try:
        assert first["started"] and os.getsid(first["pid"]) == first["pid"]
        assert kb_json("watch", "--detach") == {**first, "started": False}
        assert kb("watch", "--detach").stdout == ""
        os.mkdir("models")
        assert served_answer("--deep", "tusks") is None and not os.listdir("models")
        assert "Tusks" in until(lambda: served_answer("tusks"))
    finally:
        os.kill(first["pid"], signal.SIGTERM)
    until(lambda: watcher_pid(config) is None)
    assert kb_json("watch", "--idle", "0.5s")["stopped"]
    assert not Path(config.cache_dir, client.SOCKET_FILE).exists()


def test_lengths_of_time():
    assert list(map(duration_seconds, ["45s", "30m", "1.5H", "2 d"])) == [45, 1800, 5400, 172800]
    for text in ("", "8", "h", "0s", "-1h", "1.2.3h", "8 weeks", "²h"):
        with pytest.raises(KbError, match="such as 30m"):
            duration_seconds(text)
