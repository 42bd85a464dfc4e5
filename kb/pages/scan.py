"""The walk that every lookup makes: which files are pages, and a stamp that changes with each."""

import os
from stat import S_ISDIR, S_ISREG
from zlib import crc32

from kb.base.config import Config
from kb.base.dialects import BACKUP_FOLDERS
from kb.base.names import PAGE_SUFFIXES, caseless, fold, is_log, is_skipped_folder, log_name
from kb.base.places import is_under
from kb.errors import FailsAs, KbError
from kb.light_typing import Callable

REDIRECTS_FILE = "meta/wiki-redirects.json"
CANVAS = ".canvas"


def stamp_of(status: os.stat_result) -> int:
    """The change time catches what size and mtime miss: a restored file, a new mode."""
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))


def linked_stamp(stamp: int, real_file: str) -> int:
    """For a page behind a symlink, whose real path can change while the file does not."""
    return stamp ^ crc32(os.fsencode(real_file))


def is_page_name(name: str) -> bool:
    # `._x.md` is macOS's metadata for x.md, and `.#x.md` is Emacs's lock on it.
    return name.lower().endswith(PAGE_SUFFIXES) and not name.startswith(("._", ".#"))


def log_stamps(config: Config) -> dict[str, int]:
    """By path: the logs and SQLite files that kb.toml names. None lies outside the wiki."""
    stamps: dict[str, int] = {}
    seen, tops = set(), dict.fromkeys([config.root, config.pages])
    for glob in config.settings["records"]:
        from kb.pages.globs import files_matching

        for file in [file for top in tops for file in files_matching(top, glob)]:
            real = os.path.realpath(file)
            if is_log(file) and is_under(real, config.root) and os.path.isfile(real) and real not in seen:
                seen.add(real)
                try:
                    stamps[os.path.relpath(file, config.pages)] = linked_stamp(stamp_of(os.stat(real)), real)
                except OSError:
                    continue
    return stamps


def is_log_named(config: Config, path: str, name: str) -> bool:
    """By its stem, its file's name, or its path from the pages' folder, the wiki's root or `/`."""
    file = config.file(path)
    files = [caseless(os.path.normpath(os.path.join(top, name))) for top in (config.pages, config.root)]
    is_at = not {caseless(file), caseless(file.rpartition(".")[0])}.isdisjoint(files)
    return is_at or ("/" not in name and fold(name) in map(fold, (log_name(path), os.path.basename(path))))


class Scan:
    """The wiki's files at one moment."""

    def __init__(
        self,
        config: Config,
        on_folder: Callable[[str, str], None] | None = None,
        part: tuple[int, int] = (0, 1),
    ) -> None:
        """`on_folder` hears of each folder and its pages' prefix, before it is read.

        `part` is this one's number among so many that share the files, and no part follows symlinks.
        """
        self._on_folder, self._part = on_folder, part
        self.stamps: dict[str, int] = {}  # by path: every page and log, and the redirects file
        self.problems: list[tuple[str, str]] = []
        self.links: list[str] = []  # symlinks met, whether or not they were followed
        self._config, self._root = config, config.pages
        self.refused: list[str] = []  # the links that need the user's leave
        self._folders: dict[tuple[int, int], str] = {}
        self._excluded = None
        self.unread: list[str] = []  # a repo's prose in formats that kb does not read
        if config.is_checkout:
            self._read_checkout()
            return
        if config.settings["exclude"]:
            from kb.pages.globs import Globs

            self._excluded = Globs(config.settings["exclude"]).match
        self._walk("")
        if part[1] == 1:
            self._follow_links()
        try:
            if part[0] == 0:
                self.stamps |= log_stamps(config)
            if part[0] == 0 and not any(is_under(REDIRECTS_FILE, link) for link in self.refused):
                self.stamps[REDIRECTS_FILE] = stamp_of(os.stat(config.file(REDIRECTS_FILE)))
        except OSError:
            pass

    def _read_checkout(self) -> None:
        from kb.pages.checkout import find_docs

        with FailsAs(f"cannot read {self._root}", "Correct its permissions, or add --no-repo"):
            top = os.open(self._root, os.O_RDONLY | os.O_DIRECTORY)
        try:
            docs, self.unread = find_docs(self._config, top)
            for path in docs:
                try:
                    self.stamps[path] = stamp_of(os.stat(path, dir_fd=top))
                except OSError:
                    continue
        finally:
            os.close(top)

    def is_excluded(self, path: str) -> bool:
        is_backup = "logseq/" in path and any(folder in f"/{path}/" for folder in BACKUP_FOLDERS)
        return is_backup or (self._excluded is not None and self._excluded(path))

    def _walk(self, top: str) -> None:
        pending = [top]
        while pending:
            prefix = pending.pop()
            try:
                # Stats relative to an open folder skip the kernel's walk down the whole path.
                descriptor = os.open(f"{self._root}/{prefix}", os.O_RDONLY | os.O_DIRECTORY)
                try:
                    status = os.fstat(descriptor)
                    if self._folders.setdefault((status.st_dev, status.st_ino), prefix) == prefix:
                        if self._on_folder:
                            self._on_folder(f"{self._root}/{prefix}", prefix)
                        self._read_folder(descriptor, prefix, pending)
                finally:
                    os.close(descriptor)
            except OSError as error:
                if not prefix:
                    raise KbError(f"cannot read {self._root}: {error.strerror}. Check --wiki") from None
                if not isinstance(error, FileNotFoundError):
                    self.problems.append((prefix, f"cannot be listed: {error.strerror}"))

    def _read_folder(self, descriptor: int, prefix: str, pending: list[str]) -> None:
        stamps, excluded, (part, parts) = self.stamps, self._excluded, self._part
        for entry in os.scandir(descriptor):
            name = entry.name
            if entry.is_file(follow_symlinks=False):
                if parts > 1 and hash(name) % parts != part:
                    continue
                is_page = (name.endswith(".md") and name[0] != ".") or is_page_name(name)
                if is_page and not (excluded and excluded(prefix + name)):
                    try:
                        stamps[prefix + name] = stamp_of(entry.stat())
                    except FileNotFoundError:
                        continue
            elif is_skipped_folder(name) or self.is_excluded(prefix + name):
                continue
            elif entry.is_symlink():
                self.links.append(prefix + name)
            elif entry.is_dir():
                pending.append(f"{prefix}{name}/")
            elif is_page_name(name):
                self.problems.append((prefix + name, "is not a regular file"))

    def _follow_links(self) -> None:
        """Last, so that a page reached twice is known by its real path."""
        files = []
        done = 0
        while done < len(self.links):
            batch, done = sorted(self.links[done:]), len(self.links)
            for path in self._allowed(batch):
                real = os.path.realpath(f"{self._root}/{path}")
                try:
                    status = os.stat(real)
                    parent = os.stat(os.path.dirname(real))
                except OSError as error:
                    if is_page_name(path):
                        self.problems.append((path, f"is a broken symlink: {error.strerror}"))
                    continue
                if real.startswith(self._root + "/") and self.is_excluded(real[len(self._root) + 1 :]):
                    continue
                if S_ISDIR(status.st_mode):
                    if not (self._root + "/").startswith(real.rstrip("/") + "/"):  # else a loop
                        self._walk_link(path, real)
                elif S_ISREG(status.st_mode) and is_page_name(path):
                    files.append((path, real, (parent.st_dev, parent.st_ino), status))
        linked = set()
        for path, real, folder, status in files:
            home = self._folders.get(folder)
            if real not in linked and (home is None or home + os.path.basename(real) not in self.stamps):
                linked.add(real)
                self.stamps[path] = linked_stamp(stamp_of(status), real)

    def _allowed(self, links: list[str]) -> list[str]:
        """Of those that could lead to pages."""
        files = {path: f"{self._root}/{path}" for path in links}
        wanted = [
            path
            for path in links
            if is_page_name(path) or path == REDIRECTS_FILE or os.path.isdir(files[path])
        ]
        refused = self._config.refused_links([files[path] for path in wanted])
        for path in (path for path in wanted if files[path] in refused):
            from kb.base.symlinks import why_refused

            self.refused.append(path)
            self.problems.append((path, why_refused(files[path])))
        return [path for path in wanted if files[path] not in refused]

    def _walk_link(self, link: str, real: str) -> None:
        known, self.stamps = self.stamps, {}
        self._walk(link + "/")
        known.update(
            {path: linked_stamp(stamp, real + path[len(link) :]) for path, stamp in self.stamps.items()}
        )
        self.stamps = known


def fingerprint(stamps: dict[str, int]) -> int:
    """One number for all paths and stamps, whatever their order."""
    paths = os.fsencode("\0".join(stamps)).split(b"\0")
    return sum(map(hash, zip(map(crc32, paths), stamps.values(), strict=False)))
