"""The public face of the library. Methods import what they need, so a lookup loads only its own part."""

from __future__ import annotations

import os

import kb
from kb.base.config import NO_PUBLIC_REPO, NO_WIKI, find_checkout, find_wiki
from kb.base.limits import Limit, routes_in
from kb.errors import NoWiki
from kb.index.cache import IndexCache
from kb.index.state import Progress
from kb.light_typing import Any, Callable, Iterable, Mapping, Self, TypeAlias
from kb.lookups import Question, leave_chores, open_page, prompt_hints
from kb.results import NoteKind, Texts, as_list
from kb.search.view import Filters, View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threading import Event

    from kb.evaluation.scoring import Render
    from kb.search.several import Other
    from kb.write.change import EditAction
    from kb.write.transaction import Writer

File = str | os.PathLike[str]
Ids = str | Iterable[str]
Wikis: TypeAlias = "Wiki | File | Iterable[Wiki | File]"


class Wiki:
    """A folder of Markdown. Every call sees the pages as they are at that moment."""

    def __init__(
        self,
        path: File | None = None,
        *,
        allow: Texts = None,
        deny: Texts = None,
        public: bool = False,
        route: Texts = None,
        progress: Progress | None = None,
        cwd: File | None = None,
        reuse: Wiki | None = None,
        logged: bool = False,
        with_repo: bool | None = None,
    ) -> None:
        """Without `path`, the wiki is found as the command finds it.

        Lookups then cover the docs of the repo that the caller is in too, or those alone if there is no wiki.
        `with_repo` forces or forbids that.

        Pages outside the `allow` folders, inside the `deny` ones or, with `public`, unpublished are
        absent from every answer. So are those outside each `route` of kb.toml, and of KB_ROUTE.
        `progress(task, done, total)` is called during long work.
        `cwd` replaces the process's working directory. `reuse` lends what it has loaded, but no limits.
        With `logged`, its lookups count in `usage`, as those of the command do, unless the user has said no.
        """
        here = os.path.realpath(cwd) if cwd else None
        limit = Limit(allow=as_list(allow), deny=as_list(deny), public=public)
        routes = as_list(route) + routes_in(os.environ)
        wants_repo = path is None and not os.environ.get("KB_WIKI") if with_repo is None else with_repo
        try:
            config = find_wiki(path, here)
        except NoWiki:
            if not (checkout := wants_repo and find_checkout(here, None)):
                raise
            if public or routes:
                raise NoWiki(NO_PUBLIC_REPO) from None
            config = checkout
        self._view = View(IndexCache(config, progress), [limit], routes)
        self._view.is_logged, self._view.wants_repo = logged, wants_repo
        if reuse:
            self._view.reuse(reuse._view)

    @property
    def config(self) -> kb.Config:
        return self._view.cache.config

    @property
    def _wiki(self) -> View:
        """For all that a repo's docs alone cannot do."""
        if self.config.is_checkout:
            raise NoWiki(f"this needs a wiki: kb only reads a repo's docs, so edit those yourself. {NO_WIKI}")
        return self._view

    @property
    def routes(self) -> list[str]:
        """Those that bind it."""
        return self._view.routes

    def __repr__(self) -> str:
        return f"Wiki({self.config.root!r})"

    # Lookups

    def search(
        self,
        query: str,
        n: int = 5,
        *,
        type: Texts = None,
        tag: Texts = None,
        folder: Texts = None,
        public: bool = False,
        explain: bool = False,
        deep: bool | None = None,
        where: Texts = None,
        since: str | None = None,
        links_to: Texts = None,
        half_life: float | str | None = None,
        also: Wikis = (),
        all_wikis: bool = False,
        budget: int | None = None,
    ) -> kb.SearchResult:
        """The `n` best pages, with the passages that answer. The filters are those of `list_pages`.

        As text, they take at most 4,000 bytes, or `budget` tokens.
        `half_life`, in days or as a period such as "90d", favours recent pages.
        `deep` forces or forbids meaning. Else it is used where the words leave doubt, if it is switched on.
        `also` and `all_wikis` search other wikis as one with this. A `Wiki` among them keeps its own limits.
        """
        filters = Filters(public, type, tag, folder, where, since, links_to)
        question = Question(self._view, query, filters, deep, half_life, _others(also), all_wikis)
        return question.search(n, explain, budget)

    def get(
        self,
        name: str,
        *,
        lines: int | None = None,
        section: str | None = None,
        start: int | None = None,
        full: bool = False,
    ) -> kb.Excerpt:
        """A page's first 50 lines, or a section, or the lines from `start`; with `full`, no limit.

        A record's name is its id, or `LOG#ID`. Raises PageNotFound or AmbiguousName.
        """
        return open_page(self._view, name, section, lines, start, full)

    def context(
        self,
        query: str,
        *,
        budget: int = 4000,
        half_life: float | str | None = None,
        links: bool = True,
        deep: bool | None = None,
        also: Wikis = (),
        all_wikis: bool = False,
    ) -> kb.Context:
        """The best sections of several pages, in at most `budget` tokens. The rest is as in `search`."""
        question = Question(self._view, query, Filters(), deep, half_life, _others(also), all_wikis)
        return question.context(budget, links)

    def hints(self, prompt: str, *, session: str | None = None) -> kb.Hints:
        """Up to three pages that a prompt names or surely concerns, and mostly none. It never indexes.

        No page comes twice in one `session`.
        """
        return prompt_hints(self._view, prompt, session)

    def links(self, name: str, *, depth: int = 1) -> kb.PageLinks:
        """The pages within `depth` links out of a page and into it, and the links that lead nowhere."""
        from kb.search.link_graph import page_links

        return self._view.read(lambda reader: page_links(reader, name, depth))

    def list_pages(
        self,
        *,
        type: Texts = None,
        tag: Texts = None,
        folder: Texts = None,
        where: Texts = None,
        since: str | None = None,
        links_to: Texts = None,
        public: bool = False,
        sort: Texts = None,
        fields: Texts = None,
        n: int = 50,
    ) -> kb.Listing:
        """The pages with one of the types, all of the tags, in one of the folders, and that meet the rest.

        `where` is such as "status=active" or "due<today", `since` "7d" or a day, and `sort` "-updated".
        """
        from kb.search.listing import make_listing

        filters = Filters(public, type, tag, folder, where, since, links_to)
        return make_listing(self._view, filters, sort, fields, n)

    def sql(self, query: str | None = None, *, n: int = 1000) -> kb.Rows:
        """Up to `n` rows of one read-only SQLite query. Without a query, the tables."""
        from kb.tables.sql import run_sql

        return self._view.read(lambda reader: run_sql(reader, query, n))

    def pages(self) -> list[kb.Page]:
        """Every page, by path."""
        return self._view.read(lambda reader: reader.pages())

    def page(self, name: str) -> kb.Page:
        """The one page with this name. Raises PageNotFound or AmbiguousName."""
        from kb.search.find import find_page

        return self._view.read(lambda reader: find_page(reader, name)[0].page)

    # The index

    def index(self, *, rebuild: bool = False) -> kb.IndexReport:
        """Bring the index up to date, check it and repair it. Lookups do not need this first."""
        return self._view.current_cache().update(rebuild=rebuild, thorough=True)[1]

    def watch(
        self,
        stop: Event,
        report: Callable[[str], None] = lambda message: None,
        *,
        on_ready: Callable[[], None] = lambda: None,
        on_lookup: Callable[[], None] = lambda: None,
    ) -> None:
        """Keep the index and any vectors current until `stop` is set, so that lookups skip their walk.

        `on_ready` hears when the index is first current, and after each pause. `on_lookup` hears of those.
        """
        from kb.index.watch import watch
        from kb.search.chores import chores_beside

        with chores_beside(self._wiki.cache.config, report):
            watch(self.config, stop, report, on_ready, on_lookup)

    @property
    def uses_meaning(self) -> bool:
        """Whether ordinary lookups do, where the words leave doubt."""
        return self._view.uses_meaning()

    def switch_meaning(self, on: bool) -> None:
        """For this user's lookups in this wiki. Switching on gets the model, but embeds nothing."""
        from kb.search.meaning_switch import set_meaning

        set_meaning(self._view, on)

    def update_vectors(self, *, only_if_used: bool = False) -> int | None:
        """Embed the passages that meaning lacks, and return how many there were. This switches it on.

        With `only_if_used` it does not, and returns None unless meaning is in use or `intake.deep` is set.
        """
        from kb.search.meaning_switch import update_vectors

        return update_vectors(self._view, only_if_used)

    def snapshot(self) -> Self:
        """The wiki as indexed now. Its lookups skip the freshness check and the log, which suits batches."""
        return self._frozen(with_repo=True)

    def _frozen(self, with_repo: bool = False) -> Self:
        """Without the repo beside it, what is measured does not depend on where the caller is."""
        from copy import copy

        frozen = copy(self)
        frozen._view = self._view.snapshot(with_repo)
        return frozen

    def reader(self, *, walk: bool = False) -> kb.Reader:
        """A current view of the index. With `walk`, not even `kb watch` is taken at its word."""
        return self._view.reader(walk=walk)

    # The daily loop

    def note(
        self,
        name: str,
        text: str,
        *,
        source: str | None = None,
        kind: NoteKind = "fact",
        replaces: str | None = None,
        author: str | None = None,
        force: bool = False,
    ) -> kb.QueuedNote:
        """Queue a note about a page, outside the wiki. An unknown or ambiguous name leaves it unfiled.

        `replaces` is text that the page has once, and that a harvest changes to `text`. Else NoAnswer.
        One that holds a credential is refused without `force`, here and wherever a note goes next.
        """
        from kb.notes.adding import queue_note

        return queue_note(self._wiki, name, text, source, kind, author, force, replaces)

    def add_record(
        self, log: str, fields: Mapping[str, Any], *, new: bool = False, force: bool = False
    ) -> kb.AddedRecord:
        """Append to a log. It gets an id and a date unless it has them. `new` starts a log under a glob."""
        from kb.tables.append import add_record

        return add_record(self._wiki, log, fields, new, force)

    def take_lease(self, name: str, *, holder: str | None = None, duration: str | None = None) -> kb.Lease:
        """Claim a page for 30 minutes or a `duration` such as "2h", or renew the claim. Raises LeaseHeld."""
        from kb.notes.leases import take_lease

        return take_lease(self._wiki.reader(), name, holder, duration)

    def release_lease(self, name: str, *, holder: str | None = None, force: bool = False) -> kb.Lease | None:
        """None if the page was free. Only `force` ends another's lease."""
        from kb.notes.leases import release_lease

        return release_lease(self._wiki.reader(), name, holder, force)

    def leases(self) -> list[kb.Lease]:
        from kb.notes.leases import list_leases

        return self._wiki.read(list_leases)

    def inbox(self, name: str | None = None, *, all: bool = False) -> kb.Inbox:
        """The pending notes, or one page's. With `all`, the done and dropped ones too."""
        from kb.notes.inbox import list_inbox

        return self._wiki.read(lambda reader: list_inbox(reader, name, all))

    def mark_done(self, ids: Ids) -> kb.Inbox:
        """Archive notes that have been dealt with."""
        from kb.notes.inbox import archive_notes

        return archive_notes(self._wiki.reader(), ids, "done")

    def drop_notes(self, ids: Ids) -> kb.Inbox:
        """Archive notes that are wrong or not wanted."""
        from kb.notes.inbox import archive_notes

        return archive_notes(self._wiki.reader(), ids, "dropped")

    def assign_note(self, id: str, name: str) -> kb.Note:
        """File a note under a page. An archived one becomes pending again."""
        from kb.notes.inbox import assign_note

        return assign_note(self._wiki.reader(), id, name)

    def sync_notes(self, remote: str | None = None, *, force: bool = False) -> kb.Exchange:
        """Exchange notes and their states with a git remote; by default the one that the user has named."""
        from kb.notes.sync import sync_notes

        return sync_notes(self._wiki, remote, force)

    def export_notes(self, *, force: bool = False) -> kb.NoteExport:
        """Every note with its state. As JSON, it is what `import_notes` takes."""
        from kb.notes.exchange import export_notes

        return export_notes(self._wiki, force)

    def import_notes(self, data: bytes, origin: str = "a file", *, force: bool = False) -> kb.Exchange:
        """Take in an export as a sync would. `force` takes that of a wiki with another name."""
        from kb.notes.exchange import import_notes

        return import_notes(self._wiki, data, origin, force)

    def harvest(self, *, save: bool = False) -> kb.HarvestTable:
        """The table of pending notes and stale pages. `save` also writes it beside the card."""
        from kb.upkeep.harvest_table import make_table

        return make_table(self._wiki, save)

    def review(self, *, force: bool = False) -> kb.Review:
        """Go through the pending notes one by one, with advice and a diff for each."""
        from kb.notes.review import Review

        return Review(self._wiki, force)

    def apply_notes(self, ids: str | Iterable[str | kb.Approval], *, force: bool = False) -> kb.Harvested:
        """Write these notes into their pages, commit and mark them done. Check `.failures`."""
        from kb.notes.harvest import apply_notes

        return apply_notes(self._writer(), ids, force)

    def apply_all_notes(self, *, force: bool = False) -> kb.Harvested:
        """`apply_notes` for all but those that need judgement, which `.skipped` lists."""
        from kb.notes.harvest import apply_all

        return apply_all(self._writer(), force)

    def stale(self, *, check_urls: bool = False) -> kb.StaleReport:
        """The stale pages, worst first, and those that cannot be judged. `check_urls` uses the network."""
        from kb.upkeep.freshness.stale import stale_in

        return stale_in(self._view, check_urls)

    def unbound(self) -> kb.UnboundReport:
        """The project pages that bind neither a repo nor a site."""
        from kb.upkeep.freshness.stale import find_unbound

        return self._wiki.read(find_unbound)

    def card(self, *, public: bool = False, write: bool = False) -> kb.Card:
        """What an agent should know at its start. `write` also replaces the card file."""
        from kb.upkeep.card import make_card

        if write:
            self._wiki.need_no_limits("write the card file")
        repo = None if write else Filters(public).repo_beside(self._view)
        card = self._view.read(lambda reader: make_card(reader, public or reader.is_public, write, repo))
        leave_chores(
            self._view, [repo] if repo else []
        )  # a hook runs outside any sandbox, so there they last
        return card

    def intake(self) -> kb.Intake:
        """Capture named sources; refresh the index, card, folder indexes and vectors. Check `.failures`."""
        from kb.upkeep.intake import run_intake

        return run_intake(self._wiki)

    def run(
        self,
        playbook: str,
        words: str = "",
        *,
        agent: str | None = None,
        edits: bool | None = None,
        duration: str | None = None,
        wait: bool = False,
        dry_run: bool = False,
        report: Callable[[str], None] = lambda line: None,
    ) -> kb.Run:
        """Have the user's own agent follow a playbook. `report` hears each line that it prints.

        What is not given comes from `[run]` in the user's config.toml. Check `.failure`.
        """
        from kb.agents.runs.run import run_playbook

        options = {"agent": agent, "edits": edits, "time": duration, "wait": wait}
        return run_playbook(self._wiki, playbook, words, options, dry_run, report)

    def status(self) -> kb.Status:
        """How many pages, pending notes and stale pages there are, and when the intake last ran."""
        from kb.upkeep.status import wiki_status

        return self._wiki.read(wiki_status)

    def usage(self, *, since: str | None = None) -> kb.Usage:
        """What the log of lookups shows, and what that suggests. `since` is "30d" or a day."""
        from kb.pages.dates import moment_of
        from kb.upkeep.usage import make_usage

        self._wiki.need_no_limits("show its usage")
        start = 0 if since is None else moment_of(since)
        return self._wiki.read(lambda reader: make_usage(reader, self._frozen().search, start))

    def accept_proposals(self, ids: Ids, *, since: str | None = None) -> list[kb.Proposal]:
        """Add these of `usage`'s proposed lookups to the tuning set."""
        from kb.upkeep.usage import pick_proposals

        picked = pick_proposals(self.usage(since=since), ids)
        for proposal in picked:
            self.add_lookup(proposal.query, proposal.path, kind="usage")
        return picked

    def clear_usage(self) -> None:
        """Delete the log of lookups."""
        from kb.base.in_a_run import check_not_in_a_run
        from kb.upkeep.usage_log import clear

        check_not_in_a_run("clear the usage")
        self._wiki.need_no_limits("clear its usage")
        clear(self.config)

    # Changes. Each waits for other writers, commits in git, and updates the index.
    # Without `publish`, none shows a text to anyone who could not see it.

    def new_page(
        self,
        name: str,
        type: str | None = None,
        *,
        repo: File | None = None,
        title: str | None = None,
        summary: str | None = None,
        text: str | None = None,
        private: bool = False,
        force: bool = False,
    ) -> kb.EditResult:
        """A page from the type's template, or with `text` as its body. `name` may be a path.

        With `repo`, it is a project page that binds that folder, drafted from its README and manifest.
        """
        fields: dict[str, Any] = {"title": title, "summary": summary, "text": text, "private": private}
        return self._edit(
            "new", name, force, type=type, repo=repo if repo is None else os.fspath(repo), **fields
        )

    def write_page(
        self,
        name: str,
        text: str,
        *,
        section: str | None = None,
        if_hash: str | None = None,
        force: bool = False,
        publish: bool = False,
    ) -> kb.EditResult:
        """Replace a page or one section. Text without front matter keeps the page's own."""
        return self._edit("write", name, force, publish, text=text, section=section, if_hash=if_hash)

    def append(
        self,
        name: str,
        text: str,
        *,
        section: str | None = None,
        if_hash: str | None = None,
        force: bool = False,
        publish: bool = False,
    ) -> kb.EditResult:
        """Add text at the end of a page or of one section. A missing Timeline is made."""
        return self._edit("append", name, force, publish, text=text, section=section, if_hash=if_hash)

    def replace(
        self,
        name: str,
        old: str,
        new: str,
        *,
        section: str | None = None,
        if_hash: str | None = None,
        force: bool = False,
        publish: bool = False,
    ) -> kb.EditResult:
        """Change a piece of text that the page, or that section, has exactly once."""
        return self._edit("replace", name, force, publish, old=old, new=new, section=section, if_hash=if_hash)

    def set_field(
        self,
        name: str,
        key: str,
        value: str | list[str] | None,
        *,
        add: bool = False,
        if_hash: str | None = None,
        force: bool = False,
        publish: bool = False,
    ) -> kb.EditResult:
        """Set a front matter key. None removes it, and `add` extends its list."""
        return self._edit("set", name, force, publish, key=key, value=value, add=add, if_hash=if_hash)

    def mark_checked(self, name: str, *, if_hash: str | None = None, publish: bool = False) -> kb.EditResult:
        """Set `updated:` to today."""
        return self._edit("checked", name, False, publish, if_hash=if_hash)

    def edit(
        self, edits: Iterable[kb.PageEdit], *, force: bool = False, publish: bool = False
    ) -> kb.EditBatch:
        """Several edits in order, as one commit: all of them, or none."""
        from kb.write.batch import make_edits

        return make_edits(self._writer(publish), edits, force)

    def move(
        self, old: str, new: str, *, apply: bool = False, force: bool = False, publish: bool = False
    ) -> kb.Restructuring:
        """Plan a move or rename and, with `apply`, make it."""
        moves = [kb.Move(action="mv", old=old, new=new)]
        return self.restructure(moves, apply=apply, force=force, publish=publish)

    def merge(
        self, thin: str, into: str, *, apply: bool = False, force: bool = False, publish: bool = False
    ) -> kb.Restructuring:
        """Plan folding one page into another as a section and, with `apply`, do it."""
        moves = [kb.Move(action="merge", old=thin, new=into)]
        return self.restructure(moves, apply=apply, force=force, publish=publish)

    def restructure(
        self, moves: Iterable[kb.Move], *, apply: bool = False, force: bool = False, publish: bool = False
    ) -> kb.Restructuring:
        """Moves and merges in order, all or nothing. `force` lets an old name change its meaning."""
        from kb.write.moves.plan import restructure

        return restructure(self._writer(publish), moves, apply, force)

    def recover(self) -> kb.Recovery | None:
        """Finish or undo a killed move, batch or harvest, if there was one. Every writer does this first."""
        return self._writer().recover()

    def history(self, name: str | None = None, *, n: int = 10, since: str | None = None) -> kb.History:
        """The last `n` commits that changed a page, or any page. With `since`, also the pages changed."""
        from kb.pages.history import history_of

        self._view.need_no_limits("show history")
        return history_of(self.config, None if name is None else self.page(name), self.pages, n, since)

    def capture(
        self,
        source: File | bytes,
        *,
        name: str | None = None,
        origin: str | None = None,
        force: bool = False,
        publish: bool = False,
    ) -> kb.Captured:
        """Keep a file, or these bytes, as unprocessed source material. `force` allows a credential."""
        from kb.notes.captures import add_capture

        return add_capture(self._writer(publish), source, name, origin, force)

    def capture_all(
        self,
        source: File,
        *,
        origin: str | None = None,
        private: bool = False,
        force: bool = False,
        publish: bool = False,
    ) -> kb.CapturedBatch:
        """Keep what is new in a folder or Slack export. `private` adds Slack's DMs and private channels."""
        from kb.notes.capture_batch import add_batch

        return add_batch(self._writer(publish), source, origin, private, force)

    def captures(self, *, all: bool = False) -> kb.Captures:
        """What waits, each with the pages most likely to own it. `all` adds the archived."""
        from kb.notes.captures import show_captures

        return show_captures(self._wiki, all)

    def archive_captures(self, *ids: str) -> kb.Captures:
        """Mark captures as worked into pages."""
        from kb.notes.captures import archive_captures

        return archive_captures(self._writer(), ids)

    def _edit(
        self, action: EditAction, name: str, force: bool, publish: bool = False, **fields: Any
    ) -> kb.EditResult:
        return self.edit(
            [kb.PageEdit(action=action, name=name, **fields)], force=force, publish=publish
        ).edits[0]

    def _writer(self, publish: bool = False) -> Writer:
        from kb.upkeep.writer import writer_for

        return writer_for(self._wiki, publish)

    # Checks

    def lint(
        self, only: Texts = (), *, baseline: bool = True, update_baseline: bool = False
    ) -> kb.LintReport:
        """What is wrong with the wiki, worst first. `only` names rules or groups, such as "privacy".

        Findings in the wiki's `baseline` are left out. `update_baseline` first puts today's there.
        """
        from kb.lint.rules import lint

        if update_baseline:
            self._wiki.need_no_limits("write the baseline")
        names = as_list(only)
        return self._wiki.read(
            lambda reader: lint(reader, names, baseline=baseline, update_baseline=update_baseline)
        )

    def contradictions(self, n: int = 20) -> kb.Contradictions:
        """Pairs of statements that say nearly the same with another figure, name or negation."""
        from kb.lint.contradictions.listing import find_contradictions

        return self._view.read(lambda reader: find_contradictions(reader, n))

    def evaluate(
        self,
        sets: File | Iterable[File] = (),
        *,
        deep: bool | None = None,
        meaning: bool = False,
        context: bool = False,
        baselines: bool = False,
        compare: File | None = None,
        save: File | None = None,
        trec: File | None = None,
        render: Render | None = None,
    ) -> kb.Evaluation:
        """Score eval sets; by default the wiki's own. `render` gives the text that is judged and counted.

        `deep` is as in `search`, and `meaning` scores as if that were switched on.
        `save` is a file for this run's ranks, `compare` such a file from before, and `trec` a folder.
        """
        from kb.evaluation.harness import Harness, settle_mode
        from kb.search.layout import render_hits

        def run(_: object) -> kb.Evaluation:
            wiki = self._frozen()
            return Harness(
                mode=settle_mode(wiki._view, deep, meaning),
                reader=wiki.reader(),
                search=lambda query, n: wiki.search(query, n, deep=deep),
                render=render or render_hits,
                load_context=(lambda query, n: wiki.context(query, budget=n, deep=deep)) if context else None,
                baselines=baselines,
                progress=self._view.cache.progress,
            ).evaluate(files, compare, save, trec)

        files = as_list(sets)
        return self._view.read(run)

    def add_lookup(
        self,
        query: str,
        expect: Texts,
        *,
        section: str | None = None,
        kind: str | None = None,
        file: File | None = None,
    ) -> kb.AddedLookup:
        """Add a lookup to the wiki's tuning set, or to the one in `file`. Never to a held-out set."""
        from kb.evaluation.adding import add_lookup

        wiki = self._frozen()
        return add_lookup(wiki._wiki.reader(), wiki.search, query, expect, section, kind, file)

    def doctor(self, only: Texts = ()) -> kb.Diagnosis:
        """Check the index, settings, redirects, pages, set-up and retrieval, or `only` some of them."""
        from functools import partial

        from kb.agents.check import check_wiring
        from kb.evaluation.gate import check_retrieval
        from kb.upkeep.doctor import diagnose

        return diagnose(self._view, only, partial(check_retrieval, self.config, self.evaluate), check_wiring)


def _others(also: Wikis) -> list[Other]:
    given = [also] if isinstance(also, (Wiki, str, os.PathLike)) else also
    return [each._view if isinstance(each, Wiki) else each for each in given]
