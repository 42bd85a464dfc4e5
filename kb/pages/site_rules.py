"""The forms in which apps' settings say what is not published. The table of dialects names them."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import tantivy

from kb.base.encoding import well_formed
from kb.base.names import folders_above
from kb.base.places import is_under
from kb.pages.front_matter import flat_fields, table_at
from kb.pages.globs import Globs
from kb.pages.hiding import Rule, glob_rule
from kb.pages.key_lines import MAX_VALUES
from kb.pages.privacy import says_draft, without_braces

# Each with the key that marks a page for it.
_OPT_IN_PLUGINS = {
    "digitalgarden": "dg_publish",
    "quartz-syncer": "publish",
    "obsidian-mkdocs-publisher": "share",
}
_FILTERING_PLUGINS = (
    "file-filter",
    "exclude-docs",
    "exclude-unused-files",
    "include-exclude-files",
    "pub-meta",
)


@dataclass(slots=True)
class Site:
    home: str  # the app's folder
    base: str  # where the site's paths start
    unfollowed: list[str] = field(default_factory=list)  # what it uses to choose pages that kb cannot follow


def _paths(value: Any, site: Site) -> Iterator[Rule]:
    if isinstance(value, str):  # MkDocs has a text like .gitignore's
        lines = [re.sub(r"(?:^|\s)#.*", "", line).strip() for line in value.split("\n")]
    else:  # the paths in a list start at the top
        lines = [path if path[0] == "*" else "/" + path for path in _texts(value)]
    if lines:
        yield glob_rule(site.base, lines)


def _names(value: Any, site: Site, start: str = "") -> Iterator[Rule]:
    """Globs that may leave out the suffix."""
    globs = [start + glob for name in _texts(value) for glob in without_braces(name)]
    if globs:
        yield glob_rule(site.base, [form for glob in globs for form in (glob, glob.rstrip("/") + ".*")])


def _names_at_any_depth(value: Any, site: Site) -> Iterator[Rule]:
    return _names(value, site, "**/")


def _collections(value: Any, site: Site) -> Iterator[Rule]:
    """Jekyll skips names that start with an underscore, but for posts and collections with `output`."""
    tables = value.items() if isinstance(value, dict) else ()
    built = [name for name, own in tables if flat_fields(own).get("output") == ["true"]]
    yield glob_rule(site.base, ["/_*", *(f"!/_{name}" for name in ("posts", *built))])


def _every_page(site: Site, key: str, once_used: bool = False) -> Rule:
    return Rule(base=site.base, matches=lambda _: True, key=key, once_used=once_used)


def _only_marked(value: Any, site: Site) -> Iterator[Rule]:
    if value is not None:
        yield _every_page(site, "publish")


def _only_these(value: Any, site: Site) -> Iterator[Rule]:
    """Obsidian Publish. Only its server knows which pages were picked by hand, so those need a mark."""
    if value is not None:
        included = Globs(["/" + path for path in _texts(value)], keep_case=True)
        yield Rule(base=site.base, matches=lambda path: not included.match(path), key="publish")


def _obsidian_plugins(value: Any, site: Site) -> Iterator[Rule]:
    for plugin in _texts(value):
        if plugin in _OPT_IN_PLUGINS:
            yield _every_page(site, _OPT_IN_PLUGINS[plugin])
        elif re.search("publish|flowershow", plugin):
            site.unfollowed.append(f"the plugin {plugin}")


def _hierarchies(value: Any, site: Site) -> Iterator[Rule]:
    if _texts(value) not in ([], ["root"]):
        site.unfollowed.append("a choice of hierarchies")
    yield from ()


def _all_public(value: Any, site: Site) -> Iterator[Rule]:
    """Most graphs are never published. So without the setting, it takes a marked page to tell."""
    if value != ["true"]:
        yield _every_page(site, "public", once_used=value is None)


def _flag_for_all(value: Any, site: Site) -> Iterator[Rule]:
    if says_draft({"draft": _texts(value)}):
        yield _every_page(site, "draft")


def _patterns(value: Any, _: Site) -> Iterator[Rule]:
    """Hugo seeks them in the absolute path."""
    if patterns := _texts(value):
        matches = _matcher([f".*(?:{pattern})" for pattern in patterns])
        yield Rule(base="", matches=lambda path: matches("/" + path))


def _wildcards(value: Any, site: Site) -> Iterator[Rule]:
    """Zola's `*` spans folders, and its `**` may stand for none."""
    if globs := [glob.replace("/**/", "{/,/**/}") for glob in _texts(value)]:
        matches = _matcher([f"(?:.*/)?{_as_pattern(glob, '.')}(?:$|/)" for glob in globs])
        yield Rule(base=site.home, matches=matches)


def _plugins(value: Any, site: Site) -> Iterator[Rule]:
    """Of those, only mkdocs-exclude."""
    for plugin in value[:MAX_VALUES] if isinstance(value, list) else [value]:
        names = plugin if isinstance(plugin, dict) else [plugin]
        site.unfollowed += [f"the plugin {name}" for name in names if name in _FILTERING_PLUGINS]
        options = flat_fields(table_at(plugin, "exclude"))
        globs = [_as_pattern(glob, ".") + "$" for glob in options.get("glob", ())]
        if patterns := options.get("regex", []) + globs:
            yield Rule(base=site.base, matches=_matcher(patterns))


def _mounts(value: Any, site: Site) -> Iterator[Rule]:
    """Once Hugo is given a mount for its content, it builds only what some mount takes."""
    mounts = [
        (os.path.realpath(os.path.join(site.home, source)), _mount_filter(mount))
        for mount in map(flat_fields, value[:MAX_VALUES] if isinstance(value, list) else ())
        if any(is_under(target.lstrip("/"), "content") for target in mount.get("target", ()))
        for source in mount.get("source", ())
    ]

    def is_left(path: str) -> bool:
        file = "/" + path
        verdicts = [takes(file[len(folder) + 1 :]) for folder, takes in mounts if is_under(file, folder)]
        return not any(verdicts) if verdicts else is_under(file, site.base)

    if mounts:
        yield Rule(base="", matches=is_left)


def _mount_filter(mount: dict[str, list[str]]) -> Callable[[str], bool]:
    def matcher(globs: list[str]) -> Callable[[str], bool]:
        return _matcher([f"(?i){_as_pattern(glob.strip('/'), '[^/]')}$" for glob in globs])

    files = mount.get("files", [])
    wanted = mount.get("includefiles", []) + [glob for glob in files if not glob.startswith("! ")]
    unwanted = mount.get("excludefiles", []) + [glob[2:] for glob in files if glob.startswith("! ")]
    is_wanted = matcher(wanted or ["**"])
    is_unwanted = matcher(unwanted + [glob.removeprefix("**/") for glob in unwanted])
    # Hugo enters only the folders that the start of a wanted glob matches.
    is_entered = matcher(
        [start for glob in wanted or ["**"] for start in folders_above(glob.lstrip("/") + "/")]
    )

    def takes(path: str) -> bool:
        return is_wanted(path) and all(
            is_entered(start) and not is_unwanted(start) for start in folders_above(path + "/")
        )

    return lambda path: not path or takes(path)


def _texts(value: Any) -> list[str]:
    return flat_fields({"": value})[""]


def _as_pattern(glob: str, any_character: str) -> str:
    wild = {"**": ".*", "*": any_character + "*", "?": any_character}

    def piece(found: re.Match[str]) -> str:
        if found[1]:
            return re.sub(r"^\[!", "[^", found[1])
        return wild.get(found[0]) or rf"\x{{{ord(found[0]):x}}}"

    forms = (re.sub(r"(\[[^][]+\])|\*\*|\W", piece, each) for each in without_braces(glob))
    return f"(?:{'|'.join(forms)})"


def _matcher(patterns: list[str]) -> Callable[[str], bool]:
    """Whether one matches from a path's start. Unlike `re`, Tantivy's engine never takes exponential time."""
    if not patterns:
        return lambda _: False
    try:
        tokenizer = tantivy.Tokenizer.regex(f"(?s)^(?:{'|'.join(f'(?:{each})' for each in patterns)}).*")
        analyzer = tantivy.TextAnalyzerBuilder(tokenizer).build()
    except ValueError:
        raise ValueError("a pattern in it is broken, or has a look-around or a back-reference") from None
    return lambda path: bool(analyzer.analyze(well_formed(path)))


FORMS: dict[str, Callable[[Any, Site], Iterator[Rule]]] = {
    "paths": _paths,
    "names": _names,
    "names at any depth": _names_at_any_depth,
    "collections": _collections,
    "only marked": _only_marked,
    "only these": _only_these,
    "obsidian plugins": _obsidian_plugins,
    "hierarchies": _hierarchies,
    "all public": _all_public,
    "flag for all": _flag_for_all,
    "patterns": _patterns,
    "wildcards": _wildcards,
    "plugins": _plugins,
    "mounts": _mounts,
}
