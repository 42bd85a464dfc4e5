"""A repo's path as the caller typed it, to the path that a page holds."""

import os
import time

from kb.base.config import Config
from kb.base.places import is_under, real_folder, working_directory
from kb.base.repos import LOOKUP_SECONDS, bound_commits


def as_bound(config: Config, given: str) -> str:
    """A page's paths start at the wiki's root. One that leads somewhere only from there stays as it is."""
    here = working_directory(config.cwd)
    if here is None or given.startswith(("/", "~", "git@")) or "://" in given or "\0" in given:
        return given
    meant, from_root = real_folder(given, here), os.path.realpath(config.repo_path(given))
    if not given.strip() or meant == from_root or (os.path.isdir(from_root) and not os.path.isdir(meant)):
        return given
    if is_under(meant, config.root) or is_under(here, config.root):
        return os.path.relpath(meant, config.root)
    home = real_folder("~")
    return "~" + meant.removeprefix(home) if is_under(meant, home) else meant


def repo_warning(config: Config, repo: str) -> str | None:
    commits = bound_commits(config, repo, 0, 1, time.monotonic() + 5 * LOOKUP_SECONDS)
    if isinstance(commits, str):
        return f"{commits}, so `kb stale` cannot judge the page"
    if os.path.realpath(config.repo_path(repo)) == config.pages:
        return f"repo {repo} is the wiki itself, so every edit to the wiki makes the page stale"
    return None
