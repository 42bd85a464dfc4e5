"""`kb card`, `kb stale`, `kb intake`, `kb status` and `kb usage`."""

import click

from kb.cli.command import Call, KbCommand, full_option
from kb.errors import KbError
from kb.render.reports import render_intake, render_stale, render_status, render_unbound
from kb.render.usage import render_accepted, render_usage
from kb.upkeep.usage_log import is_on


@click.command("card", cls=KbCommand)
@click.option("--write", is_flag=True, help="Replace the card file, instead of printing the card.")
def card_command(call: Call, write: bool) -> None:
    """Print the short card that an agent starts a session with."""
    card = call.open(public=False).card(public=call.limits["public"], write=write)
    call.answer(card, f"Wrote {card.file}" if write else card.text, card.warnings)


@click.command("stale", cls=KbCommand)
@click.option("--unbound", is_flag=True, help="Instead, list project pages with neither repo nor site.")
@click.option("--check-urls", is_flag=True, help="Also ask each bound site whether it is still there.")
@full_option
def stale_command(call: Call, unbound: bool, check_urls: bool, full: bool) -> None:
    """List pages that their repos or the calendar have left behind.

    Those that name a file or symbol which has since been renamed or deleted come first.
    """
    if unbound and check_urls:
        raise KbError("unbound pages have no site to check. Give either --unbound or --check-urls")
    if unbound:
        found = call.open().unbound()
        call.answer(found, render_unbound(found, full))
    else:
        report = call.open().stale(check_urls=check_urls)
        call.answer(report, render_stale(report, full))


@click.command("intake", cls=KbCommand, has_limits=False)
def intake_command(call: Call) -> int:
    """The morning job: refresh the index, card and folder indexes."""
    result = call.open().intake()
    call.answer(result, render_intake(result), result.warnings + result.failures)
    return 2 if result.failures else 0


@click.command("status", cls=KbCommand)
def status_command(call: Call) -> None:
    """Show the pages, pending notes, stale pages and last intake."""
    status = call.open().status()
    call.answer(status, render_status(status))


@click.command("usage", cls=KbCommand)
@click.argument("words", nargs=-1, metavar="[ID]...")
@click.option("--since", metavar="WHEN", help="Only from then on: 30d, or a day.")
@full_option
@click.option("--accept", is_flag=True, help="Add the proposed aliases and eval lookups with these ids.")
@click.option("--clear", is_flag=True, help="Delete this wiki's log.")
@click.option("--on/--off", "switch", default=None, help="Whether lookups are logged, in all your wikis.")
def usage_command(
    call: Call,
    words: tuple[str, ...],
    since: str | None,
    full: bool,
    accept: bool,
    clear: bool,
    switch: bool | None,
) -> None:
    """Show how the wiki is used, what it lacks, and what to teach it.

    It reads a log of lookups that never leaves this machine.
    """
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
        said = ["The log is deleted."] * clear + [f"Lookups are {'' if is_on() else 'not '}logged."]
        call.answer({"logging": is_on(), "cleared": clear}, " ".join(said))
    else:
        usage = call.open().usage(since=since)
        call.answer(usage, render_usage(usage, full))
