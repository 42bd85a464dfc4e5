"""Each kind of plumbing has one home. The layers are held by import-linter, in pyproject.toml."""

import re

from support import CHECKOUT

PACKAGE = CHECKOUT / "kb"


def test_each_kind_of_plumbing_has_one_home():
    homes = {
        r"fcntl\.flock": "base/lock.py",
        r"os\.replace\(": "base/files.py",
        r"posix_spawn": "base/git.py",
        r"subprocess\.run": "base/programs.py",
        r"import chardet": "base/encoding.py",
        r"os\.(umask|chdir)\(": None,
    }
    for sign, home in homes.items():
        users = [str(f.relative_to(PACKAGE)) for f in PACKAGE.rglob("*.py") if re.search(sign, f.read_text())]
        assert users == [home] * bool(home), sign
