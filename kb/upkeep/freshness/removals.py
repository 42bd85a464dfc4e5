"""Finding in a repo's history when files and symbols went, and what they became."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from kb.base.places import is_under
from kb.base.repos import repo_git
from kb.upkeep.freshness.symbols import NOT_CODE, SAMPLES, is_comment, removed_definitions, symbol_of

Removal = tuple[str, str | None]  # the commit that took a name away, and the name now
_MOST_COMMITS = 3000
_MOST_RENAMINGS = 3  # of one symbol
_FEW = 3  # so many uses may all be in comments
_HEADER = "--format=%x01%ct %H"


@dataclass(frozen=True)
class _FileEvent:
    moment: int
    commit: str
    old: str
    new: str | None


class History:
    """From the earliest of `starts` to `head`. Paths start at the folder, which may be a part of a repo."""

    def __init__(self, folder: str, head: str, starts: set[str | None], deadline: float) -> None:
        self._folder, self._head, self._deadline = folder, head, deadline
        self._since = {start: dict.fromkeys(self._list(start)) for start in starts}
        self._changed: dict[str, set[str]] = {}

    def since(self, start: str | None) -> Collection[str]:
        return self._since[start]

    def changed_files(self, names: set[str], start: str | None) -> set[str]:
        """The names of files that are still there, but not as they were."""
        if start is None:
            return set()
        if start not in self._changed:
            edited = "diff-tree", "-r", "-z", "--name-only", "--relative", "--diff-filter=M"
            self._changed[start] = set(self._git(*edited, start, self._head).split("\0"))
        paths = {name: path for name in names if (path := self._path_of(name))}
        return {
            name
            for name, (path, is_whole) in paths.items()
            if (path if is_whole or path in self._paths else self._endings.get(path)) in self._changed[start]
        }

    def removals(self, names: set[str]) -> Iterator[tuple[str, Removal]]:
        """The names that a commit took away. Files come first, in case RepoUnknown follows."""
        found: dict[str, Removal] = {}
        by_end: dict[str, str] = {}
        for name in names:
            if (missing := self.missing_path(name)) and (old := self.former_path(name, *missing)):
                found[name] = self.fate_of(old)[1:]
                by_end |= {name: missing[0]} if old != missing[0] else {}
        spoken_of = self.in_use(set(by_end.values()))
        found = {name: removal for name, removal in found.items() if by_end.get(name) not in spoken_of}
        yield from found.items()
        symbols = {name: symbol for name in names - found.keys() if (symbol := symbol_of(name))}
        gone = self.gone_symbols(set(symbols.values()))
        yield from ((name, gone[symbol][1:]) for name, symbol in symbols.items() if symbol in gone)

    def _path_of(self, name: str) -> tuple[str, bool] | None:
        """The path that a name may mean, and whether it must be all of a path."""
        path, is_whole = name, name.startswith(("/", "~", "./"))
        if name.startswith("//"):
            project, _, path = name[2:].partition("//")
            if not self._is_hosted_as(project):
                return None
            path = os.path.relpath("/" + path, "/" + self._git("rev-parse", "--show-prefix").strip())
        elif name.startswith(("/", "~")):
            path = os.path.relpath(os.path.realpath(os.path.expanduser(name)), os.path.realpath(self._folder))
        elif "/" not in name and "." not in name and not name.endswith("file"):  # as Makefile
            return None
        return posixpath.normpath(path), is_whole

    def missing_path(self, name: str) -> tuple[str, bool] | None:
        if not (meant := self._path_of(name)):
            return None
        path, is_whole = meant
        is_there = os.path.lexists(os.path.join(self._folder, path))  # ignored by git, perhaps
        if path.startswith("../") or is_there or path in (self._paths if is_whole else self._endings):
            return None
        return path, is_whole

    def former_path(self, name: str, path: str, is_whole: bool) -> str | None:
        olds = self._former.get(path, set())
        if "/" not in name and not is_whole:  # `.cache` could be anything, so it takes a file of that name
            olds = olds & self._former_files
        if path in olds or is_whole:
            return path if path in olds else None
        fates = {old: self.fate_of(old) for old in olds}
        is_one_file = len({now or old for old, (_, _, now) in fates.items()}) == 1  # moved, then renamed
        return (
            max(fates, key=lambda old: fates[old][0])
            if is_one_file and not any(map(SAMPLES.search, olds))
            else None
        )

    def fate_of(self, old: str) -> tuple[int, str, str | None]:
        """Of a file, or of a folder: that follows most of its files."""
        last = {event.old: n for n, event in enumerate(self._events) if is_under(event.old, old)}
        places: Counter[str | None] = Counter()
        for file, number in last.items():
            now, within = self._followed(number), file[len(old) :]
            places[now.removesuffix(within) if now and now.endswith(within) else None] += 1
        events = [self._events[number] for number in sorted(last.values(), reverse=True)]
        commit = Counter(event.commit for event in events).most_common(1)[0][0]
        return events[0].moment, commit, places.most_common(1)[0][0]

    def in_use(self, words: set[str]) -> set[str]:
        """Those that the code still has, outside its comments."""
        counts = Counter(self._grep(words, "--only-matching"))
        rare = {word for word in words if 0 < counts[word] <= _FEW}
        code = "\n".join(line for line in self._grep(rare) if not is_comment(line))
        return {word for word in words if counts[word] > _FEW or (word in rare and word in code)}

    def gone_symbols(
        self, symbols: set[str], renamings: int = _MOST_RENAMINGS
    ) -> dict[str, tuple[int, str, str | None]]:
        if not (missing := symbols - self.in_use(symbols)):
            return {}
        found: dict[str, tuple[int, str, str | None]] = {}
        wanted = "-G" + _any_of(missing)
        for moment, commit, patch in self._changes(
            "-p", "-U0", "--no-textconv", wanted, "--", ".", *NOT_CODE
        ):
            found |= {old: (moment, commit, new) for old, new in removed_definitions(patch, missing)}
        successors = {new for _, _, new in found.values() if new}
        later = self.gone_symbols(successors, renamings - 1) if renamings and successors else {}
        return {
            old: (moment, commit, later[new][2] if new in later else new)
            for old, (moment, commit, new) in found.items()
        }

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
    def _paths(self) -> set[str]:
        return set(self._git("ls-tree", "-r", "-t", "-z", "--name-only", self._head).split("\0"))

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
        for event in self._events:
            path = event.old
            while path and path not in self._paths:
                for ending in _endings(path):
                    former[ending].add(path)
                path = posixpath.dirname(path)
        return former

    @cached_property
    def _former_files(self) -> set[str]:
        return {event.old for event in self._events}

    @cached_property
    def _events(self) -> list[_FileEvent]:
        events = []
        for moment, commit, listing in self._changes("-z", "--name-status", "--diff-filter=DR"):
            fields = iter(listing.lstrip("\n").split("\0"))
            for status in filter(None, fields):
                old = next(fields)
                events.append(_FileEvent(moment, commit, old, next(fields) if status[0] == "R" else None))
        return events

    @cached_property
    def _commits(self) -> bytes:
        return "".join(f"{id}\n" for id in max(self._since.values(), key=len)).encode()

    def _list(self, start: str | None) -> list[str]:
        span = f"{start}..{self._head}" if start else self._head
        return self._git(
            "rev-list", "--no-merges", "--topo-order", "--reverse", f"-{_MOST_COMMITS}", span
        ).split()

    def _changes(self, *options: str) -> Iterator[tuple[int, str, str]]:
        """Oldest first. diff-tree is plumbing, which runs none of the repo's own diff programs."""
        output = self._git(
            "diff-tree", "--stdin", "-r", "-M", "--relative", _HEADER, *options, stdin=self._commits
        )
        parts = re.split(r"(?:^|(?<=[\n\0]))\x01(\d+) ([0-9a-f]{40,})[\n\0]", output)
        return zip(map(int, parts[1::3]), parts[2::3], parts[3::3], strict=True)

    def _grep(self, words: set[str], *options: str) -> list[str]:
        if not words:
            return []
        flags = "-I", "-h", "-w", "-E", "--no-line-number", "--no-column", "-f", "-"
        patterns = os.fsencode(_any_of(words))  # as separate patterns, each would cost a pass over the code
        return self._git(
            "grep", *flags, *options, self._head, "--", ".", *NOT_CODE, stdin=patterns
        ).splitlines()

    def _git(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(repo_git(self._folder, arguments, self._deadline, stdin=stdin))


def _any_of(words: set[str]) -> str:
    """As an extended regular expression."""
    return "|".join(re.sub(r"[][\\.*+?{}()|^$]", r"\\\g<0>", word) for word in sorted(words))


def _endings(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.partition("/")[2]
