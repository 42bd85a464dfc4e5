"""The hints for one prompt, from the index as it is. Nothing here builds or updates one."""

import os

from kb.index.reader import Reader
from kb.lookup.hinting.signs import Prompt, likeliest
from kb.lookup.resolve import locate, name_to_type
from kb.places import path_key
from kb.records import Hint, Hints, Page, page_info
from kb.system.files import MIB, append_line, make_private_dir, read_start, sweep
from kb.text.encoding import well_formed
from kb.text.everyday import Rarity
from kb.wiki_names import spelled_out

_SESSION_SECONDS = 30 * 86400


def hints_for(reader: Reader | None, prompt: str, session: str | None) -> Hints:
    """A page that an earlier prompt of the session brought up is left out, and none takes its place."""
    if not (reader and reader.state.pages and prompt.strip()):
        return Hints(hints=[], command="kb")
    pages = likeliest(Prompt(reader.without_records(), prompt, Rarity()).weighed())
    pages = [page for page in pages if os.path.isfile(reader.config.file(page.path))]
    if pages and session:
        pages = _not_yet_shown(f"{reader.folder}/hinted", session, pages)
    hints = [_hint(reader, page) for page in pages]
    return Hints(hints=hints, command=spelled_out(reader.config.root) if hints else "kb")


def _hint(reader: Reader, page: Page) -> Hint:
    fields = page_info(reader.config, page)
    if not reader.is_current(page, os.stat(fields["file"])):
        fields["summary"] = ""
    return Hint(**fields, name=name_to_type(page, locate(reader, page.slug)[0]), outdated=page.outdated)


def _not_yet_shown(folder: str, session: str, pages: list[Page]) -> list[Page]:
    make_private_dir(folder)
    file = f"{folder}/{path_key(well_formed(session))}"
    try:
        shown = read_start(file, MIB)[0].split(b"\0")
    except FileNotFoundError:
        shown = []
        sweep(folder, older_than=_SESSION_SECONDS)
    pages = [page for page in pages if os.fsencode(page.path) not in shown]
    append_line(file, b"".join(os.fsencode(page.path) + b"\0" for page in pages))
    return pages
