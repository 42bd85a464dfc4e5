"""The tools: each is one method of Wiki, so the server's limits bind it and the CLI agrees with it.

Every agent pays for their descriptions at the start of every conversation.
"""

from typing import Annotated, Literal

import kb
from kb.mcp.tool import Answer, Name, Texts, Tool, about
from kb.notes.stored import KINDS
from kb.render.edits import render_links
from kb.render.lookups import render_excerpt, why_empty
from kb.render.notes import render_inbox, render_queued
from kb.render.reports import render_stale, render_unbound
from kb.render.tables import render_listing, render_rows
from kb.search.layout import render_hits
from kb.wiki import Wiki

Kind = Literal[KINDS]  # type: ignore[valid-type]
Types = Annotated[Texts, about("Any of these types")]
Tags = Annotated[Texts, about("All of these tags")]
Folders = Annotated[Texts, about("Any of these folders")]
Where = Annotated[Texts, about("Front matter: KEY=VALUE, != < >, or KEY")]
Since = Annotated[str | None, about("Changed since 7d, or a day")]
LinksTo = Annotated[Texts, about("Linking to these pages")]
Public = Annotated[bool, about("Leave out private pages")]
HalfLife = Annotated[str | None, about("Favour recent pages, such as 90d")]
Deep = Annotated[bool | None, about("Force or forbid matching by meaning")]
Full = Annotated[bool, about("More than a screenful")]


def search(
    wiki: Wiki,
    query: str,
    n: Annotated[int, about("How many hits")] = 5,
    budget: Annotated[int | None, about("Tokens; else 4,000 bytes")] = None,
    type: Types = (),
    tag: Tags = (),
    folder: Folders = (),
    where: Where = (),
    since: Since = None,
    links_to: LinksTo = (),
    public: Public = False,
    half_life: HalfLife = None,
    explain: Annotated[bool, about("Say why each hit ranks there")] = False,
    deep: Deep = None,
) -> Answer[kb.SearchResult]:
    """Find the passages that answer, or learn that the wiki probably has none."""
    found = wiki.search(
        query, n, budget=budget, type=type, tag=tag, folder=folder, where=where, since=since,
        links_to=links_to, public=public, half_life=half_life, explain=explain, deep=deep,
    )  # fmt: skip
    return found, render_hits(found)


def get(
    wiki: Wiki,
    name: Name,
    section: Annotated[str | None, about("Only this heading")] = None,
    lines: Annotated[int | None, about("How many; 50 by default")] = None,
    start: Annotated[int | None, about("The first line (--from)")] = None,
    full: Annotated[bool, about("The whole page")] = False,
) -> Answer[kb.Excerpt]:
    """Open a page by name: its top lines or one section, with its outline and pending notes."""
    excerpt = wiki.get(name, section=section, lines=lines, start=start, full=full)
    return excerpt, render_excerpt(excerpt)


def context(
    wiki: Wiki,
    query: str,
    budget: Annotated[int, about("Tokens")] = 4000,
    half_life: HalfLife = None,
    links: Annotated[bool, about("Fill spare room with linked pages")] = True,
    deep: Deep = None,
) -> Answer[kb.Context]:
    """Load the best sections of several pages, within a token budget."""
    loaded = wiki.context(query, budget=budget, half_life=half_life, links=links, deep=deep)
    return loaded, why_empty(loaded) or loaded.text


def list_(
    wiki: Wiki,
    type: Types = (),
    tag: Tags = (),
    folder: Folders = (),
    where: Where = (),
    since: Since = None,
    links_to: LinksTo = (),
    public: Public = False,
    sort: Annotated[Texts, about("Fields, such as -updated")] = (),
    fields: Annotated[Texts, about("Those to show")] = (),
    n: int = 50,
) -> Answer[kb.Listing]:
    """List pages by their fields."""
    listing = wiki.list_pages(
        type=type, tag=tag, folder=folder, where=where, since=since, links_to=links_to, public=public,
        sort=sort, fields=fields, n=n,
    )  # fmt: skip
    return listing, render_listing(listing, fields)


def sql(
    wiki: Wiki, query: Annotated[str | None, about("Omit it for the tables")] = None, n: int = 100
) -> Answer[kb.Rows]:
    """Run a read-only SQLite query over pages, fields, links, notes and logs."""
    result = wiki.sql(query, n=n)
    return result, "\n".join([render_rows(result, full=False), *result.problems[:3]])


def links(wiki: Wiki, name: Name, depth: int = 1) -> Answer[kb.PageLinks]:
    """List a page's links, backlinks and dead links."""
    found = wiki.links(name, depth=depth)
    return found, render_links(found)


def note(
    wiki: Wiki,
    name: Name,
    text: str,
    source: Annotated[str | None, about("A commit, a URL, or who said it")] = None,
    kind: Kind = "fact",
    replaces: Annotated[str | None, about("The page's exact words that `text` corrects")] = None,
) -> Answer[kb.QueuedNote]:
    """Queue something you learned about a page, for its owner to review. Never edits the page."""
    queued = wiki.note(name, text, source=source, kind=kind, replaces=replaces)
    return queued, render_queued(queued, None, None)


def inbox(
    wiki: Wiki,
    name: Name | None = None,
    all: Annotated[bool, about("Also done and dropped ones")] = False,
    full: Full = False,
) -> Answer[kb.Inbox]:
    """List pending, unreviewed notes, or one page's."""
    found = wiki.inbox(name, all=all)
    return found, render_inbox(found, full or name is not None, all)


def stale(
    wiki: Wiki,
    unbound: Annotated[bool, about("Instead, project pages with no repo or site")] = False,
    full: Full = False,
) -> Answer[kb.StaleReport | kb.UnboundReport]:
    """List pages that their repos or the calendar have left behind."""
    if unbound:
        found = wiki.unbound()
        return found, render_unbound(found, full)
    report = wiki.stale()
    return report, render_stale(report, full)


def card(wiki: Wiki, public: Public = False) -> Answer[kb.Card]:
    """A short overview of the active projects and pinned pages."""
    made = wiki.card(public=public)
    return made, made.text


TOOLS = (
    Tool(search), Tool(get), Tool(context), Tool(list_), Tool(sql), Tool(links), Tool(note, "adds"),
    Tool(inbox), Tool(stale), Tool(card),
)  # fmt: skip
