"""A stretch of a repo's history, and its code at the end of it, as git tells them."""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from kb.base.repos import RepoUnknown, repo_git

Removal = tuple[str, str | None]  # the commit that took a name away, and the name now

_MOST_COMMITS = 3000
_AT_ONCE = 100  # commits, whose patches are in memory together
_MOST_UNREADABLE = 20
_PROSE_AND_DATA = (
    "*.md *.mdx *.markdown *.rst *.txt *.adoc *.lock *-lock.* *.sum *.min.js *.map *.svg *.snap changelog*"
    " *.jsonl *.csv *.log *.ipynb"
)
_TEST_FOLDERS = "test tests __tests__ testdata fixtures e2e".split()
_TEST_FILES = "test_*.* *_test.* *_tests.* *.test.* *.spec.* *_spec.rb".split()
NO_TESTS = [f":(exclude,glob)**/{glob}" for glob in (*(f"{each}/**" for each in _TEST_FOLDERS), *_TEST_FILES)]
CODE = [".", *(f":(exclude,icase){glob}" for glob in _PROSE_AND_DATA.split()), *NO_TESTS]
# Their files stand for a user's own, and only use what the project defines.
SAMPLES = re.compile(
    r"(?:^|/)_*(?:test|spec|fixture|example|sample|demo|playground|template|vendor)[\w-]*/|[._]test\.", re.I
)
_COMMENT = re.compile(r"\s*(?:#(?!\s*define|\[)|//|/\*|\*\s|--\s|<!--)")
_HUNK = re.compile(r"(?=\n)((?:\n .*+){0,2})(?=\n[-+])((?:\n-.*)*)(?:\n\\.*)?((?:\n\+.*)*)")


@dataclass(frozen=True)
class Hunk:
    """Its lines, but for comments."""

    above: list[str]
    removed: list[str]
    added: list[str]


class History:
    """From the earliest of `starts` to `head`. Paths start at the folder, which may be a part of a repo."""

    def __init__(self, folder: str, head: str, starts: set[str | None], deadline: float) -> None:
        self.folder, self.head, self._deadline = folder, head, deadline
        self._since = {start: dict.fromkeys(self._list(start)) for start in starts}
        self.unreadable: list[RepoUnknown] = []  # about commits that were passed over

    def since(self, start: str | None) -> Collection[str]:
        return self._since[start]

    def _list(self, start: str | None) -> list[str]:
        order = "--no-merges", "--topo-order", "--reverse", f"--max-count={_MOST_COMMITS}"
        return self.git("rev-list", *order, f"{start}..{self.head}" if start else self.head).split()

    def changes(self, *options: str) -> Iterator[tuple[str, str]]:
        """Each commit with its diff, oldest first."""
        longest_first = sorted(self._since.values(), key=len, reverse=True)
        commits = list(dict.fromkeys(commit for each in longest_first for commit in each))
        for first in range(0, len(commits), _AT_ONCE):
            yield from self._changes(commits[first : first + _AT_ONCE], options)

    def _changes(self, commits: list[str], options: Sequence[str]) -> list[tuple[str, str]]:
        """diff-tree is plumbing, which runs none of the repo's own diff programs."""
        command = "diff-tree", "--stdin", "-r", "-M", "--relative", "--format=%x01%H", *options
        try:
            output = self.git(*command, stdin="".join(f"{commit}\n" for commit in commits))
        except RepoUnknown as cause:  # a partial clone may lack a few large files
            if "unable to read" not in str(cause) or len(self.unreadable) == _MOST_UNREADABLE:
                raise
            if half := len(commits) // 2:
                return self._changes(commits[:half], options) + self._changes(commits[half:], options)
            if "-M100%" not in options:  # which reads no file
                return self._changes(commits, ("-M100%", *options))
            self.unreadable.append(cause)
            return []
        parts = re.split(r"\x01(?<![^\n\0]\x01)([0-9a-f]{40,})[\n\0]", output)
        return list(zip(parts[1::2], parts[2::2], strict=True))

    def patches(self, pathspecs: Sequence[str]) -> Iterator[tuple[str, list[Hunk]]]:
        """Each commit with its hunks, but for those in samples."""
        for commit, patch in self.changes("-p", "-U2", "--no-textconv", "--", *pathspecs):
            if time.monotonic() > self._deadline:
                raise RepoUnknown("has more changes than there was time to read")
            files = (file.partition("\n@@ ") for file in f"\n{patch}".split("\ndiff --git "))
            own = (body for header, _, body in files if not SAMPLES.search(header.partition("\n")[0]))
            yield commit, [Hunk(*map(_code_lines, hunk)) for body in own for hunk in _HUNK.findall(body)]

    def lines_with(self, words: Iterable[str], *options: str) -> list[str]:
        """Of the code."""
        # As separate patterns, each would cost a pass over it.
        any_of = "|".join(re.sub(r"[][\\.*+?{}()|^$]", r"\\\g<0>", word) for word in sorted(words))
        return self.lines_of(CODE, any_of, *options) if any_of else []

    def lines_of(self, pathspecs: Sequence[str], pattern: str = ".", *options: str) -> list[str]:
        """At `head`, but for comments."""
        flags = "-I", "-h", "-E", "--no-line-number", "--no-column", "-f", "-", *options
        lines = self.git("grep", *flags, self.head, "--", *pathspecs, stdin=pattern).split("\n")
        return [line for line in dict.fromkeys(lines) if not _COMMENT.match(line)]

    def git(self, *arguments: str, stdin: str = "") -> str:
        return os.fsdecode(repo_git(self.folder, arguments, self._deadline, os.fsencode(stdin)))


def _code_lines(signed: str) -> list[str]:
    return [line[1:500] for line in signed.split("\n")[1:] if not _COMMENT.match(line, 1)]
