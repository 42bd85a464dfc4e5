"""`kb page new`: a page from a template, under a name that no page has."""

import os
import posixpath
import re
from collections import Counter

from kb.base.clock import local_day
from kb.base.config import Config
from kb.base.credentials import check_no_credential
from kb.base.names import UPDATED_KEYS, caseless, fold, is_letter, own_name, without_suffix
from kb.errors import KbError, Refused
from kb.index import schema
from kb.index.reader import Reader
from kb.pages.dates import first_day, now_spelled_like
from kb.pages.front_matter import read_front_matter
from kb.pages.parse import SUMMARY_KEYS, TITLE_KEYS, parse_page
from kb.results import Page
from kb.search.owners import likely_owners
from kb.search.query import check_query
from kb.search.resolve import best_matches
from kb.search.view import View
from kb.write.body import given_text
from kb.write.change import PageEdit
from kb.write.destination import page_path
from kb.write.fields import set_field
from kb.write.from_repo import RepoDraft, draft_from_repo
from kb.write.guards import check_no_placeholder
from kb.write.habits import Habits
from kb.write.page_file import PageFile
from kb.write.repo_path import as_bound, repo_warning
from kb.write.templates import filled, find_template, is_template, template_folders

# Each type's usual folder, first status and headings. No filler text: it would be found by searches.
TEMPLATES = {
    "project": ("projects", "active", ["Goal", "How it works", "Operations", "Timeline"]),
    "concept": ("concepts", None, ["How it works", "When it applies", "Sources"]),
    "person": ("people", None, ["Role", "Working together", "Timeline"]),
    "decision": ("decisions", "accepted", ["Context", "Options", "Decision", "Reason", "Revisit when"]),
    "opinion": ("opinions", None, ["Position", "Reasons", "What would change my mind"]),
}
_NEIGHBOURS = 60


def draft_page(view: View, reader: Reader, edit: PageEdit, force: bool) -> tuple[PageFile, list[str]]:
    """The page, not yet saved, and the warnings about it."""
    config, name, kind = reader.config, edit.name.strip(), (edit.type or "").strip().lower()
    kind = kind or ("project" if edit.repo is not None else "")
    title, summary, text, private = edit.title, edit.summary, edit.text, edit.private
    check_query(name)
    repo, draft = _bound_repo(config, edit.repo) if edit.repo is not None else (None, None)
    summary = summary or (draft.summary if draft else None)
    is_path, folders = _is_path(config, name), template_folders(config)
    of_kind = reader.pages(schema.name_key("type", kind))
    siblings = [page for page in of_kind if _is_own(page) and not is_template(config, folders, page.path)]
    path = page_path(
        config, name if is_path and "/" in name else _in_usual_folder(config, siblings, kind, name, is_path)
    )
    template = find_template(config, folders, kind, posixpath.dirname(path))
    if not (kind in TEMPLATES or of_kind or template):
        raise KbError(f"unknown type {kind!r}. Give {', '.join(TEMPLATES)}, or one that the wiki's pages use")
    title = " ".join((title or "").split()) or _as_title(own_name(path) if is_path else name)
    if draft and not edit.title and fold(draft.title) == fold(title):
        title = draft.title
    related = likely_owners(view, reader, title, f"{summary or ''} {text or ''}")
    _check_name_is_free(reader, path, [own_name(path), title], related, force)

    habits = Habits(reader, siblings or _neighbours(reader, path, folders))
    page, unknown = filled(template, path, title) if template else (_plain_page(path, kind), [])
    drafted = parse_page(config, path, page.text)
    if template and not drafted.body.strip():
        page = page.with_text(page.text.rstrip() + "\n" + _plain_page(path, kind).text)
    private = private or (text is not None and drafted.page.private and template is not None)
    if draft and text is None:  # a template's own sections stay
        text = f"{drafted.body.strip()}\n\n{draft.facts}" if template else draft.text
    page = _with_text(page, habits, None if text is None else given_text(text).strip("\n"))
    page = _with_fields(page, habits, kind, title, private)
    page = set_field(page, habits.spelled("repo"), repo) if repo else page
    page = _with_summary(config, page, habits, " ".join((summary or "").split()))
    if not force:
        check_no_placeholder("", page.text)
        check_no_credential("the new page", page.text)

    warnings = [f"the template's {', '.join(unknown)} still needs filling in"] if unknown else []
    warnings += filter(None, [repo and repo_warning(config, repo), *(draft.warnings if draft else ())])
    if lacking := [key for key in habits.usual_keys() if key not in read_front_matter(page.text).fields]:
        warnings.append(f"pages like it also have: {', '.join(lacking[:10])}. Add them with `kb page set`")
    if related and not repo:  # a repo is a subject of its own
        warnings.append(f"check that none of these already owns the subject: {', '.join(related)}")
    if not parse_page(config, path, page.text).page.summary:
        warnings.append("the page has no opening summary yet")
    return page, warnings


def _bound_repo(config: Config, given: str) -> tuple[str, RepoDraft]:
    repo = as_bound(config, given)
    if not given.strip() or "\0" in given or not os.path.isdir(config.repo_path(repo)):
        raise KbError(f"--repo {given!r} is not a folder. Give the path of a local checkout")
    return repo, draft_from_repo(config, config.repo_path(repo))


def _is_own(page: Page) -> bool:
    return page.real == page.path and not (page.generated or page.copy or page.source)


def _neighbours(reader: Reader, path: str, templates: list[str]) -> list[Page]:
    """For the first page of its type: those in its folder, else any."""
    folder = schema.folder_key(posixpath.dirname(path))
    found = reader.addresses([folder], _NEIGHBOURS) or reader.addresses([schema.IS_PAGE], _NEIGHBOURS)
    pages = map(reader.page, found)
    return [page for page in pages if _is_own(page) and not is_template(reader.config, templates, page.path)]


def _plain_page(path: str, kind: str) -> PageFile:
    headings = TEMPLATES.get(kind, ("", None, []))[2]
    return PageFile(path, b"").with_text("".join(f"\n## {heading}\n" for heading in headings))


def _with_text(page: PageFile, habits: Habits, text: str | None) -> PageFile:
    """With a block for its fields, and any text in place of its body."""
    if text is not None and read_front_matter(text + "\n").syntax in ("yaml", "toml"):
        raise KbError("the text has front matter, which `page new` writes itself. Send the body alone")
    end = read_front_matter(page.text).end
    head = page.text[:end].rstrip("\n") + "\n" if end else habits.empty_block()
    return page.with_text(head + (page.text[end:] if text is None else f"\n{text}\n"))


def _with_fields(page: PageFile, habits: Habits, kind: str, title: str, private: bool) -> PageFile:
    """Each under the template's key for it, else that of the page's siblings."""
    given = read_front_matter(page.text)

    def key_for(keys: tuple[str, ...]) -> str:
        return next((key for key in keys if key in given.fields), habits.commonest(keys))

    def today(key: str) -> str:
        return now_spelled_like(habits.example(key))

    fields = {key_for(TITLE_KEYS): title, "type": kind}
    if (status := TEMPLATES.get(kind, ("", None))[1]) and not given.values("status"):
        fields["status"] = status
    if (written := key_for(("date", "created", "created_at"))) in (*given.fields, *habits.usual_keys()):
        fields[written] = today(written)
    fields[key_for(UPDATED_KEYS)] = today(key_for(UPDATED_KEYS))
    for key, value in (fields | {"private": "true"} if private else fields).items():
        page = set_field(page, habits.spelled(key), value)
    return page


def _with_summary(config: Config, page: PageFile, habits: Habits, summary: str) -> PageFile:
    """In a field where that is the habit, else as the opening quote."""
    parsed = parse_page(config, page.path, page.text)
    keys = [key for key in (*parsed.matter.fields, *habits.usual_keys()) if key in SUMMARY_KEYS]
    if not summary or keys:
        return set_field(page, habits.spelled(keys[0]), summary) if summary else page
    lines, blocks = parsed.body.split("\n"), parsed.blocks
    has_title = blocks and blocks[0].kind == "heading" and blocks[0].level == 1
    at = blocks[0].end if has_title else 0
    rest = "\n".join(lines[at:]).lstrip("\n")
    top = page.text[: parsed.matter.end] + "".join(line + "\n" for line in lines[:at])
    return page.with_text(f"{top}\n> {summary}\n" + (rest and "\n" + rest))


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


def _in_usual_folder(config: Config, siblings: list[Page], kind: str, name: str, is_file_name: bool) -> str:
    """Beside most pages of its type."""
    folders = Counter(posixpath.dirname(page.path) for page in siblings)
    folder = folders.most_common(1)[0][0] if folders else config.dialect.top + TEMPLATES.get(kind, ("",))[0]
    plain = caseless(name).replace("'", "").replace("#", " sharp ")
    slug = "-".join("".join(c if is_letter(c) or c in "+." else " " for c in plain).split()).strip(".-")
    if not slug:
        raise KbError(f"{name!r} is not a name for a page. Give one with letters or digits")
    if posixpath.basename(folder) == "_posts" and not first_day(name):
        slug = f"{local_day()}-{slug}"  # Jekyll builds no post without its day
    return posixpath.join(folder, name if is_file_name else slug)


def _as_title(name: str) -> str:
    if " " in name or name != name.lower():
        return " ".join(name.split())
    return name.replace("-", " ").replace("_", " ").capitalize()


def _check_name_is_free(reader: Reader, path: str, names: list[str], related: list[str], force: bool) -> None:
    exists = os.path.lexists(reader.config.file(path))
    owners = [match.page.path for name in [path, *names] for match in best_matches(reader, name)]
    if exists or (owners and not force):
        owners = [path, *owners] if exists else owners
        raise NameTaken(names[-1], owners[0], list(dict.fromkeys(owners + related))[:5])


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
