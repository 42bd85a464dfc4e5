"""`kb lint`."""

from collections import Counter
from itertools import groupby
from typing import TYPE_CHECKING

import click

from kb.cli import output
from kb.cli.common import KbCommand, emit, open_wiki

if TYPE_CHECKING:
    from kb.upkeep.lint import LintReport

_SHOWN_PER_RULE = 5


@click.command("lint", cls=KbCommand)
@click.option("--only", multiple=True, metavar="RULE", help="Only this rule or group. Repeatable.")
@click.option("--all", "show_all", is_flag=True, help=f"Print every finding, not {_SHOWN_PER_RULE} per rule.")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@click.pass_context
def lint_command(ctx: click.Context, only: tuple[str, ...], show_all: bool, strict: bool) -> None:
    """Find dead links, duplicates, conflicts and leaks of private text.

    Exits 1 if there is an error. The groups are links, names, pages, claims and privacy;
    `--only privacy` is the gate to run before publishing.
    """
    report = open_wiki().lint(only=only)
    for problem in report.problems:
        output.warn(problem)
    emit(report, _render(report, None if show_all else _SHOWN_PER_RULE))
    if report.errors or (strict and report.warnings):
        ctx.exit(1)


def _render(report: "LintReport", limit: int | None) -> str:
    severities = Counter(finding.severity for finding in report.findings)
    tally = ", ".join(f"{count} {name}{'s' * (count != 1)}" for name, count in severities.items())
    lines = [f"Health {report.score}/100 over {report.pages} pages: {tally or 'no findings'}."]
    for (rule, severity), group in groupby(report.findings, lambda finding: (finding.rule, finding.severity)):
        every = list(group)
        found, count = every[:limit], len(every)
        lines.append(f"\n{rule} ({severity}, {count})")
        one_fix = len({finding.fix for finding in found}) == 1
        for finding in found:
            fix = "" if one_fix else f". Fix: {finding.fix}"
            lines.append(output.one_line(f"  {finding.path}:{finding.line}: {finding.message}{fix}"))
        if count > len(found):
            lines.append(f"  and {count - len(found)} more: kb lint --only {rule} --all")
        if one_fix:
            lines.append(output.one_line(f"  Fix: {found[0].fix}"))
    return "\n".join(lines)
