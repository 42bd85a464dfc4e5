"""The tools: each is one method of Wiki, so the server's limits bind it and the CLI agrees with it."""

from __future__ import annotations

import kb
from kb.mcp.tool import Tool, field, texts
from kb.notes.stored import KINDS
from kb.render.context import why_empty
from kb.render.edits import render_links
from kb.render.listing import render_listing
from kb.render.lookups import render_excerpt
from kb.render.notes import render_inbox, render_queued
from kb.render.reports import render_stale, render_unbound
from kb.render.tables import render_rows
from kb.search.layout import render_hits
from kb.wiki import Wiki


def _inbox(wiki: Wiki, name: str | None = None, all: bool = False, full: bool = False) -> kb.Inbox:
    return wiki.inbox(name, all=all)


def _sql(wiki: Wiki, query: str | None = None, n: int = 100) -> kb.Rows:
    return wiki.sql(query, n=n)


def _stale(wiki: Wiki, unbound: bool = False, full: bool = False) -> kb.StaleReport | kb.UnboundReport:
    return wiki.unbound() if unbound else wiki.stale()


_FULL = field("boolean", "More than a screenful")
NAME = field("string", "Path, slug, title or alias")
_DEEP = field("boolean", "Force or forbid matching by meaning")
_DEPTH = field("integer", default=1)
_ALL = field("boolean", "Also done and dropped ones")
_UNBOUND = field("boolean", "Instead, project pages with no repo or site")
_PUBLIC = field("boolean", "Leave out private pages")
_HALF_LIFE = field("string", "Favour recent pages, such as 90d")
_FILTERS = {
    "type": texts("Any of these types"),
    "tag": texts("All of these tags"),
    "folder": texts("Any of these folders"),
    "where": texts("Front matter: KEY=VALUE, != < >, or KEY"),
    "since": field("string", "Changed since 7d, or a day"),
    "links_to": texts("Linking to these pages"),
    "public": _PUBLIC,
}

# Every agent pays for these words at the start of every conversation.
TOOLS = (
    Tool(
        "search",
        Wiki.search,
        lambda found, _: render_hits(found),
        "Find the passages that answer, or learn that the wiki probably has none.",
        query=field("string"),
        n=field("integer", "How many hits", default=5),
        budget=field("integer", "Tokens; else 4,000 bytes"),
        **_FILTERS,
        half_life=_HALF_LIFE,
        explain=field("boolean", "Say why each hit ranks there"),
        deep=_DEEP,
    ),
    Tool(
        "get",
        Wiki.get,
        lambda excerpt, _: render_excerpt(excerpt),
        "Open a page by name: its top lines or one section, with its outline and pending notes.",
        name=NAME,
        section=field("string", "Only this heading"),
        lines=field("integer", "How many; 50 by default"),
        start=field("integer", "The first line (--from)"),
        full=field("boolean", "The whole page"),
    ),
    Tool(
        "context",
        Wiki.context,
        lambda context, _: why_empty(context) or context.text,
        "Load the best sections of several pages, within a token budget.",
        query=field("string"),
        budget=field("integer", "Tokens", default=4000),
        half_life=_HALF_LIFE,
        links=field("boolean", "Fill spare room with linked pages", default=True),
        deep=_DEEP,
    ),
    Tool(
        "list",
        Wiki.list_pages,
        lambda listing, given: render_listing(listing, given.get("fields", ())),
        "List pages by their fields.",
        **_FILTERS,
        sort=texts("Fields, such as -updated"),
        fields=texts("Those to show"),
        n=field("integer", default=50),
    ),
    Tool(
        "sql",
        _sql,
        lambda result, _: "\n".join([render_rows(result, full=False), *result.problems[:3]]),
        "Run a read-only SQLite query over pages, fields, links, notes and logs.",
        query=field("string", "Omit it for the tables"),
        n=field("integer", default=100),
    ),
    Tool(
        "links",
        Wiki.links,
        lambda found, _: render_links(found),
        "List a page's links, backlinks and dead links.",
        name=NAME,
        depth=_DEPTH,
    ),
    Tool(
        "note",
        Wiki.note,
        lambda note, _: render_queued(note, None),
        "Queue something you learned about a page, for its owner to review. Never edits the page.",
        name=NAME,
        text=field("string"),
        source=field("string", "A commit, a URL, or who said it"),
        kind=field("string", enum=list(KINDS), default="fact"),
    ).that("adds"),
    Tool(
        "inbox",
        _inbox,
        lambda inbox, given: render_inbox(
            inbox, given.get("full") or "name" in given, given.get("all", False)
        ),
        "List pending, unreviewed notes, or one page's.",
        name=NAME,
        all=_ALL,
        full=_FULL,
    ),
    Tool(
        "stale",
        _stale,
        lambda report, given: (render_unbound if given.get("unbound") else render_stale)(
            report, given.get("full", False)
        ),
        "List pages that their repos or the calendar have left behind.",
        unbound=_UNBOUND,
        full=_FULL,
    ),
    Tool(
        "card",
        Wiki.card,
        lambda card, _: card.text,
        "A short overview of the active projects and pinned pages.",
        public=_PUBLIC,
    ),
)
