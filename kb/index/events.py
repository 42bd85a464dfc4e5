"""What the watcher has heard of the pages' folders. Each system has its own source of events."""

import time

from kb.base.config import Config
from kb.base.names import is_skipped_folder
from kb.pages.scan import Scan


class Events:
    """By itself it hears nothing, which leaves the watcher to its regular walks."""

    proves_fresh = False  # whether `gather` takes in every write made before it was called

    def __init__(self, trouble: str | None = None) -> None:
        self.paths: set[str] = set()  # touched since the watcher last took them
        self.needs_walk = True
        self.trouble = trouble  # why some changes would go unheard

    def walk(self, config: Config) -> Scan:
        """Each folder is watched before it is read, so that no change falls between."""
        return Scan(config)

    def gather(self, seconds: float) -> bool:
        """Takes in the events so far, or waits so long for some. True if a lookup asked for a proof."""
        time.sleep(seconds)
        return False

    def close(self) -> None:
        pass

    def _touch(self, prefix: str, name: str, is_folder: bool) -> None:
        self.paths.add(prefix + name)
        self.needs_walk |= is_folder and not is_skipped_folder(name)
