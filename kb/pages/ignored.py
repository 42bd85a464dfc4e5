"""What .gitignore files say. kb reads them itself, so that they hold even where git cannot run."""

import os

from kb.base.config import Config
from kb.base.files import MIB, read_start
from kb.base.places import checkout_of, config_home, is_under
from kb.light_typing import Any, Iterable, Mapping

BUILD_FOLDERS = frozenset(
    """_book _build _site book-out bower_components build builds cache coverage deps dist env gen generated
    html htmlcov obj out output pods public site target third_party vendor venv virtualenv www""".split()
)
IgnoreFiles = dict[str, list[str]]  # the lines of each folder that has any
# Ends each path and pattern. Else pathspec lets `!x` bring back all that lies below x, which git does not.
_END = "\1"
_known_specs: dict[tuple[str, ...], tuple[Any, Any]] = {}


def rule_lines(file: str) -> list[str]:
    try:
        text = read_start(file, MIB)[0].decode("utf-8", "replace")
    except OSError:
        return []
    return [line for line in map(str.strip, text.lstrip("\ufeff").split("\n")) if line and line[0] != "#"]


def ignored_builds(config: Config) -> list[str]:
    """The lines that name a build folder. A change to them changes the index, so every lookup looks."""
    lines = [line for folder in {config.root, config.pages} for line in rule_lines(folder + "/.gitignore")]
    return sorted([line for line in lines if line.strip("!/*").rpartition("/")[2].lower() in BUILD_FOLDERS])


def page_folders(config: Config, paths: Iterable[str], top: str) -> set[str]:
    """Those that hold these paths, up to `top`."""
    folders = {top}
    for folder in {path.rpartition("/")[0] for path in paths}:
        folder = config.file(folder).rstrip("/")
        while folder not in folders and len(folder) > 1:
            folders.add(folder)
            folder = os.path.dirname(folder)
    return folders


def ignore_files(
    config: Config,
    paths: Iterable[str],
    doubts: list[str] | None = None,
    moved: Mapping[str, str] | None = None,
) -> IgnoreFiles:
    """Those that bear on these paths, up to the top of the checkout, once the `moved` files have moved.

    With `doubts`, the user's own too. Finding that runs git, and a failure is added to them.
    """
    checkout = checkout_of(config.root)
    folders = page_folders(config, paths, checkout or config.root)
    files = {folder: rule_lines(folder + "/.gitignore") for folder in folders}
    for old, new in (moved or {}).items():
        if old.endswith("/.gitignore"):
            files.pop(os.path.dirname(config.file(old)), None)
            files[os.path.dirname(config.file(new))] = rule_lines(config.file(old))
    for top in [folder for folder in folders if os.path.lexists(folder + "/.git")]:
        from kb.base.worktrees import common_git_dir

        users = [] if doubts is None else _users_lines(top, doubts)
        files[top] = users + rule_lines(common_git_dir(top) + "/info/exclude") + files.get(top, [])
    return {folder: lines for folder, lines in sorted(files.items()) if lines}


def _users_lines(checkout: str, doubts: list[str]) -> list[str]:
    from kb.base.git import run_git

    named = run_git(checkout, "config", "--type=path", "core.excludesFile", timeout=5)
    if named.code > 1:  # 1 is for a key that is not set
        doubts.append(f"git must say which files it ignores, but {named.cause}")
    return rule_lines(
        os.path.join(config_home(), "git/ignore") if named.code else os.path.join(checkout, named.text)
    )


def ignored_by_git(config: Config, paths: list[str], moved: Mapping[str, str] | None = None) -> list[str]:
    """By every ignore file that can be found, the user's own too."""
    return ignored_paths(config, ignore_files(config, paths, [], moved), paths) if paths else []


def ignored_paths(config: Config, files: IgnoreFiles, paths: Iterable[str]) -> list[str]:
    """A folder's ends in a slash. A checkout that ignores the whole wiki says nothing of its pages."""
    if not files:
        return []
    specs = {folder: _specs(lines) for folder, lines in reversed(files.items())}  # the deepest decides
    known: dict[str, bool] = {}

    def is_ignored(file: str, floor: str) -> bool:
        if file not in known:
            above = os.path.dirname(file.rstrip("/"))
            own = (
                spec[file.endswith("/")].check_file(file[len(top) + 1 :].rstrip("/") + _END).include
                for top, spec in specs.items()
                if is_under(above, top)
            )
            is_own = next((verdict for verdict in own if verdict is not None), False)
            known[file] = (len(above) > len(floor) and is_ignored(above + "/", floor)) or is_own
        return known[file]

    if is_ignored(config.pages + "/", "/") or (
        min(files) < config.root and is_ignored(config.pages + "/\2.md", "/")
    ):
        specs, known = {top: spec for top, spec in specs.items() if len(top) >= len(config.pages)}, {}
    floors = {False: config.pages, True: config.root}  # a log may lie beside the pages
    return [path for path in paths if is_ignored(config.file(path), floors[path.startswith("../")])]


def _specs(lines: list[str]) -> tuple[Any, Any]:
    """For a file, and for a folder."""
    if (key := tuple(lines)) not in _known_specs:
        for_files = [line for line in lines if not line.endswith("/")]
        _known_specs[key] = _compiled(for_files), _compiled([line.removesuffix("/") for line in lines])
    return _known_specs[key]


def _compiled(lines: list[str]) -> Any:
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            return GitIgnoreSpec.from_lines([line]) is not None
        except ValueError:  # git skips such a line too
            return False

    ended = [(line + "/*" if line.endswith("/**") else line) + _END for line in lines]
    return GitIgnoreSpec.from_lines(filter(is_valid, ended))
