"""The edits to one page, with their guards. They are made in memory."""

from functools import lru_cache, partial
from typing import Literal

from kb.base.clock import local_day
from kb.base.credentials import check_no_credential
from kb.base.encoding import unix_text
from kb.base.limits import LIFT_LIMITS
from kb.base.names import UPDATED_KEYS, is_timeline
from kb.base.settings import period_days
from kb.errors import KbError, Refused
from kb.index.reader import Reader
from kb.pages.body import hidden_spans
from kb.pages.dates import now_spelled_like, parse_day
from kb.pages.key_lines import normal_key
from kb.pages.markdown import blanked
from kb.pages.parse import ParsedPage, parse_page
from kb.pages.privacy import VISIBILITY_KEYS
from kb.results import Record
from kb.search.links import heading_line
from kb.search.sections import among_headings, heading_lines, section_span
from kb.write import body, guards, timeline
from kb.write.commit import Commit
from kb.write.fields import add_to_field, set_field
from kb.write.page_file import Edit, PageFile
from kb.write.replace import only_place
from kb.write.repo_path import as_bound, repo_warning
from kb.write.seen import Seen

EditAction = Literal["new", "write", "append", "replace", "set", "checked"]


class PageEdit(Record):
    """One edit, with the arguments of the `kb page` command that `action` names."""

    action: EditAction
    name: str
    text: str | None = None
    section: str | None = None
    old: str | None = None
    new: str | None = None
    line: int | None = None  # chooses between several places of `old`
    key: str | None = None
    value: str | list[str] | None = None
    add: bool = False
    type: str | None = None
    repo: str | None = None
    title: str | None = None
    summary: str | None = None
    private: bool = False
    if_hash: str | None = None  # of the page on disk, before any of the edits


class EditResult(Record):
    path: str
    file: str
    action: EditAction
    changed: bool
    hash: str  # of the page now, for the next `--if-hash`
    commit: Commit
    warnings: list[str]


class PageChange:
    """One edit. Afterwards `file` is the new page, and `subject` says what was done."""

    def __init__(
        self,
        reader: Reader,
        file: PageFile,
        edit: PageEdit,
        heading: str | None,
        force: bool,
        seen: Seen | None = None,
    ):
        self._config, self._edit, self._seen = reader.config, edit, None if force else seen
        self._parse = lru_cache(1)(partial(parse_page, reader.config, file.path))  # several steps ask in turn
        self._was, self._before, self._force = file, self._parse(file.text), force
        self._unseen = (
            hidden_spans(self._config.dialect, file.path, file.text, True) if reader.is_public else []
        )
        self.warnings: list[str] = []
        guards.check_not_generated(self._before.page)
        if edit.action == "set":
            self.file = self._set(edit.key or "", edit.value, edit.add)
            self.subject = f"{'Remove' if edit.value is None else 'Set'} {edit.key} in {file.path}"
        elif edit.action == "checked":
            self.file, self.subject = self._checked(), f"Mark {file.path} as checked"
        else:
            heading = self._section(edit.section, heading)
            if edit.action == "replace":
                verb, self.file = "Correct", self._replace(edit.old or "", edit.new, heading, edit.line)
            elif edit.action == "write":
                verb, self.file = "Rewrite", self._write(body.given_text(edit.text or ""), heading)
            else:
                verb, self.file = "Add to", self._append(body.given_text(edit.text or ""), heading)
            self.subject = f"{verb} {file.path}" + (f"#{heading}" if heading else "")
        if reader.is_restricted and {*self._parse(self.file.text).page.repos} - {*self._before.page.repos}:
            raise KbError(
                f"a limited view cannot bind a repo, whose commits it could then read. {LIFT_LIMITS}"
            )
        if not force:
            check_no_credential(f"the new text of {file.path}", self.file.text, file.text)

    def _write(self, text: str, heading: str | None) -> PageFile:
        lines = self._lines(heading)
        if heading:
            file = body.replace_section(self._was, self._before, heading, text)
            file = body.with_shared_parts(file, self._before, self._parse(file.text), lines[-1])
        else:
            file = body.replace_whole(self._was, self._before, text)
        after = self._guarded(file, lines[-1])
        if heading and not self._force:
            guards.check_no_heading_twice(self._before, after, lines[1:])
        self._check_losses(after, text, heading)
        return file

    def _append(self, text: str, heading: str | None) -> PageFile:
        if not self._force:
            guards.check_not_get_output(self._was, text)
        if heading and is_timeline(heading) and not heading_line(self._before.page, heading):
            text = body.trimmed(body.without_heading(text, heading))
            file, heading = timeline.with_lines(self._config, self._was, [text]), None
        else:
            if heading:
                first = self._lines(heading).start
                own = next((words for _, words, line in self._before.page.outline if line == first), "")
                text = body.without_heading(text, own)
            file = body.append(self._was, self._before, heading, text)
        after = self._guarded(file, self._lines(heading)[-1])
        try:
            guards.check_no_heading_twice(self._before, after, range(0))
        except Refused:
            if heading and not self._force:
                raise
            self.warnings.append("the page now has a heading twice. To add to a section, give --section")
        return file

    def _replace(self, old: str, new: str | None, heading: str | None, line: int | None) -> PageFile:
        if not old.strip() or new is None:
            raise Refused("empty", "give the text to change with --old, and what it becomes with --new")
        old, new, text = unix_text(old), body.given_text(new) if new.strip() else new, self._was.text
        searched = blanked(text, self._unseen)  # or a match would tell what a comment says
        if heading:
            offsets = body.line_offsets(text)
            first, last = section_span(self._before.page, heading, len(offsets) - 1)
            searched = blanked(searched, [(0, offsets[first - 1]), (offsets[last], len(text))])
        start = only_place(self._was.path, searched, old, line)
        file = self._was.edited([Edit(start, start + len(old), unix_text(new))])
        after = self._guarded(file, text.count("\n", 0, start + len(old)) + 1)
        self._check_losses(after, new, heading)
        return file

    def _set(self, key: str, value: str | list[str] | None, add: bool) -> PageFile:
        config, name = self._config, normal_key(key)
        values = [value] if isinstance(value, str) else value or []
        for text in () if self._force else values:
            guards.check_no_placeholder("", text)
        if name in ("repo", "repos") and values:
            values = [as_bound(config, repo) for repo in values]
            value = values[0] if isinstance(value, str) else values
            self.warnings += filter(None, (repo_warning(config, repo) for repo in values if repo.strip()))
        value = _meaningful(name, value)
        if add:
            file = add_to_field(self._was, (key,), values, config.dialect)
        else:
            file = set_field(self._was, key, value, config.dialect)
            if self._seen:
                self._seen.check(self._was, file.text, range(1, self._before.page.body_line), None, True)
        was_private, is_private = self._before.page.private, self._parse(file.text).page.private
        if was_private and not is_private and name in VISIBILITY_KEYS:
            self.warnings.append("the page is now public")
        elif is_private and name == "private" and value in (None, "false"):
            self.warnings.append("the page is still private, by another key, a tag or a glob in kb.toml")
        return file

    def _checked(self) -> PageFile:
        """Under the key that the page already uses for it."""
        matter, page = self._before.matter, self._before.page
        key = next((key for key in UPDATED_KEYS if key in matter.fields), "updated")
        is_again = bool(page.repos) and page.updated == local_day()  # only the hour can tell it from the last
        return set_field(self._was, key, now_spelled_like(matter.first(key), is_again), self._config.dialect)

    def _section(self, section: str | None, in_name: str | None) -> str | None:
        if section is not None and not section.strip():
            raise KbError("--section is empty. Name a heading, or leave the option out")
        heading = section or in_name
        if not heading or len(starts := heading_lines(self._before.page, heading)) < 2:
            return heading
        if not self._force:
            choices = among_headings(self._before.page, heading, starts)
            raise Refused("ambiguous", f"{choices}\nOr add --force for the first.")
        return f"{heading}:{starts[0]}"

    def _lines(self, heading: str | None) -> range:
        total = self._was.text.count("\n") + 1
        first, last = section_span(self._before.page, heading, total) if heading else (1, total)
        return range(first, last + 1)

    def _guarded(self, file: PageFile, last_line: int) -> ParsedPage:
        """`last_line` is where the changed part ended."""
        after = self._parse(file.text)
        guards.check_front_matter(self._before, after)
        guards.check_later_headings(self._before, after, last_line)
        if not self._force:
            guards.check_no_placeholder(self._was.text, file.text)
        return after

    def _check_losses(self, after: ParsedPage, text: str, heading: str | None) -> None:
        is_write = self._edit.action == "write"
        guards.check_keeps_unseen(self._before, after, self._unseen)
        if not self._force:
            guards.check_not_get_output(self._was, text)
            if self._seen and is_write:
                is_sure = self._edit.if_hash is not None
                self._seen.check(self._was, after.text, self._lines(heading), heading, is_sure)
            guards.check_keeps_most(self._before, after, is_whole_page=is_write and not heading)
        if dropped := [key for key in self._before.matter.fields if key not in after.matter.fields]:
            self.warnings.append(f"the front matter no longer has: {', '.join(dropped)}")
        kept = {written for _, written, _ in after.page.outline}
        if gone := [written for _, written, _ in self._before.page.outline if written not in kept]:
            self.warnings.append(f"these headings are gone: {', '.join(gone[:10])}")


def _meaningful(key: str, value: str | list[str] | None) -> str | list[str] | None:
    """The value, checked where kb itself reads the key."""
    if not isinstance(value, str):
        return value
    if key in UPDATED_KEYS:
        try:
            return parse_day(value)
        except ValueError as error:
            raise KbError(f"{value!r} {error}. Write YYYY-MM-DD, or run `kb page checked NAME`") from None
    if key == "review_every" and period_days(value) is None:
        raise KbError(f"{value!r} is not a period. Write one like 30d, 6w or 1y")
    if key in ("private", "card"):
        flags = {"true": "true", "yes": "true", "false": "false", "no": "false"}
        if value.lower() not in flags:
            raise KbError(f"`{key}` cannot be {value!r}. Give true or false")
        return flags[value.lower()]
    return value
