#!/usr/bin/env python3
"""Lists the drift between a repo's docs as they were on DAY and its HEAD, to be read for false findings."""

import argparse
import os
import re
import tempfile
from pathlib import Path

from kb import Wiki
from kb.base.encoding import decode
from kb.base.git import run_git
from kb.pages.front_matter import read_front_matter
from kb.upkeep.freshness.known import described

_NOT_A_MANUAL = re.compile(r"changelog|history|news|release|migrat|test|playground|blog|template", re.I)


def copy_docs(repo: str, day: str, wiki: Path) -> None:
    then = run_git(repo, "rev-list", "-1", "--first-parent", f"--before={day} 00:00", "HEAD").text
    for path in run_git(repo, "ls-tree", "-r", "-z", "--name-only", then).text.split("\0"):
        if path.endswith((".md", ".rst")) and not _NOT_A_MANUAL.search(path):
            text = decode(run_git(repo, "cat-file", "blob", f"{then}:{path}").data)
            page = (wiki / path.lstrip(".")).with_suffix(".md")
            page.parent.mkdir(parents=True, exist_ok=True)
            body = text[read_front_matter(text).end :]
            page.write_text(f"---\nrepo: {repo}\nupdated: {day}\n---\n{body}", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=os.path.abspath)
    parser.add_argument("day")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"], wiki = f"{scratch}/cache", Path(scratch, "wiki")
        copy_docs(given.repo, given.day, wiki)
        report = Wiki(wiki).stale()
        for reason in {page.reason for page in report.unknown}:
            print("unknown:", reason)
        found = {drift.mention: (page.path, drift) for page in report.stale for drift in page.drift}
        for path, drift in found.values():
            line = (wiki / path).read_text(encoding="utf-8").split("\n")[drift.line - 1]
            subject = run_git(given.repo, "log", "-1", "--format=%s", drift.commit).text
            print(f"{described(drift)} {subject}\n    {path}: {line.strip()[:200]}")


if __name__ == "__main__":
    main()
