"""The pages that a wiki's publisher would hold back, by the day, by its settings or because git ignores them.

None of that shows in a page's own file, so it is worked out for each public view.
"""

import os

from tantivy import Occur

from kb.base.cached import remembered
from kb.base.clock import local_day
from kb.base.dialects import DIALECTS
from kb.base.names import is_log
from kb.index import schema
from kb.index.reader import Reader
from kb.light_typing import Iterable, Iterator
from kb.pages.hiding import Rule, default_rules
from kb.pages.ignored import ignore_files, ignored_paths, page_folders


def unpublished_keys(reader: Reader) -> list[str]:
    """Every page that a public view lacks has one of these."""
    whole, today = reader.unrestricted(), local_day()
    keys = [schema.IS_PRIVATE, schema.IS_DRAFT]
    keys += [schema.OPENS + day for day in whole.key_values(schema.OPENS) if day > today]
    keys += [schema.EXPIRES + day for day in whole.key_values(schema.EXPIRES) if day <= today]
    hidden, rules = git_ignored(whole), hiding_rules(whole)
    for key in {rule.key for rule in rules}:
        silent = whole.restricted([(Occur.MustNot, whole.any_key([schema.SETS + key]))])
        files = {path: whole.config.file(path) for path in silent.paths() + silent.log_paths()}
        for rule in (rule for rule in rules if rule.key == key):
            hidden += [path for path, file in files.items() if rule.hides(file)]
    return keys + [
        schema.log_key(path) if is_log(path) else "id:" + schema.exact_term(path) for path in hidden
    ]


def unpublished_paths(reader: Reader) -> set[str]:
    """Of pages and logs."""
    files = reader.without_records()
    return {files.page(address).path for address in files.addresses(unpublished_keys(reader))}


def git_ignored(reader: Reader) -> list[str]:
    config, paths = reader.config, reader.unrestricted().paths() + reader.unrestricted().log_paths()
    if not (files := ignore_files(config, paths, with_users=True)):
        return []
    made_from = reader.state.signature, reader.state.fingerprint, files
    return remembered(f"{reader.folder}/ignored", made_from, lambda: ignored_paths(config, files, paths))


def hiding_rules(reader: Reader) -> list[Rule]:
    """Those of the apps' own settings, and of the pages' cascades, whose targets start where a site does."""
    config, rules = reader.config, []
    tops = {config.pages, os.path.normpath(config.file(config.dialect.top))}
    for app, home in config.dialect.apps:
        row = DIALECTS[app]
        for top, own in _read_rules([home], row.get("hiding", ()), row.get("top", "")):
            tops.add(top)
            rules += own
        if "in_any_folder" in row:
            folders = page_folders(config, reader.unrestricted().paths(), config.pages)
            rules += [rule for _, own in _read_rules(folders, row["in_any_folder"], "") for rule in own]
    cascades = [each.partition(" ")[::2] for each in reader.key_values(schema.HIDES)]
    rules += [rule for top in tops for rule in default_rules(top, cascades)]
    return [rule for rule in rules if not rule.once_used or rule.key in reader.key_values(schema.SETS)]


def _read_rules(
    folders: Iterable[str], files: list[tuple[str, dict[str, str]]], top: str
) -> Iterator[tuple[str, list[Rule]]]:
    for folder in folders:
        for name, forms in files:
            if os.path.isfile(os.path.join(folder, name)):
                from kb.pages.site_settings import read_rules

                yield read_rules(folder, name, top, forms)
