"""Fixtures for runs whose agent is a shell script."""

import json

import pytest

from support import commit_all, stale_page, write_files


@pytest.fixture
def root(make_wiki):
    root = make_wiki(
        {
            "kb.toml": '[routes.sea]\nallow = ["sea"]',
            "atlas.md": stale_page("atlas"),
            "sea/boat.md": stale_page("boat"),
        }
    )
    commit_all(root)
    return root


@pytest.fixture
def agent(home, tmp_path):
    def write(script, settings=""):
        write_files(tmp_path, {"agent.sh": script})
        command = json.dumps(["sh", str(tmp_path / "agent.sh")])
        write_files(home, {".config/kb/config.toml": f"[run]\ncommand = {command}\n{settings}"})

    return write
