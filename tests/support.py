"""Real files, real git and real processes for the tests."""

import ctypes
import json
import os
import random
import shlex
import signal
import string
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from kb import Wiki
from kb.cli import client, main
from kb.cli.client import SOCKET_FILE
from kb.index.watch_proof import watcher_pid

CHECKOUT = Path(__file__).resolve().parent.parent
EXAMPLE_WIKI = CHECKOUT / "evals" / "example-wiki"
CORPORA = Path(os.environ.get("KB_CORPORA") or CHECKOUT.parent / "shared" / "corpora")
KB = [sys.executable, "-m", "kb"]
# The command, but it exits 99 where it would do the work itself.
ONLY_SERVED = "import os, kb.cli; kb.cli.main = lambda _: os._exit(99); kb.cli.run()"

needs_corpora = pytest.mark.skipif(not CORPORA.is_dir(), reason="no real corpora: set KB_CORPORA")


def write_files(root, files):
    root.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def kb(*arguments, code=0, stdin="", env=None, cwd=None, process=False, **options):
    """Runs the command, and checks its exit code and that it showed no traceback.

    It runs in this process, unless it is given `process`, options for `subprocess.run` or variables that
    are not kb's own. Tests run commands in parallel from threads, so those get processes too.
    """
    line, env = list(map(str, arguments)), env or {}
    is_parallel = threading.current_thread() is not threading.main_thread()
    if process or options or is_parallel or not all(name.startswith(("KB_", "XDG_")) for name in env):
        options |= {"env": {**os.environ, **env}, "cwd": cwd, "timeout": 120}
        done = subprocess.run([*KB, *line], input=stdin, capture_output=True, text=True, **options)
    else:
        done = _run_in_process(line, stdin, env, cwd)
    assert done.returncode in (code if isinstance(code, tuple) else (code,)), done.stdout + done.stderr
    assert "Traceback" not in done.stderr and "unexpected fault" not in done.stderr, done.stderr
    return done


def _run_in_process(line, stdin, env, cwd):
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name, value in env.items():
            patch.setenv(name, value)
        if cwd:
            patch.chdir(cwd)
        patch.setattr(client, "_hook_input", [])
        given, out, err = (stack.enter_context(_redirected(number, patch)) for number in range(3))
        os.pwrite(given.fileno(), stdin.encode(), 0)
        code = main(line)
        return subprocess.CompletedProcess(line, code, _written(out), _written(err))


@contextmanager
def _redirected(descriptor, patch):
    """A file in place of a standard stream. The command uses the descriptors, and click Python's objects."""
    saved = os.dup(descriptor)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        os.dup2(file.fileno(), descriptor)
        patch.setattr(sys, ("stdin", "stdout", "stderr")[descriptor], file)
        try:
            yield file
        finally:
            os.dup2(saved, descriptor)
            os.close(saved)


def _written(file):
    file.seek(0)
    return file.read()


def obey_file_modes():
    """A `preexec_fn` that binds root by file modes, as any other user is."""
    if os.geteuid() == 0:
        drop_capability, dac_override, dac_read_search = 24, 1, 2
        for capability in (dac_override, dac_read_search):
            if ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0):
                raise OSError("cannot drop root's capabilities")


def kb_json(*arguments, **options):
    return json.loads(kb("--json", *arguments, **options).stdout)


def git(folder, *arguments, date=None):
    """`date` is both the author's and the committer's, such as "2026-03-01T12:00:00"."""
    dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
    command = ["git", "-C", str(folder), *map(str, arguments)]
    return subprocess.run(
        command, check=True, capture_output=True, text=True, env={**os.environ, **dates}
    ).stdout


def commit_all(folder, message="Save", date=None):
    """Commits everything in the folder, making it a repo first if it is none."""
    if not (folder / ".git").exists():
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message, date=date)


def paths(result):
    return [hit.path for hit in result.hits]


def until(condition):
    """Its first true value."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def socket_file():
    return Path(Wiki().config.cache_dir, SOCKET_FILE)


@contextmanager
def watching(before="pass"):
    """A `kb watch` process that is ready to answer. It first runs the code in `before`."""
    command = [sys.executable, "-c", f"{before}\nfrom kb.cli import run; run()", "watch"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as watcher:
        try:
            until(socket_file().exists)
            yield watcher
        finally:
            watcher.kill()


_KILLED = """
import os, sys, kb
left = {count}
def watch(event, args):
    global left
    if {counts}:
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(watch)
{code}
"""


def is_killed(code, count, counts):
    """Lets the code pass `count` audit events of which `counts` is true, and kills it at the next."""
    status = subprocess.run(
        [sys.executable, "-c", _KILLED.format(code=code, count=count, counts=counts)]
    ).returncode
    assert status in (0, -9)
    return status != 0


def changes_in(folder):
    """For `is_killed`."""
    return f"event in ('os.rename', 'os.remove') and str(args[0]).startswith({f'{folder}/'!r})"


def made_up_key(prefix="ghp_", length=36, letters=string.ascii_letters + string.digits):
    """Put together here, so that no scanner finds one in this repo."""
    return prefix + "".join(random.Random(prefix).choices(letters, k=length))


def dotfiles(home):
    files = (path for path in home.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.relative_to(home).parts[0] != ".cache"}


def run_hook(command, **event):
    """What an agent's hook prints. A watcher that it starts is stopped again."""
    done = subprocess.run(command, shell=True, input=json.dumps(event), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    if " --watch" in command:
        words = shlex.split(command)
        config = Wiki(words[words.index("--wiki") + 1]).config
        until(Path(config.cache_dir, SOCKET_FILE).exists)
        os.kill(until(lambda: watcher_pid(config)), signal.SIGTERM)
        until(lambda: watcher_pid(config) is None)
    return done.stdout


def run_as_cron(line, cwd):
    r"""As in crontab(5): the command ends at an unescaped %, and `\%` loses its backslash."""
    command, escaped = "", False
    for char in line.split(None, 5)[5]:
        if char == "%" and not escaped:
            break
        command = command[:-1] + char if escaped and char == "%" else command + char
        escaped = char == "\\" and not escaped
    done = subprocess.run(["env", "-i", "/bin/sh", "-c", command], cwd=cwd, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def stale_page(name):
    return f"---\nupdated: 2020-01-01\nreview_every: 30d\n---\nThe {name} is blue.\n"
