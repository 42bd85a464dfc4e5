"""Where things are: the wiki, its settings, and kb's own folders."""

from __future__ import annotations

import os

from kb.errors import KbError, SettingsError
from kb.records import Record
from kb.storage import load_cached, path_key, save_cached
from kb.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SETTINGS_FILE = "kb.toml"


class Config(Record):
    """One wiki. `settings` holds every key of `kb.settings.WIKI_KEYS`, by its dotted name."""

    root: str
    pages: str
    settings: dict[str, Any]
    problems: list[str]
    # Where `private` globs apply: a real folder, what the globs call it, and the globs.
    private_scopes: tuple[tuple[str, str, list[str]], ...] = ()

    @property
    def cache_dir(self) -> str:
        return os.path.join(cache_home(), path_key(self.root))

    def file(self, path: str) -> str:
        return os.path.join(self.pages, path)

    def repo_path(self, repo: str) -> str:
        return os.path.normpath(os.path.join(self.root, os.path.expanduser(repo)))


def _kb_folder(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(default), "kb")


def cache_home() -> str:
    return _kb_folder("XDG_CACHE_HOME", "~/.cache")


def data_home() -> str:
    return _kb_folder("XDG_DATA_HOME", "~/.local/share")


def user_settings_file() -> str:
    return os.path.join(_kb_folder("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def user_settings() -> dict[str, Any]:
    return _read_settings(user_settings_file(), "user")[0]


def find_wiki(given: str | os.PathLike[str] | None = None) -> Config:
    """The wiki at `given`, else `KB_WIKI`, else around the working directory, else the default."""
    if given is not None and not os.fspath(given):
        raise KbError("the wiki's path is empty. Give a folder: --wiki DIR")
    folder = given or os.environ.get("KB_WIKI") or _wiki_around_cwd() or user_settings()["default_wiki"]
    if not folder:
        raise KbError("no wiki found. Pass --wiki DIR, set KB_WIKI, or run `kb init DIR` to set a default")
    root = os.path.realpath(os.path.expanduser(folder))
    if not os.path.isdir(root):
        raise KbError(f"the wiki {root} is not a folder. Pass --wiki DIR, or run `kb init DIR`")
    outer_root = _nearest_root(root)
    if outer_root is None or outer_root == root:
        return _load(root)
    # A wiki's pages' folder means that wiki. Any other folder in it keeps at least its private globs.
    outer = _load(outer_root)
    if outer.pages == root:
        return outer
    config = _load(root)
    config.private_scopes = outer.private_scopes
    return config


def _wiki_around_cwd() -> str | None:
    try:
        return _nearest_root(os.getcwd())
    except FileNotFoundError:
        return None


def _nearest_root(folder: str) -> str | None:
    while not os.path.isfile(os.path.join(folder, SETTINGS_FILE)):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def _load(root: str) -> Config:
    file = os.path.join(root, SETTINGS_FILE)
    settings, problems = _read_settings(file, "wiki")
    pages = os.path.realpath(os.path.join(root, settings["pages"]))
    if not os.path.isdir(pages):
        raise SettingsError(
            f"{file}: the pages' folder {pages} does not exist. Create it, or correct `pages`"
        )
    scopes = _private_scopes(pages, settings) if settings["private"] else ()
    return Config(root=root, pages=pages, settings=settings, problems=problems, private_scopes=scopes)


def _private_scopes(pages: str, settings: dict[str, Any]) -> tuple[tuple[str, str, list[str]], ...]:
    """Globs start at the pages' folder, but must hold too if written from the root or through a symlink."""
    globs = settings["private"]
    names = [(pages, ""), (pages, settings["pages"])]
    for glob in globs:
        literal = glob.partition("*")[0].strip("/")
        if (real := os.path.realpath(os.path.join(pages, literal.replace("\0", "")))) != os.path.join(
            pages, literal
        ):
            names.append((real, literal))
    return tuple((real, name, globs) for real, name in dict.fromkeys(names))


def _read_settings(file: str, kind: str) -> tuple[dict[str, Any], list[str]]:
    """Parsed settings, cached by the file's bytes: importing tomllib takes as long as a lookup."""
    data = b""
    if os.path.isfile(file):
        try:
            with open(file, "rb", buffering=0) as stream:
                data = stream.read()
        except OSError as error:
            raise SettingsError(f"cannot read {file}: {error.strerror}. Check its permissions") from None
    cache_file = os.path.join(cache_home(), path_key(os.path.dirname(file)), f"{kind}-settings")
    cached = load_cached(cache_file) if data else None
    if cached and cached[0] == (__version__, data):
        return cached[1], cached[2]

    from kb.settings import parse_settings

    settings, problems = parse_settings(data, file, kind)
    if data:
        try:
            save_cached(cache_file, ((__version__, data), settings, problems))
        except OSError:
            pass  # a read-only cache only costs the parse
    return settings, problems
