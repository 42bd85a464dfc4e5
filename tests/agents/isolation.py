"""For tests of the real agents, which get a scratch home and no network."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from kb.setup import init_wiki

from support import write_files

# With process ids of its own, nothing that an agent starts outlives the test.
_APART = ["unshare", "--net", "--pid", "--fork", "--mount-proc"] + ["--map-root-user"] * bool(os.geteuid())


@contextmanager
def home_for(program, monkeypatch):
    """Outside the temp folder, which sandboxes leave open."""
    if not all(map(shutil.which, (program, "unshare"))) or subprocess.run([*_APART, "true"]).returncode:
        pytest.skip(f"no {program}, or no way to cut it off from the network")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        monkeypatch.setenv("HOME", folder)
        monkeypatch.chdir(write_files(Path(folder, "project"), {}))
        init_wiki(write_files(Path(folder, "wiki"), {"boat.md": "The boat is moored at pier nine.\n"}))
        yield Path(folder)


def isolated(*arguments):
    kept = [f"{name}={os.environ[name]}" for name in ("HOME", "PATH", "TMPDIR")]
    return [*_APART, "env", "-i", *kept, *map(str, arguments)]
