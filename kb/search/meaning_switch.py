"""Switching meaning on for a wiki, and embedding what it lacks."""

import os
from contextlib import suppress

from kb.base.data_folder import meaning_switch, switch_meaning
from kb.errors import KbError
from kb.search.view import View


def set_meaning(view: View, on: bool) -> None:
    if on:
        view.deep_search()
    switch_meaning(view.cache.config, on)


def update_vectors(view: View, only_if_used: bool) -> int | None:
    config = view.cache.config
    is_asked = not only_if_used or config.settings["intake.deep"]
    choice = meaning_switch(config)
    is_used = os.path.isdir(f"{config.cache_dir}/vectors") if choice is None else choice
    if not (is_asked or is_used):
        return None
    deep = view.deep_search(download=is_asked)
    if not only_if_used:
        with suppress(KbError):  # a sandbox may allow only the embedding
            switch_meaning(config, True)
    return view.read(lambda reader: deep.update(reader, view.cache.progress, tidy=True))
