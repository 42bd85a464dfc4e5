"""Temporary folders that outlast no killed kb for long."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import escape, glob
from stat import S_ISDIR

from kb.base.lock import Lock, is_locked

_NEW_SECONDS = 60  # an empty folder so young may be about to be locked


@contextmanager
def scratch_folder(task: str) -> Iterator[str]:
    """Locked while it is in use."""
    sweep_scratch_folders()
    with (
        tempfile.TemporaryDirectory(".tmp", f"kb-{task}-", ignore_cleanup_errors=True) as folder,
        Lock(folder, 1, None),
    ):
        yield folder


def sweep_scratch_folders() -> None:
    for folder in glob(f"{escape(tempfile.gettempdir())}/kb-*-????????.tmp"):
        with suppress(OSError):
            status = os.lstat(folder)
            is_ours = S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
            if is_ours and (os.listdir(folder) or time.time() - status.st_mtime > _NEW_SECONDS):
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    if not is_locked(descriptor):
                        shutil.rmtree(folder)
                finally:
                    os.close(descriptor)
