#!/usr/bin/env python3
"""Get the real wikis that corpora.json names, each at its recorded commit. Needs only git."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

EVALS = Path(__file__).resolve().parent


def git(folder: Path, *arguments: str) -> None:
    # In a git hook these point at the caller's repository, and would override -C.
    local = subprocess.check_output(["git", "rev-parse", "--local-env-vars"], text=True).split()
    environment = {name: value for name, value in os.environ.items() if name not in local}
    command = ["git", "-C", str(folder), "-c", "core.autocrlf=false", *arguments]
    subprocess.run(command, check=True, env={**environment, "GIT_TERMINAL_PROMPT": "0"})


def fetch(name: str, source: dict[str, str], into: Path) -> str:
    target, stamp = into / name, into / f"{name}.commit"
    if target.exists():
        if not stamp.exists():
            sys.exit(f"{target} was not fetched by this script. Move it away, or choose another --into")
        if stamp.read_text().strip() == source["commit"]:
            return "is already there"
    with TemporaryDirectory(dir=into, prefix=".fetching-") as scratch:
        (clone := Path(scratch, "clone")).mkdir()
        git(clone, "init", "-q")
        git(clone, "fetch", "-q", "--depth", "1", "--", source["url"], source["commit"])
        git(clone, "checkout", "-q", "--detach", source["commit"])
        for licence in sorted(clone.glob("LICEN[CS]E*"))[:1]:
            shutil.copyfile(licence, into / f"{name}.LICENSE")
        if suffix := source.get("suffix"):  # that its Markdown files have
            for file in list((clone / source["folder"]).rglob("*" + suffix)):
                file.rename(str(file).removesuffix(suffix) + ".md")
        if target.exists():
            target.rename(Path(scratch, "replaced"))
        stamp.write_text(source["commit"] + "\n")
        (clone / source.get("folder", "")).rename(target)  # with no folder, it is read as a repo
    return "fetched"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, default=EVALS / "corpora", metavar="DIR", help="evals/corpora")
    into = parser.parse_args().into.resolve()
    for name, source in json.loads((EVALS / "corpora.json").read_text())["corpora"].items():
        try:
            into.mkdir(parents=True, exist_ok=True)
            print(f"{into / name} {fetch(name, source, into)} ({source['licence']})")
        except (OSError, subprocess.CalledProcessError) as error:
            cause = error if isinstance(error, OSError) else "git failed"
            sys.exit(
                f"cannot get {name} from {source['url']}: {cause}. Check git and the network, then retry"
            )


if __name__ == "__main__":
    main()
