"""kb's playbooks, copied into an agent's skills folder."""

import os
from collections.abc import Collection
from pathlib import Path

from kb.agents.plan import Plan
from kb.errors import KbError
from kb.pages.files import content_hash


def bundled_playbooks() -> dict[str, bytes]:
    files = sorted(Path(__file__).parent.glob("playbooks/*/SKILL.md"))
    return {file.parent.name: file.read_bytes() for file in files}


def playbook_names() -> list[str]:
    return [name.removeprefix("kb-") for name in bundled_playbooks()]


def checked_playbook(given: str) -> str:
    if (name := given.lower().removeprefix("kb-")) not in playbook_names():
        raise KbError(f"there is no playbook {given!r}. Choose one of: {', '.join(playbook_names())}")
    return name


def plan_playbooks(plan: Plan, skills: str, left_alone: Collection[str] = ()) -> list[str]:
    """The folder has them while any wiki is wired into an agent that reads it.

    One that the user wrote or edited is never replaced or deleted. Returns the names of those.
    """
    wirings = [wiring for places in plan.receipt["wikis"].values() for wiring in places.values()]
    wanted, kept = any(wiring.get("skills") == skills for wiring in wirings), []
    if plan.remove and wanted:
        return []
    installed: dict[str, str] = plan.receipt["playbooks"]
    bundled = {f"{skills}/{name}/SKILL.md": data for name, data in bundled_playbooks().items()}
    earlier = [file for file in installed if os.path.dirname(os.path.dirname(file)) == skills]
    for file in dict.fromkeys([*bundled, *earlier]):
        old, new = plan.read(file), bundled.get(file) if wanted else None
        if (name := os.path.basename(os.path.dirname(file))) in left_alone and old is None:
            continue
        if old is not None and old != bundled.get(file) and content_hash(old) != installed.get(file):
            plan.notes.append(f"Kept {file}, which you wrote or edited.")
            kept.append(name)
            continue
        plan.put(file, new, [])
        if new is None:
            installed.pop(file, None)
        else:
            installed[file] = content_hash(new)
    return kept
