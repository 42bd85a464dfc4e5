"""`kb context`."""

import os
from datetime import datetime
from typing import Any

import click

from kb.cli import output
from kb.cli.common import KbCommand, emit, limit_options, open_wiki, wants_json
from kb.errors import KbError
from kb.settings import period_days
from kb.storage import write_atomic

MANIFEST_VERSION = 1


@click.command("context", cls=KbCommand)
@click.argument("words", nargs=-1, required=True)
@click.option("--budget", default=4000, metavar="TOKENS", help="Never more than this. Default: 4000.")
@click.option("--half-life", metavar="PERIOD", help="Favour recently checked pages, such as 90d.")
@click.option("--no-links", is_flag=True, help="Do not fill spare room with linked pages.")
@click.option("--deep", is_flag=True, help="Also match by meaning, with a local model.")
@click.option("--manifest", metavar="FILE", help="Record what was loaded and excluded, as JSON.")
@limit_options
def context_command(
    words: tuple[str, ...],
    budget: int,
    half_life: str | None,
    no_links: bool,
    deep: bool,
    manifest: str | None,
    **limits: Any,
) -> None:
    """Load the best sections of several pages, within a token budget."""
    days = period_days(half_life) if half_life else None
    if half_life and not days:
        raise KbError(f"--half-life {half_life!r} is not a period. Give one such as 90d")
    wiki = open_wiki(**limits)
    context = wiki.context(" ".join(words), budget=budget, half_life=days, links=not no_links, deep=deep)
    if manifest:
        record = {
            "version": MANIFEST_VERSION,
            "created": datetime.now().astimezone().isoformat(timespec="seconds"),
        }
        record |= {"wiki": wiki.config.root, "limits": limits, **context.to_dict()}
        del record["text"]
        try:
            write_atomic(
                os.path.realpath(manifest), output.to_json(record).encode("utf-8", "backslashreplace") + b"\n"
            )
        except OSError as error:
            raise KbError(f"cannot write --manifest {manifest}: {error.strerror}") from None
    if not context.loaded and not wants_json():
        too_small = any(item.reason == "budget" for item in context.excluded)
        output.warn("nothing fits. Raise --budget" if too_small else "no hits. Try other words, or --deep")
    emit(context, context.text)
