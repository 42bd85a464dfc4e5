"""Changing the user's config.toml."""

import os
from collections.abc import Callable
from typing import Any

import tomlkit

from kb.agents.jobs import require_printable
from kb.agents.plan import Plan
from kb.base.config import user_settings
from kb.base.places import is_under, real_folder, user_settings_file
from kb.base.settings import FORMAT_VERSION
from kb.errors import KbError

_LEAVE = "follow_symlinks"


def plan_user_settings(plan: Plan, change: Callable[[Any], object]) -> None:
    def edited(text: str) -> str:
        change(document := tomlkit.parse(text or f"version = {FORMAT_VERSION}\n"))
        return tomlkit.dumps(document)

    if plan.edit(user_settings_file(), edited):
        plan.then(user_settings)  # into the cache, which a lookup in a sandbox cannot write


def plan_symlink(plan: Plan, path: str | os.PathLike[str] | None) -> None:
    """Leave for the symlinks of any wiki to lead to `path`, or into it."""
    if not path:
        raise KbError("the symlink's target is missing. Give it: kb setup symlink TARGET")
    target, allowed = require_printable(real_folder(path)), user_settings()[_LEAVE]
    same = [place for place, each in enumerate(allowed) if real_folder(each) == target]
    if not (plan.remove or os.path.exists(target)):
        raise KbError(f"{target} does not exist. Give the file or folder that the symlink leads to")

    def change(document: Any) -> None:
        listed = document.setdefault(_LEAVE, [])
        for place in reversed(same):
            del listed[place]
        if not plan.remove:
            listed.append(target)
        elif not listed:
            del document[_LEAVE]

    if plan.remove == bool(same):
        plan_user_settings(plan, change)
    if not plan.remove:
        plan.notes.append(f"Any wiki of yours may then show {target}, and all in it, through a symlink.")
    elif wider := [e for e in allowed if real_folder(e) != target and is_under(target, real_folder(e))]:
        plan.notes.append(f"It is still allowed as part of {wider[0]}. Remove that too.")


def switch_usage(on: bool) -> None:
    """Whether lookups are logged, in all of the user's wikis."""
    plan = Plan()
    if user_settings()["usage"] != on:
        plan_user_settings(plan, lambda document: document.update(usage=on))
    plan.apply()
