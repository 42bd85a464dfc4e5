"""Whether a page is private, or is something that its publisher holds back. Any doubt hides it."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from kb.base.config import Config
from kb.base.places import is_under
from kb.pages.dates import day_or_none
from kb.pages.front_matter import FrontMatter, flat_fields, table_at
from kb.pages.globs import Globs
from kb.pages.key_lines import read_key_lines
from kb.pages.properties import read_properties
from kb.results import Page

TRUE = ("true", "yes", "on", "y", "1")
FALSE = ("false", "no", "off", "n", "0")
NULL = ("null", "~")
CONFLICT = re.compile(r"^<{7}(?: .*)?$|^>{7} .*$", re.MULTILINE)

_PUBLISH_KEYS = ("publish", "public", "dg_publish")
# They have no other meaning, so whoever sets one means to say who sees the page.
VISIBILITY_KEYS = (*_PUBLISH_KEYS, "private", "visibility", "draft", "published", "unlisted", "share")
_HIDING_PROPERTY = re.compile(
    r"^[ \t-]*((?:private|publish|public|visibility|draft|tags):: .*)", re.MULTILINE | re.IGNORECASE
)
_CONFLICT_CHARS_READ = 256 * 1024

Fields = dict[str, list[str]]


def readings(text: str, matter: FrontMatter, prose: str) -> list[Fields]:
    """The front matter, Hugo's and Zola's tables in it, and every other place where such a key may stand."""
    found = [
        matter.fields,
        *(flat_fields(table_at(matter.loaded, key)) for key in ("params", "extra", "taxonomies")),
    ]
    block = text[matter.start : matter.stop][:_CONFLICT_CHARS_READ]
    if has_conflict(text[: matter.end]) or has_conflict(prose):
        found.append(_every_key(text[:_CONFLICT_CHARS_READ]))
    elif matter.problem:
        found.append(_every_key(block))
    elif matter.syntax == "yaml" and may_hide(block):
        # YAML drops a repeated key, and takes `tags: #private` for a comment.
        found.append(read_key_lines(block))
    if "::" in prose:  # of one of Logseq's blocks, or Dataview's
        found.append(read_properties("\n".join(_HIDING_PROPERTY.findall(prose))))
    return found


def has_conflict(text: str) -> bool:
    return ("<<<<<<<" in text or ">>>>>>>" in text) and bool(CONFLICT.search(text))


def _every_key(text: str) -> Fields:
    """At any depth. The markers would part a list from its key."""
    lines = (line.strip().rstrip(",") for line in text.split("\n") if not re.match(r"[<=|>]{7}", line))
    return read_key_lines("\n".join(lines))


def _values(fields: Fields, *keys: str) -> list[str]:
    return [value.lower() for key in keys for value in fields.get(key, ()) if value.lower() not in NULL]


def may_hide(text: str) -> bool:
    """A quick first check, which all front matter that hides its page passes."""
    return bool(re.search("private|publi|draft|unlisted|headless", text.lower()))


def says_private(fields: Fields) -> bool:
    tags = re.split(
        r"[\s,#\[\]]+", " ".join(tag for tag in _values(fields, "tags", "tag") if _may_be_list(tag))
    )
    return (
        any(flag not in FALSE for flag in _values(fields, "private"))
        or "private" in _values(fields, "visibility")
        or any(flag in FALSE for flag in _values(fields, *_PUBLISH_KEYS))
        or any(map(is_private_tag, tags))
    )


def _may_be_list(tag: str) -> bool:
    """`private equity` is one tag, but for the apps that split it, whose lists are split by now."""
    return " " not in tag.strip() or "," in tag or "#" in tag


def is_private_tag(tag: str) -> bool:
    return tag.lower().partition("/")[0] == "private"


def has_unclear_flag(fields: Fields) -> bool:
    return any(flag not in TRUE + FALSE for flag in _values(fields, "private"))


def under_private_glob(config: Config, path: str, real: str) -> bool:
    files = config.file(path), config.file(real)
    return any(
        Globs(globs).match((name + file[len(folder) :]).lstrip("/"))
        for folder, name, globs in config.private_scopes
        for file in files
        if is_under(file, folder)
    )


def placed_at(config: Config, page: Page, path: str) -> Page:
    """A copy as it would be at that path of this wiki. What was private stays so."""
    placed = Page(**vars(page))
    placed.path = placed.real = path
    placed.private |= under_private_glob(config, path, path)
    return placed


def says_draft(fields: Fields) -> bool:
    return (
        any(flag not in FALSE for flag in _values(fields, "draft"))
        or any(flag in TRUE for flag in _values(fields, "unlisted", "headless"))
        or any(flag in FALSE for flag in _values(fields, "published"))
        or "draft" in _values(fields, "status")
    )


def is_never_built(loaded: Any) -> bool:
    """By Hugo's build options."""
    options = (flat_fields(table_at(loaded, key)) for key in ("build", "_build"))
    return any(value in ("never", "link", "false") for each in options for value in _values(each, "render"))


def in_drafts_folder(config: Config, path: str) -> bool:
    return "_drafts/" in path or Globs(list(config.dialect.unpublished)).match(path)


def public_days(
    config: Config, path: str, matter: FrontMatter, own_day: str | None
) -> tuple[str | None, str | None]:
    """The day on which it is to be published, and the one on which it expires."""

    def day(*keys: str) -> str | None:
        return next(filter(None, map(day_or_none, matter.values(*keys))), None)

    opens = day("publishdate", "publish_date", "pubdate")
    if not opens and config.dialect.future_drafts and Globs(list(config.dialect.future_drafts)).match(path):
        opens = day("published", "date") or own_day
    return opens, day("expirydate", "expiry_date", "unpublishdate")


def hidden_by_defaults(loaded: Any, folder: str) -> Iterator[tuple[str, str]]:
    """Globs of the pages under `folder` that Hugo's `cascade` or Jekyll's `defaults` hold back.

    Each comes after the key with which a page can say otherwise, if there is one.
    """
    for key in ("cascade", "defaults"):
        rules = table_at(loaded, key)
        for rule in rules[:100] if isinstance(rules, list) else [rules] if rules else []:
            yield from ((why, glob) for why in _reasons(rule) for glob in _targets(rule, folder))


def _reasons(rule: Any) -> list[str]:
    tables = [flat_fields(each) for each in (rule, table_at(rule, "params"), table_at(rule, "values"))]
    keys = [key for table in tables for key, values in table.items() if says_draft({key: values})]
    if is_never_built(rule):
        keys.append("build")
    return [*keys, ""] if any(map(says_private, tables)) else keys


def _targets(rule: Any, folder: str) -> Iterator[str]:
    scopes = [flat_fields(table_at(rule, name)) for name in ("target", "_target", "scope")]
    paths = [path for scope in scopes for path in scope.get("path", ())]
    kinds = [f"_{kind}" for kind in scopes[-1].get("type", ()) if kind != "pages"]
    for own in [each for path in paths for each in without_braces(path)] or kinds or [folder]:
        glob = posixpath.join("/", own.strip() or "**")
        yield from (glob, f"{glob}.*")


def without_braces(glob: str) -> list[str]:
    """`{a,b}/c` is two globs."""
    globs = [glob]
    while len(globs) < 100 and (
        found := next(filter(None, (re.search(r"\{([^{}]*)\}", each) for each in globs)), None)
    ):
        globs.remove(found.string)
        globs += [
            found.string[: found.start()] + part + found.string[found.end() :] for part in found[1].split(",")
        ]
    return globs


def own_say(matter: FrontMatter) -> list[str]:
    """The keys with which the page itself overrules such defaults."""
    sets_build = any(table_at(table_at(matter.loaded, key), "render") for key in ("build", "_build"))
    marks = [key for key in (*_PUBLISH_KEYS, "share") if (matter.first(key) or "").lower() in TRUE]
    keys = [key for key in ("draft", "published") if matter.values(key)] + marks
    return [*keys, "build"] if sets_build else keys
