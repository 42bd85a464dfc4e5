"""`kb watch` answering lookups, one at a time, with the code that the command itself would run."""

import gc
import marshal
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from kb.cli import main
from kb.cli.caller import SHORT_WORK, Caller
from kb.cli.client import CALLERS_OWN, SOCKET_FILE, at_socket, is_served, surroundings
from kb.errors import KbError
from kb.wiki import Wiki

_TICK_SECONDS = 0.2
_CHECK_SECONDS = 1.0
_CLIENT_SECONDS = 0.1  # a silent client must not hold up the others
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # a lookup makes thousands
_ANSWERS_BETWEEN_RELEASES = 20
_MOST_REQUEST_BYTES = 1_000_000


class _LongWork(BaseException):
    """The command does that itself, where it can be seen and stopped. No handler of errors may catch this."""


class _Client(Caller):
    """Keeps the output, so that a client whose reader is slow holds up nobody."""

    def __init__(self, cwd: str, environ: dict[str, str], terminals: list[bool], sent: bytes) -> None:
        self.output: list[tuple[int, bytes]] = []
        self._terminals, self._sent = terminals, sent
        super().__init__(cwd=cwd, environ=environ)

    def hook_input(self) -> bytes:
        return self._sent

    def _is_terminal(self, descriptor: int) -> bool:
        return self._terminals[descriptor - 1]

    def _write(self, descriptor: int, data: bytes) -> None:
        self.output.append((descriptor, data))

    def progress(self, task: str, done: int, total: int) -> None:
        if total >= SHORT_WORK:
            raise _LongWork


class Server:
    def __init__(self, wiki: Wiki, warn: Callable[[str], None]) -> None:
        self._wiki, self._warn = wiki, warn
        self._config = wiki.config
        self._file = os.path.join(wiki.config.cache_dir, SOCKET_FILE)
        self._surroundings = surroundings()
        self._listener: socket.socket | None = None
        self._inode = self._answered = 0
        self._loaded: dict[str, int] = {}
        self._is_ready = self._is_outdated = self._has_warned = False
        self._last_lookup = self._next_check = time.monotonic()

    def run(self, stop: threading.Event, idle_seconds: float) -> None:
        """Watch and answer until `stop` is set, or no lookup has come for so long."""
        for name in CALLERS_OWN:  # each client brings its own
            os.environ.pop(name, None)
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        threading.Thread(target=self._serve, args=(stop, idle_seconds), daemon=True).start()
        try:
            self._wiki.watch(stop, self._warn, on_ready=self._on_ready, on_lookup=self._note_lookup)
        finally:
            with suppress(OSError):
                if self._is_in_place():
                    os.unlink(self._file)
        if self._is_outdated:  # a failure, so that a service manager starts it again
            raise KbError("kb was upgraded, so this watcher has stopped. Start it again: kb watch")

    def _note_lookup(self) -> None:
        self._last_lookup = time.monotonic()

    def _on_ready(self) -> None:
        """The socket is the watcher's, so it is made only once this process has become that."""
        with suppress(OSError):
            if not self._is_in_place():
                os.unlink(self._file)  # a killed watcher's
        self._is_ready, self._next_check = True, 0.0

    def _listen(self) -> None:
        listener = socket.socket(socket.AF_UNIX)
        try:
            at_socket(self._config.cache_dir, listener.bind)
            os.chmod(self._file, 0o600)  # before anyone can connect
            listener.listen(64)
            listener.settimeout(_TICK_SECONDS)
            self._listener, self._inode = listener, os.stat(self._file).st_ino
        except OSError as error:
            listener.close()
            if not (self._listener or self._has_warned):
                self._warn(f"lookups will do their own work: no socket at {self._file}: {error}")
            self._has_warned = True

    def _is_in_place(self) -> bool:
        return os.path.exists(self._file) and os.stat(self._file).st_ino == self._inode

    def _serve(self, stop: threading.Event, idle_seconds: float) -> None:
        while not stop.is_set():
            if self._listener:
                with suppress(OSError), self._listener.accept()[0] as connection:
                    self._answer(connection)
            else:
                stop.wait(_TICK_SECONDS / 10)
            if time.monotonic() > self._next_check:
                self._next_check = time.monotonic() + _CHECK_SECONDS
                self._is_outdated = self._code_has_changed()
                if self._is_ready and not os.path.lexists(self._file):
                    self._listen()
            if self._is_outdated or time.monotonic() - self._last_lookup > idle_seconds:
                stop.set()

    def _code_has_changed(self) -> bool:
        """On disk, since this process loaded it."""
        modules = [module for name, module in list(sys.modules.items()) if name.startswith("kb.")]
        try:
            times = {
                file: os.stat(file).st_ctime_ns for each in modules if (file := vars(each).get("__file__"))
            }
        except OSError:
            return True
        return any(self._loaded.setdefault(file, changed) != changed for file, changed in times.items())

    def _answer(self, connection: socket.socket) -> None:
        connection.settimeout(_CLIENT_SECONDS)
        with connection.makefile("rb") as stream:
            if stream.readline(_MOST_REQUEST_BYTES) != self._surroundings:
                return
            request = stream.read(_MOST_REQUEST_BYTES)
        connection.sendall(b".")  # fails if the client has given up
        self._note_lookup()
        with suppress(Exception, _LongWork):  # the client then meets the fault itself, and reports it
            arguments, *about_caller = marshal.loads(request)
            if is_served(arguments):
                self._run(arguments, _Client(*about_caller), connection)

    def _run(self, arguments: list[str], client: _Client, connection: socket.socket) -> None:
        client.wiki = self._wiki
        try:
            code = main(arguments, client)
            if code != KbError.exit_code:  # the fault may be this process's alone, such as its PATH
                connection.settimeout(10 * _CLIENT_SECONDS)
                connection.sendall(marshal.dumps((client.output, code)))
            connection.shutdown(socket.SHUT_WR)  # so that it does not wait while an old index is closed
            if client.wiki.config.root == self._config.root:
                self._wiki = client.wiki
                self._answered += 1
                if self._answered % _ANSWERS_BETWEEN_RELEASES == 0:
                    self._wiki._view.cache.release_if_large()
        finally:
            client.wiki = None  # it refers back to the client, and the cycle would keep its index mapped
