"""Where kb's folders are, and which folder a caller means. The watcher's client needs no more than this."""

import os
from _collections_abc import Callable
from zlib import crc32

SETTINGS_FILE = "kb.toml"
INBOX, NOTE_SUFFIX = "inbox", ".json"  # in a wiki's data folder
# The variables that tell which agent is calling. Set-up sets the first, where an agent's settings can.
AGENT_FOLDER = "KB_AGENT"
# Agents set these themselves. Claude Code's is left out, since an IDE's terminal has it too.
MARKS = {"codex": "CODEX_THREAD_ID", "gemini": "GEMINI_CLI", "cursor": "CURSOR_AGENT", "opencode": "OPENCODE"}
IN_A_RUN = "KB_RUN"  # `kb run` sets it, to what its agent may do
AGENT_VARIABLES = (AGENT_FOLDER, IN_A_RUN, *MARKS.values())
SESSION_VARIABLES = ("CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID")
CALLER_VARIABLES = ("KB_AUTHOR", *SESSION_VARIABLES, *MARKS.values())  # they tell one agent from another


def working_directory(cwd: str | None) -> str | None:
    """The caller's, or else this process's. None if that has been deleted."""
    try:
        return cwd or os.getcwd()
    except OSError:
        return None


def absolute(path: str | os.PathLike[str], cwd: str | None) -> str:
    """A path that the caller gave."""
    return os.path.abspath(os.path.join(cwd or "", path))


def real_folder(path: str | os.PathLike[str], cwd: str | None = None) -> str:
    return as_stored(as_typed(path, cwd))


def as_typed(path: str | os.PathLike[str], cwd: str | None = None) -> str:
    return os.path.realpath(os.path.join(cwd or "", os.path.expanduser(path)))


def as_stored(path: str) -> str:
    """A real path with the letter case and form of accents that it has on disk, which macOS ignores."""
    folder, name = os.path.split(path)
    may_differ = os.path.lexists(os.path.join(folder, name.swapcase()))
    if not name or (path.isascii() and not may_differ):
        return path
    folder = as_stored(folder)
    try:
        names = os.listdir(folder) if may_differ or not name.isascii() else [name]
    except OSError:
        names = [name]
    if name in names:
        return os.path.join(folder, name)
    spelled = _composed(name)
    alike = [each for each in names if _composed(each) == spelled]
    if may_differ and not alike:
        alike = [each for each in names if _composed(each).casefold() == spelled.casefold()]
    return os.path.join(folder, alike[0] if len(alike) == 1 else name)


def _composed(name: str) -> str:
    if name.isascii():
        return name
    from unicodedata import normalize

    return normalize("NFC", name)


def is_under(path: str, folder: str) -> bool:
    """Or is that folder itself."""
    return (path + "/").startswith(folder + "/")


def nearest_with(name: str, folder: str | None, exists: Callable[[str], bool] = os.path.isfile) -> str | None:
    """The folder at or above `folder` that holds `name`."""
    while folder and not exists(os.path.join(folder, name)):
        folder = os.path.dirname(folder) if folder != "/" else None
    return folder


def checkout_of(folder: str) -> str | None:
    """The top of the git checkout that `folder` is in."""
    return nearest_with(".git", folder, _is_git_entry)


def _is_git_entry(path: str) -> bool:
    """Codex's sandbox leaves an empty `.git` in the folders that it opens, such as /tmp."""
    try:
        return bool(os.listdir(path))
    except OSError:
        return os.path.exists(path)


def _xdg_folder(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return base if os.path.isabs(base) else os.path.expanduser(default)


def config_home() -> str:
    """That of all the user's programs."""
    return _xdg_folder("XDG_CONFIG_HOME", "~/.config").rstrip("/") or "/"


def cache_home() -> str:
    return os.path.join(_xdg_folder("XDG_CACHE_HOME", "~/.cache"), "kb")


def data_home() -> str:
    return os.path.join(_xdg_folder("XDG_DATA_HOME", "~/.local/share"), "kb")


def user_settings_file() -> str:
    return os.path.join(config_home(), "kb", "config.toml")


def model_variables() -> dict[str, str]:
    """Those that say which model is used and where it is, with folders that mean the same from anywhere."""
    given = {
        name: value for name in ("HF_HOME", "HF_HUB_CACHE", "KB_MODEL") if (value := os.environ.get(name))
    }
    folders = {name: value for name, value in given.items() if name != "KB_MODEL" or os.path.isdir(value)}
    return given | {name: os.path.abspath(os.path.expanduser(value)) for name, value in folders.items()}


def wikis_home() -> str:
    return os.path.join(data_home(), "wikis")


def setup_file() -> str:
    return os.path.join(data_home(), "setup.json")


def cache_dir(root: str, is_checkout: bool = False) -> str:
    """A repo's docs have one of their own, since its folder may be a wiki too."""
    return os.path.join(cache_home(), path_key(root) + ("-docs" if is_checkout else ""))


def named_folder(given: str | os.PathLike[str] | None, cwd: str | None) -> str | os.PathLike[str] | None:
    """None leaves it to the user's default wiki."""
    return given or os.environ.get("KB_WIKI") or nearest_with(SETTINGS_FILE, working_directory(cwd))


def path_key(path: str) -> str:
    """A short, readable folder name that stands for a path."""
    label = "".join(c for c in os.path.basename(path) if c.isascii() and c.isalnum())[:24]
    raw = os.fsencode(path)
    return f"{label or 'wiki'}-{crc32(raw):08x}{crc32(raw[::-1]):08x}"
