"""One edit or several, from their names to one commit. The caller holds the write lock."""

from kb.base.names import fold, own_name
from kb.errors import KbError, Refused
from kb.index.reader import Reader
from kb.results import Record
from kb.search.find import find_page
from kb.search.view import View
from kb.write import guards
from kb.write.change import EditResult, PageChange, PageEdit
from kb.write.commit import EARLIER_CHANGES, Commit, commit_files, has_uncommitted_changes
from kb.write.journal import carry_out
from kb.write.new_page import draft_page
from kb.write.page_file import PageFile, check_writable, read_page, within_limit, write_page
from kb.write.steps import Step


class EditBatch(Record):
    edits: list[EditResult]  # each `hash` is that of its page after all of them
    commit: Commit


def make_edits(view: View, reader: Reader, edits: list[PageEdit], force: bool) -> EditBatch:
    """Each sees the ones before it. If one is refused, none is saved."""
    if not edits:
        raise Refused("empty", "there are no edits. Give at least one")
    drafts, results = _Drafts(view, reader, force), []
    for number, edit in enumerate(edits, 1):
        try:
            results.append(drafts.make(edit))
        except KbError as error:
            if len(edits) > 1:
                error.args = (f"edit {number} of {len(edits)} failed, so none was made: {error}",)
            raise
    commit, had_other_changes = drafts.save()
    for result in results:
        result.commit, result.hash = commit, drafts.files[result.path].hash
    results[-1].warnings += [EARLIER_CHANGES] * bool(had_other_changes and commit.id)
    return EditBatch(edits=results, commit=commit)


class _Drafts:
    def __init__(self, view: View, reader: Reader, force: bool) -> None:
        self._view, self._reader, self._config, self._force = view, reader, reader.config, force
        self.files: dict[str, PageFile] = {}
        self._saved: dict[str, PageFile] = {}  # a new page has none
        self._new_paths: dict[str, str] = {}  # by name, since the index does not know them yet
        self._subjects: list[str] = []

    def make(self, edit: PageEdit) -> EditResult:
        if edit.action == "new":
            self._view.need_no_limits("create pages")
            file, warnings = draft_page(self._view, self._reader, edit, self._force)
            if file.path in self.files:
                raise Refused("exists", f"an earlier edit already creates {file.path}")
            names = (edit.name, edit.title or edit.name, file.path, own_name(file.path))
            self._new_paths.update(dict.fromkeys(map(fold, names), file.path))
            changed, subject = True, f"Add {file.path}"
        else:
            path, heading = self._find(edit.name)
            guards.check_hash(self._saved.get(path, self.files[path]), edit.if_hash)
            change = PageChange(self._reader, self.files[path], edit, heading, self._force)
            file, warnings, subject = change.file, change.warnings, change.subject
            changed = file.data != self.files[path].data
        self.files[file.path] = within_limit(file)
        self._subjects += [subject] * changed
        where = {"path": file.path, "file": self._config.file(file.path), "hash": file.hash}
        unsaved = Commit(state="unchanged")
        return EditResult(**where, action=edit.action, changed=changed, commit=unsaved, warnings=warnings)

    def _find(self, name: str) -> tuple[str, str | None]:
        if path := self._new_paths.get(fold(name)):
            return path, None
        match, heading = find_page(self._reader, name)
        if (path := match.page.path) not in self.files:
            self.files[path] = self._saved[path] = read_page(self._config, path)
        return path, heading

    def save(self) -> tuple[Commit, bool]:
        """With whether the files had uncommitted changes before."""
        config, before = self._config, {path: file.data for path, file in self._saved.items()}
        paths = [path for path, file in self.files.items() if file.data != before.get(path)]
        if not paths:
            return Commit(state="unchanged"), False
        where = paths[0] if len(paths) == 1 else f"{len(paths)} pages"
        message = "\n".join([f"Edit {where}", ""] * (len(self._subjects) > 1) + self._subjects)
        was_dirty = has_uncommitted_changes(config, paths)
        if len(paths) == 1:
            write_page(config, self.files[paths[0]], was=self._saved.get(paths[0]))
            return commit_files(config, paths, message), was_dirty
        for path in paths:
            check_writable(config, path)
        steps = [Step(path, before.get(path), self.files[path].data) for path in paths]
        outcome = carry_out(config, steps, message, lambda moved: None)
        if not outcome.commit:
            raise KbError(f"the edits were undone: {outcome.cause}. Run them again")
        return outcome.commit, was_dirty
