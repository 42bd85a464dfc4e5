"""One wiki: its folders and its settings."""

import os
import sys

from kb.base import __version__
from kb.base.cached import remembered
from kb.base.dialects import PLAIN, Dialect, find_dialect
from kb.base.files import MIB, read_whole
from kb.base.places import (
    SETTINGS_FILE,
    as_stored,
    as_typed,
    cache_dir,
    checkout_of,
    is_under,
    named_folder,
    nearest_with,
    user_settings_file,
    working_directory,
)
from kb.base.settings import USER_KEYS, WIKI_KEYS, parse_settings
from kb.errors import FailsAs, KbError, NoWiki, SettingsError
from kb.light_typing import Any
from kb.results import Record

NAME_MARK = "@"
NO_WIKI = "Pass --wiki DIR, set KB_WIKI, or run `kb init DIR` to set a default"
NO_PUBLIC_REPO = f"no wiki found, and --public and routes leave a repo's docs out. {NO_WIKI}"


class Config(Record):
    """One wiki. `settings` holds every key of `kb.base.settings.WIKI_KEYS`, by its dotted name."""

    root: str
    pages: str
    settings: dict[str, Any]
    problems: list[str]
    # Where `private` globs apply: a real folder, what the globs call it, and the globs.
    private_scopes: tuple[tuple[str, str, list[str]], ...] = ()
    cwd: str | None = None  # the caller's working directory, where it is not this process's
    dialect: Dialect = PLAIN
    typed: str | None = None  # the folder that was asked for, where that was in another letter case
    is_checkout: bool = False  # it is no wiki, but the docs of the repo that the caller is in
    wiki_inside: str | None = None  # if so, the folder in it whose Markdown is a wiki's

    @property
    def cache_dir(self) -> str:
        return cache_dir(self.root, self.is_checkout)

    def file(self, path: str) -> str:
        file = os.path.join(self.pages, path)
        return os.path.normpath(file) if path.startswith("../") else file  # a log may lie beside the pages

    def is_capture(self, path: str) -> bool:
        """Whether it lies in the wiki's own raw folder."""
        raw = self.settings["raw"]
        return bool(raw) and self.file(path).startswith(os.path.join(self.root, raw, ""))

    def refused_links(self, links: list[str]) -> set[str]:
        """Of these symlinks, those that git tracks and that lead out of the wiki without the user's leave."""
        if not links:
            return set()
        from kb.base.symlinks import refused_among

        return refused_among(links, self.root, user_settings()["follow_symlinks"])

    def binds(self, repos: list[str], checkout: str) -> bool:
        """Whether one of a page's repos is this checkout, a part of it or another worktree of it."""
        from kb.base.worktrees import in_main_checkout

        folders = [os.path.realpath(self.repo_path(repo)) for repo in repos if "\0" not in repo]
        return any(is_under(in_main_checkout(each), in_main_checkout(checkout)) for each in folders)

    def repo_path(self, repo: str) -> str:
        return os.path.normpath(os.path.join(self.root, os.path.expanduser(repo)))


def user_settings() -> dict[str, Any]:
    return read_settings(user_settings_file(), "user")[0]


def find_wiki(given: str | os.PathLike[str] | None = None, cwd: str | None = None) -> Config:
    """The wiki that `given` names, else `KB_WIKI`, else the one around the caller, else the default."""
    if (encoding := sys.getfilesystemencoding()) != "utf-8":  # `private = ["café"]` would match no folder
        raise KbError(f"Python reads file names as {encoding} here, and kb needs UTF-8. Set PYTHONUTF8=1")
    if given is not None and not os.fspath(given):
        raise KbError("the wiki's path is empty. Give a folder: --wiki DIR")
    folder = named_folder(given, cwd) or user_settings()["default_wiki"]
    if not folder:
        raise NoWiki(f"no wiki found. {NO_WIKI}")
    typed = as_typed(folder_of(folder, cwd), cwd)
    if not os.path.isdir(typed):
        known = ", ".join(registered_wikis())
        is_name = str(folder).startswith(NAME_MARK) and folder_of(folder, cwd) == folder
        raise KbError(
            (f"no wiki is called {folder}" if is_name else f"the wiki {typed} is not a folder")
            + ". Pass --wiki DIR"
            + (f", or one of these names: {known}" if known else ", or run `kb init DIR`")
        )
    root = as_stored(typed)
    config = _wiki_at(root, cwd)
    if typed != root:
        config.typed = typed
    return config


def find_checkout(cwd: str | None, wiki: Config | None) -> Config | None:
    """The docs of the repo that the caller is in, but for those that are the wiki's pages."""
    from kb.base.worktrees import in_main_checkout

    here = working_directory(cwd)
    top = here and checkout_of(here)
    if not top or top in ("/", os.path.realpath(os.path.expanduser("~"))):  # a home folder's dotfiles
        return None
    if nearest_with(SETTINGS_FILE, top) not in (None, top):  # it lies in a wiki, whose settings stand
        return None
    config = _load(as_stored(top), cwd)
    if config.pages != config.root:  # its kb.toml says where its pages are
        return None
    config.is_checkout, config.settings = True, config.settings | {"records": [], "name": ""}
    for own, pages in ((config.root, wiki.pages), map(in_main_checkout, (top, wiki.pages))) if wiki else ():
        if is_under(pages, own):  # also as another worktree has it
            config.wiki_inside = config.root + pages[len(own) :]
        elif is_under(own, pages):
            return None
    return config


def main_checkout_wiki(config: Config) -> Config | None:
    """If this one is in another worktree, which lacks all that git ignores."""
    from kb.base.worktrees import in_main_checkout

    root = in_main_checkout(config.root)
    return find_wiki(root) if root != config.root and os.path.isdir(root) and checkout_of(root) else None


def folder_of(given: str | os.PathLike[str], cwd: str | None) -> str | os.PathLike[str]:
    """That of a wiki's short name. A folder of the same name comes first, so `@name` is always the wiki."""
    if not isinstance(given, str) or "/" in given or os.path.isdir(as_typed(given, cwd)):
        return given
    return registered_wikis().get(given.removeprefix(NAME_MARK).lower(), given)


def registered_wikis() -> dict[str, str]:
    """Each short name's folder."""
    return {name.lower(): folder for name, folder in user_settings()["wikis"].items()}


def _wiki_at(root: str, cwd: str | None) -> Config:
    outer_root = nearest_with(SETTINGS_FILE, root)
    if outer_root is None or outer_root == root:
        return _load(root, cwd)
    # A wiki's pages' folder means that wiki. Any other folder in it keeps at least its private globs.
    outer = _load(outer_root, cwd)
    if outer.pages == root:
        return outer
    config = _load(root, cwd)
    config.private_scopes, config.problems = outer.private_scopes, outer.problems
    config.settings = config.settings | {"private_is_complete": outer.settings["private_is_complete"]}
    config.dialect = find_dialect(outer.root, config.pages, outer.settings["dialect"])
    return config


def _load(root: str, cwd: str | None) -> Config:
    file = os.path.join(root, SETTINGS_FILE)
    settings, problems = read_settings(file, "wiki")
    pages = os.path.realpath(os.path.join(root, settings["pages"]))
    if not os.path.isdir(pages):
        raise SettingsError(f"{file}: the pages' folder {pages} does not exist. Make it, or correct `pages`")
    config = Config(root=root, pages=pages, settings=settings, problems=problems, cwd=cwd)
    if not is_under(pages, root):
        _check_way_to_pages(config)
    config.private_scopes = _private_scopes(root, pages, settings) if settings["private"] else ()
    config.dialect = find_dialect(root, pages, settings["dialect"])
    return config


def _check_way_to_pages(config: Config) -> None:
    from kb.base.names import folders_above
    from kb.base.symlinks import why_refused

    way = [f"{config.root}/{folder}" for folder in folders_above(config.settings["pages"] + "/")]
    for link in config.refused_links(list(filter(os.path.islink, way))):
        raise KbError(f"{link} {why_refused(link)}")


def _private_scopes(
    root: str, pages: str, settings: dict[str, Any]
) -> tuple[tuple[str, str, list[str]], ...]:
    """Globs start at the pages' folder, but must hold too if written from the root or through a symlink."""
    globs = settings["private"]
    names = [(pages, ""), (pages, settings["pages"])]
    if settings["records"]:
        names.append((root, ""))
    for glob in globs:
        literal = glob.partition("*")[0].strip("/")
        written = os.path.join(pages, literal.replace("\0", ""))
        if (real := os.path.realpath(written)) != written:
            names.append((real, literal))
    return tuple((real, name, globs) for real, name in dict.fromkeys(names))


def read_settings(file: str, kind: str) -> tuple[dict[str, Any], list[str]]:
    """Parsed settings, cached by the file's bytes: importing tomllib takes as long as a lookup."""
    with FailsAs(f"cannot read {file}", "Correct the file or its permissions", SettingsError):
        data = read_whole(file, MIB) if os.path.isfile(file) else b""

    def parse() -> tuple[dict[str, Any], list[str]]:
        return parse_settings(data, file, kind)

    cache_file = os.path.join(cache_dir(os.path.dirname(file)), f"{kind}-settings")
    return remembered(cache_file, (__version__, WIKI_KEYS, USER_KEYS, data), parse) if data else parse()
