"""The tools: each is one method of Wiki, so the server's limits bind it and the CLI agrees with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kb.notes.stored import KINDS
from kb.records import Record
from kb.settings import half_life_days
from kb.wiki import Wiki

Schema = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    call: Callable[..., Record]  # takes the Wiki, then the arguments by name
    arguments: dict[str, Schema]
    required: tuple[str, ...] = ()
    writes: bool = False

    @property
    def schema(self) -> Schema:
        schema = {"type": "object", "properties": self.arguments, "additionalProperties": False}
        return {**schema, "required": list(self.required)} if self.required else schema


def _field(kind: str, description: str = "", **more: Any) -> Schema:
    return {"type": kind, **({"description": description} if description else {}), **more}


def _texts(description: str) -> Schema:
    return _field("array", description, items={"type": "string"})


def _context(wiki: Wiki, half_life: str | None = None, **arguments: Any) -> Record:
    return wiki.context(half_life=half_life_days(half_life), **arguments)


def _stale(wiki: Wiki, unbound: bool = False) -> Record:
    return wiki.unbound() if unbound else wiki.stale()


_NAME = _field("string", "Path, slug, title or alias")
_DEEP = _field("boolean", "Also match by meaning; slower")
_PUBLIC = _field("boolean", "Leave out private pages")

# Every agent pays for these words at the start of every conversation.
TOOLS = (
    Tool(
        "search",
        "Find the wiki pages that best match some words or a question. Gives summaries and best sections.",
        Wiki.search,
        {
            "query": _field("string"),
            "n": _field("integer", "How many hits", default=5),
            "type": _texts("Pages of any of these types"),
            "tag": _texts("Pages with all of these tags"),
            "folder": _texts("Pages in any of these folders"),
            "public": _PUBLIC,
            "explain": _field("boolean", "Say why each hit ranks there"),
            "deep": _DEEP,
        },
        ("query",),
    ),
    Tool(
        "get",
        "Open a page by name: its top lines or one section, with its outline and pending notes.",
        Wiki.get,
        {
            "name": _NAME,
            "section": _field("string", "Only this heading"),
            "lines": _field("integer", "How many; 50 by default"),
            "start": _field("integer", "The first line"),
            "full": _field("boolean", "The whole page"),
        },
        ("name",),
    ),
    Tool(
        "context",
        "Load the best sections of several pages, within a token budget.",
        _context,
        {
            "query": _field("string"),
            "budget": _field("integer", "Tokens", default=4000),
            "half_life": _field("string", "Favour recently checked pages, such as 90d"),
            "links": _field("boolean", "Fill spare room with linked pages", default=True),
            "deep": _DEEP,
        },
        ("query",),
    ),
    Tool(
        "links",
        "List a page's links, backlinks and unresolved links.",
        Wiki.links,
        {"name": _NAME, "depth": _field("integer", default=1)},
        ("name",),
    ),
    Tool(
        "note",
        "Queue something you learned about a page, for its owner to review. Never edits the page.",
        Wiki.note,
        {
            "name": _NAME,
            "text": _field("string"),
            "source": _field("string", "A commit, a URL, or who said it"),
            "kind": _field("string", enum=list(KINDS), default="fact"),
        },
        ("name", "text"),
        writes=True,
    ),
    Tool(
        "inbox",
        "List pending notes, or one page's. Notes are unreviewed.",
        Wiki.inbox,
        {"name": _NAME, "all": _field("boolean", "Also done and dropped ones")},
    ),
    Tool(
        "stale",
        "List pages that their repos or the calendar have left behind.",
        _stale,
        {"unbound": _field("boolean", "Instead, project pages with no repo or site")},
    ),
    Tool("card", "A short overview of the active projects and pinned pages.", Wiki.card, {"public": _PUBLIC}),
)
