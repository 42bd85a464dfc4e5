"""Every test gets its own home, cache, data and temp folders, and no outside git settings."""

import os

import pytest
from hypothesis import HealthCheck, settings

from kb import KbError

from support import write_files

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


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("KB_", "XDG_", "GIT_", "CLAUDE", "CODEX", "GEMINI")) or name == "NO_COLOR":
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
    from kb.lookup.meaning.hub import DEFAULT_MODEL, find_model

    try:
        return find_model(DEFAULT_MODEL)
    except KbError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
