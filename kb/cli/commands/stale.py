"""`kb stale`."""

import click

from kb.cli.common import KbCommand, emit, open_wiki
from kb.cli.output import one_line
from kb.errors import KbError
from kb.upkeep.stale import StaleReport


@click.command("stale", cls=KbCommand)
@click.option("--unbound", is_flag=True, help="Instead, list project pages with neither repo nor site.")
@click.option("--check-urls", is_flag=True, help="Also ask each bound site whether it is still there.")
def stale_command(unbound: bool, check_urls: bool) -> None:
    """List pages that their repos or the calendar have left behind."""
    if unbound and check_urls:
        raise KbError("unbound pages have no site to check. Give either --unbound or --check-urls")
    wiki = open_wiki()
    if unbound:
        found = wiki.unbound()
        paths = "\n".join(one_line(page.path) for page in found.unbound)
        emit(found, paths or "Every project page binds a repo or a site.")
    else:
        report = wiki.stale(check_urls=check_urls)
        emit(report, _render(report))


def _render(report: StaleReport) -> str:
    lines = []
    for page in report.stale:
        newest = f" (newest {page.newest_commit})" if page.newest_commit else ""
        lines.append(one_line(f"{page.path}: {page.reason}{newest}"))
        lines += [f"  - {one_line(subject)}" for subject in page.subjects]
        if page.questions:
            lines += [
                "  Interview Questions:",
                *(f"    {line}" for line in page.questions.split("\n") if line),
            ]
    if not report.stale:
        lines.append("No page is known to be stale." if report.unknown else "No stale pages.")
    if report.unknown:
        lines += ["", "Unknown:", *(one_line(f"  {page.path}: {page.reason}") for page in report.unknown)]
    return "\n".join(lines)
