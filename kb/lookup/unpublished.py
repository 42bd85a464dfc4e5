"""The pages that a wiki's publisher would hold back, by the day, by its settings or because git ignores them.

None of that shows in a page's own file, so it is worked out for each public view.
"""

import os

from tantivy import Occur

from kb.config import Config
from kb.data_folder import checkout_of
from kb.errors import FailsAs
from kb.index import schema
from kb.index.reader import Reader
from kb.pages.dialects import DIALECTS
from kb.system.clock import local_day
from kb.system.files import MIB, read_whole
from kb.text.encoding import decode


def unpublished_keys(reader: Reader) -> list[str]:
    """Every page that a public view lacks has one of these."""
    whole, today = reader.unrestricted(), local_day()
    keys = [schema.IS_PRIVATE, schema.IS_DRAFT]
    keys += [schema.OPENS + day for day in whole.key_values(schema.OPENS) if day > today]
    keys += [schema.EXPIRES + day for day in whole.key_values(schema.EXPIRES) if day <= today]
    cascades = [
        (key, glob) for key, _, glob in (each.partition(" ") for each in whole.key_values(schema.HIDES))
    ]
    site = os.path.normpath(reader.config.file(reader.config.dialect.top))
    own = [(base, cascades) for base in {reader.config.pages, site}]  # a cascade's target starts at the site
    for base, rules in own + _own_settings(reader.config):
        for key in {key for key, _ in rules}:
            keys += _matching(whole, base, key, [glob for its, glob in rules if its == key])
    return keys + git_ignored_keys(reader.config)


def _matching(reader: Reader, base: str, key: str, globs: list[str]) -> list[str]:
    """The ids of the pages under `base` that the globs hide, but for those that set the key themselves."""
    from kb.pages.globs import LastMatch

    hidden, others = (
        LastMatch(globs),
        reader.restricted([(Occur.MustNot, reader.any_key([schema.SETS + key]))]),
    )
    files = {term: reader.config.file(schema.path_of(term)) for term in others.key_values("id:")}
    return [
        "id:" + term
        for term, file in files.items()
        if file.startswith(base + "/") and hidden.match(file[len(base) + 1 :])
    ]


def unpublished_paths(reader: Reader) -> set[str]:
    return {reader.page(address).path for address in reader.addresses(unpublished_keys(reader))}


def git_ignored_keys(config: Config) -> list[str]:
    """Unless git ignores the whole wiki, which then is not published that way."""
    if not checkout_of(config.pages):
        return []
    from kb.system.git import run_git

    listed = run_git(
        config.pages, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    paths = [path.rstrip("/") for path in listed.text.split("\0") if path.strip("./")]
    return [key for path in paths for key in ("id:" + schema.exact_term(path), schema.folder_key(path))]


def _own_settings(config: Config) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each list of globs, with the folder from which they start."""
    lists = []
    for app, home in config.dialect.apps:
        for name, keys in DIALECTS[app].get("hiding", ()):
            if os.path.isfile(file := os.path.join(home, name)):
                from kb.pages.site_settings import hidden_globs

                with FailsAs(
                    f"cannot read {file}, which may hide pages", "Correct it, or leave out --public"
                ):
                    text = decode(read_whole(file, MIB))
                own_folder, globs = hidden_globs(file, text, keys)
                lists.append(
                    (os.path.realpath(os.path.join(home, own_folder or DIALECTS[app].get("top", ""))), globs)
                )
    return lists
