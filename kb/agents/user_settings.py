"""Changing the user's config.toml."""

from collections.abc import Callable
from typing import Any

import tomlkit

from kb.agents.plan import Plan
from kb.base.config import user_settings
from kb.base.places import user_settings_file
from kb.base.settings import FORMAT_VERSION


def plan_user_settings(plan: Plan, change: Callable[[Any], object]) -> None:
    def edited(text: str) -> str:
        change(document := tomlkit.parse(text or f"version = {FORMAT_VERSION}\n"))
        return tomlkit.dumps(document)

    if plan.edit(user_settings_file(), edited):
        plan.then(user_settings)  # into the cache, which a lookup in a sandbox cannot write


def switch_usage(on: bool) -> None:
    """Whether lookups are logged, in all of the user's wikis."""
    plan = Plan()
    if user_settings()["usage"] != on:
        plan_user_settings(plan, lambda document: document.update(usage=on))
    plan.apply()
