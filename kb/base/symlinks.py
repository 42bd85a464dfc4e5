"""Which symlinks kb follows. One that git tracks is the wiki's data, and may not lead out of it unasked."""

import os

from kb.base.git import run_git
from kb.base.names import is_skipped_folder
from kb.base.phrases import shell_word
from kb.base.places import checkout_of, is_under, real_folder

_AT_ONCE = 200


def refused_among(links: list[str], root: str, allowed: list[str]) -> set[str]:
    """`links` are symlinks in the wiki at `root`, and `allowed` the targets that the user has named."""
    allowed = list(map(real_folder, allowed))
    by_checkout: dict[str, dict[str, str]] = {}
    for link in links:
        target, folder = os.path.realpath(link), os.path.realpath(os.path.dirname(link))
        is_inside = is_under(target, root) and not any(map(is_skipped_folder, target[len(root) :].split("/")))
        if not (is_inside or any(is_under(target, each) for each in allowed)) and (
            top := checkout_of(folder)
        ):
            by_checkout.setdefault(top, {})[os.path.relpath(f"{folder}/{os.path.basename(link)}", top)] = link
    return {names[name] for top, names in by_checkout.items() for name in _tracked(top, list(names))}


def why_refused(link: str) -> str:
    target = os.path.realpath(link)
    return (
        f"is a symlink in git that leads out of the wiki, to {target}, so it is not followed. "
        f"To allow that: kb setup symlink {shell_word(target)} --apply"
    )


def _tracked(checkout: str, names: list[str]) -> list[str]:
    """Where git cannot say, all of them may be."""
    tracked = []
    for start in range(0, len(names), _AT_ONCE):
        asked = names[start : start + _AT_ONCE]
        listed = run_git(checkout, "ls-files", "-z", "--", *asked, timeout=5)
        # macOS's git composes accents, so a listed name that is not found may be any of them.
        found = listed.text.split("\0")[:-1]
        tracked += asked if listed.code or not set(asked).issuperset(found) else found
    return tracked
