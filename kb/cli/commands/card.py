"""`kb card`."""

import click

from kb.cli import output
from kb.cli.common import KbCommand, emit, open_wiki


@click.command("card", cls=KbCommand)
@click.option("--write", is_flag=True, help="Replace the card file, instead of printing the card.")
@click.option("--public", is_flag=True, help="Leave out private pages.")
def card_command(write: bool, public: bool) -> None:
    """Print the short card that an agent starts a session with."""
    card = open_wiki().card(public=public, write=write)
    for warning in card.warnings:
        output.warn(warning)
    emit(card, f"Wrote {card.file}" if write else card.text)
