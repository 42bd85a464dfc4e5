"""The edits to an existing page, from its name to the commit. The caller holds the write lock."""

from typing import Literal

from kb.edits import body, guards
from kb.edits.commit import EARLIER_CHANGES, Commit, commit_files, has_uncommitted_changes
from kb.edits.fields import add_to_field, set_field
from kb.edits.page_file import PageFile, read_page, write_page
from kb.errors import KbError
from kb.index.reader import Reader
from kb.lookup.find import find_page
from kb.pages.dates import now_spelled_like, parse_day
from kb.pages.key_lines import normal_key
from kb.pages.parse import UPDATED_KEYS, ParsedPage, parse_page
from kb.records import Record
from kb.settings import period_days

EditAction = Literal["new", "write", "append", "set", "checked"]


class EditResult(Record):
    path: str
    file: str
    action: EditAction
    changed: bool
    hash: str  # of the page now, for the next `--if-hash`
    commit: Commit
    warnings: list[str]


class PageChange:
    """One page as it is on disk now. Each method makes one edit and saves it."""

    def __init__(self, reader: Reader, name: str, if_hash: str | None, force: bool) -> None:
        match, self._heading = find_page(reader, name)
        self._config = reader.config
        self._force, self._is_public = force, reader.is_public
        self._file = read_page(self._config, match.page.path)
        self._before = self._parse(self._file)
        self._warnings: list[str] = []
        guards.check_not_generated(self._before.page)
        guards.check_hash(self._file, if_hash)

    def write(self, text: str, section: str | None) -> EditResult:
        text, heading = body.given_text(text), self._section(section)
        if heading:
            file = body.replace_section(self._file, self._before, heading, text)
        else:
            file = body.replace_whole(self._file, self._before, text)
        after = self._checked(file, heading)
        if self._is_public:
            guards.check_keeps_comments(self._before, after)
        if not self._force:
            guards.check_not_get_output(self._file, text)
            guards.check_keeps_most(self._before, after, is_whole_page=not heading)
        if dropped := [key for key in self._before.matter.fields if key not in after.matter.fields]:
            self._warnings.append(f"the front matter no longer has: {', '.join(dropped)}")
        kept = {written for _, written, _ in after.page.outline}
        if gone := [written for _, written, _ in self._before.page.outline if written not in kept]:
            self._warnings.append(f"these headings are gone: {', '.join(gone[:10])}")
        return self._save(file, "write", f"Rewrite {self._place(heading)}")

    def append(self, text: str, section: str | None) -> EditResult:
        text, heading = body.given_text(text), self._section(section)
        file = body.append(self._file, self._before, heading, text)
        self._checked(file, heading)
        return self._save(file, "append", f"Add to {self._place(heading)}")

    def set(self, key: str, value: str | list[str] | None, add: bool) -> EditResult:
        values = [value] if isinstance(value, str) else value or []
        for text in () if self._force else values:
            guards.check_no_placeholder("", text)
        value = _meaningful(normal_key(key), value)
        file = (
            add_to_field(self._file, (key,), values, self._config.dialect)
            if add
            else set_field(self._file, key, value, self._config.dialect)
        )
        was_private, is_private = self._before.page.private, self._parse(file).page.private
        if was_private and not is_private:
            self._warnings.append("the page is now public")
        elif is_private and normal_key(key) == "private" and value in (None, "false"):
            self._warnings.append("the page is still private, by another key, a tag or a glob in kb.toml")
        return self._save(file, "set", f"{'Remove' if value is None else 'Set'} {key} in {file.path}")

    def checked(self) -> EditResult:
        """Under the key that the page already uses for it."""
        matter = self._before.matter
        key = next((key for key in UPDATED_KEYS if key in matter.fields), "updated")
        file = set_field(self._file, key, now_spelled_like(matter.first(key)), self._config.dialect)
        return self._save(file, "checked", f"Mark {file.path} as checked")

    def _parse(self, file: PageFile) -> ParsedPage:
        return parse_page(self._config, file.path, file.text)

    def _section(self, section: str | None) -> str | None:
        if section is not None and not section.strip():
            raise KbError("--section is empty. Name a heading, or leave the option out")
        heading = section or self._heading
        if heading and not self._force:
            body.check_one_such_section(self._before, heading)
        return heading

    def _place(self, heading: str | None) -> str:
        return self._file.path + (f"#{heading}" if heading else "")

    def _checked(self, file: PageFile, heading: str | None) -> ParsedPage:
        after = self._parse(file)
        guards.check_front_matter(self._before, after)
        if heading:
            body.check_later_headings(self._before, after, heading)
        if not self._force:
            guards.check_no_placeholder(self._file.text, file.text)
        return after

    def _save(self, file: PageFile, action: EditAction, subject: str) -> EditResult:
        config, commit = self._config, Commit(state="unchanged")
        changed = file.data != self._file.data
        if changed:
            was_dirty = has_uncommitted_changes(config, [file.path])
            write_page(config, file, was=self._file)
            commit = commit_files(config, [file.path], subject)
            if was_dirty and commit.id:
                self._warnings.append(EARLIER_CHANGES)
        return EditResult(
            path=file.path,
            file=config.file(file.path),
            action=action,
            changed=changed,
            hash=file.hash,
            commit=commit,
            warnings=self._warnings,
        )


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
