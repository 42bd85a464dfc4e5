"""Which of the files and folders that pages name were edited, moved or deleted."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from kb.base.places import is_under
from kb.base.repos import RepoUnknown
from kb.pages.code_names import VERSION_MARK, WORD_MARK
from kb.upkeep.freshness.history import SAMPLES, History, Removal

_MODULE = re.compile(r"[a-z_]\w*(?:\.[a-z_]\w*)+")


@dataclass(frozen=True)
class _FileEvent:
    commit: str
    old: str
    new: str | None


class Files:
    def __init__(self, history: History) -> None:
        self._history, self._folder, self._git = history, history.folder, history.git
        self._edited: dict[str, set[str]] = {}

    def edited(self, names: set[str], start: str | None) -> set[str]:
        """The names of files that are still there, but not as they were at `start`."""
        if start is None:
            return set()
        if start not in self._edited:
            listing = "diff-tree", "-r", "-z", "--name-only", "--relative", "--diff-filter=M"
            self._edited[start] = set(self._git(*listing, start, self._history.head).split("\0"))
        paths = {name: path for name in names if (path := self._path_of(name))}
        return {
            name
            for name, (path, is_whole) in paths.items()
            if (path if is_whole or path in self._paths else self._endings.get(path)) in self._edited[start]
        }

    def removals(self, names: set[str]) -> dict[str, Removal]:
        found: dict[str, Removal] = {}
        unsure: dict[str, str] = {}  # the code may still make such a file, or look for a user's
        for name in names:
            if (missing := self._missing_path(name)) and (old := self._former_path(name, *missing)):
                found[name] = self._fate_of(old)
                if old != missing[0] or not (name.startswith(("/", "~")) or found[name][1]):
                    unsure[name] = missing[0]
            elif old := self._former_module(name):
                found[name] = self._fate_of(old)
        code = "\n".join(self._history.lines_with(set(unsure.values()), "-w"))
        deleted = {
            name: path[0] for name in found if not found[name][1] and (path := self._missing_path(name))
        }
        built = self._ignored(set(deleted.values()))
        return {
            name: removal
            for name, removal in found.items()
            if unsure.get(name, "\0") not in code and deleted.get(name) not in built
        }

    def _ignored(self, paths: set[str]) -> set[str]:
        """A file that left the repo for its .gitignore is now made by a build."""
        with suppress(RepoUnknown):  # none is, or the repo is bare
            if paths:
                listing = self._git("check-ignore", "-z", "--stdin", "--no-index", stdin="\0".join(paths))
                return set(listing.split("\0"))
        return set()

    def _path_of(self, name: str) -> tuple[str, bool] | None:
        """The path that a name may mean, and whether it must be all of a path."""
        path, is_whole = name, name.startswith(("/", "~", "./"))
        if name.startswith((WORD_MARK, VERSION_MARK)):
            return None
        if name.startswith("//"):
            project, _, path = name[2:].partition("//")
            if not self._is_hosted_as(project):
                return None
            path = os.path.relpath("/" + path, "/" + self._prefix)
        elif name.startswith(("/", "~")):
            path = os.path.relpath(os.path.realpath(os.path.expanduser(name)), os.path.realpath(self._folder))
        elif "/" not in name and "." not in name and not name.endswith("file"):  # as Makefile
            return None
        return posixpath.normpath(path), is_whole

    def _missing_path(self, name: str) -> tuple[str, bool] | None:
        if not (meant := self._path_of(name)):
            return None
        path, is_whole = meant
        is_there = os.path.lexists(os.path.join(self._folder, path))  # ignored by git, perhaps
        if path.startswith("../") or is_there or path in (self._paths if is_whole else self._endings):
            return None
        return meant

    def _former_path(self, name: str, path: str, is_whole: bool) -> str | None:
        olds = self._former.get(path, set())
        if "/" not in name and not is_whole:  # `.cache` could be anything, so it takes a file of that name
            olds = olds & self._last_events.keys()
        if path in olds or is_whole:
            return path if path in olds else None
        is_one_file = len({self._fate_of(old)[1] or old for old in olds}) == 1  # moved, then renamed
        if not is_one_file or any(map(SAMPLES.search, olds)):
            return None
        return max(sorted(olds), key=lambda old: self._last_events.get(old, 0))

    def _former_module(self, name: str) -> str | None:
        """Python's `atlas.jobs` is a file, or a folder with an `__init__.py`."""
        path = name.replace(".", "/")
        if not _MODULE.fullmatch(name) or path in self._endings or f"{path}.py" in self._endings:
            return None
        olds = (self._former_path(file, file, False) for file in (f"{path}.py", f"{path}/__init__.py"))
        return next(filter(None, olds), None)

    def _fate_of(self, old: str) -> Removal:
        """Of a file, or of a folder: that follows most of its files."""
        last = {file: number for file, number in self._last_events.items() if is_under(file, old)}
        places: Counter[str | None] = Counter()
        for file, number in last.items():
            now, within = self._followed(number), file[len(old) :]
            places[now.removesuffix(within) if now and now.endswith(within) else None] += 1
        commits = Counter(self._events[number].commit for number in sorted(last.values(), reverse=True))
        return commits.most_common(1)[0][0], places.most_common(1)[0][0]

    def _followed(self, number: int) -> str | None:
        path = self._events[number].new
        for event in self._events[number + 1 :]:
            if event.old == path:
                path = event.new
        return path if path in self._paths else None

    def _is_hosted_as(self, project: str) -> bool:
        remotes = [line.split()[1] for line in self._remotes.splitlines() if len(line.split()) > 1]
        if not remotes:
            return posixpath.basename(project) == os.path.basename(self._folder)
        return any(url.lower().rstrip("/").removesuffix(".git").endswith(project.lower()) for url in remotes)

    @cached_property
    def _remotes(self) -> str:
        return self._git("remote", "-v")

    @cached_property
    def _prefix(self) -> str:
        return self._git("rev-parse", "--show-prefix").strip()

    @cached_property
    def _paths(self) -> set[str]:
        return set(self._git("ls-tree", "-r", "-t", "-z", "--name-only", self._history.head).split("\0"))

    @cached_property
    def _endings(self) -> dict[str, str | None]:
        """Each with its path, unless there are several."""
        endings: dict[str, str | None] = {}
        for path in self._paths:
            for ending in _endings(path):
                endings[ending] = None if ending in endings else path
        return endings

    @cached_property
    def _former(self) -> dict[str, set[str]]:
        """The files and folders that are gone, by each ending of their paths."""
        former = defaultdict(set)
        for path in self._last_events:
            while path and path not in self._paths:
                for ending in _endings(path):
                    former[ending].add(path)
                path = posixpath.dirname(path)
        return former

    @cached_property
    def _last_events(self) -> dict[str, int]:
        return {event.old: number for number, event in enumerate(self._events)}

    @cached_property
    def _events(self) -> list[_FileEvent]:
        events = []
        for commit, listing in self._history.changes("-z", "--name-status", "--diff-filter=DR"):
            fields = iter(listing.lstrip("\n").split("\0"))
            for status in filter(None, fields):
                old = next(fields)
                events.append(_FileEvent(commit, old, next(fields) if status[0] == "R" else None))
        return events


def _endings(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.partition("/")[2]
