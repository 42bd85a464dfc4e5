"""`kb lease`."""

from typing import Any

import click

from kb.base.terminal import one_line
from kb.cli.arguments import NAME, words_argument
from kb.cli.command import Call, KbCommand, KbGroup, Words
from kb.render.notes import render_leases

_as = click.option(
    "--as", "holder", metavar="WHO", help="The holder. Default: KB_AUTHOR, else you and your session."
)


@click.command("list", cls=KbCommand)
def list_command(call: Call) -> None:
    """Show who holds which page, and until when. The default."""
    leases = call.open().leases()
    call.answer({"leases": leases}, render_leases(leases))


lease_command = KbGroup(
    "lease", "Claim a page for a while, so that other agents leave it alone.", list_command
)


@lease_command.command("take")
@words_argument("NAME", NAME)
@_as
@click.option("--for", "duration", metavar="TIME", help="How long, up to 7d. Default: 30m.")
def take_command(call: Call, words: Words, **options: Any) -> None:
    """Claim a page, or renew your claim.

    Exits 1 while another holds it.

    In Claude Code and Codex, each session is a holder of its own. Another's move still mends the links of
    a leased page.
    """
    lease = call.open().take_lease(" ".join(words), **options)
    call.answer(lease, render_leases([lease]))


@lease_command.command("release")
@words_argument("NAME", NAME)
@_as
@click.option("--force", is_flag=True, help="Even if another holds it.")
def release_command(call: Call, words: Words, **options: Any) -> None:
    """End your claim.

    Exits 1 if another holds it.
    """
    lease = call.open().release_lease(" ".join(words), **options)
    said = one_line(f"Released {lease.path}.") if lease else "It was not leased."
    call.answer({"released": bool(lease), **(lease.to_dict() if lease else {})}, said)
