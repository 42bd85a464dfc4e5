"""Text that is piped to a command."""

import fcntl
import os
import select
import sys
import termios

from kb.base.files import MIB, read_whole
from kb.base.places import absolute
from kb.errors import FailsAs, KbError

STDIN_SECONDS = 10.0  # agents' shells leave stdin open, and never write to it


def is_piped(patience: float) -> bool:
    """Whether text comes on stdin within that many seconds. None of it is read."""
    try:
        if sys.stdin is None or os.isatty(0) or not select.select([0], [], [], patience)[0]:
            return False
        return any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    except OSError:  # such as /dev/null
        return False


def read_stdin(limit: int, *, patience: float | None = None, instead: str = "") -> bytes:
    """One byte over the limit at most, and nothing from a terminal. `patience` is for the first byte only."""
    if sys.stdin is None or os.isatty(0):
        return b""
    data = bytearray()
    try:
        while len(data) <= limit:
            if not select.select([0], [], [], None if data else patience)[0]:
                raise KbError(
                    f"no text came on stdin in {patience:g} s, so nothing was changed. "
                    f"Give {instead}, or put - after the name to wait for stdin without a limit"
                )
            if not (chunk := os.read(0, min(1 << 20, limit + 1 - len(data)))):
                break
            data += chunk
    except OSError as error:
        if data:  # else it is not open for reading, as under nohup
            raise KbError(f"cannot read all of stdin: {error.strerror}. Send it again") from None
    return bytes(data)


def read_given(file: str, cwd: str | None, limit: int) -> bytes:
    """A file that the user named, where `-` is stdin."""
    if file != "-":
        with FailsAs(f"cannot read {file}", "Check its path and size"):
            return read_whole(absolute(file, cwd), limit, may_be_pipe=True)
    if len(data := read_stdin(limit)) > limit:
        raise KbError(f"the input is over {limit // MIB} MiB. Split it")
    return data
