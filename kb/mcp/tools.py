"""The tools: each is one method of Wiki, so the server's limits bind it and the CLI agrees with it."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from kb.notes.stored import KINDS
from kb.records import Record
from kb.wiki import Wiki

Schema = dict[str, Any]


class Tool:
    """`call` takes the Wiki, then the arguments by name. Those that it needs are required."""

    def __init__(self, name: str, call: Callable[..., Record], about: str, /, **arguments: Schema) -> None:
        self.name, self.call, self.about, self.arguments = name, call, about, arguments
        self.writes = name == "note"
        self.schema = {"type": "object", "properties": arguments, "additionalProperties": False}
        parameters = list(signature(call).parameters.values())[1:]
        if required := [each.name for each in parameters if each.default is each.empty]:
            self.schema["required"] = required


def _field(kind: str, description: str = "", **more: Any) -> Schema:
    return {"type": kind, **({"description": description} if description else {}), **more}


def _texts(description: str) -> Schema:
    return _field("array", description, items={"type": "string"})


def _stale(wiki: Wiki, unbound: bool = False) -> Record:
    return wiki.unbound() if unbound else wiki.stale()


_NAME = _field("string", "Path, slug, title or alias")
_DEEP = _field("boolean", "Force or forbid matching by meaning")
_DEPTH = _field("integer", default=1)
_ALL = _field("boolean", "Also done and dropped ones")
_UNBOUND = _field("boolean", "Instead, project pages with no repo or site")
_PUBLIC = _field("boolean", "Leave out private pages")
_HALF_LIFE = _field("string", "Favour recent pages, such as 90d")
_FILTERS = {
    "type": _texts("Any of these types"),
    "tag": _texts("All of these tags"),
    "folder": _texts("Any of these folders"),
    "where": _texts("Front matter: KEY=VALUE, != < >, or KEY"),
    "since": _field("string", "Changed since 7d, or a day"),
    "links_to": _texts("Linking to these pages"),
    "public": _PUBLIC,
}

# Every agent pays for these words at the start of every conversation.
TOOLS = (
    Tool(
        "search",
        Wiki.search,
        "Find the best pages and the dated passages that answer. Low confidence means the wiki lacks it.",
        query=_field("string"),
        n=_field("integer", "How many hits", default=5),
        **_FILTERS,
        half_life=_HALF_LIFE,
        explain=_field("boolean", "Say why each hit ranks there"),
        deep=_DEEP,
    ),
    Tool(
        "get",
        Wiki.get,
        "Open a page by name: its top lines or one section, with its outline and pending notes.",
        name=_NAME,
        section=_field("string", "Only this heading"),
        lines=_field("integer", "How many; 50 by default"),
        start=_field("integer", "The first line"),
        full=_field("boolean", "The whole page"),
    ),
    Tool(
        "context",
        Wiki.context,
        "Load the best sections of several pages, within a token budget.",
        query=_field("string"),
        budget=_field("integer", "Tokens", default=4000),
        half_life=_HALF_LIFE,
        links=_field("boolean", "Fill spare room with linked pages", default=True),
        deep=_DEEP,
    ),
    Tool(
        "list",
        Wiki.list_pages,
        "List pages by their fields.",
        **_FILTERS,
        sort=_texts("Fields, such as -updated"),
        fields=_texts("Those to show"),
        n=_field("integer", default=50),
    ),
    Tool("links", Wiki.links, "List a page's links, backlinks and dead links.", name=_NAME, depth=_DEPTH),
    Tool(
        "note",
        Wiki.note,
        "Queue something you learned about a page, for its owner to review. Never edits the page.",
        name=_NAME,
        text=_field("string"),
        source=_field("string", "A commit, a URL, or who said it"),
        kind=_field("string", enum=list(KINDS), default="fact"),
    ),
    Tool("inbox", Wiki.inbox, "List pending, unreviewed notes, or one page's.", name=_NAME, all=_ALL),
    Tool("stale", _stale, "List pages that their repos or the calendar have left behind.", unbound=_UNBOUND),
    Tool("card", Wiki.card, "A short overview of the active projects and pinned pages.", public=_PUBLIC),
)
