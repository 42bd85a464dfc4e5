"""Switching meaning on for a wiki, and embedding what it lacks."""

import os
from contextlib import suppress

from kb.base.data_folder import VECTORS, meaning_switch, switch_meaning
from kb.base.in_a_run import check_not_in_a_run
from kb.errors import KbError
from kb.search.view import View


def set_meaning(view: View, on: bool) -> None:
    check_not_in_a_run("switch meaning")
    if on:
        view.deep_search()
    switch_meaning(view.cache.config, on)


def update_vectors(view: View, only_if_used: bool) -> int | None:
    if not only_if_used:
        check_not_in_a_run("switch meaning")
    config = view.cache.config
    choice = meaning_switch(config)
    is_used = os.path.isdir(f"{config.cache_dir}/{VECTORS}") if choice is None else choice
    if only_if_used and not (is_used or config.settings["intake.deep"]):
        return None
    deep = view.deep_search(download=not only_if_used)  # a wiki's own settings never start one
    if not only_if_used:
        with suppress(KbError):  # a sandbox may allow only the embedding
            switch_meaning(config, True)
    return view.read(lambda reader: deep.update(reader, view.cache.progress, tidy=True))
