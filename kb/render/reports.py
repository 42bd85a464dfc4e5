"""Stale pages, lint, the doctor, the intake, the status and set-up as text."""

from __future__ import annotations

from collections import Counter
from itertools import groupby

import kb
from kb.base.phrases import capped, clip, counted, how_it_failed, screenful, shell_word, to_the_minute
from kb.base.terminal import one_line, rows
from kb.results import marked

FINDINGS_PER_RULE = 5
_PROBLEMS_SHOWN = 20
_DRIFT_SHOWN = 8


def render_stale(report: kb.StaleReport, full: bool = False) -> str:
    stale = [_stale_entry(page, full) for page in report.stale]
    unknown = [one_line(f"  {marked(page.path, page.in_repo)}: {page.reason}") for page in report.unknown]
    lines = list(stale if full else screenful(stale, 0.8 if unknown else 1))
    shown = unknown if full else screenful(unknown, 0.2 if stale else 1)
    left = len(stale) - len(lines) + len(unknown) - len(shown)
    if not stale:
        lines.append(_none_stale(report))
    if unknown:
        lines += ["", "Unknown:", *shown]
    if left:
        lines.append(f"Not shown: {counted(left, 'page')}. For all: kb stale --full")
    return "\n".join(lines)


def _none_stale(report: kb.StaleReport) -> str:
    if report.has_judged:
        return "No page is known to be stale." if report.unknown else "No stale pages."
    advice = "" if report.unknown else " Give pages a `repo`, or a period such as `review_every: 90d`."
    return f"No page could be judged.{advice}"


def render_unbound(report: kb.UnboundReport, full: bool) -> str:
    every = [page.path for page in report.unbound]
    paths = rows(every if full else capped(every, len(screenful(every)), ", which --full lists"))
    return paths or "Every project page binds a repo or a site."


def _stale_entry(page: kb.StalePage, full: bool) -> str:
    newest = f" (newest {page.newest_commit})" if page.newest_commit else ""
    drift = [f"  line {each.line}: {each}" for each in page.drift]
    lines = [f"{marked(page.path, page.in_repo)}: {page.reason}{newest}"]
    lines += drift if full else capped(drift, _DRIFT_SHOWN, ", which --full lists")
    lines += [f"  changed: {clip(', '.join(page.changed), 300)}"] if page.changed else []
    lines += [f"  - {subject}" for subject in page.subjects]
    if page.questions:
        lines += ["  Interview Questions:", *(f"    {line}" for line in page.questions.split("\n") if line)]
    return rows(lines)


def render_lint(report: kb.LintReport, show_all: bool) -> str:
    severities = Counter(finding.severity for finding in report.findings)
    tally = ", ".join(counted(count, name) for name, count in severities.items())
    tally = tally or ("no new findings" if report.accepted else "no findings")
    lines = [f"Health {report.score}/100 over {report.pages} pages: {tally}."]
    if report.baseline:
        lines.append(f"Accepted {counted(report.accepted, 'finding')} in {report.baseline}. Commit it.")
    elif report.accepted:
        lines.append(f"Accepted: {report.accepted} more, which --no-baseline shows.")
    if report.fixed:
        lines.append(f"Fixed since the baseline: {report.fixed}. Drop them with --update-baseline.")
    for (rule, severity), group in groupby(report.findings, lambda finding: (finding.rule, finding.severity)):
        found = list(group)
        entries = [(f"{finding.path}:{finding.line}: {finding.message}", finding.fix) for finding in found]
        heading = f"{rule} ({severity}, {len(found)})"
        if rule == "broken-link":
            entries = _wanted_entries(report.wanted, found, show_all)
            heading += f": {counted(len(entries), 'wanted page')}"
        shown = entries if show_all else entries[:FINDINGS_PER_RULE]
        fixes = {fix for _, fix in shown}
        lines += ["", heading]
        lines += [f"  {text}. Fix: {fix}" if len(fixes) > 1 else f"  {text}" for text, fix in shown]
        if len(entries) > len(shown):
            lines.append(f"  and {len(entries) - len(shown)} more: kb lint --only {rule} --all")
        if len(fixes) == 1:
            lines.append(f"  Fix: {fixes.pop()}")
    return rows(lines)


def render_contradictions(found: kb.Contradictions) -> str:
    """A quote keeps its line breaks and spaces, so that it can be given to --replaces."""
    if not found.pairs:
        return "No two statements say nearly the same with another figure, name or negation."
    lines = []
    for number, pair in enumerate(found.pairs, 1):
        quotes = (f"{one_line(side.path)}:{side.line}: {side.text}" for side in pair.sides)
        lines += [f"{number}. {pair.differs}", *quotes, ""]
    lines.append("Only words were compared. To correct a side: kb note PATH TEXT --replaces OLD")
    if found.truncated:
        lines.append("For more pairs, give a larger -n.")
    return "\n".join(lines)


def _wanted_entries(
    wanted: list[kb.WantedPage], found: list[kb.Finding], show_all: bool
) -> list[tuple[str, str]]:
    entries, places = [], {(finding.path, finding.line) for finding in found}
    for page in wanted:
        if links := [f"{link.path}:{link.line}" for link in page.links if (link.path, link.line) in places]:
            count = f"{counted(len(page.links), 'link')} in {counted(page.pages, 'page')}"
            where = ", ".join(links) if show_all or len(links) == 1 else f"{count}, such as {links[0]}"
            entries.append((f"{page.name}: {where}", page.fix))
    return entries


def render_diagnosis(diagnosis: kb.Diagnosis) -> str:
    lines = []
    for check in diagnosis.checks:
        status = check.status.upper() if check.status == "failed" else check.status
        lines.append(f"{status:<8}{check.name:<11}{check.summary}")
        lines += capped(["  " + text.replace("\n", "\n  ") for text in check.problems], _PROBLEMS_SHOWN)
    return "\n".join(lines)


def render_index(report: kb.IndexReport, embedded: int | None, meaning: bool | None = None) -> str:
    work = "built anew" if report.rebuilt else f"{report.indexed} indexed, {report.removed} removed"
    work += "" if embedded is None else f", {embedded} passages embedded"
    switched = "" if meaning is None else f" Meaning is {'on' if meaning else 'off'}."
    return f"{report.pages} pages ({work}).{switched} Cache: {report.cache}"


def render_intake(result: kb.Intake) -> str:
    lines = []
    if result.index:
        work = "built anew" if result.index.rebuilt else f"{result.index.indexed} indexed"
        lines.append(f"index: {counted(result.index.pages, 'page')} ({work})")
    if folders := result.folder_indexes:
        counts = f"{len(folders.written)} written, {len(folders.removed)} removed"
        lines.append(f"folder indexes: {counts}, {len(folders.kept)} not generated by kb and left alone")
    if result.notes:
        lines.append(f"notes: {result.notes.sent} sent, {result.notes.received} received")
    lines += [f"captures: {len(each.captures)} new from {one_line(each.source)}" for each in result.sources]
    if result.card:
        lines.append(f"card: {result.card}")
    if result.embedded is not None:
        lines.append(f"meaning search: {result.embedded} embedded")
    return "\n".join(lines)


def render_status(status: kb.Status) -> str:
    def also(**counts: int) -> str:
        return "".join(f", {count} {label}" for label, count in counts.items() if count)

    intake = "not yet. `kb setup` schedules it, and `kb intake` runs it now"
    if last := status.last_intake:
        outcome = f"failed: {'; '.join(last.failures)}" if last.failures else "ok"
        outcome += f", but: {clip('; '.join(last.warnings), 400)}" if last.warnings else ""
        intake = f"{to_the_minute(last.finished)}, {outcome}"
    facts = {
        "wiki": status.wiki,
        "pages": str(status.pages),
        "notes": f"{status.notes} pending{also(unfiled=status.unfiled, damaged=status.damaged)}",
        "stale": counted(status.stale, "page") + also(unknown=status.unknown),
        "change": "unfinished. `kb intake` settles it" if status.unfinished_move else None,
        "last intake": intake,
        "last run": status.last_run and _last_run(status.last_run),
        "inbox": status.inbox,
        "card": status.card,
        "harvest": status.harvest,
    }
    lines = [one_line(f"{label + ':':<13}{value}") for label, value in facts.items() if value]
    failed = [each for each in status.failed_runs if each != status.last_run]
    lines += [one_line(f"failed run:  {_last_run(each)}") for each in failed]
    for stray in status.stray_inboxes:
        old, new = shell_word(stray.inbox), shell_word(status.inbox)
        lines += [
            f"\nNo wiki reads {counted(stray.notes, 'note')} of {stray.wiki}: it was moved or renamed.",
            f"If that is this wiki: mkdir -p {new} && mv {old}/*.json {new}",
        ]
    return "\n".join(lines)


def _last_run(last: kb.LastRun) -> str:
    outcome = f"failed: {how_it_failed(last.failure, last.last_words)}" if last.failure else "ok"
    made = f"{counted(last.commits, 'commit')}, {counted(last.notes, 'note')}"
    return f"{last.playbook}, {to_the_minute(last.finished)}, {made}, {outcome}"


def render_init(result: kb.InitReport, dry_run: bool) -> str:
    state = {"started": "a new wiki", "adopted": "adopted", "existing": "already a wiki"}[result.state]
    lines = [f"{result.root}: {state}, {counted(result.pages, 'page')}. Its name is {result.name}."]
    lines += [f"  {step.action} {step.target}" for step in result.steps] + result.notes
    if dry_run:
        return rows([*lines, "Nothing was changed. Run it again without --dry-run."])
    return rows([*lines, "Next: `kb WORDS` searches it, and `kb setup` wires in agents and schedules."])


def render_setup(report: kb.SetupReport, remove: bool) -> str:
    lines = []
    for step in report.steps:
        lines += [f"{step.action} {step.target}", *(f"    {line}" for line in step.details)]
    outcome = "Removed." if remove else "Done. --remove undoes it."
    if not report.steps:
        outcome = "Nothing to remove." if remove else "Already set up: nothing to do."
    elif not report.applied:
        outcome = "Nothing was changed. Add --apply to do this."
    elif report.is_unfinished:
        outcome = "Not finished: make the manual edits above. `kb doctor` checks them."
    return "\n".join([*lines, *report.notes, outcome])
