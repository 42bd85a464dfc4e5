"""Which pages a caller may see, and which a search asks for."""

import os

from tantivy import Occur

from kb.base.config import Config
from kb.base.places import is_under, real_folder
from kb.errors import KbError
from kb.index import schema
from kb.index.reader import Clause, Reader
from kb.results import Texts, as_list


def find_folder(config: Config, given: str) -> str | None:
    """As `Page.real` spells it."""
    for base in (config.pages, config.root):
        real = real_folder(given.replace("\0", "?"), base)
        if given and os.path.isdir(real):
            holds_pages = (config.pages + "/").startswith(real.rstrip("/") + "/")
            return "." if holds_pages else real.removeprefix(config.pages + "/")
    return None


def checked_folder(config: Config, given: str, flag: str) -> str:
    """A mistyped one is an error, so that it cannot fail open."""
    if (folder := find_folder(config, given)) is None:
        raise KbError(f"{flag} {given!r}: no such folder in {config.pages}")
    return folder


def _inside_keys(folder: str) -> list[str]:
    return [schema.IS_PAGE, schema.IS_LOG, schema.IS_RECORD] if folder == "." else [schema.folder_key(folder)]


def visible(
    reader: Reader, allow: Texts = None, deny: Texts = None, public: bool = False, route: str | None = None
) -> Reader:
    """A view without the pages outside `allow`, inside `deny` or, with `public`, unpublished.

    Folders are compared by their real paths. `allow` is matched exactly and `deny` in any letter
    case, so that each errs towards hiding.
    """
    clauses: list[Clause] = []
    given_by = f"[routes.{route}] " if route else "--"
    if allowed := [checked_folder(reader.config, folder, given_by + "allow") for folder in as_list(allow)]:
        clauses.append((Occur.Must, reader.any_key("real:" + schema.exact_term(real) for real in allowed)))
    denied = [checked_folder(reader.config, folder, given_by + "deny") for folder in as_list(deny)]
    hidden = [key for folder in denied for key in _inside_keys(folder)]
    if public and not reader.is_public:
        from kb.search.unpublished import unpublished_keys

        hidden += unpublished_keys(reader)
    if hidden or clauses:  # a copy or a generated list may hold the text of a page that is hidden
        clauses.append((Occur.MustNot, reader.any_key([*hidden, schema.IS_COPY, schema.IS_DIGEST])))
    return reader.restricted(clauses, public=public)


def filtered(reader: Reader, types: Texts, tags: Texts, folders: Texts) -> Reader:
    """A view of the pages with one of the types, all of the tags, and in one of the folders."""
    groups = [[schema.name_key("tag", tag)] for tag in as_list(tags)]
    groups.append([schema.name_key("type", name) for name in as_list(types)])
    groups.append([key for folder in as_list(folders) for key in _filter_keys(reader, folder)])
    return reader.restricted([(Occur.Must, reader.any_key(keys)) for keys in groups if keys])


def _filter_keys(reader: Reader, folder: str) -> list[str]:
    as_typed = _inside_keys(os.path.normpath(folder).strip("/") or ".")
    is_known = reader.has_key(as_typed[0])
    return as_typed if is_known else _inside_keys(checked_folder(reader.config, folder, "--in"))


def routes_opened(config: Config, old: str, new: str) -> list[str]:
    """The routes whose folders hide a page at the path `old`, but not at `new`."""

    def holds(folders: list[str], path: str) -> bool:
        found = (find_folder(config, folder) or os.path.normpath(folder) for folder in folders)
        return any(folder == "." or is_under(path.lower(), folder.lower()) for folder in found)

    def shows(route: dict[str, list[str]], path: str) -> bool:
        return not holds(route["deny"], path) and (not route["allow"] or holds(route["allow"], path))

    routes = config.settings["routes"]
    return [name for name, route in routes.items() if shows(route, new) and not shows(route, old)]
