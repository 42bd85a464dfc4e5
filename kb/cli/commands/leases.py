"""`kb lease`."""

from typing import Any

import click

from kb.base.terminal import one_line
from kb.cli.command import Call, KbGroup, page_names
from kb.render.leases import render_leases

_as = click.option(
    "--as", "holder", metavar="WHO", help="Default: KB_AUTHOR, else you and your agent's session."
)


@click.group("lease", cls=KbGroup, invoke_without_command=True)
def lease_command(call: Call) -> None:
    """Claim a page for a while, so that other agents leave it alone."""
    _list_leases(call)


@lease_command.command("take")
@page_names("NAME")
@_as
@click.option("--for", "duration", metavar="TIME", help="Up to 7d. Default: 30m.")
def take_command(call: Call, words: tuple[str, ...], **options: Any) -> None:
    """Claim a page, or renew your claim. Exits 1 while another holds it."""
    lease = call.open().take_lease(" ".join(words), **options)
    call.answer(lease, render_leases([lease]))


@lease_command.command("release")
@page_names("NAME")
@_as
@click.option("--force", is_flag=True, help="Even if another holds it.")
def release_command(call: Call, words: tuple[str, ...], **options: Any) -> None:
    """End your claim. Exits 1 if another holds it."""
    lease = call.open().release_lease(" ".join(words), **options)
    said = one_line(f"Released {lease.path}.") if lease else "It was not leased."
    call.answer({"released": bool(lease), **(lease.to_dict() if lease else {})}, said)


def _list_leases(call: Call) -> None:
    """Show who holds which page, and until when."""
    leases = call.open().leases()
    call.answer({"leases": leases}, render_leases(leases))


lease_command.command("list")(_list_leases)
