"""The pages that a wiki's publisher would hold back, by the day, by its settings or because git ignores them.

None of that shows in a page's own file, so it is worked out for each public view.
"""

import os

from tantivy import Occur

from kb.config import Config
from kb.errors import FailsAs
from kb.hints import Iterable
from kb.index import schema
from kb.index.reader import Reader
from kb.pages.dialects import DIALECTS
from kb.pages.ignored import ignore_files, ignored_paths
from kb.system.cached import remembered
from kb.system.clock import local_day
from kb.system.files import MIB, read_whole
from kb.text.encoding import decode

Rule = tuple[
    str, str, list[str]
]  # the folder where its globs start, the key that overrules it, and the globs


def unpublished_keys(reader: Reader) -> list[str]:
    """Every page that a public view lacks has one of these."""
    whole, today = reader.unrestricted(), local_day()
    keys = [schema.IS_PRIVATE, schema.IS_DRAFT]
    keys += [schema.OPENS + day for day in whole.key_values(schema.OPENS) if day > today]
    keys += [schema.EXPIRES + day for day in whole.key_values(schema.EXPIRES) if day <= today]
    hidden = git_ignored(whole)
    for rule in hiding_rules(whole):
        silent = whole.restricted([(Occur.MustNot, whole.any_key([schema.SETS + rule[1]]))])
        hidden += hidden_by(rule, whole.config, silent.paths())
    return keys + ["id:" + schema.exact_term(path) for path in hidden]


def unpublished_paths(reader: Reader) -> set[str]:
    return {reader.page(address).path for address in reader.addresses(unpublished_keys(reader))}


def git_ignored(reader: Reader) -> list[str]:
    config, paths = reader.config, reader.unrestricted().paths()
    if not (files := ignore_files(config, paths)):
        return []
    made_from = reader.state.signature, reader.state.fingerprint, files
    return remembered(f"{reader.folder}/ignored", made_from, lambda: ignored_paths(config, files, paths))


def hiding_rules(reader: Reader) -> list[Rule]:
    """Those of the apps' own settings, and of the pages' cascades, whose targets start where a site does."""
    config, lists = reader.config, _own_settings(reader.config)
    cascades = [
        (key, glob) for key, _, glob in (each.partition(" ") for each in reader.key_values(schema.HIDES))
    ]
    tops = {config.pages, os.path.normpath(config.file(config.dialect.top)), *(base for base, _ in lists)}
    return [
        (base, key, [glob for its, glob in rules if its == key])
        for base, rules in [*lists, *((top, cascades) for top in tops)]
        for key in {key for key, _ in rules}
    ]


def hidden_by(rule: Rule, config: Config, paths: Iterable[str]) -> list[str]:
    from kb.pages.globs import LastMatch

    base, _, globs = rule
    hidden = LastMatch(globs)
    inside = {
        path: file[len(base) + 1 :] for path in paths if (file := config.file(path)).startswith(base + "/")
    }
    # A site's globs may spell a path as its address does.
    return [
        path
        for path, own in inside.items()
        if hidden.match(own) or (" " in own and hidden.match(own.replace(" ", "-")))
    ]


def _own_settings(config: Config) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each list of globs, with the folder from which they start."""
    lists = []
    for app, home in config.dialect.apps:
        for name, keys in DIALECTS[app].get("hiding", ()):
            if os.path.isfile(file := os.path.join(home, name)):
                from kb.pages.site_settings import hidden_globs

                with FailsAs(f"cannot read {file}, which may hide pages", "Correct it first"):
                    text = decode(read_whole(file, MIB))
                folder, globs = hidden_globs(file, text, keys)
                lists.append(
                    (os.path.realpath(os.path.join(home, folder or DIALECTS[app].get("top", ""))), globs)
                )
    return lists
