"""What to say in place of a context that holds nothing."""

from __future__ import annotations

import kb


def why_empty(context: kb.Context) -> str | None:
    if context.loaded or context.notes:
        return None
    if any(item.reason == "budget" for item in context.excluded):
        return "nothing fits. Raise --budget"
    return "no hits. Try other words" + ", or --deep" * (not context.meaning)
