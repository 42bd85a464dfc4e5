"""What agents' hooks run. The prompt's is on the lookup path."""

import os

from kb.base.encoding import decode
from kb.base.quick_json import from_json
from kb.cli.caller import Caller
from kb.cli.options import take_limits
from kb.errors import KbError
from kb.light_typing import Any
from kb.render.lookups import render_hints


def read_event(caller: Caller) -> dict[str, Any]:
    """What the agent has sent. Its session's folder becomes the caller's."""
    try:
        event = from_json(decode(caller.hook_input()))
    except ValueError:
        return {}
    if not isinstance(event, dict):
        return {}
    roots = event.get("workspace_roots")
    folder = event.get("cwd") or (roots[0] if roots and isinstance(roots, list) else None)
    if isinstance(folder, str) and os.path.isabs(folder) and os.path.isdir(folder):
        caller.cwd = folder
    return event


def reply(caller: Caller, form: str | None, event: dict[str, Any], text: str) -> None:
    if form == "gemini":
        if event.get("hook_event_name") != "BeforeAgent":  # a headless session puts the card into its prompt
            from kb.base.escape import escape_at_signs

            text = escape_at_signs(text)
        output = {"hookEventName": event.get("hook_event_name"), "additionalContext": text}
        caller.say_json(
            {"hookSpecificOutput": {key: value for key, value in output.items() if value}} if text else {}
        )
    elif form == "cursor":
        caller.say_json({"additional_context": text} if text else {})
    elif form:
        raise KbError(f"--reply takes gemini or cursor, not {form!r}")
    elif text:
        caller.say(text)


def run_prompt_hook(caller: Caller, values: dict[str, Any]) -> None:
    event = read_event(caller)
    prompt, session = event.get("prompt"), event.get("session_id") or event.get("conversation_id")
    wiki = caller.open(values["wiki"], with_repo=values["with_repo"] is not False, **take_limits(values))
    found = wiki.hints(prompt if isinstance(prompt, str) else "", session=str(session) if session else None)
    if values["as_json"]:
        caller.say_json(found)
    else:
        reply(caller, values["reply"], event, render_hints(found, caller.limit_options))
