"""The docs of a git checkout, as a lookup finds them. On the lookup path.

A checkout has far more files than docs, so its listing is kept, and a lookup only checks the folders' times:
a new, renamed or deleted file changes that of its folder.
"""

import os

from kb.base import __version__
from kb.base.cached import load_cached, pack, save_cached, unpack
from kb.base.config import Config
from kb.base.data_folder import writable_folder
from kb.base.places import cache_dir

_LARGE = 200_000  # bytes of a listing: about 1,500 folders
_ahead: list[int] = []  # the pipe on which a forked process tells what it found


def check_ahead(checkout: str) -> None:
    """For a process that has no threads yet. A second core checks the folders while this one imports."""
    file = f"{cache_dir(checkout, is_checkout=True)}/listing"
    if not os.path.isfile(file) or os.path.getsize(file) < _LARGE:
        return
    reading, writing = os.pipe()
    try:
        is_parent = os.fork()
    except OSError:  # the pipe then stays empty, and the lookup checks by itself
        is_parent = True
    if is_parent:
        os.close(writing)
        _ahead.append(reading)
        return
    try:
        os.closerange(0, 3)  # the caller's reader waits for the last holder of its pipes
        times = _change_times(os.open(checkout, os.O_RDONLY), load_cached(file)[1].split(b"\0"))
        os.write(writing, b"%d" % hash(tuple(times)))
    finally:
        os._exit(0)


def _was_found_current(times: list[int]) -> bool:
    return bool(_ahead) and os.read(_ahead.pop(), 64) == b"%d" % hash(tuple(times))


def find_docs(config: Config, top: int) -> tuple[list[str], list[str]]:
    """The paths of its docs, and of the prose that kb does not read. `top` is its folder, opened."""
    file = f"{writable_folder(config)}/listing"
    key = __version__, config.pages, config.wiki_inside, config.settings["exclude"]
    changed, folders = set(), {}
    if (stored := load_cached(file)) and stored[0] == key:
        _, names, times, found, details = stored
        if _was_found_current(times) or (now := _change_times(top, watched := names.split(b"\0"))) == times:
            return found[0], found[1]
        changed = {os.fsdecode(path) for path, a, b in zip(watched, times, now, strict=True) if a != b}
        folders = unpack(details)
    from kb.pages.checkout_walk import Walk

    walk = Walk(config, folders, changed)
    names, found = os.fsencode("\0".join(walk.times)), (walk.docs, walk.unread)
    try:
        save_cached(file, (key, names, list(walk.times.values()), found, pack(walk.folders)))
    except OSError:  # that only costs the next lookup a walk
        pass
    return found


def _change_times(top: int, paths: list[bytes]) -> list[int]:
    """0 for what is not there."""
    times, stat = [], os.stat
    for path in paths:
        try:
            times.append(stat(path, dir_fd=top).st_ctime_ns)
        except OSError:
            times.append(0)
    return times
