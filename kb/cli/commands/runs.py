"""`kb run`."""

import signal
from typing import Any

import click

from kb.agents.harnesses import AGENTS
from kb.agents.playbooks import playbook_names
from kb.base.phrases import how_it_failed
from kb.cli.arguments import PLAYBOOK
from kb.cli.command import Call, KbCommand, Words
from kb.render.runs import render_run


@click.command("run", cls=KbCommand, epilog=f"The playbooks: {', '.join(playbook_names())}.")
@click.argument("playbook", type=PLAYBOOK)
@click.argument("words", nargs=-1)
@click.option(
    "--agent",
    type=click.Choice(list(AGENTS)),
    metavar="AGENT",
    help=f"{', '.join(AGENTS)}. Default: from [run] in your config.toml.",
)
@click.option(
    "--edits/--no-edits", default=None, help="Let it edit pages. Default: `run.edits`, else notes only."
)
@click.option(
    "--for", "duration", metavar="TIME", help="Stop it after this long. Default: `run.time`, else 15m."
)
@click.option("--wait", is_flag=True, help="Wait for another run to end, as scheduled runs do.")
@click.option("--dry-run", is_flag=True, help="Only print the command and the prompt.")
def run_command(call: Call, playbook: str, words: Words, **options: Any) -> int:
    """Have your own agent follow a playbook, unattended.

    It shows what the agent does, then the commits and notes that it made. Exits 2 if the run fails.

    A run gets at most five pages or captures, and five of the first 50 contradictions. A finished page comes
    up again once it has new commits or a new `updated`.

    run.command = ["my-agent", "{prompt}"] names another agent, which gets the prompt on stdin if {prompt}
    is absent. Of the limits, a run takes only routes, and a scheduled run takes none. Its agent cannot
    start another run, change a set-up, sync notes or read a folder that is no registered wiki.

    kb refuses to run what it cannot limit: OpenCode before version 1 or after 2, and Gemini CLI under a
    system policy. What Codex's sandbox refuses is only a failed command, which kb does not report.
    """
    for number in (signal.SIGTERM, signal.SIGHUP):  # as Ctrl-C does, so that the agent is stopped too
        signal.signal(number, signal.default_int_handler)
    report = call.caller.warn if call.as_json else call.caller.say
    run = call.open().run(playbook, " ".join(words), report=report, **options)
    call.answer(
        run,
        render_run(run, options["dry_run"]),
        [how_it_failed(run.failure, run.last_words)] if run.failure else [],
    )
    return 2 if run.failure else 0
