"""Which files of a git checkout are its own prose: none that is ignored, vendored or only there for tests."""

import os
import re
import time

from kb.base.config import Config, find_wiki
from kb.base.files import is_settled
from kb.base.names import PAGE_SUFFIXES, RST
from kb.base.places import SETTINGS_FILE, config_home, is_under
from kb.base.worktrees import common_git_dir
from kb.errors import KbError
from kb.pages.globs import Globs
from kb.pages.ignored import IgnoreFiles, ignored_by_git, ignored_paths, rule_lines

# For each folder: the times of it and its rules, the names in it that may matter, and those of them that do.
Folders = dict[str, tuple[dict[str, int], list[str], list[str]]]

_ATTRIBUTES = ".gitattributes"
_RULES = (".gitignore", _ATTRIBUTES, SETTINGS_FILE)
_NOT_ITS_OWN = {".git", "pyvenv.cfg"}  # in a folder that is another repo, or a Python environment
_FOREIGN = frozenset(
    """node_modules bower_components site-packages vendor vendored _vendor third_party third-party thirdparty
    3rdparty _build _site _static _templates __pycache__""".split()
)
# Outside the docs, where any of these may be a subject.
_NO_PROSE = frozenset(
    """fixtures __fixtures__ fixture testdata test-data test_data test-fixtures __snapshots__ snapshots dist
    generated __generated__ pods extern""".split()
)
_ONLY_README = frozenset("test tests __tests__ testsuite e2e build".split())  # the rest is input or output
_HIDDEN_WITH_DOCS = (".github", ".gitlab", ".claude")
_OPEN_ANYWAY = ("docs", "rules", "instructions")  # in one of the folders above
_DOCS_FOLDER = re.compile(r"(?:^|/)(?:docs?|documentation|content|website|manual|guides?)/", re.IGNORECASE)
_UNREAD = (".adoc", ".asciidoc", ".org", ".textile", ".rdoc", ".pod", ".texi", ".qmd", ".rmd", ".mediawiki")
_UNREAD_IN_DOCS = (".txt", ".html", ".tex", ".ipynb", ".pdf", ".docx", ".sgml")
_USUAL_NAME = re.compile(r"(?:readme|install|news|changes|changelog|contributing|hacking|faq)(?:\.txt)?")
_NEVER_PROSE = re.compile(
    r"\.|(?:requirements|constraints|robots|cmakelists).*\.txt|(?:pull_request|issue)_template\."
)
_LINGUIST = re.compile(r"(\S+)\s.*?(-?)linguist-(?:vendored|generated)(=false)?")
_HIDES_STATISTICS = re.compile(r"[/*]*(?:\.\w+|docs?[/*]*)?")  # so people shape a host's chart of languages


class Walk:
    """Only the folders that have `changed` since the `earlier` walk are read."""

    def __init__(self, config: Config, earlier: Folders, changed: set[str]) -> None:
        self._config, self._excluded = config, Globs(config.settings["exclude"]).match
        if any(not path.endswith("/") for path in changed) or not self._walk(earlier, changed):
            self._walk({}, set())

    def _walk(self, earlier: Folders, changed: set[str]) -> bool:
        """False where a file of rules has come or gone, which bears on all below it."""
        self.folders: Folders = {}
        self.times: dict[str, int] = {}  # by path, of all that decides the listing
        self.docs: list[str] = []
        self.unread: list[str] = []
        level = [""]
        while level:
            new = []
            for prefix in level:
                known = earlier.get(prefix)
                if known and changed.isdisjoint(known[0]):
                    self.folders[prefix] = known
                    continue
                times, names = self._read(prefix)
                if known and times.keys() != known[0].keys():
                    return False
                self.folders[prefix] = times, names, known[2] if known and names == known[1] else []
                new += [] if known and names == known[1] else [prefix]
            self._keep_own(new)
            paths = [prefix + name for prefix in level for name in self.folders[prefix][2]]
            for prefix in level:
                self.times |= self.folders[prefix][0]
            level = [path for path in paths if path[-1] == "/"]
            for path in (path for path in paths if path[-1] != "/"):
                (self.docs if _is_read(path) else self.unread).append(path)
        return True

    def _read(self, prefix: str) -> tuple[dict[str, int], list[str]]:
        config = self._config
        folder = f"{config.pages}/{prefix}"
        times = {prefix or "./": _change_time(folder)}
        try:
            entries = list(os.scandir(folder))
        except OSError:
            return times, []
        if prefix and not _NOT_ITS_OWN.isdisjoint(entry.name for entry in entries):
            return times, []
        rules = [prefix + entry.name for entry in entries if entry.name in _RULES]
        if not prefix:
            rules += [f"{common_git_dir(config.root)}/info/exclude", f"{config_home()}/git/ignore"]
        times |= {path: _change_time(config.file(path)) for path in rules}
        own_name, is_in_docs = os.path.basename(prefix[:-1]).lower(), bool(_DOCS_FOLDER.search(prefix))
        only_readme = own_name in _ONLY_README and not is_in_docs
        is_wikis = bool(config.wiki_inside and is_under(folder[:-1], config.wiki_inside))
        names = []
        for entry in entries:
            name = entry.name.lower()
            if entry.is_dir(follow_symlinks=False):
                is_closed = (only_readme or own_name in _HIDDEN_WITH_DOCS) and name not in _OPEN_ANYWAY
                is_hidden = name[0] == "." and (bool(prefix) or name not in _HIDDEN_WITH_DOCS)
                if not (is_closed or is_hidden or name in _FOREIGN or (name in _NO_PROSE and not is_in_docs)):
                    names.append(entry.name + "/")
            elif _is_prose(name, is_in_docs or (not prefix and name.endswith(".txt"))) and entry.is_file(
                follow_symlinks=False
            ):
                is_page = is_wikis and name.endswith(PAGE_SUFFIXES)
                if not is_page and (
                    not only_readme or name.startswith("readme") or entry.name.partition(".")[0].isupper()
                ):
                    names.append(entry.name)
        return times, sorted(names)

    def _keep_own(self, prefixes: list[str]) -> None:
        config = self._config
        paths = [prefix + name for prefix in prefixes for name in self.folders[prefix][1]]
        left_out = {*ignored_by_git(config, paths), *ignored_paths(config, self._marked(), paths)}
        for file in self._rule_files(SETTINGS_FILE):
            left_out.update(_withheld(config, os.path.dirname(file), paths))
        for prefix in prefixes:
            _, names, kept = self.folders[prefix]
            kept += [
                n for n in names if not (prefix + n in left_out or self._excluded(prefix + n.rstrip("/")))
            ]

    def _rule_files(self, name: str) -> list[str]:
        watched = (path for times, _, _ in self.folders.values() for path in times)
        return [self._config.file(path) for path in watched if os.path.basename(path) == name]

    def _marked(self) -> IgnoreFiles:
        """What .gitattributes calls vendored or generated, as the lines of ignore files."""
        files: IgnoreFiles = {}
        for file in self._rule_files(_ATTRIBUTES):
            for mark in filter(None, map(_LINGUIST.match, rule_lines(file))):
                if not _HIDES_STATISTICS.fullmatch(mark[1]):
                    line = f"!{mark[1]}" if mark[2] or mark[3] else mark[1]
                    files.setdefault(os.path.dirname(file), []).append(line)
        return files


def _withheld(config: Config, folder: str, paths: list[str]) -> list[str]:
    """What a wiki inside the repo excludes or keeps private. It is all of them if its settings are broken."""
    inside = [path for path in paths if folder != config.pages and is_under(config.file(path), folder)]
    try:
        wiki = find_wiki(folder) if inside else config
    except KbError:
        return inside
    is_hidden = Globs(wiki.settings["exclude"] + wiki.settings["private"]).match
    tops = wiki.pages, wiki.root
    return [
        path for path in inside if any(is_hidden(os.path.relpath(config.file(path), top)) for top in tops)
    ]


def _is_read(name: str) -> bool:
    return name.lower().endswith((*PAGE_SUFFIXES, RST))


def _is_prose(name: str, is_in_docs: bool) -> bool:
    has_suffix = _is_read(name) or name.endswith(_UNREAD) or (is_in_docs and name.endswith(_UNREAD_IN_DOCS))
    return bool((has_suffix or _USUAL_NAME.fullmatch(name)) and not _NEVER_PROSE.match(name))


def _change_time(path: str) -> int:
    """0 if it is not there, and -1 if it may change again with no new time."""
    now = time.time_ns()
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_ctime_ns if is_settled(status, now) else -1
