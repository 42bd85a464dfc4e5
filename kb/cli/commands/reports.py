"""`kb card`, `kb stale`, `kb intake`, `kb status` and `kb usage`."""

import shlex

import click

from kb.cli.arguments import FLAGGED_ID, words_argument
from kb.cli.command import Call, KbCommand, Words, full_option
from kb.errors import KbError
from kb.render.reports import render_intake, render_stale, render_status, render_unbound
from kb.render.usage import render_accepted, render_usage
from kb.upkeep.usage_log import is_on


@click.command("card", cls=KbCommand)
@click.option("--write", is_flag=True, help="Replace the card file, instead of printing the card.")
def card_command(call: Call, write: bool) -> None:
    """Print the short card that an agent starts a session with.

    It names the active projects and pinned pages. With --public it leaves out the private ones.
    """
    card = call.open(public=False).card(public=call.limits["public"], write=write)
    call.answer(card, f"Wrote {card.file}" if write else card.text, card.warnings)


@click.command("stale", cls=KbCommand)
@click.option("--unbound", is_flag=True, help="Instead, list project pages with neither repo nor site.")
@click.option("--check-urls", is_flag=True, help="Also ask each bound site whether it is still there.")
@click.option("--strict", is_flag=True, help="Exit 1 if a page is stale or cannot be judged, as for CI.")
@full_option
def stale_command(call: Call, unbound: bool, check_urls: bool, strict: bool, full: bool) -> int:
    """List pages whose repo has changed, or whose review is due.

    Those that name a file or symbol which has since been renamed or deleted come first. In a repo, its
    own docs are listed if they name something that has gone since their last commit.

    A check's hour is that in `updated`, else of its commit, else of the file. With none, only drift
    counts on that day. Unmerged commits are labelled, and a page's Interview Questions section is shown
    with it.

    Drift looks at the last 3,000 commits, and passes over a name that the code still uses outside tests.
    Timelines, changelogs, ticked tasks, superseded or dated pages, and what opens with a date tell what
    was, and are left alone.
    """
    if unbound and check_urls:
        raise KbError("unbound pages have no site to check. Give either --unbound or --check-urls")
    if unbound:
        found = call.open().unbound()
        call.answer(found, render_unbound(found, full))
        return int(strict and bool(found.unbound))
    report = call.open().stale(check_urls=check_urls)
    call.answer(report, render_stale(report, full))
    return int(strict and bool(report.stale or report.unknown or not report.has_judged))


@click.command("intake", cls=KbCommand, has_limits=False)
def intake_command(call: Call) -> int:
    """Capture your sources; refresh the index, card and folder indexes. `kb setup` schedules this daily."""
    result = call.open().intake()
    call.answer(result, render_intake(result), result.warnings + result.failures)
    return 2 if result.failures else 0


@click.command("status", cls=KbCommand)
def status_command(call: Call) -> None:
    """Count the pages, pending notes and stale pages, and show the last intake."""
    status = call.open().status()
    call.answer(status, render_status(status))


@click.command("usage", cls=KbCommand)
@words_argument("[--accept ID...]", FLAGGED_ID, required=False)
@click.option("--since", metavar="WHEN", help="Only from then on: 30d, or a date.")
@full_option
@click.option("--accept", is_flag=True, help="Take the proposals with these ids.")
@click.option("--clear", is_flag=True, help="Delete this wiki's log.")
@click.option("--on/--off", "switch", default=None, help="Whether lookups are logged, in all your wikis.")
def usage_command(
    call: Call,
    words: Words,
    since: str | None,
    full: bool,
    accept: bool,
    clear: bool,
    switch: bool | None,
) -> None:
    """Show which pages are read, and which searches find nothing.

    It reads a log of lookups that never leaves this machine.

    The log keeps the newest 1 to 2 MiB, and does not change ranking. Where agents keep opening another
    page than the first hit, kb proposes a lookup for the tuning set.
    """
    if words and not accept and FLAGGED_ID.fits(call, words):
        raise KbError(f"nothing was done. Did you mean: kb usage --accept {shlex.join(words)}")
    if accept != bool(words) or (accept and (clear or switch is not None)):
        raise KbError("give --accept with the proposals' ids, and nothing else: kb usage --accept ID...")
    if accept:
        accepted = call.open().accept_proposals(words, since=since)
        call.answer({"accepted": accepted}, render_accepted(accepted))
    elif clear or switch is not None:
        from kb.agents.user_settings import switch_usage

        if switch is not None:
            switch_usage(switch)
        if clear:
            call.open().clear_usage()
        said = "Lookups are logged." if is_on() else "Lookups are not logged."
        call.answer({"logging": is_on(), "cleared": clear}, f"The log is deleted. {said}" if clear else said)
    else:
        usage = call.open().usage(since=since)
        call.answer(usage, render_usage(usage, full))
