"""`kb page new`: a page from a template, under a name that no page has."""

import os
import posixpath
import re
from collections import Counter
from datetime import date

from kb.config import Config
from kb.edits.body import given_text
from kb.edits.change import EditResult
from kb.edits.commit import commit_files
from kb.edits.destination import page_path
from kb.edits.fields import set_field
from kb.edits.guards import check_no_placeholder
from kb.edits.page_file import PageFile, write_page
from kb.errors import KbError, Refused
from kb.index import schema
from kb.index.reader import Reader
from kb.lookup.find import suggest
from kb.lookup.query import check_query
from kb.lookup.resolve import best_matches
from kb.pages.front_matter import read_front_matter
from kb.pages.parse import parse_page
from kb.text.names import caseless, is_letter, own_name, without_suffix

# Each type's usual folder, first status and headings. No filler text: it would be found by searches.
TEMPLATES = {
    "project": ("projects", "active", ["Goal", "How it works", "Operations", "Timeline"]),
    "concept": ("concepts", None, ["How it works", "When it applies", "Sources"]),
    "person": ("people", None, ["Role", "Working together", "Timeline"]),
    "decision": ("decisions", "accepted", ["Context", "Options", "Decision", "Reason", "Revisit when"]),
    "opinion": ("opinions", None, ["Position", "Reasons", "What would change my mind"]),
}


def create_page(
    reader: Reader,
    name: str,
    kind: str,
    title: str | None,
    summary: str | None,
    text: str | None,
    private: bool,
    force: bool,
) -> EditResult:
    config, name, kind = reader.config, name.strip(), kind.strip().lower()
    check_query(name)
    is_path = _is_path(config, name)
    path = page_path(
        config, name if is_path and "/" in name else _in_usual_folder(reader, kind, name, is_path)
    )
    _check_type(reader, kind)
    title = " ".join((title or "").split()) or _as_title(own_name(path) if is_path else name)
    _check_name_is_free(reader, path, [own_name(path), title], force)

    _, status, headings = TEMPLATES.get(kind, ("", None, []))
    parts = [f"> {' '.join(summary.split())}"] if summary and summary.strip() else []
    parts += [f"## {heading}" for heading in headings] if text is None else [given_text(text).strip("\n")]
    if text is not None and read_front_matter(parts[-1] + "\n").syntax:
        raise KbError("the text has front matter, which `page new` writes itself. Send the body alone")
    page = PageFile(path, b"").with_text("---\n---\n" + "".join(f"\n{part}\n" for part in parts))
    fields = {"title": title, "type": kind, "status": status, "updated": date.today().isoformat()}
    for key, value in {**fields, "private": "true" if private else None}.items():
        page = set_field(page, key, value) if value else page
    if not force:
        check_no_placeholder("", page.text)

    warnings = []
    if related := suggest(reader, title):
        warnings.append(f"check that none of these already owns the subject: {', '.join(related)}")
    if not parse_page(config, path, page.text).page.summary:
        warnings.append("the page has no opening summary yet")
    write_page(config, page)
    commit = commit_files(config, [path], f"Add {path}")
    where = {"path": path, "file": config.file(path)}
    return EditResult(**where, action="new", changed=True, hash=page.hash, commit=commit, warnings=warnings)


def _is_path(config: Config, name: str) -> bool:
    """A slash alone does not make one: `A/B testing` and `TCP/IP` are titles."""
    if name != without_suffix(name):
        return True
    if "/" not in name:
        return False
    spellings = (name, name.removeprefix(config.settings["pages"] + "/"))
    if any(os.path.isdir(config.file(posixpath.dirname(spelling))) for spelling in spellings):
        return True
    return name.islower() and bool(re.fullmatch(r"[\w./-]+", name))


def _check_type(reader: Reader, kind: str) -> None:
    if kind not in TEMPLATES and not reader.addresses([schema.name_key("type", kind)], 1):
        raise KbError(f"unknown type {kind!r}. Give {', '.join(TEMPLATES)}, or one that the wiki's pages use")


def _in_usual_folder(reader: Reader, kind: str, name: str, is_file_name: bool) -> str:
    """Beside most pages of its type."""
    pages = reader.pages(schema.name_key("type", kind))
    folders = Counter(posixpath.dirname(page.path) for page in pages if page.real == page.path)
    folder = folders.most_common(1)[0][0] if folders else TEMPLATES.get(kind, ("",))[0]
    plain = caseless(name).replace("'", "").replace("#", " sharp ")
    slug = "-".join("".join(c if is_letter(c) or c in "+." else " " for c in plain).split()).strip(".-")
    if not slug:
        raise KbError(f"{name!r} is not a name for a page. Give one with letters or digits")
    return posixpath.join(folder, name if is_file_name else slug)


def _as_title(name: str) -> str:
    if " " in name or name != name.lower():
        return " ".join(name.split())
    return name.replace("-", " ").replace("_", " ").capitalize()


def _check_name_is_free(reader: Reader, path: str, names: list[str], force: bool) -> None:
    exists = os.path.lexists(reader.config.file(path))
    owners = [match.page.path for name in [path, *names] for match in best_matches(reader, name)]
    if exists or (owners and not force):
        owners = list(dict.fromkeys([path] * exists + owners))
        likely = list(dict.fromkeys(owners + suggest(reader, names[-1])))[:5]
        raise NameTaken(names[-1], owners[0], likely)


class NameTaken(Refused):
    def __init__(self, name: str, owner: str, likely: list[str]) -> None:
        self.owners = likely
        listing = "".join(f"\n  {path}" for path in likely)
        super().__init__(
            "exists",
            f"{name!r} is taken by {owner}. Add to the page that owns the subject with `kb page append`, "
            f"or choose a name that sets this one apart. Likely owners:{listing}",
        )

    def details(self) -> dict[str, object]:
        return {**super().details(), "owners": self.owners}
