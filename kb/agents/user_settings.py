"""Changing the user's config.toml."""

from collections.abc import Callable
from typing import Any

from kb.agents.plan import Plan
from kb.agents.toml_edit import edit_toml
from kb.base.config import user_settings
from kb.base.places import user_settings_file
from kb.base.settings import FORMAT_VERSION


def plan_user_settings(plan: Plan, change: Callable[[Any], object]) -> None:
    if plan.edit(
        user_settings_file(), lambda text: edit_toml(text or f"version = {FORMAT_VERSION}\n", change)
    ):
        plan.then(user_settings)  # into the cache, which a lookup in a sandbox cannot write


def switch_usage(on: bool) -> None:
    """Whether lookups are logged, in all of the user's wikis."""
    plan = Plan()
    if user_settings()["usage"] != on:
        plan_user_settings(plan, lambda document: document.update(usage=on))
    plan.apply()
