"""How a link names its page, and the same way of naming another."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import quote

from kb.base.names import caseless, file_stem, fold, own_name, shortest_path, without_suffix
from kb.pages.links import Link
from kb.search.links import NAMING_STYLES


def way_of_naming(link: Link, source: str, page: str) -> str | None:
    """relative, absolute, root, end or name. None for a title, alias or retired name, which never change."""
    target = link.target
    if target.startswith(("./", "../")) or target in (".", ".."):
        return "relative"
    forms = {fold(without_suffix(page)), fold(shortest_path(page))}
    bare = _bare(target)
    if target.startswith("/"):
        return "absolute" if fold(bare) in forms or bare == "/" else None
    from_root = fold(posixpath.normpath(bare)) in forms
    beside = fold(posixpath.normpath(posixpath.join(posixpath.dirname(source), bare))) in forms
    is_name = "/" not in bare and fold(bare) in (fold(file_stem(page)), fold(own_name(page)))
    is_end = "/" in bare and any(
        caseless(f).endswith(caseless("/" + bare)) for f in (without_suffix(page), shortest_path(page))
    )
    fits = {"relative": beside, "root": from_root, "name": is_name, "end": is_end}
    order = ("name", "root", "relative", "end") if link.style in NAMING_STYLES else fits
    return next((way for way in order if fits[way]), None)


def targets(link: Link, way: str | None, source: str, page: str) -> Iterator[str]:
    """Ways to name `page` from `source`: the link's own first, then ever more explicit ones."""
    old = link.target
    if old != without_suffix(old):
        path = page
    elif old.endswith(".html"):
        path = without_suffix(page) + ".html"
    else:
        names_file = file_stem(old).lower() in ("index", "_index", "readme")
        path = without_suffix(page) if names_file else shortest_path(page)
    folder, name = posixpath.split(path)
    if (written := posixpath.basename(old.rstrip("/"))) == name.lower():  # as a site spells its addresses
        path = posixpath.join(folder, written)
    slash = "/" if old.endswith("/") else ""
    if way == "name" or (way is None and "/" not in old):
        yield posixpath.basename(path) + slash
    if way == "end" and ("/" + path).endswith("/" + old):
        yield old
    if way == "absolute" or old.startswith("/"):
        yield f"/{path}{slash}"
    elif way in ("root", "end") or (link.style in NAMING_STYLES and way != "relative"):
        yield path + slash
    yield relative(path, source, dotted=old.startswith("./") or link.style in NAMING_STYLES) + slash
    yield relative(page, source, dotted=True)


def relative(path: str, source: str, *, dotted: bool) -> str:
    """`path` may lead out of the pages' folder."""
    depth = "/_" * (path.count("../") + 1)
    target = posixpath.relpath(f"{depth}/{path}", f"{depth}/{posixpath.dirname(source)}")
    needs_dot = dotted or ":" in target.partition("/")[0] or target.startswith("www.")
    return "./" + target if needs_dot and target.partition("/")[0] not in (".", "..") else target


def as_written(target: str, link: Link, body: str) -> str:
    """Escaped as the link's syntax needs, and as it was before."""
    if link.style in (*NAMING_STYLES, "template"):
        return target
    was = body[link.start : link.end]
    special = r"[%#?<>\\]" if body[link.start - 1] == "<" and "%20" not in was else r"""[\s%#?<>\\()"]"""
    special += "|['&]" if link.style == "html" else "|&(?=#?\\w+;)"
    if re.search("%[89A-Fa-f][0-9A-Fa-f]", was):
        special += r"|[^\x00-\x7f]"
    return re.sub(special, lambda match: quote(match[0], errors="surrogateescape"), target)


def _bare(target: str) -> str:
    return without_suffix(target.rstrip("/") or "/").removesuffix(".html")
