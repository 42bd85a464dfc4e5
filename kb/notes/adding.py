"""Queueing a note."""

import errno
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from kb.base.clock import local_time
from kb.base.config import Config
from kb.base.credentials import check_no_credential, credential_in, redacted_all
from kb.base.data_folder import inbox_dirs, make_inbox
from kb.base.encoding import unix_text, well_formed
from kb.base.names import fold
from kb.base.phrases import shell_word
from kb.base.places import checkout_of, is_under, working_directory
from kb.base.worktrees import in_main_checkout
from kb.errors import KbError, NoAnswer, Refused
from kb.index.reader import Reader
from kb.notes.advice import Adviser, Form, PagePassage
from kb.notes.authors import author_name, own_setting
from kb.notes.filing import Filing, filed_under
from kb.notes.inbox import adopt_earlier_notes, inbox_lock, read_notes
from kb.notes.stored import (
    FORMAT_VERSION,
    KINDS,
    MAX_FIELD_BYTES,
    MAX_NOTE_BYTES,
    StoredNote,
    file_name,
    hidden_from_either,
    note_names,
    read_note,
    state_dir,
    text_key,
)
from kb.results import HANDOVER, Note, is_project
from kb.search.find import find_page, suggest
from kb.search.resolve import locate
from kb.search.several import home_of
from kb.search.view import View
from kb.write.replace import NearMatch

_NO_SPACE = (errno.EFBIG, errno.ENOSPC, errno.EDQUOT)
Fields = dict[str, Any]


class QueuedNote(Note):
    repeated: bool = False  # it was already pending, and this is that note
    suggestions: list[str]  # for an unfiled note, the pages that may have been meant
    warnings: Sequence[str] = ()  # as when it could not be sent
    nearest: NearMatch | None = None  # what its page says on the subject, if it replaces nothing
    nearest_form: Form = None  # of a text that could replace that
    corrected: NearMatch | None = None  # else the lines as they will read


class NoteNotSaved(KbError):
    """Carries the note, so that whoever wrote it still has it."""

    def __init__(
        self, cause: str, name: str, text: str, source: str | None, kind: str, replaces: str | None = None
    ) -> None:
        given = {"page": name, "text": text, "source": source, "kind": kind}
        self.note = note = redacted_all(given | ({"replaces": replaces} if replaces else {}))
        lines = [
            f"\n  {kind if key == 'text' else key}: {note[key]}"
            for key in note
            if note[key] and key != "kind"
        ]
        super().__init__(f"the note was not saved: {cause}{''.join(lines)}")

    def details(self) -> dict[str, object]:
        return {"note": self.note}


class NothingToReplace(NoAnswer):
    def __init__(self, cause: Refused, nearest: NearMatch | None) -> None:
        self.nearest = nearest
        advice = ""
        if cause.reason == "no-match":
            where = f". The nearest is line {nearest.line}: {nearest.text}" if nearest else " from `kb get`"
            advice = f". Copy it exactly{where}"
        super().__init__(f"the note was not queued: {cause}{advice}")

    def details(self) -> dict[str, object]:
        return {"nearest": self.nearest and self.nearest.to_dict()}


def _checked_old(replaces: str, given: Fields) -> str:
    old = well_formed(unix_text(replaces)).strip()
    if not old or len(old.encode()) > MAX_NOTE_BYTES:
        raise KbError("--replaces is empty, or over 64 KiB. Give the page's words that are no longer true")
    if given["kind"] == HANDOVER:
        raise KbError("a handover never goes into its page, so it replaces nothing. Queue a fact")
    if kind := credential_in(old):  # lookups print it beside the note
        raise KbError(f"--replaces holds a credential ({kind}). Take that out with `kb page replace`")
    if old == given["text"]:
        raise KbError("the note and --replaces have the same text. TEXT is what is true now")
    return old


def _checked_fields(name: str, text: str, source: str | None, kind: str) -> Fields:
    text = well_formed(unix_text(text)).strip()
    source = well_formed(source or "").strip() or None
    if not name.strip():
        raise KbError('the page\'s name is empty. Use: kb note NAME "TEXT"')
    if not text:
        raise KbError('the note is empty. Use: kb note NAME "TEXT" --source "WHERE FROM"')
    if len(text.encode()) > MAX_NOTE_BYTES:
        raise KbError("the note is over 64 KiB. Keep the gist, and give the rest to `kb raw add`")
    if max(len(well_formed(name).encode()), len((source or "").encode())) > MAX_FIELD_BYTES:
        raise KbError("a note's page name and source may be 4 KiB each. Shorten them")
    if kind not in KINDS:
        raise KbError(f"{kind!r} is no kind of note. Use one of: {', '.join(KINDS)}")
    return {"page": name.strip(), "text": text, "source": source, "kind": kind}


def _filing(reader: Reader, name: str, given: Fields) -> tuple[Reader | None, Fields, Fields]:
    """With the fields that file the note, and those of the reply."""
    matches = [find_page(reader, name)[0]] if given["replaces"] else locate(reader, name)[0]
    fields = filed_under(reader, matches[0].page) if len(matches) == 1 else {"path": None, "names": []}
    fields["hidden_from"] = Filing(reader).hidden_from(fields | {"page": name, "hidden_from": []})
    if not fields["path"]:
        return (
            reader,
            fields,
            {"suggestions": [match.page.path for match in matches[:20]] or suggest(reader, name)},
        )
    if given["kind"] == HANDOVER:
        return reader, fields, {}
    adviser, old, text = Adviser(reader, matches[0].page), given["replaces"], given["text"]
    if not old:
        nearest = adviser.nearest(text)
        return (
            reader,
            fields,
            {"nearest": _as_match(nearest), "nearest_form": nearest and adviser.form_of(nearest)},
        )
    page = adviser.correctable
    try:
        span = page.find(old)
        corrected = page.preview(span, old, text)
    except Refused as refusal:
        raise NothingToReplace(refusal, _as_match(adviser.nearest(f"{old} {text}"))) from None
    return reader, fields | {"replaces_at": page.place_of(span)}, {"corrected": corrected}


def _as_match(passage: PagePassage | None) -> NearMatch | None:
    return NearMatch(line=passage.line, text=passage.text) if passage else None


def queue_note(
    view: View,
    name: str,
    text: str,
    source: str | None,
    kind: str,
    author: str | None,
    force: bool,
    replaces: str | None,
) -> QueuedNote:
    """The note is on disk when this returns and, if the user wants that, sent."""
    given = _checked_fields(name, text, source, kind) | {"author": author_name(author)}
    given["replaces"] = None if replaces is None else _checked_old(replaces, given)
    if not force:
        check_no_credential("the note", "\n".join(filter(None, given.values())))
    if doc := _repo_doc(view, name):
        name = given["page"] = _page_for_repo(view, doc, given)
        given["source"] = given["source"] or doc[1]
    note = _save(view, name, given)
    variable = os.environ.get("KB_SYNC_ON_NOTE", "").strip().lower()
    if variable in ("1", "true", "yes") if variable else own_setting("sync.on_note"):
        from kb.notes.sync import send_new_note

        note.warnings = send_new_note(view.cache.config, note.id)
    return note


def _repo_doc(view: View, name: str) -> tuple[str, str] | None:
    """The repo and the path, if the name is that of a doc beside the wiki."""
    with suppress(KbError, OSError):  # as on a full disk, where the note must still be kept
        home, path = home_of(view, repo, name) if (repo := view.repo()) else (view, name)
        if home is not view:
            return home.cache.config.root, home.read(lambda reader: locate(reader, path)[0])[0].page.path
    return None


def _page_for_repo(view: View, doc: tuple[str, str], given: Fields) -> str:
    """No harvest writes into a repo, so a note on its doc goes to the page that binds it."""
    (repo, path), config = doc, view.cache.config
    pages = view.read(lambda reader: [page for page in reader.pages() if config.binds(page.repos, repo)])
    pages.sort(key=lambda page: (page.outdated, not is_project(page), page.path))
    if pages and not given["replaces"]:
        return pages[0].path
    name = shell_word(pages[0].path if pages else os.path.basename(repo))
    making = "" if pages else f"make a page with `kb page new {name} --repo {shell_word(repo)}`, and "
    advice = f"Edit {repo}/{path} yourself, or {making}use `kb note {name} TEXT`:"
    cause = f"{path} is a doc of this repo, which kb never changes. {advice}"
    raise NoteNotSaved(cause, given["page"], given["text"], given["source"], given["kind"], given["replaces"])


def _save(view: View, name: str, given: Fields) -> QueuedNote:
    try:
        reader, filing, reply = view.read(lambda reader: _filing(reader, name, given))
    except (KbError, OSError) as error:  # no index, as on a full disk: the note files itself later
        if view.is_limited or isinstance(error, NoAnswer):
            raise
        reader, filing, reply = None, {}, {}
    config, now = view.cache.config, time.time_ns()
    fields = {
        "version": FORMAT_VERSION,
        "id": os.urandom(4).hex(),
        **given,
        **{"path": None, "names": [], "hidden_from": None} | filing,
        "created": local_time(now // 10**9),
        "time_ns": now,
        "cwd": working_directory(config.cwd),
        "wiki": config.root,
        "origin": None,
        "revision": 0,
    }
    with suppress(OSError):  # told below, with the note
        make_inbox(config)
    adopt_earlier_notes(config)
    inboxes = inbox_dirs(config)
    failures = []
    # A sandbox that was set up before the wiki got its name still allows the inbox of that time.
    for inbox in [inboxes[0], *filter(os.path.isdir, inboxes[1:])]:
        try:
            with inbox_lock(inbox):
                is_handover = given["kind"] == HANDOVER
                twins = [] if is_handover else list(_pending_twins(inboxes, reader, fields))
                same = (each for each in twins if given["replaces"] in (None, each.fields["replaces"]))
                earlier = next(same, None)
                replaced = _handovers(config, reader, fields) if is_handover else []
                # Their clock may have run ahead.
                fields["time_ns"] = max([now, *(old.fields["time_ns"] + 1 for old in replaced)])
                note = earlier or StoredNote(os.path.join(inbox, file_name(fields)), fields)
                news = {"source": fields["source"] or note.fields["source"]}
                news["hidden_from"] = hidden_from_either(note.fields, fields)
                if not earlier or note.fields | news != note.fields:
                    note.save(**news)
                # A correction takes the place of the same words as a plain note.
                replaced += [each for each in twins if given["replaces"] and not each.fields["replaces"]]
                for old in (each for each in replaced if each.state == "pending"):
                    with suppress(OSError):  # the new note is safe
                        old.move(state_dir(os.path.dirname(old.file), "done"))
        except OSError as error:
            failures.append(error)
            continue
        shown = note.as_note(fields["path"])
        shown.was_hidden = False  # or a limited caller would learn of that page
        reply.setdefault("suggestions", [])
        return QueuedNote(**vars(shown), repeated=bool(earlier), **reply)
    cause = _cause(inboxes[0], failures[0])
    raise NoteNotSaved(cause, given["page"], given["text"], given["source"], given["kind"], given["replaces"])


def _handovers(config: Config, reader: Reader | None, fields: Fields) -> list[StoredNote]:
    """All so far on the same page."""
    with suppress(KbError):
        notes = read_notes(config, archived=True)[0].values()
        return [note for note in notes if note.is_handover and _same_page(reader, note, fields)]
    return []


def _pending_twins(inboxes: list[str], reader: Reader | None, fields: Fields) -> Iterator[StoredNote]:
    """The same words about the same page. Another source or kind makes it a new note."""
    key = text_key(fields["text"])
    for inbox in filter(lambda folder: os.access(folder, os.R_OK), inboxes):
        for name in sorted(name for name in note_names(inbox) if key in name):
            with suppress(OSError, ValueError):
                note = read_note(os.path.join(inbox, name))
                is_twin = _says_the_same(note.fields, fields) and _same_page(reader, note, fields)
                if is_twin and (not reader or Filing(reader).is_shown(note.fields)):
                    yield note


def _says_the_same(old: Fields, new: Fields) -> bool:
    sources_agree = old["source"] == new["source"] or not (old["source"] and new["source"])
    return bool(sources_agree and old["kind"] == new["kind"] and old["text"].split() == new["text"].split())


def _same_page(reader: Reader | None, note: StoredNote, fields: Fields) -> bool:
    if reader and fields["path"]:
        return bool(Filing(reader).path_of(note.fields) == fields["path"])
    return note.fields["path"] is None and fold(note.fields["page"]) == fold(fields["page"])


def _cause(inbox: str, error: OSError) -> str:
    failure = f"cannot write {inbox} ({error.strerror})."
    if error.errno in _NO_SPACE:
        return f"{failure} Free some disk space, then queue it again:"
    return (
        f"{failure} In a sandbox, allow that folder: `kb setup claude --apply` adds it to "
        "sandbox.filesystem.allowWrite, and `kb setup codex --apply` to "
        "sandbox_workspace_write.writable_roots. Elsewhere, set XDG_DATA_HOME to a writable folder. "
        "Until then, pass the note on to the user:"
    )


def editable_file(config: Config, path: str) -> str | None:
    """The page's file, if the working directory is inside this wiki or one of its worktrees."""
    folder = working_directory(config.cwd)
    if folder is None:
        return None
    root = config.root
    here, there = checkout_of(folder), checkout_of(root)
    if here and there and here != there:
        twin = here + root[len(there) :]
        root = twin if in_main_checkout(twin) == in_main_checkout(root) else root
    file = root + config.file(path).removeprefix(config.root)
    return file if is_under(folder, root) and os.path.isfile(file) else None
