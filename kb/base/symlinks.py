"""Which symlinks kb follows. One that git tracks is the wiki's data, and may not lead out of it unasked."""

import os

from kb.base.git import run_git
from kb.base.names import is_skipped_folder
from kb.base.places import checkout_of, is_under, real_folder


def is_refused(link: str, root: str, allowed: list[str]) -> bool:
    """`link` is a symlink in the wiki at `root`, and `allowed` the targets that the user has named."""
    target, (folder, name) = os.path.realpath(link), os.path.split(link)
    is_inside = is_under(target, root) and not any(map(is_skipped_folder, target[len(root) :].split("/")))
    if is_inside or any(is_under(target, real_folder(each)) for each in allowed):
        return False
    if not checkout_of(os.path.realpath(folder)):
        return False
    listed = run_git(folder, "ls-files", "--", name, timeout=5)
    return bool(listed.code or listed.data)  # where git cannot say, it may well be tracked
