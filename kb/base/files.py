"""Reading a file within a limit, and replacing one whole."""

import os
import sys
import time
from errno import EFBIG, EINVAL, ENOTSUP
from stat import S_IMODE, S_ISREG

MIB = 1024 * 1024
_LFS_START, _LFS_BYTES = b"version https://git-lfs.github.com/spec/", 1024


class LfsPointer(OSError):
    """Git LFS has not fetched the file's content, and left a few lines that name it."""


def read_start(file: str, limit: int) -> tuple[bytes, os.stat_result]:
    """At most `limit` bytes of a regular file, and its status from just before they were read."""
    # O_NONBLOCK: opening a FIFO would otherwise wait for a writer.
    with open(file, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK)) as stream:
        status = os.fstat(stream.fileno())
        if not S_ISREG(status.st_mode):
            raise OSError(EINVAL, "not a regular file", file)
        data = stream.read(min(status.st_size, limit))
    if status.st_size < _LFS_BYTES and data.startswith(_LFS_START) and b"\noid " in data:
        raise LfsPointer(EINVAL, "it is only a git LFS pointer (`git lfs pull` fetches its content)", file)
    return data, status


def read_whole(file: str, limit: int = 16 * MIB, *, may_be_pipe: bool = False) -> bytes:
    """A larger file is an OSError. Only a file that the user named `may_be_pipe`."""
    if may_be_pipe:
        with open(file, "rb") as stream:
            data = stream.read(limit + 1)
    else:
        data = read_start(file, limit + 1)[0]
    if len(data) > limit:
        raise OSError(EFBIG, f"it is over {limit // MIB} MiB", file)
    return data


def make_private_dir(path: str) -> None:
    """Create a folder, and any missing parents, for the owner alone."""
    if os.path.isdir(path):
        return
    make_private_dir(os.path.dirname(path))
    try:
        os.mkdir(path, 0o700)
        sync_dir(os.path.dirname(path))
    except (FileExistsError, PermissionError):  # a sandbox may show the parent unreadable
        if not os.path.isdir(path):
            raise


def write_atomic(path: str, data: bytes, *, new_mode: int = 0o600, is_cache: bool = False) -> None:
    """Readers see the old bytes or the new and, but for a cache, so does a reboot.

    The file keeps its symlinks, mode, owner and extended attributes. A new one gets `new_mode` less the
    umask. Where a rename would cost it its owner or a hard link, it is overwritten in place.
    """
    path = path if is_cache else os.path.realpath(path)
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    is_replacing = not is_cache and os.path.exists(path)
    scratch = os.path.join(folder, f".kb-{os.urandom(6).hex()}.tmp")
    descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if is_replacing else new_mode)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)  # also before an overwrite, to find a full disk while the file is whole
            stream.flush()
            may_rename = not is_replacing or _copy_attributes(path, descriptor)
            if not is_cache:
                os.fsync(descriptor)
        if may_rename:
            os.replace(scratch, path)
        else:
            _overwrite(path, data, scratch)
    finally:
        if os.path.lexists(scratch):
            os.unlink(scratch)
    if not is_cache:
        sync_dir(folder)


def append_line(path: str, line: bytes) -> int:
    """In one write, so that parallel writers do not mix. Returns the file's size. A new one is private."""
    # A sandboxed program may have left a symlink or a FIFO there.
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    try:
        os.write(descriptor, line)
        return os.fstat(descriptor).st_size
    finally:
        os.close(descriptor)


def append_whole(path: str, data: bytes) -> None:
    """For a user's file, which is made if it is missing: all of it is on disk, or none. Hold its lock."""
    with open(path, "ab", buffering=0) as stream:
        size = stream.tell()
        try:
            while data:
                data = data[stream.write(data) :]
            os.fsync(stream.fileno())
        except OSError:
            stream.truncate(size)
            raise


def _copy_attributes(path: str, copy: int) -> bool:
    """False where the copy cannot stand in for the file."""
    old, new = read_start(path, 0)[1], os.fstat(copy)
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.fchown(copy, old.st_uid, old.st_gid)
        if sys.platform == "darwin":  # where Python has no getxattr; 5 is COPYFILE_ACL | COPYFILE_XATTR
            with open(path, "rb") as original:
                __import__("posix")._fcopyfile(original.fileno(), copy, 5)
        else:
            for name in os.listxattr(path):
                os.setxattr(copy, name, os.getxattr(path, name))
    except OSError as error:
        if error.errno != ENOTSUP:
            return False
    os.fchmod(copy, S_IMODE(old.st_mode))
    return old.st_nlink == 1


def _overwrite(path: str, data: bytes, scratch: str) -> None:
    with open(path, "r+b") as stream:
        os.unlink(scratch)  # its space may be needed
        stream.write(data)
        stream.truncate()
        os.fsync(stream.fileno())


def sweep_scratch(folder: str, *, older_than: float = 0) -> None:
    """Remove what killed writers left. None of it was ever acknowledged."""
    sweep(folder, ".kb-", ".tmp", older_than=older_than)


def sweep(folder: str, prefix: str = "", suffix: str = "", *, older_than: float) -> None:
    try:
        for entry in list(os.scandir(folder)):
            is_meant = entry.name.startswith(prefix) and entry.name.endswith(suffix)
            if is_meant and time.time() - entry.stat().st_mtime >= older_than:
                os.unlink(entry.path)
    except OSError:
        pass


def sync_dir(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_settled(status: os.stat_result, now: int) -> bool:
    """A second write within one tick of the file system's clock would keep the same stamp."""
    return abs(now - status.st_ctime_ns) > (12 * 10**6 if status.st_ctime_ns % 10**9 else 2 * 10**9)
