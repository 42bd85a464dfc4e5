"""`kb card`, `kb stale`, `kb intake` and `kb status`."""

import click

from kb.cli.command import Call, KbCommand, full_option
from kb.errors import KbError
from kb.render.reports import render_intake, render_stale, render_status, render_unbound


@click.command("card", cls=KbCommand)
@click.option("--write", is_flag=True, help="Replace the card file, instead of printing the card.")
@click.option("--public", is_flag=True, help="Leave out private pages.")
def card_command(call: Call, write: bool, public: bool) -> None:
    """Print the short card that an agent starts a session with."""
    card = call.open().card(public=public, write=write)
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


@click.command("intake", cls=KbCommand)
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
