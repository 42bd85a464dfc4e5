"""Merging an index's segments in a copy of it, so that neither readers nor writers wait."""

import os
import shutil

import tantivy

from kb.base.config import Config
from kb.base.data_folder import LOCK_FILE
from kb.base.lock import Lock
from kb.index.reader import guarded
from kb.index.state import SILENT_SECONDS, load_state
from kb.index.update import new_generation, remove_all_but, seal
from kb.index.write import merge_segments


def merge_aside(config: Config, folder: str) -> None:
    """If the index changes meanwhile, the work is lost, and the next turn does it again."""
    copy = f"{folder}/merging"
    with Lock(copy + "-lock", 0, "another process is merging"):
        shutil.rmtree(copy, ignore_errors=True)
        with Lock(f"{folder}/{LOCK_FILE}", SILENT_SECONDS, "the index is busy", pulse=True):
            if not ((state := load_state(folder, config)) and state.is_sealed(folder)):
                return
            os.mkdir(copy, 0o700)
            for name in [".managed.json", *(name for name, _, _ in state.seal)]:
                link = shutil.copy if name.endswith(".json") else os.link
                link(f"{folder}/{state.generation}/{name}", f"{copy}/{name}")
        guarded(merge_segments, guarded(tantivy.Index.open, copy))
        with Lock(f"{folder}/{LOCK_FILE}", SILENT_SECONDS, "the index is busy", pulse=True):
            if load_state(folder, config) == state:
                state.generation = new_generation()
                os.rename(copy, f"{folder}/{state.generation}")
                seal(state, folder, is_merged=True).save(folder)
                remove_all_but(folder, state.generation)
        shutil.rmtree(copy, ignore_errors=True)
