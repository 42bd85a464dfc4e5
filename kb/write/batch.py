"""One edit or several, from their names to one commit."""

from collections.abc import Iterable
from typing import Self

from kb.base.names import fold, own_name
from kb.base.readings import page_keys
from kb.errors import KbError, Refused
from kb.pages.key_lines import normal_key
from kb.pages.privacy import VISIBILITY_KEYS
from kb.results import Record
from kb.search.find import find_page
from kb.search.view import View
from kb.write import guards
from kb.write.change import EditResult, PageChange, PageEdit
from kb.write.commit import Commit
from kb.write.new_page import draft_page
from kb.write.page_file import PageFile
from kb.write.seen import Seen
from kb.write.staging import Staging
from kb.write.transaction import Writer


class EditBatch(Record):
    edits: list[EditResult]  # each `hash` is that of its page after all of them
    commit: Commit


def make_edits(writer: Writer, edits: Iterable[PageEdit], force: bool) -> EditBatch:
    """Each sees the ones before it. If one is refused, none is saved."""
    if not (wanted := list(edits)):
        raise Refused("empty", "there are no edits. Give at least one")
    made, outcome = writer.transact(lambda staging: _Edits(writer.view, staging, force).stage(wanted))
    results = made.results
    for seen in made.seen.values():
        seen.save()
    results[-1].warnings += outcome.warnings
    for result in results:
        result.commit = outcome.commit
    return EditBatch(edits=results, commit=outcome.commit)


class _Edits:
    def __init__(self, view: View, staging: Staging, force: bool) -> None:
        self._view, self._staging, self._force = view, staging, force
        self._originals: dict[str, PageFile] = {}  # as first read or made, which `if_hash` is about
        self._new_paths: dict[str, str] = {}  # by name, since the index does not know them yet
        self._subjects: list[str] = []
        self.results: list[EditResult] = []
        self.seen: dict[str, Seen] = {}  # by path

    def stage(self, edits: list[PageEdit]) -> Self:
        staging, results = self._staging, self.results
        for number, edit in enumerate(edits, 1):
            try:
                results.append(self._make(edit))
            except KbError as error:
                if len(edits) > 1:
                    error.args = (f"edit {number} of {len(edits)} failed, so none was made: {error}",)
                raise
        for result in results:
            result.hash = staging.read(result.path).hash
        staging.flush()
        paths, lines = staging.change.files, self._subjects
        if len(lines) > 1:
            lines = [f"Edit {paths[0] if len(paths) == 1 else f'{len(paths)} pages'}", "", *lines]
        staging.change.message = "\n".join(lines)
        return self

    def _make(self, edit: PageEdit) -> EditResult:
        staging, reader, leased = self._staging, self._staging.reader, []
        if edit.action == "new":
            self._view.need_no_limits("create pages")
            file, warnings = draft_page(self._view, reader, edit, self._force)
            if staging.exists(file.path):
                raise Refused("exists", f"an earlier edit already creates {file.path}")
            names = (edit.name, edit.title or edit.name, file.path, own_name(file.path))
            self._new_paths.update(dict.fromkeys(map(fold, names), file.path))
            changed, subject = True, f"Add {file.path}"
        else:
            path, heading = self._find(edit.name)
            was = staging.read(path)
            guards.check_hash(self._originals.setdefault(path, was), edit.if_hash)
            if path not in self.seen:
                self.seen[path] = Seen(staging.config, self._view.readings, page_keys(path, edit.name))
                leased = staging.check_lease(path, self._force)
            change = PageChange(reader, was, edit, heading, self._force, self.seen[path])
            file, warnings, subject = change.file, leased + change.warnings, change.subject
            self.seen[path].add_edit(edit.action, edit.section or heading, was, file)
            changed = file.data != was.data
            if edit.action == "set" and normal_key(edit.key or "") in VISIBILITY_KEYS:
                asked = staging.asked_for.get(path, self._originals[path])
                staging.asked_for[path] = PageChange(reader, asked, edit, heading, self._force).file
        staging.put(file)
        if changed:
            self._subjects.append(subject)
        return EditResult(
            path=file.path,
            file=staging.config.file(file.path),
            action=edit.action,
            changed=changed,
            hash=file.hash,
            commit=Commit(state="unchanged"),
            warnings=warnings,
        )

    def _find(self, name: str) -> tuple[str, str | None]:
        if path := self._new_paths.get(fold(name)):
            return path, None
        match, heading = find_page(self._staging.reader, name)
        return match.page.path, heading
