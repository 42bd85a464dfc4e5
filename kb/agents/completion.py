"""Shell completion. The scripts are stored, so that starting a shell does not start Python."""

import os
import shlex

from kb.agents import jobs
from kb.agents.blocks import with_block
from kb.agents.plan import Plan, read_bytes
from kb.base.places import config_home, data_home
from kb.base.programs import failure, run_program
from kb.errors import KbError

SHELLS = ("bash", "zsh", "fish")
_MARK = b"# Written by `kb setup completion`.\n"
_LOAD_ZSH_COMPLETION = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }\n"


def plan_completion(plan: Plan, shell: str | None) -> None:
    shell = shell or os.path.basename(os.environ.get("SHELL", ""))
    if shell not in SHELLS:
        raise KbError(f"no completion for the shell {shell!r}. Name one: kb setup completion bash|zsh|fish")
    if shell == "fish":  # fish finds the file by itself
        script = f"{config_home()}/fish/completions/kb.fish"
        if not (read_bytes(script) or _MARK).startswith(_MARK):
            plan.notes.append(f"Kept {script}, which kb did not write.")
            return
    else:
        script = jobs.require_printable(f"{data_home()}/completion.{shell}")
    plan.put(script, None if plan.remove else _MARK + _script(shell), [])
    if shell != "fish":
        quoted = shlex.quote(script)
        lines = f"{_LOAD_ZSH_COMPLETION if shell == 'zsh' else ''}if [ -r {quoted} ]; then . {quoted}; fi"
        home = os.environ.get("ZDOTDIR") if shell == "zsh" else None
        startup = os.path.abspath(os.path.expanduser(f"{home or '~'}/.{shell}rc"))
        plan.edit(startup, lambda text: with_block(text, "completion", None if plan.remove else lines))
    if plan.steps and not plan.remove:
        plan.notes.append("It takes effect in new shells.")


def _script(shell: str) -> bytes:
    """As the command prints it: only kb.cli knows click."""
    done = run_program(jobs.launcher(), env={**os.environ, "_KB_COMPLETE": f"{shell}_source"})
    if done.returncode or not done.stdout:
        raise KbError(f"{failure(done)}. Try `kb doctor`")
    # Click's bash script splits a name such as "rate limit" in two.
    return done.stdout.replace(b"COMPREPLY+=($value)", b"""COMPREPLY+=("$(printf %q "$value")")""")
