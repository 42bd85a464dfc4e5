"""Obsidian's canvases: JSON whose cards name files, or hold Markdown."""

import json
from collections.abc import Callable

from kb.base.json_members import as_json, find_members, skip_filler
from kb.write.page_file import Edit


def canvas_edits(text: str, new_path: Callable[[str], str], new_text: Callable[[str], str]) -> list[Edit]:
    """None for a file that is no canvas."""
    try:
        if not isinstance(json.loads(text)["nodes"], list):
            return []
    except (ValueError, KeyError, TypeError, RecursionError):
        return []
    changes = {"file": new_path, "background": new_path, "text": new_text}
    lists = [each for each in find_members(text, skip_filler(text, 0)) if each.key == "nodes"]
    nodes = [node for node in find_members(text, lists[-1].value_start) if isinstance(node.value, dict)]
    return [
        Edit(field.value_start, field.end, as_json(new))
        for node in nodes
        for field in find_members(text, node.start)
        if field.key in changes and isinstance(field.value, str)
        if (new := changes[field.key](field.value)) != field.value
    ]
