"""A run as text."""

from __future__ import annotations

import shlex

import kb
from kb.base.credentials import redacted
from kb.base.phrases import capped, clip, counted
from kb.base.terminal import rows

_SHOWN = 20


def render_run(run: kb.Run, dry_run: bool) -> str:
    if dry_run:
        return f"{rows([shlex.join(run.command)])}\n\n{run.prompt}"
    if not run.started:
        return f"Nothing new waits for {run.playbook}, so no agent was started."
    notes = [f"  {n.id} {n.path or n.page + ' (unfiled)'}: {clip(redacted(n.text), 160)}" for n in run.notes]
    lines = [f"The run made {counted(len(run.commits), 'commit')} and {counted(len(notes), 'note')}."]
    lines += capped([f"  {commit.id} {clip(commit.subject, 120)}" for commit in run.commits], _SHOWN)
    lines += capped(notes, _SHOWN)
    if run.changed:
        who = "" if run.edits else ", though this run had no leave to edit"
        lines.append(f"Changed meanwhile{who}: {clip(', '.join(run.changed), 600)}")
    if run.waiting:
        lines.append(f"Left for the next run: {run.waiting} more.")
    return rows(lines)
