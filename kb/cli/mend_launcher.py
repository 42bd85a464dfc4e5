"""`python -m kb.cli.mend_launcher FILE`: make an installed `kb` start where its Python's path has a space.

pip writes that path into the `#!` line unquoted, and the kernel cuts it at the space.
"""

import shlex
import sys
from pathlib import Path


def mend(launcher: Path) -> None:
    first, _, rest = launcher.read_text().partition("\n")
    python = first.removeprefix("#!")
    if " " in python and Path(python).is_file():
        # Both a shell script and Python.
        launcher.write_text(f"#!/bin/sh\n'''exec' {shlex.quote(python)} \"$0\" \"$@\"\n' '''\n{rest}")


if __name__ == "__main__":
    mend(Path(sys.argv[1]))
