"""Handing a lookup to `kb watch`, which has everything loaded. At any trouble the command does it itself.

The client sends its `surroundings` as a line and then the request. The watcher sends one byte when it
starts on it, and then the output and exit code, or nothing if it declines.
"""

import marshal
import os
import sys
import time
from _collections_abc import Callable

from kb.base import __version__, places
from kb.cli.options import COMMANDS, command_position, is_prompt_hook

SOCKET_FILE = "socket"
_SERVED = ("search", "get", "context", "list")
_NOT_SERVED = ("--manifest", "--help", "-h", "--version")  # the first writes, and help fits the terminal
CALLERS_OWN: tuple[str, ...] = ("KB_WIKI", "KB_ROUTE", "KB_USAGE", "NO_COLOR", "TERM")
CALLERS_OWN += (*places.AGENT_VARIABLES, *places.CALLER_VARIABLES)
_SHARED = ("KB_DEBUG", "TZ", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_COUNT")
_START_SECONDS = 0.15
_ANSWER_SECONDS = 3.0
_LONGEST_ADDRESS = 100
_HOOK_SECONDS = 1.0
_MOST_HOOK_BYTES = 16_000_000
_hook_input: list[bytearray] = []


def is_served(arguments: list[str]) -> bool:
    """Only what can do nothing but read."""
    words = arguments[command_position(arguments) :]
    is_other = words and words[0] in COMMANDS and words[0] not in _SERVED and not is_prompt_hook(words)
    if not words or words[0] == "help" or is_other:
        return False
    return not any(word.startswith(_NOT_SERVED) for word in words)


def shared_variables() -> dict[str, str]:
    return {name: value for name in _SHARED if (value := os.environ.get(name))} | places.model_variables()


def surroundings() -> bytes:
    """Whatever must be the same in both processes for their answers to be."""
    code = __version__, __file__, os.stat(__file__).st_ctime_ns, sys.version
    folders = places.cache_home(), places.data_home(), places.user_settings_file(), os.path.expanduser("~")
    return ascii((code, folders, shared_variables())).encode() + b"\n"


def at_socket(cache: str, use: Callable[[str], None]) -> None:
    """Bind or connect. An address is short, so on Linux a long one goes through the open folder."""
    address = os.path.join(cache, SOCKET_FILE)
    if len(os.fsencode(address)) <= _LONGEST_ADDRESS or sys.platform != "linux":
        return use(address)
    folder = os.open(cache, os.O_RDONLY)
    try:
        return use(f"/proc/self/fd/{folder}/{SOCKET_FILE}")
    finally:
        os.close(folder)


def ask_watcher(arguments: list[str]) -> int | None:
    """The exit code, once the answer is printed. None if nothing was."""
    if not is_served(arguments) or "_KB_COMPLETE" in os.environ:
        return None
    try:
        if not (cache := _watched_cache(arguments)):
            return None
        environ = {name: os.environ[name] for name in CALLERS_OWN if name in os.environ}
        sent = read_hook_input() if is_prompt_hook(arguments) else b""
        request = arguments, os.getcwd(), environ, [os.isatty(1), os.isatty(2)], sent
        output, code = marshal.loads(_exchange(cache, surroundings() + marshal.dumps(request)))
        for descriptor, data in output:
            write_all(descriptor, data)
    except (OSError, EOFError, ValueError, TypeError):
        return None
    return int(code)


def _watched_cache(arguments: list[str]) -> str | None:
    """This only chooses whom to ask. The watcher reads the line in full."""
    named = None
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if argument == "--":
            break
        if before == "--wiki" or argument.startswith("--wiki="):
            named = argument.removeprefix("--wiki=")
    folder = places.named_folder(named, None)
    if not (folder and os.path.isdir(folder)) and not (folder := _from_user_settings(folder)):
        return None
    root = places.real_folder(folder)
    caches = map(places.cache_dir, (root, places.nearest_with(places.SETTINGS_FILE, root) or root))
    return next((cache for cache in caches if os.path.exists(f"{cache}/{SOCKET_FILE}")), None)


def _from_user_settings(name: str | os.PathLike[str] | None) -> str | os.PathLike[str] | None:
    from kb.base.config import folder_of, user_settings
    from kb.errors import KbError

    try:
        return folder_of(name, None) if name else str(user_settings()["default_wiki"])
    except KbError:
        return None


def _exchange(cache: str, request: bytes) -> bytes:
    import _socket

    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(_START_SECONDS)
        at_socket(cache, connection.connect)
        connection.sendall(request)
        connection.shutdown(_socket.SHUT_WR)
        connection.recv(1)
        connection.settimeout(_ANSWER_SECONDS)
        return b"".join(iter(lambda: connection.recv(65536), b""))
    finally:
        connection.close()


def read_hook_input() -> bytes:
    """What an agent sends to a hook, which need not close stdin. It is read once, and then kept."""
    import select

    if not _hook_input:
        _hook_input.append(data := bytearray())
        try:
            while (
                not os.isatty(0)
                and len(data) < _MOST_HOOK_BYTES
                and select.select([0], [], [], _HOOK_SECONDS)[0]
            ):
                if not (chunk := os.read(0, 1 << 20)):
                    break
                data += chunk
        except OSError:
            pass
    return bytes(_hook_input[0])


def write_all(descriptor: int, data: bytes) -> None:
    """To a stream such as stdout."""
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(descriptor, view) :]
        except BlockingIOError:  # some harnesses hand over non-blocking pipes
            time.sleep(0.001)
        except BrokenPipeError:  # the reader has seen enough; a failed check still exits 1
            return
