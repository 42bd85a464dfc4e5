"""The pages that a search asks for, by type, tag and folder."""

import os

from tantivy import Occur

from kb.base.limits import checked_folder
from kb.index import schema
from kb.index.reader import Reader
from kb.results import Texts, as_list
from kb.search.visibility import inside_keys


def filtered(reader: Reader, types: Texts, tags: Texts, folders: Texts) -> Reader:
    """A view of the pages with one of the types, all of the tags, and in one of the folders."""
    groups = [[schema.name_key("tag", tag)] for tag in as_list(tags)]
    groups.append([schema.name_key("type", name) for name in as_list(types)])
    groups.append([key for folder in as_list(folders) for key in _filter_keys(reader, folder)])
    return reader.restricted([(Occur.Must, reader.any_key(keys)) for keys in groups if keys])


def _filter_keys(reader: Reader, folder: str) -> list[str]:
    as_typed = inside_keys(os.path.normpath(folder).strip("/") or ".")
    is_known = reader.has_key(as_typed[0])
    return as_typed if is_known else inside_keys(checked_folder(reader.config, folder, "--in"))
