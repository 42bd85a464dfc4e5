"""Edits, moves, history and links as text."""

from __future__ import annotations

import kb
from kb.base.phrases import capped, clip
from kb.base.terminal import rows

_DONE = {"new": "Created", "write": "Wrote", "append": "Added to", "checked": "Checked"}
_CHANGES_SHOWN = 20
_LINKS_SHOWN = 40


def commit_note(commit: kb.Commit | None) -> str:
    if commit and commit.id:
        return f" Commit {commit.id}."
    if commit and commit.state == "refused":
        return f" Saved but not committed: {commit.reason}."
    return ""


def render_edit(result: kb.EditResult) -> str:
    return render_edits(kb.EditBatch(edits=[result], commit=result.commit))


def render_edits(batch: kb.EditBatch) -> str:
    lines = []
    for edit in batch.edits:
        done = _DONE.get(edit.action, "Changed") if edit.changed else "No change to"
        lines.append(f"{done} {edit.path} (hash {edit.hash}).")
    lines[-1] += commit_note(batch.commit)
    for edit in batch.edits:
        about = f" on {edit.path}" if len(batch.edits) > 1 else ""
        lines += [f"Note{about}: {warning}" for warning in edit.warnings]
    return rows(lines)


def render_restructuring(result: kb.Restructuring) -> str:
    parts = [[f"{move.action} {move.old} -> {move.new}" for move in result.moves]]
    parts.append([f"  along: {move.old} -> {move.new}" for move in result.attachments])
    if not result.applied:
        parts.append([f"  redirect {row.old} -> {row.new}" for row in result.redirects])
        parts.append([f"  {row.path}: add {row.key}: {row.value}" for row in result.fields])
        parts.append([f"  {row.path}:{row.line}  {row.old} -> {row.new}" for row in result.links])
    parts.append([f"Not rewritten: {row.path}:{row.line} mentions {row.old}" for row in result.mentions])
    parts.append([f"Note: {warning}" for warning in result.warnings])
    lines = [line for part in parts for line in capped(part, _CHANGES_SHOWN)]
    counts = f"links rewritten: {len(result.links)}, files: {len(result.files)}"
    if result.applied:
        return rows([*lines, f"Done ({counts}).{commit_note(result.commit)}"])
    return rows([*lines, f"Only a plan ({counts}). Add --apply to do it."])


def render_history(history: kb.History) -> str:
    if history.pages is not None:
        changed = rows(_counted_list("Pages changed", [f"  {path}" for path in history.pages]))
        return f"{changed}\n\n{_commits(history)}" if history.changes else changed
    return _commits(history)


def _commits(history: kb.History) -> str:
    if history.repo is None:
        return f"{history.path or 'The wiki'} is not in git, so it has no history. Start one with `git init`."
    if not history.changes:
        return f"No commit has changed {history.path or 'the wiki'} yet."
    lines = [
        f"{row.id}  {row.date}  {clip(row.subject, 120)}  ({'kb' if row.by_kb else row.author})"
        for row in history.changes
    ]
    if history.truncated:
        lines.append(f"Older changes: -n {min(len(lines) * 3, 1000)}")
    return rows([*lines, f"Undo one: {history.changes[0].undo.rpartition(' ')[0]} ID"])


def render_links(found: kb.PageLinks) -> str:
    links = _counted_list("Links", list(map(_linked, found.links)))
    backlinks = _counted_list("Backlinks", list(map(_linked, found.backlinks)))
    unresolved = [f"  {link.target}  ({link.path}:{link.line})" for link in found.unresolved]
    return rows([found.path, *links, *backlinks, *_counted_list("Unresolved", unresolved)])


def _counted_list(title: str, entries: list[str]) -> list[str]:
    return [f"{title} ({len(entries)}){':' if entries else ''}", *capped(entries, _LINKS_SHOWN)]


def _linked(page: kb.LinkedPage) -> str:
    where = f"line {page.line}" if page.depth == 1 else f"depth {page.depth}, through {page.via}"
    return f"  {page.path}  ({where}){'  [private]' if page.private else ''}"
