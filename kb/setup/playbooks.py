"""kb's playbooks, copied into an agent's skills folder."""

import os
from pathlib import Path

import kb
from kb.pages.files import content_hash
from kb.setup.plan import Plan, read_bytes


def bundled_playbooks() -> dict[str, bytes]:
    files = sorted(Path(kb.__file__).parent.glob("playbooks/*/SKILL.md"))
    return {file.parent.name: file.read_bytes() for file in files}


def plan_playbooks(plan: Plan, skills: str, *, wanted: bool) -> None:
    """A skill that the user wrote or edited is never replaced or deleted."""
    if plan.remove and wanted:
        return  # another wiki still uses them
    installed: dict[str, str] = plan.receipt["playbooks"]
    bundled = {f"{skills}/{name}/SKILL.md": data for name, data in bundled_playbooks().items()}
    earlier = [file for file in installed if os.path.dirname(os.path.dirname(file)) == skills]
    for file in dict.fromkeys([*bundled, *earlier]):
        old, new = read_bytes(file), bundled.get(file) if wanted else None
        if old is not None and old != bundled.get(file) and content_hash(old) != installed.get(file):
            plan.notes.append(f"Kept {file}, which you wrote or edited.")
            continue
        plan.put(file, new, [])
        if new is None:
            installed.pop(file, None)
        else:
            installed[file] = content_hash(new)
