"""`kb usage` as text."""

from __future__ import annotations

import kb
from kb.base.phrases import capped, clip, counted
from kb.base.terminal import rows

_SHOWN = 6
_OFF = "Lookups are not being logged. `kb usage --on` starts that, unless KB_USAGE is off."


def render_usage(usage: kb.Usage, full: bool) -> str:
    if not usage.first:
        return "No lookups have been logged." if usage.logging else _OFF
    lines = [
        f"{counted(usage.lookups, 'lookup')} on {counted(len(usage.days), 'day')} since {usage.first}: "
        f"{usage.searches} search, {usage.contexts} context, {usage.gets} get. "
        f"{usage.unanswered} found no answer."
    ]
    if usage.hints:
        hinted = counted(usage.hints, "prompt")
        lines.append(f"{hinted} got a hint, and {usage.hints_opened} of those led to its page.")
    sections = {
        "Most used (opened, found first):": [
            f"{page.opened:>3} {page.found:>3}  {page.path}" for page in usage.most_opened
        ],
        f"Never opened: {counted(len(usage.never_opened), 'page')}": usage.never_opened,
        "Gaps, which may need a page:": [f"{gap.count:>3}  {clip(gap.query, 100)}" for gap in usage.gaps],
        "Another page than the first was opened:": [
            f"{each.count:>3}  {clip(each.query, 100)}: {each.opened}"
            + (f", not {each.first}" if each.first else "")
            for each in usage.detours
        ],
        "Proposed. To take some: kb usage --accept ID...": list(map(_proposal, usage.proposals)),
    }
    for heading, entries in sections.items():
        entries = ["  " + entry for entry in entries]
        shown = entries if full else capped(entries, _SHOWN, ", which --full lists")
        lines += ["", heading, *shown] if entries else []
    return rows(lines if usage.logging else [*lines, "", _OFF])


def _proposal(proposal: kb.Proposal) -> str:
    private = " [private]" if proposal.private else ""
    return f'{proposal.id}  "{proposal.query}" as a lookup for {proposal.path}{private}'


def render_accepted(accepted: list[kb.Proposal]) -> str:
    return rows([*(f"Accepted {_proposal(proposal)}" for proposal in accepted), "Commit the tuning set."])
