"""`kb hook`: what `kb setup` has agents run."""

from typing import Any

import click

from kb.cli.command import Call, KbGroup, click_option
from kb.cli.detach import detach_watcher
from kb.cli.hook import read_event, reply, run_prompt_hook
from kb.cli.options import HOOK_OPTIONS
from kb.errors import KbError

_IDLE = "8h"

hook_command = KbGroup("hook", "What agents' hooks run. Each reads the agent's JSON on stdin.")


@hook_command.command("prompt", params=list(map(click_option, HOOK_OPTIONS)))
def prompt_command(call: Call, **values: Any) -> None:
    """Name up to three pages that the `prompt` concerns.

    Mostly it prints nothing. No page comes twice for one `session_id`. It never indexes, and always exits 0.
    """
    run_prompt_hook(call.caller, values | call.shared)


@hook_command.command("card", params=list(map(click_option, HOOK_OPTIONS)))
@click.option(
    "--watch", is_flag=True, help=f"Start a watcher too, which stops after {_IDLE} without a lookup."
)
def card_command(call: Call, watch: bool, **options: Any) -> None:
    """Print the card for the folder in which a session starts."""
    form, event = options["reply"], read_event(call.caller)
    wiki = call.open(with_repo=call.shared["with_repo"] is not False)
    card = wiki.card()
    call.caller.say_json(card) if call.as_json else reply(call.caller, form, event, card.text)
    try:
        if watch and not wiki.config.is_checkout:
            detach_watcher(wiki.config, [f"--idle={_IDLE}"], waits=False)
    except KbError as error:  # an agent drops the output of a hook that fails
        call.caller.warn(str(error))
