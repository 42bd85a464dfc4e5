#!/usr/bin/env python3
"""Replays a repo from START to END against its Markdown docs as they were at START, and scores the drift.

The truth comes from the repo's history alone, with none of kb's rules. A line was corrected for a rename or
removal if it holds a name which the maintainers had taken out of that doc by END, and which was
- a file or folder at START, and none at END; or
- a word of the code at START that, by END, is gone from the code, or from every doc and half its places; or
- a version in a manifest at START, and in none at END.
A name is a word that looks like code, or all of a code span. Tests and examples are not the code.
Docs that were deleted have no corrections.

A mark is confirmed if it is on such a line, or the maintainers ever took its name out of the doc.
The others are listed to be read, since maintainers miss some.
"""

import argparse
import os
import posixpath
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from kb import Wiki
from kb.base.repos import repo_git
from kb.pages.front_matter import read_front_matter

_DOC = re.compile(r"\.mdx?$")
_TELLS_OF_THE_PAST = re.compile(r"change-?log|changes|history|news|release|migrat|upgrad|blog|archive", re.I)
_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|testdata|e2e|fixtures?|snapshots?|vendor)[/_.-]", re.I)
_NOT_CODE = re.compile(
    r"\.(?:mdx?|rst|txt|lock|sum|svg|snap|jsonl|ipynb|map)$|-lock\.|(?:^|/)(?:doc|example)s?/"
)
_MANIFEST = re.compile(r"(?:^|/)(?:package\.json|pyproject\.toml|Cargo\.toml|go\.mod|requirements.*\.txt)$")
_WORD = re.compile(r"(?<![\w-])--[a-z][\w-]*|[A-Za-z_]\w+")
_DASHED = re.compile(r"[A-Za-z]\w*(?:-\w+)+")
_LIKE_CODE = re.compile(r"^--|[a-z][A-Z]|[A-Za-z]_[A-Za-z]")
_PATH = re.compile(r"[\w.@-]+(?:/[\w.@-]*\w)+|[\w-]*\.[A-Za-z][\w.]*\w")
_VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+)+")
_ADDRESS = re.compile(r"https?://\S+?/(?:blob|tree)/(?:main|master)/|https?://[^\s)]+")
_LINK = re.compile(r"\]\((?![a-z]+:|[/#])([^)\s#]+)[^)]*\)")
_TO_A_DOC = re.compile(r"(?:\[[^\]]*)?\]\([^)#]*(?:\.mdx?(?:#[^)]*)?|#[^)]*)\)")  # `kb lint` checks those
_HEADER_LINES = 4


@dataclass
class Snapshot:
    commit: str
    docs: dict[str, str]
    paths: set[str]  # of files and folders, and each of their endings
    words: Counter[str]
    versions: set[str]


def git(repo: str | Path, *arguments: str, stdin: str = "") -> bytes:
    return repo_git(str(repo), arguments, time.monotonic() + 600, stdin.encode())


def text_files(repo: str, commit: str) -> Iterator[tuple[str, str]]:
    """Each with its path. Tests are left out."""
    entries = [each.split(None, 3) for each in git(repo, "ls-tree", "-rz", commit).decode().split("\0")[:-1]]
    blobs = {path: id for _, kind, id, path in entries if kind == "blob" and not _TEST.search(path)}
    stream = BytesIO(git(repo, "cat-file", "--batch", stdin="\n".join(blobs.values())))
    for path in blobs:
        size = stream.readline().split()[-1]
        if size.isdigit() and b"\0" not in (data := stream.read(int(size) + 1)):
            yield path, data.decode("utf-8", "replace").replace("\r\n", "\n")


def snapshot(repo: str, day: str) -> Snapshot:
    commit = git(repo, "rev-list", "-1", "--first-parent", f"--before={day} 00:00", "HEAD").decode().strip()
    found = Snapshot(commit, {}, set(), Counter(), set())
    for path in git(repo, "ls-tree", "-rtz", "--name-only", commit).decode().split("\0"):
        found.paths.update(path.split("/", depth)[-1] for depth in range(path.count("/") + 1))
    for path, text in text_files(repo, commit):
        if _DOC.search(path) and not _TELLS_OF_THE_PAST.search(path):
            found.docs[path] = text[read_front_matter(text).end :]
        if _MANIFEST.search(path):
            found.versions.update(_VERSION.findall(text))
        if _MANIFEST.search(path) or not _NOT_CODE.search(path):
            found.words.update(_WORD.findall(text) + _DASHED.findall(text))
    return found


def has(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))


def later_docs(repo: str, start: Snapshot, later: Snapshot) -> dict[str, str]:
    """By their paths at the start."""
    listing = (
        git(
            repo,
            "diff-tree",
            "-r",
            "-M",
            "-l0",
            "--name-status",
            start.commit,
            later.commit,
            "--",
            "*.md",
            "*.mdx",
        )
        .decode()
        .strip()
    )
    moved = dict(line.split("\t")[1:] for line in listing.splitlines() if line.startswith("R"))
    return {path: later.docs[now] for path in start.docs if (now := moved.get(path, path)) in later.docs}


def corrected_lines(repo: str, start: Snapshot, end: Snapshot) -> dict[tuple[str, int], tuple[str, str]]:
    """Each with the kind of its name, and the name."""
    found, every_doc = {}, "\n".join(end.docs.values())

    def kind_of_word(word: str) -> str | None:
        if start.words[word] and not end.words[word]:
            return "word"
        lingers = 0 < 2 * end.words[word] <= start.words[word] and not has(every_doc, word)
        return "lingering word" if lingers else None

    for path, later in later_docs(repo, start, end).items():
        kept = set(later.split("\n"))
        for number, line in enumerate(start.docs[path].split("\n"), 1):
            if line in kept:
                continue
            line = _TO_A_DOC.sub(" ", _ADDRESS.sub(" ", line))
            words = [
                *filter(_LIKE_CODE.search, _WORD.findall(line)),
                *re.findall(r"`([\w-]+)(?:\(\))?`", line),
            ]
            files = [re.sub(r"^(?:\.+/)+", "", file) for file in _PATH.findall(line)]
            names = [("path", file) for file in files if file in start.paths and file not in end.paths]
            names += [(kind_of_word(word), word) for word in words]
            names += [("version", v) for v in _VERSION.findall(line) if v in start.versions - end.versions]
            for kind, name in names:
                if kind and not has(later, name):
                    found.setdefault((path, number), (kind, name))
    return found


def marked_lines(repo: str, start: Snapshot, end: Snapshot, day: str) -> dict[tuple[str, int], list]:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("CACHE", "DATA", "CONFIG")}
        clone, wiki = Path(scratch, "repo"), Path(scratch, "wiki")
        git(scratch, "init", "-q", str(clone))
        objects = git(repo, "rev-parse", "--path-format=absolute", "--git-path", "objects").decode().strip()
        (clone / ".git/objects/info/alternates").write_text(objects)
        git(clone, "update-ref", "HEAD", end.commit)
        if origin := git(repo, "config", "remote.origin.url").decode().strip():
            git(clone, "remote", "add", "origin", origin)
        pages = {f"{number}/{posixpath.basename(path)}": path for number, path in enumerate(start.docs)}
        for page, path in pages.items():
            into_repo = rf"](../../repo/{posixpath.dirname(path)}/\1)"
            body = _LINK.sub(
                lambda link, to=into_repo: link[0] if _DOC.search(link[1]) else link.expand(to),
                start.docs[path],
            )
            (wiki / page).parent.mkdir(parents=True)
            (wiki / page).write_text(f"---\nrepo: {clone}\nupdated: {day}T00:00:01\n---\n{body}", "utf-8")
        began = time.monotonic()
        report = Wiki(wiki).stale()
        print(f"kb indexed and judged {len(pages)} docs in {time.monotonic() - began:.0f} s")
    for reason in {page.reason for page in report.unknown}:
        print("unknown:", reason)
    found = {}
    for page in report.stale:
        for drift in page.drift:
            found.setdefault((pages[page.path], drift.line - _HEADER_LINES), []).append(drift)
    return found


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repo", type=os.path.abspath)
    parser.add_argument("start", help="a day")
    parser.add_argument("end", help="a day")
    parser.add_argument("--all", action="store_true", help="also list confirmed marks, and missed lines")
    given = parser.parse_args()
    start, end, newest = (snapshot(given.repo, day) for day in (given.start, given.end, "2099-01-01"))
    truth, marks = corrected_lines(given.repo, start, end), marked_lines(given.repo, start, end, given.start)
    versions = [later_docs(given.repo, start, later) for later in (end, newest)]

    def is_confirmed(place: tuple[str, int]) -> bool:
        texts = [docs[place[0]] for docs in versions if place[0] in docs]
        # A link that was pointed at the clone, or a version, is not spelled as in the doc.
        names = [drift.mention for drift in marks[place] if drift.mention in start.docs[place[0]]]
        return place in truth or any(name not in text for name in names for text in texts)

    def show(label: str, place: tuple[str, int], what: str) -> None:
        line = start.docs[place[0]].split("\n")[place[1] - 1].strip()
        print(f"{label}\t{what}\t{place[0]}:{place[1]}\t{line[:200]}")

    confirmed = set(filter(is_confirmed, marks))
    for place, drifts in marks.items():
        if given.all or place not in confirmed:
            show("confirmed" if place in confirmed else "to read", place, "; ".join(map(str, drifts)))
    for place in truth if given.all else ():
        if place not in marks:
            show("missed", place, ": ".join(truth[place]))
    for kind, total in Counter(kind for kind, _ in truth.values()).most_common():
        print(f"  {kind}: {share(sum(truth[place][0] == kind for place in truth.keys() & marks), total)}")
    print(f"corrected lines that are marked: {share(len(truth.keys() & marks), len(truth))}")
    print(f"marked lines that maintainers confirmed: {share(len(confirmed), len(marks))}")


if __name__ == "__main__":
    main()
