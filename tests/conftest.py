"""Every test gets its own home, cache, data and temp folders, and no outside git settings."""

import os

import pytest
from hypothesis import HealthCheck, settings

from kb import KbError
from kb.base.cores import usable_cores

from support import git, write_files

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# Read before any test replaces HOME, so that a model is downloaded once for the checkout.
_MODEL_CACHE = os.environ.get("HF_HOME") or os.path.join(
    os.path.dirname(os.path.dirname(__file__)), ".venv", "models"
)


def pytest_xdist_auto_num_workers():
    """Tests spend a fifth of their time waiting for git, the disk and the clock."""
    return usable_cores() + 1


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(
            ("KB_", "XDG_", "GIT_", "CLAUDE", "CODEX", "GEMINI", "CURSOR", "OPENCODE", "NO_COLOR")
        ):
            monkeypatch.delenv(name)
    (folder / "tmp").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder / "tmp"))
    monkeypatch.setenv("HF_HOME", _MODEL_CACHE)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "kb tests")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "tests@kb.example")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def make_wiki(tmp_path, monkeypatch):
    """Writes {path: text or bytes} into a folder, makes that KB_WIKI, and returns it."""

    def make(files):
        root = write_files(tmp_path / "wiki", files)
        monkeypatch.setenv("KB_WIKI", str(root))
        return root

    return make


@pytest.fixture
def model():
    """The real embedding model's folder. Only outside CI may a machine be too offline to get it."""
    from kb.search.meaning.hub import DEFAULT_MODEL, find_model

    try:
        return find_model(DEFAULT_MODEL)
    except KbError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


_SCHEDULERS = {
    "crontab": """
        [ -e "$STATE/refuse" ] && { echo "you are not allowed to use this program" >&2; exit 1; }
        [ "$1" = - ] && exec cat > "$STATE/crontab"
        cat "$STATE/crontab" 2>/dev/null || { echo "no crontab for you" >&2; exit 1; }""",
    "systemctl": """
        [ -e "$STATE/refuse" ] && { echo "Failed to connect to bus" >&2; exit 1; }
        case $2 in
        enable) shift 3; for unit; do touch "$STATE/on/$unit"; done;;
        disable) shift 3; for unit; do rm "$STATE/on/$unit"; done;;
        is-*) [ -e "$STATE/on/$3" ];;
        esac""",
    "launchctl": """
        case $1 in
        bootstrap) [ -e "$STATE/refuse" ] && exit 5
            label=$(basename "$3" .plist); [ ! -e "$STATE/on/$label" ] && cp "$3" "$STATE/on/$label";;
        bootout) rm "$STATE/on/${2##*/}";;
        print) [ -e "$STATE/on/${2##*/}" ];;
        esac""",
}


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    return str(tmp_path / "remote.git")


@pytest.fixture
def schedulers(tmp_path, monkeypatch):
    """Stand-ins for crontab, systemctl and launchctl, which keep their state in the folder returned."""
    folder = tmp_path / "state"
    (folder / "on").mkdir(parents=True)
    write_files(tmp_path / "bin", {name: f"#!/bin/sh\n{body}\n" for name, body in _SCHEDULERS.items()})
    for name in _SCHEDULERS:
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("STATE", str(folder))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return folder
