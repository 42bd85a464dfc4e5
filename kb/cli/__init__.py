"""The command. Well-formed lookups take a shortcut; all else goes to click."""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from kb.cli.caller import Caller


def main(arguments: list[str], caller: "Caller | None" = None) -> int:
    """Run one command and return its exit code."""
    from kb.cli.caller import Caller
    from kb.cli.options import is_prompt_hook

    code = _exit_code(arguments, caller or Caller())
    return 0 if is_prompt_hook(arguments) else code  # or the agent would refuse the prompt


def _exit_code(arguments: list[str], caller: "Caller") -> int:
    from kb.cli.lookup import run_shortcut
    from kb.errors import KbError

    try:
        if run_shortcut(arguments, caller):
            return 0
        gc.enable()
        from kb.cli.dispatch import run_line

        return run_line(arguments, caller)
    except KeyboardInterrupt:
        return 130
    except KbError as error:
        failure = error
    except OSError as error:
        failure = KbError(f"{error.filename or 'input or output'}: {error.strerror or error}")
    except Exception as error:
        if os.environ.get("KB_DEBUG"):
            raise
        failure = KbError(f"unexpected fault: {error!r}. Try `kb doctor`; KB_DEBUG=1 shows the traceback")
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    caller.warn(str(failure))
    if "--json" in options:
        try:
            caller.say_json({"error": str(failure), **failure.details()})
        except OSError:
            pass
    return failure.exit_code


def run() -> "NoReturn":
    if sys.getfilesystemencoding() != "utf-8" and os.environ.get("PYTHONUTF8") != "1":
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})  # see `find_wiki`
    gc.disable()  # a lookup ends before a collection would pay
    from kb.cli.client import ask_watcher, is_served

    try:
        code = ask_watcher(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    if code is None:
        from kb.base.places import checkout_of, working_directory

        if is_lookup := is_served(sys.argv[1:]):
            os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy's would spin while the model loads
        if is_lookup and (checkout := checkout_of(working_directory(None) or "/")):
            from kb.pages.checkout import check_ahead

            check_ahead(checkout)
        from kb.index.cache import IndexCache

        IndexCache.may_fork = is_lookup
        code = main(sys.argv[1:])
    if "click" in sys.modules:
        sys.exit(code)
    os._exit(code)  # output is unbuffered, and tearing the interpreter down takes milliseconds
