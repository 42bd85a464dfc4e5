"""meta/wiki-redirects.json: retired names and the pages that took them over."""

import json
from typing import Any

from kb.base.encoding import well_formed


def parse_redirects(text: str) -> tuple[list[tuple[str, str]], list[str]]:
    """The (old, new) pairs that can be read, and what is wrong with the rest."""
    if not text.strip():
        return [], []
    try:
        loaded = json.loads(text, parse_int=str, parse_float=str)  # a slug such as 1.10 stays as typed
    except (ValueError, RecursionError) as error:
        return [], [f"is not valid JSON: {error}"]
    if isinstance(loaded, dict) and isinstance(loaded.get("redirects"), (dict, list)):
        loaded = loaded["redirects"]
    entries: list[tuple[Any, Any]]
    if isinstance(loaded, dict):
        entries = list(loaded.items())
    elif isinstance(loaded, list):
        rows = [{k.lower(): v for k, v in row.items()} if isinstance(row, dict) else {} for row in loaded]
        entries = [(row.get("from"), row.get("to")) for row in rows]
    else:
        return [], ['must be {"old": "new"} or a list of {"from", "to"}']
    pairs, problems = [], []
    for number, (old, new) in enumerate(entries, 1):
        if isinstance(old, str) and isinstance(new, str) and old.strip() and new.strip():
            pairs.append((well_formed(old.strip()), well_formed(new.strip())))
        else:
            problems.append(f"entry {number} needs an old name and a new one")
    return pairs, problems
