"""Capturing all that is new in a folder or a Slack export, in one commit."""

import os
from collections import defaultdict
from contextlib import closing
from functools import cached_property

from kb.base.credentials import HIDDEN, credential_in, redacted
from kb.base.encoding import well_formed
from kb.base.files import MIB, read_whole
from kb.base.names import folders_above
from kb.base.phrases import counted
from kb.base.places import real_folder
from kb.errors import KbError
from kb.index.reader import Reader
from kb.notes.captures import MAX_RAW_BYTES, Capture, Material, Shelf, check_material, keep, read_source
from kb.notes.slack_export import Conversation, Day, Export, export_folders, holds_messages, is_day
from kb.notes.source_folder import files_in
from kb.notes.zips import Zip, is_zip
from kb.results import Record
from kb.write.commit import Commit
from kb.write.exposure import Exposure
from kb.write.staging import Staging
from kb.write.transaction import Writer

MAX_BATCH_BYTES = 256 * MIB  # a change is held in memory
MAX_BATCH_CAPTURES = 10_000  # git's time grows with the square of the paths in a commit
_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".7z", ".rar")


class CapturedBatch(Record):
    source: str
    captures: list[Capture]  # the new ones
    private_left_out: int  # Slack conversations
    problems: list[str]
    commit: Commit


def is_batch(place: str) -> bool:
    """Whether it is a folder or a zipped Slack export. A zip that is not safe to read is refused."""
    if not is_zip(place):
        return os.path.isdir(place)
    with closing(Zip(place)) as archive:
        return bool(export_folders(archive.paths))


def add_batch(
    writer: Writer,
    source: str | os.PathLike[str],
    origin: str | None = None,
    private: bool = False,
    force: bool = False,
) -> CapturedBatch:
    """A fault of the source itself is raised. One of a file in it is listed, and the rest goes on."""
    writer.view.need_no_limits("keep captures")
    top = real_folder(source, writer.view.cache.config.cwd)
    if not os.path.exists(top):
        raise KbError(f"the source {top} is missing. Mount or sync it, or correct its path")

    def gather(reader: Reader) -> _Batch:
        batch = _Batch(reader, top, origin or top, private=private, force=force, publish=writer.publishes)
        if os.path.isdir(top):
            batch.add_folder()
        else:
            batch.add_file(top)
        return batch

    batch = writer.view.read(gather)  # with no lock held, since a synced folder can be slow to read
    materials = list(batch.materials.values())
    kept, commit = keep(writer, materials) if materials else ([], Commit(state="unchanged"))
    return CapturedBatch(
        source=top,
        captures=[capture for capture, is_duplicate in kept if not is_duplicate],
        private_left_out=len(batch.left_out),
        problems=[well_formed(redacted(problem)) for problem in dict.fromkeys(batch.problems)],
        commit=commit,
    )


class _Batch:
    """What is new and may be kept. Nothing here writes."""

    def __init__(
        self, reader: Reader, top: str, origin: str, *, private: bool, force: bool, publish: bool
    ) -> None:
        self.materials: dict[bytes, Material] = {}  # by content, of which a folder may hold copies
        self.problems: list[str] = []
        self.left_out: set[str] = set()
        self._reader, self._top, self._origin = reader, top, origin
        self._private, self._force, self._publish = private, force, publish
        self._shelf, self._bytes, self._is_cut_short = Shelf(reader.config), 0, False

    def add_folder(self) -> None:
        paths = files_in(self._reader.config, self._top, self.problems)
        exports, sources = export_folders(paths), defaultdict[str, list[str]](list)
        for path in paths:  # all in an export belongs to it, since any file there may be a private one
            source = next((folder for folder in ["", *folders_above(path)] if folder in exports), path)
            sources[source].append(path.removeprefix(source + "/"))
        for source, inside in sources.items():
            if self._is_cut_short:
                break
            place = os.path.normpath(os.path.join(self._top, source))
            try:
                if source in exports:
                    self._add_unpacked_export(place, inside)
                else:
                    self.add_file(place)
            except KbError as error:
                self.problems.append(str(error))

    def add_file(self, file: str) -> None:
        is_opaque = file.lower().endswith(_ARCHIVES)
        if is_zip(file):
            with closing(Zip(file)) as archive:
                if export_folders(archive.paths):
                    self._add_export(Export(file, archive.paths, archive.read), file, file)
                    return
                is_opaque |= any(map(is_day, archive.paths))  # Office files are zips too
        data = read_source(file, may_be_pipe=False)
        # A browser holds a download's place with an empty file.
        if not data or data in self.materials or self._shelf.has(data):
            return
        if is_opaque or holds_messages(file, data):
            what = "is an archive that kb cannot check" if is_opaque else "is only a part of a Slack export"
            raise KbError(f"{file} {what}, and may hold private text. To keep it anyway, add it by name")
        material = Material(data, os.path.basename(file), self._origin_of(file), file)
        check_material(material, file, self._force)
        self._accept([material])

    def _add_unpacked_export(self, folder: str, paths: list[str]) -> None:
        if others := [path for path in paths if not path.endswith(".json")]:
            self.problems.append(
                f"{folder} is a Slack export, so {counted(len(others), 'other file')} in it, such as "
                f"{others[0]}, stayed out. Give the export a folder of its own, or add them by name"
            )
        export = Export(folder, paths, lambda path: read_whole(f"{folder}/{path}", MAX_RAW_BYTES))
        self._add_export(export, folder, f"{folder}/{min(paths, key=lambda path: path.count('/'))}")

    def _add_export(self, export: Export, place: str, file: str) -> None:
        """`file` stands for it where the visibility rules ask what a capture is a copy of."""
        materials = []
        for conversation in export.conversations:
            if self._private or not conversation.is_private:
                days = export.new_days(conversation, self._known_messages, self.problems)
                materials += [self._day_material(conversation, day, place, file) for day in days]
            elif conversation.days:
                self.left_out.add(conversation.id)
        self._accept(materials)

    def _day_material(self, conversation: Conversation, day: Day, place: str, file: str) -> Material:
        """A credential is taken out, since nobody can correct an export and the rest of the day is good."""
        text, label = day.text, f"{conversation.title}, {day.date}"
        if not self._force and (kind := credential_in(text)):
            text = redacted(text)
            self.problems.append(
                f"{label} in {place} holds what looks like a credential ({kind}), "
                f"which its capture shows as {HIDDEN}. If it is one, revoke it"
            )
        name = f"slack-{conversation.title.removeprefix('#')}-{day.date}.md"
        origin = redacted(f"Slack {label}, in {self._origin_of(place)}")
        return Material(well_formed(text).encode(), name, origin, file, conversation.is_private, day.messages)

    def _accept(self, materials: list[Material]) -> None:
        """But for those that the writer would refuse, and the whole batch with them."""
        trial = Staging(self._reader, {})
        files = [self._shelf.stage(trial, material)[0].file for material in materials]
        exposed = {} if self._publish else Exposure(trial).copies()
        refused = {trial.config.file(path) for path in exposed}
        self.problems += [
            f"kb would {finding}, so that stayed out. "
            "Put the captures' folder in .gitignore, or use `kb raw add --publish`"
            for finding in exposed.values()
        ]
        for material, file in zip(materials, files, strict=True):
            if file not in refused and not self._is_cut_short:
                self._take(material)

    def _take(self, material: Material) -> None:
        if self._bytes >= MAX_BATCH_BYTES or len(self.materials) >= MAX_BATCH_CAPTURES:
            self.problems.insert(0, f"{self._top} has more than one commit takes. Add it again for the rest")
            self._is_cut_short = True
            return
        self.materials[material.data] = material
        self._bytes += len(material.data)
        if material.messages:
            self._known_messages.update(material.messages)

    @cached_property
    def _known_messages(self) -> dict[str, float]:
        return self._shelf.messages()

    def _origin_of(self, place: str) -> str:
        return self._origin + place.removeprefix(self._top)
