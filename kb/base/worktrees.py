"""What the worktrees of a repo share. On the lookup path, so git is never run."""

import os

from kb.base.files import read_start
from kb.base.places import checkout_of


def in_main_checkout(root: str) -> str:
    """The same path from every worktree. In a plain clone that is `root`, as it was before `git init`."""
    top = checkout_of(root)
    return common_git_dir(top).removesuffix("/.git") + root[len(top) :] if top else root


def common_git_dir(checkout: str) -> str:
    """The one that all its worktrees share."""
    pointer = first_line(checkout + "/.git")
    if not pointer.startswith("gitdir:"):
        return checkout + "/.git"
    git_dir = os.path.join(checkout, pointer.removeprefix("gitdir:").strip())
    return os.path.realpath(os.path.join(git_dir, first_line(git_dir + "/commondir")))


def first_line(file: str) -> str:
    try:
        return os.fsdecode(read_start(file, 4096)[0].partition(b"\n")[0].replace(b"\0", b"").strip())
    except OSError:
        return ""
