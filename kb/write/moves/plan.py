"""Moves and merges, worked out in memory one after another before any file is touched."""

import os
import posixpath
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from kb.base.names import fold, own_name, without_suffix
from kb.errors import KbError, Refused
from kb.pages.history import wiki_repo
from kb.pages.parse import ParsedPage, parse_page
from kb.pages.redirects import parse_redirects
from kb.pages.scan import REDIRECTS_FILE, Scan
from kb.results import Page
from kb.search.find import find_page
from kb.search.resolve import follow_redirects, locate
from kb.write.commit import kept_out_of_git
from kb.write.destination import page_path
from kb.write.fields import add_to_field, set_field
from kb.write.guards import check_not_generated
from kb.write.moves import folders, names
from kb.write.moves.draft import Draft
from kb.write.moves.fold_in import ALIASES, CARRIED_OVER, SPENT_KEYS, FoldIn
from kb.write.moves.link_upkeep import LinkUpkeep
from kb.write.moves.redirect_file import read_redirects, stage_redirects
from kb.write.moves.results import FieldChange, Move, Redirect, Restructuring
from kb.write.page_file import PageFile
from kb.write.staging import Staging
from kb.write.steps import is_same_file_in_other_case
from kb.write.transaction import Writer

_CLUTTER = (".DS_Store", ".gitkeep", "Thumbs.db")


def restructure(writer: Writer, moves: Iterable[Move], apply: bool, force: bool) -> Restructuring:
    writer.view.need_no_limits("move pages")
    wanted = list(moves)
    if not wanted or any(move.action not in ("mv", "merge") for move in wanted):
        raise KbError("a plan needs one or more moves, each with the action mv or merge")
    run = writer.transact if apply else writer.rehearse
    result, outcome = run(lambda staging: _Plan(staging, force).stage(wanted))
    result.applied, result.commit = apply, outcome.commit if apply else None
    result.warnings += [f"{path} changed meanwhile, so its links were left" for path in outcome.skipped]
    result.warnings += outcome.warnings
    return result


class _Plan:
    def __init__(self, staging: Staging, force: bool) -> None:
        reader = staging.reader
        self._work, self._reader, self._config, self._force = staging, reader, reader.config, force
        self._draft = Draft(reader)
        self._moves: list[Move] = []
        self._attachments: list[Move] = []
        self._fields: list[FieldChange] = []
        self._warnings: list[str] = []
        self._gone: list[str] = []  # the old paths that other text may mention
        pages = reader.pages()
        self._links = LinkUpkeep(self._draft, pages, staging, self._warnings)
        self._generated = {page.path for page in pages if page.generated}  # for their generator to move
        self._paths = {page.path for page in pages} - self._generated

    def stage(self, moves: list[Move]) -> Restructuring:
        redirects = read_redirects(self._work)
        for number, move in enumerate(moves, 1):
            try:
                self._make(move)
            except KbError as error:
                if len(moves) > 1:
                    error.args = (f"nothing was changed, as move {number} cannot be made: {error}",)
                raise
        self._links.rewrite(self._draft)
        retired = self._redirects_for_git()
        stage_redirects(self._work, redirects, retired)
        self._work.flush(optional=True)  # what is left only rewrites links, which the redirects keep alive
        self._work.change.message = _message(self._moves)
        self._check_leases()
        self._warnings += folders.left_behind(self._moves, self._paths)
        known = set(parse_redirects(redirects.text)[0])
        added = [pair for pair in retired.items() if pair not in known]
        return Restructuring(
            applied=False,
            moves=self._moves,
            redirects=[Redirect(old=old, new=new) for old, new in added],
            fields=self._fields,
            links=self._links.changes,
            attachments=self._attachments,
            mentions=self._links.mentions(self._gone, self._moves),
            files=self._work.change.files,
            warnings=self._warnings,
        )

    def _check_leases(self) -> None:
        """A lease does not keep its page's links from being mended."""
        change = self._work.change
        reshaped = {path for pair in change.destinations().items() for path in pair}
        for path in self._work.leases.keys() & set(change.files):
            self._warnings += self._work.check_lease(path, self._force or path not in reshaped)

    def _redirects_for_git(self) -> dict[str, str]:
        """Without the names of pages that git ignores, unless it ignores the redirects too."""
        moved = self._work.change.destinations()
        were_ignored = kept_out_of_git(self._config, [*moved, REDIRECTS_FILE])
        if REDIRECTS_FILE in were_ignored or not wiki_repo(self._config):
            return self._draft.retired
        unnamed = kept_out_of_git(self._config, [moved[old] for old in were_ignored], moved)
        kept = {
            old: new
            for old, new in self._draft.retired.items()
            if not unnamed or unnamed.isdisjoint(m.page.path for m in follow_redirects(self._draft, old)[0])
        }
        if kept != self._draft.retired:
            self._warnings.append("a page that git ignores gets no redirect, which would put its name in git")
        return kept

    def _make(self, move: Move) -> None:
        folder, parts = folders.expand(self._config, move, self._paths)
        for each in parts:
            (self._merge if each.action == "merge" else self._move)(self._find(each.old), each.new)
        last = self._moves[-1]
        if folder is None:
            self._gone.append(last.old)
        else:
            self._take_along(folder, last.new[: len(last.new) - len(last.old) + len(folder) + 1].rstrip("/"))

    def _take_along(self, folder: str, goal: str) -> None:
        """A folder's files other than its pages, which have gone."""
        renamed = [path for path in self._work.renamed() if path.startswith(folder + "/")]
        staying = []
        for old in dict.fromkeys([*folders.files_in(self._config, folder), *renamed]):
            new = posixpath.join(goal, old[len(folder) + 1 :])
            if old in self._paths or not self._work.exists(old):
                continue
            is_clutter = posixpath.basename(old) in _CLUTTER and self._work.exists(new)
            if old in self._generated or is_clutter or not folders.can_go_along(self._config, old, new):
                staying.append(old)
                continue
            if self._work.exists(new):
                raise Refused("exists", f"{new} exists, so {old} cannot go along. Rename one of them first")
            self._work.rename(old, new)
            self._links.moves.add(old, new)
            self._attachments.append(Move(action="mv", old=old, new=new))
        self._links.moves.add_folder(folder, goal, staying)
        self._gone.append(folder + "/")
        left = [p for p in staying if p not in self._generated and posixpath.basename(p) not in _CLUTTER]
        if left:
            more = " …" if len(left) > 10 else ""
            self._warnings.append(f"these stay in {folder}/: {', '.join(left[:10])}{more}")

    def _move(self, old: Page, given: str) -> None:
        self._check_can_go(old)
        path = self._destination(old, given)
        file = self._work.read(old.path)
        if old.private and not self._parse(file, path).page.private:
            file = set_field(file, "private", "true", self._config.dialect)
            self._fields.append(FieldChange(path=path, key="private", value="true"))
        if own_name(path) != own_name(old.path) and fold(old.title) != fold(own_name(path)):
            try:
                file = self._add(file, path, ALIASES, [old.title])
            except Refused:
                self._warnings.append(f"{path} gets no alias, as its front matter cannot be edited safely")
        self._work.put(file)
        new = self._parse(file, path).page
        if new.private and not old.private:
            self._warnings.append(f"{path} becomes private, by a glob in kb.toml")
        self._keep_names(old, new)
        self._work.rename(old.path, path)
        self._finish("mv", old.path, path)

    def _merge(self, thin: Page, name: str) -> None:
        self._links.rewrite(self._draft)
        into = self._find(name)
        if into.path == thin.path:
            raise KbError(f"both names lead to {thin.path}. Give two different pages")
        self._check_can_go(thin)
        check_not_generated(into)
        source, file = self._parse(self._work.read(thin.path)), self._work.read(into.path)
        if shared := {own for own, _, _ in thin.blocks} & {own for own, _, _ in into.blocks}:
            self._warnings.append(
                f"both pages have the block ^{min(shared)}, so its links will lead to the first"
            )
        if into.private and not thin.private:
            self._warnings.append(f"links to {thin.path} will name and lead to a private page")
        if into.updated and (thin.updated or "") < into.updated:
            checked = f"was last updated {thin.updated}" if thin.updated else "has no date"
            self._warnings.append(
                f"{thin.path} {checked}, but its text will look checked on {into.updated}, "
                f"the date of {into.path}. Check that it is still true"
            )
        fold_in = FoldIn(self._config, source, self._parse(file))
        for keys in CARRIED_OVER:
            title = [thin.title] if keys is ALIASES and thin.title != into.title else []
            file = self._add(file, into.path, keys, title + source.matter.values(*keys))
        kept = self._parse(file)
        fields = {} if source.matter.syntax == "properties" else source.matter.fields  # those stay as text
        if lost := [k for k, v in fields.items() if k not in SPENT_KEYS and v != kept.matter.fields.get(k)]:
            self._warnings.append(f"these keys of {thin.path} are not carried over: {', '.join(lost)}")
        self._work.put(file)
        self._keep_names(thin, kept.page)
        self._links.rewrite(self._draft, fold_in.new_fragment)
        self._work.put(fold_in.merged(self._work.read(thin.path), self._work.read(into.path)))
        self._work.delete(thin.path, merged_into=into.path)
        self._links.record(into.path, gone=thin.path)
        self._finish("merge", thin.path, into.path)

    def _keep_names(self, old: Page, new: Page) -> None:
        before = self._draft
        at_stake = names.names_at_stake(before, [old, new])
        after = before.with_pages({old.path: None, new.path: new})
        after = names.redirected(before, after, old, new, at_stake)
        lost = names.lost_names(before, after, old.path, new.path, at_stake)
        if lost and not self._force:
            raise Refused(
                "name",
                f"{lost[0]}. Choose another name, or merge the two pages. To accept that, add --force: "
                "links are rewritten either way",
            )
        self._warnings += lost
        self._draft = after
        self._links.moves.add(old.path, new.path)
        self._links.moves.names |= at_stake

    def _finish(self, action: Literal["mv", "merge"], old: str, new: str) -> None:
        self._paths.discard(old)
        self._paths.add(new)
        self._moves.append(Move(action=action, old=old, new=new))

    def _find(self, name: str) -> Page:
        # The draft cannot be searched for suggestions, so an unknown name goes to the index.
        reader = self._draft if locate(self._draft, name)[0] else self._reader
        match, heading = find_page(reader, name)
        if heading or reader is not self._draft:
            raise KbError(f"{name!r} does not name a whole page here. Give the page's path")
        return match.page

    def _destination(self, old: Page, given: str) -> str:
        folder, name = posixpath.split(old.path)
        if given.endswith("/") or (given.strip() and os.path.isdir(self._config.file(given))):
            given = posixpath.join(given, name)
        elif "/" not in given:
            given = posixpath.join(folder, given)
        path = page_path(self._config, given, old.path[len(without_suffix(old.path)) :])
        if path == old.path:
            raise KbError(f"the page is already at {path}. Give another name or folder")
        files = self._config.file(old.path), self._config.file(path)
        if self._work.exists(path) and not (os.path.exists(files[0]) and is_same_file_in_other_case(*files)):
            raise Refused("exists", f"{path} exists. Choose another name, or use `kb page merge`")
        return path

    def _check_can_go(self, page: Page) -> None:
        check_not_generated(page)
        link = page.path if page.real != page.path else self._symlinks.get(self._config.file(page.path))
        if link:
            raise Refused("symlink", f"{page.path} is reached through a symlink, at {link}. Remove it first")

    @cached_property
    def _symlinks(self) -> dict[str, str]:
        return {os.path.realpath(self._config.file(path)): path for path in Scan(self._config).links}

    def _add(self, file: PageFile, path: str, keys: tuple[str, ...], values: list[str]) -> PageFile:
        had = self._parse(file).matter.values(*keys)
        values = [value for value in dict.fromkeys(values) if value not in (*had, "null", "~")]
        file = add_to_field(file, keys, values, self._config.dialect)
        self._fields += [FieldChange(path=path, key=keys[0], value=value) for value in values]
        return file

    def _parse(self, file: PageFile, path: str | None = None) -> ParsedPage:
        return parse_page(self._config, path or file.path, file.text)


def _message(moves: list[Move]) -> str:
    lines = [f"Move {m.old} to {m.new}" if m.action == "mv" else f"Merge {m.old} into {m.new}" for m in moves]
    return "\n".join(lines if len(lines) == 1 else [f"Restructure {len(lines)} pages", "", *lines])
