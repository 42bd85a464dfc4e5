"""Switching meaning on as part of a set-up. The watcher and the morning job then embed the pages."""

from kb.agents.plan import Plan, Step
from kb.base.config import Config
from kb.base.data_folder import meaning_file, meaning_switch, switch_meaning
from kb.base.extras import is_installed, why_missing
from kb.errors import KbError
from kb.search.meaning.hub import find_model, model_name, offer

_PLACE = "meaning"


def plan_meaning(plan: Plan, config: Config) -> None:
    """A choice that the user has made stands, either way."""
    if plan.remove:
        file = plan.wirings(config.root).pop(_PLACE, {}).get("file")
        if file and b"true" in (plan.read(file) or b""):
            plan.put(file, None, ["- search by meaning"])
    elif meaning_switch(config) is None and not is_installed("deep"):
        plan.notes.append(meaning_note())
    elif meaning_switch(config) is None:

        def switch_on() -> None:
            try:
                find_model(model_name())
                switch_meaning(config, True)
                plan.record(config.root, _PLACE, _PLACE, file=meaning_file(config))
            except KbError as error:  # all else works without it
                plan.notes.append(f"Meaning stays off: {error}")

        details = [f"+ search by meaning, which {offer()}"]
        plan.add(Step(action="create", target=meaning_file(config), details=details), switch_on)


def meaning_note() -> str:
    if is_installed("deep"):
        return f"To search by meaning too, run `kb index --deep`. That {offer()}."
    return f"kb searches by words alone, since {' '.join(why_missing('deep').split())}"
