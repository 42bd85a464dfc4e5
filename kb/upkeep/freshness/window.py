"""Which commits of a repo a page's check cannot have seen. On the lookup path."""

import os
import time

from kb.base.clock import day_start, local_day
from kb.base.config import Config
from kb.base.git import run_git
from kb.base.names import PAGE_SUFFIXES, UPDATED_KEYS
from kb.base.places import is_under
from kb.base.repos import Commits, RepoUnknown, commits_since, list_commits, local_folder, repo_git
from kb.results import Page, Record

_BRANCH = "refs/heads/"
_USUAL_MAINS = ("refs/heads/main", "refs/heads/master")
_SETS_UPDATED = f"^[ \"']*({'|'.join(UPDATED_KEYS)})[ \"']*[:=]"


class Window(Record):
    commits: Commits  # in no order, and some of them twice
    doubtful: Commits  # of the check's own day, where its hour is unknown. They count if they cause drift
    start: str | None  # what HEAD was before all those; None if there was nothing
    branches: dict[str, str]  # of the commits that are not merged, by id


class Checkout:
    """A bound repo as it is now. Its `state` changes with any commit or branch, and is empty on a failure."""

    def __init__(self, config: Config, repo: str, seconds: float) -> None:
        self._config, self.repo, self.folder, self._seconds = config, repo, config.repo_path(repo), seconds
        self._deadline = time.monotonic() + seconds
        self._windows: dict[tuple[int, int], Window] = {}
        self._mains: list[str] | None = None
        self.is_own = config.is_checkout  # the pages are its own docs
        self._docs: list[str] = []
        self._last_commits: dict[str, list[str]] | RepoUnknown | None = None
        self._after: dict[str, Window] = {}
        tips = "HEAD", "--branches"
        try:
            lines = self._git("rev-parse", "--is-shallow-repository", *tips, "--symbolic-full-name", "HEAD")
        except RepoUnknown:  # which listing its commits will meet again, and explain better
            lines = ["", "", ""]
        self.state, self._is_shallow = " ".join(lines).strip(), lines[0] == "true"
        self.head, self._branch, self._tips = lines[1], lines[-1], set(lines[1:-1])

    def expect(self, pages: list[Page]) -> None:
        """A repo's own docs are dated in one pass over its history."""
        self._docs = [page.path for page in pages]

    def since_check(self, page: Page, limit: int) -> Window:
        """Raises RepoUnknown."""
        local_folder(self._config, self.repo)
        self._deadline = time.monotonic() + self._seconds
        if self.is_own:
            return self._since_last_commit(page.path, limit)
        if page.updated_at or not page.updated:
            return self._since(page.updated_at + 1 if page.updated_at else 0, limit)
        with_its_day = self._since(day_start(page.updated), limit)
        if not with_its_day.commits:
            return with_its_day
        later = self._since(day_start(page.updated, 1), limit)
        counted = set(later.commits)
        if not (that_day := [commit for commit in with_its_day.commits if commit not in counted]):
            return later
        if moment := _moment_of_check(self._config, page, self._seconds):
            return self._since(moment + 1, limit)
        return Window(
            commits=later.commits, doubtful=that_day, start=with_its_day.start, branches=with_its_day.branches
        )

    def _since_last_commit(self, path: str, limit: int) -> Window:
        """For a doc of this repo. One that was never committed is as new as the code."""
        commit, *parents = self._read_last_commits().get(path) or [self.head, ""]
        if self._is_shallow and not parents:  # where its history was cut, every file seems to be new
            raise RepoUnknown("is a shallow clone, which cannot date its docs: run `git fetch --unshallow`")
        if commit not in self._after:
            later = (
                list_commits(self.folder, (f"{commit}..{self.head}",), limit, self._deadline)
                if commit
                else []
            )
            self._after[commit] = Window(commits=later, doubtful=[], start=commit, branches={})
        return self._after[commit]

    def _read_last_commits(self) -> dict[str, list[str]]:
        """By path, each with its parents."""
        if self._last_commits is None:
            self._last_commits, commit = {}, []
            files = {os.path.relpath(self._config.file(path), self.folder): path for path in self._docs}
            globs = {f":(icase)*{os.path.splitext(file)[1]}" for file in files}
            listing = "log", "-z", "--name-status", "-M100%", "--format=%x01%H %P", "HEAD", "--", *globs
            try:
                fields = os.fsdecode(repo_git(self.folder, listing, self._deadline)) if self.head else ""
            except RepoUnknown as cause:
                self._last_commits = cause
                raise
            for field in filter(None, rest := iter(fields.split("\0"))):
                if field.startswith("\1"):
                    commit = field[1:].split()
                elif field.lstrip().startswith("R"):  # a mere move checks nothing
                    old, new = next(rest), next(rest)
                    files |= {old: files.pop(new)} if new in files else {}
                elif doc := files.get(next(rest)):
                    self._last_commits.setdefault(doc, commit)
        if isinstance(self._last_commits, RepoUnknown):
            raise self._last_commits
        return self._last_commits

    def _since(self, moment: int, limit: int) -> Window:
        if (moment, limit) not in self._windows:
            self._windows[moment, limit] = self._read_window(moment, limit)
        return self._windows[moment, limit]

    def _read_window(self, moment: int, limit: int) -> Window:
        """The commits that were made from that moment on, or that were only then merged."""
        paths = self._without_pages()
        commits = commits_since(self.folder, moment, limit, self._deadline, paths)
        if not self.head:  # it names a branch that is yet to be made
            return Window(commits=commits, doubtful=[], start=self.head, branches={})
        starts = {line: self._tip_before(line, moment) for line in {self._branch, self._main_lines()[0]}}
        if self._is_shallow and not starts[self._branch]:
            raise RepoUnknown(
                "is a shallow clone, with no history from before the check: run `git fetch --unshallow`"
            )
        for line, start in starts.items():
            if start and (line, start) != (self._branch, self.head):
                commits += list_commits(self.folder, (line, f"^{start}"), limit, self._deadline, paths)
        branches = self._unmerged(min(commits)[0]) if commits else {}
        return Window(commits=commits, doubtful=[], start=starts[self._branch], branches=branches)

    def _without_pages(self) -> tuple[str, ...]:
        """A wiki inside the repo is not part of what it describes, or each check would undo the others."""
        real, pages = os.path.realpath(self.folder), self._config.pages
        if real == pages or not is_under(pages, real):
            return ()
        return tuple(f":(exclude,icase){os.path.relpath(pages, real)}/*{suffix}" for suffix in PAGE_SUFFIXES)

    def _tip_before(self, line: str, moment: int) -> str | None:
        """Merge commits say when their work came in. Only the reflog knows that of a fast-forward."""
        if moment <= 0:
            return None
        last = "rev-list", "-1", f"--min-age={moment - 1}"
        dated = self._git(*last, "--first-parent", line, "--")
        logged = self._git(*last, "--walk-reflogs", line, "--") if dated and line.startswith(_BRANCH) else []
        if logged and logged != dated:
            dated = self._git("merge-base", *dated, *logged) or dated
        return dated[0] if dated else None

    def _main_lines(self) -> list[str]:
        """The branch that work is merged into, then its twin on the remote."""
        if self._mains is None and len(self._tips) == 1:
            self._mains = [self._branch]
        if self._mains is None:
            refs = self._git("for-each-ref", "--format=%(refname) %(symref)", _BRANCH, "refs/remotes/*/HEAD")
            targets = {ref: target for ref, _, target in (line.partition(" ") for line in refs)}
            remote = [target for target in targets.values() if target.startswith("refs/remotes/")]
            named = [_BRANCH + target.split("/", 3)[-1] for target in remote]
            local = next((ref for ref in (*named, *_USUAL_MAINS) if ref in targets), self._branch)
            self._mains = [local, *remote]
        return self._mains

    def _unmerged(self, oldest: int) -> dict[str, str]:
        if len(self._tips) == 1:
            return {}
        listing = "log", "--format=%H %S", f"--max-age={oldest}", "--branches", "HEAD"
        lines = self._git(*listing, "--not", *self._main_lines(), "--")
        return {id: branch for id, _, branch in (line.partition(" ") for line in lines)}

    def _git(self, *arguments: str) -> list[str]:
        return repo_git(self.folder, arguments, self._deadline).decode("utf-8", "replace").splitlines()


def _moment_of_check(config: Config, page: Page, seconds: float) -> int | None:
    """When `updated` was committed, or else the file saved, if that was on its day."""
    folder, name = os.path.split(config.file(page.real))
    search = "--format=%at", "-s", "--no-textconv", "--no-ext-diff", "--follow", "-i", f"-G{_SETS_UPDATED}"
    committed = run_git(folder, "log", "-1", *search, "--", name, timeout=seconds).text
    moment = int(committed) if committed.isdigit() else 0
    if local_day(moment) < (page.updated or ""):  # it is not committed
        try:
            moment = int(os.stat(config.file(page.real)).st_mtime)
        except OSError:
            return None
    return moment if local_day(moment) == page.updated else None
