"""A name to the pages that have it. Never a suffix, never a guess."""

import os

from tantivy import DocAddress

from kb.base.encoding import well_formed
from kb.base.names import bare_name, caseless, fold, site_domain, without_suffix
from kb.base.places import is_under
from kb.index import schema
from kb.index.reader import Reader
from kb.pages.scan import is_log_named
from kb.results import NameKind, Page

KINDS: tuple[NameKind, ...] = ("path", "slug", "title", "alias", "redirect", "repo", "site")
_OWN_KINDS = KINDS[:4]
_OTHER_SEPARATORS = 2  # as a rank's second number; 1 is other accents
_MAX_SHARING_A_NAME = 1000
_MAX_REDIRECT_HOPS = 100


class Match:
    """A page that has a name. A lower `rank` is a better claim to it, and an equal one a tie."""

    __slots__ = ("address", "page", "rank", "via")

    def __init__(self, page: Page, address: DocAddress, via: NameKind, rank: tuple[int, ...]) -> None:
        self.page = page
        self.address = address
        self.via = via
        self.rank = rank


def best_matches(reader: Reader, name: str) -> list[Match]:
    """None, the one page with the best claim to the name, or all that tie for it."""
    matches = find_matches(reader, name)
    return [match for match in matches if match.rank == matches[0].rank]


def locate(reader: Reader, name: str) -> tuple[list[Match], str | None]:
    """`best_matches` for `NAME`, `NAME#Heading` or a wikilink, with the heading if one was given."""
    name = bare_name(name)
    whole = best_matches(reader, name)
    if "#" not in name or (whole and whole[0].rank[1] < _OTHER_SEPARATORS):
        return whole, None
    # The `#` of "C# basics" belongs to the name: one that starts a heading has no space after it alone.
    cuts = [
        index
        for index, char in enumerate(name)
        if char == "#"
        and name[index + 1 :].strip("# ")
        and (name[index + 1] != " " or name[index - 1] in " #")
    ]
    for cut in reversed(cuts[:8]):
        matches = best_matches(reader, name[:cut])
        if matches and not (name[:cut].strip("#").count("#") and matches[0].rank[1] == _OTHER_SEPARATORS):
            return matches, name[cut + 1 :].strip()
    return whole, None


def locate_with_records(reader: Reader, name: str) -> tuple[list[Match], str | None]:
    matches, heading = locate(reader, name)
    records = record_matches(reader, name) if heading or not matches else []
    return (records, None) if records else (matches, heading)


def record_matches(reader: Reader, name: str) -> list[Match]:
    """The records called `ID` or `LOG#ID`. Only a lookup asks: nothing edits or links to a record."""
    if not reader.state.records:
        return []
    name = bare_name(name)
    cuts = [("", name), *((name[:at], name[at + 1 :]) for at, char in enumerate(name[:1024]) if char == "#")]
    matches = []
    for log, id in cuts[:8]:
        for address in reader.addresses([schema.name_key("record", id)], _MAX_SHARING_A_NAME):
            page = reader.page(address)
            if not log or is_log_named(reader.config, page.log or "", log):
                rank = (0, -1) if log else (1, 1)  # a bare id comes after any page of that name
                matches.append(Match(page, address, "id", (*rank, _difference(page.slug, id.strip()))))
    best = min([match.rank for match in matches], default=None)
    return sorted([match for match in matches if match.rank == best], key=lambda match: match.page.path)


def name_to_type(page: Page, slug_owners: list[Match]) -> str:
    """What opens it after `kb get`. `slug_owners` are those that `locate` finds for its slug."""
    is_its_own = [match.page.path for match in slug_owners] == [page.path] and page.slug[:1] != "-"
    name = page.slug if is_its_own else page.path
    return "./" + name if name[0] == "-" else name


def find_matches(reader: Reader, name: str) -> list[Match]:
    """Every page with this name, the best claim first."""
    matches = _named_pages(reader, name)
    if not (matches and matches[0].via in _OWN_KINDS):
        for target in follow_redirects(reader, name)[0]:
            rank = (1, 0, KINDS.index("redirect"), -1)
            matches = [match for match in matches if match.page.path != target.page.path]
            matches.append(Match(target.page, target.address, "redirect", rank))
    return sorted(matches, key=lambda match: (match.rank, match.page.path))


def follow_redirects(reader: Reader, name: str) -> tuple[list[Match], str | None]:
    """The pages at the end of the redirects file's chain from `name`, or else why there are none."""
    seen = {fold(name)}
    target = redirect_target(reader, name)
    while target is not None and len(seen) < _MAX_REDIRECT_HOPS:
        matches = _named_pages(reader, target)
        if not matches and "#" in target.rstrip("#"):  # a redirect to a heading leads to its page
            target = target.rpartition("#")[0]
            matches = _named_pages(reader, target)
        following = None if matches and matches[0].via in _OWN_KINDS else redirect_target(reader, target)
        if following is None:
            found = [match for match in matches if match.rank == matches[0].rank]
            return found, None if found else f"leads to {target!r}, which is no page"
        if fold(target) in seen:
            break
        seen.add(fold(target))
        target = following
    return [], None if target is None else "is part of a loop"


def redirect_target(reader: Reader, name: str) -> str | None:
    name = without_suffix(name)
    pairs = reader.redirects_from(name)
    found = [new for old, new in pairs if without_suffix(old) == name] or [new for _, new in pairs]
    return bare_name(found[-1]) if found else None


def _named_pages(reader: Reader, name: str) -> list[Match]:
    name = name.strip()
    if not name:
        return []
    path = _as_page_path(reader, name)
    asked = {kind: [name] for kind in KINDS}
    asked["path"] = [without_suffix(path), path]
    asked["slug"] = asked["redirect"] = [without_suffix(name), name]
    if "/" in name and name != without_suffix(name):  # a/b.md is a path, not the slug a-b
        asked["slug"] = []
    asked["site"] = (
        [site_domain(name)] if " " not in name and ("://" in name or "/" not in name.rstrip("/")) else []
    )
    folded = {form: well_formed(fold(form)) for form in {form for forms in asked.values() for form in forms}}
    addresses = {}
    for kind, forms in asked.items():
        for address in reader.addresses({f"{kind}:{folded[form]}" for form in forms}, _MAX_SHARING_A_NAME):
            addresses[address.segment_ord, address.doc] = address
    matches = []
    for address in addresses.values():
        page = reader.page(address)
        claims = [
            (_rank(page, kind, own, form, path), kind)
            for kind, own in schema.page_names(page)
            for form in asked[kind]
            if well_formed(fold(own)) == folded[form]
            and (
                kind != "site" or any(site_domain(url) == own and _is_on_site(name, url) for url in page.urls)
            )
        ]
        if claims:
            rank, via = min(claims)
            matches.append(Match(page, address, via, rank))
    return sorted(matches, key=lambda match: match.rank)


def _rank(page: Page, kind: str, own: str, asked: str, path: str) -> tuple[int, ...]:
    """Own names first; then the same separators and accents; then the kind; then the exact spelling."""
    if kind == "path" and page.path == path:
        return 0, 0, 0, -1
    is_folder = kind == "path" and own.endswith("/")
    if kind in ("path", "redirect"):
        own, asked = own.strip("/"), asked.strip("/")
    inexact = _difference(own, asked)
    if kind not in _OWN_KINDS or page.generated or (page.copy and kind != "path"):
        return 1, 0, KINDS.index(kind) + (page.generated or page.copy) * len(KINDS), inexact
    return 0, max(inexact - 1, 0), KINDS.index(kind), inexact, is_folder


def _difference(own: str, asked: str) -> int:
    """0 for none, 1 for case or Unicode form, 2 for accents, 3 for separators."""
    if own == asked:
        return 0
    if caseless(own) != caseless(asked):
        return 3
    if (own + asked).isascii():
        return 1
    from unicodedata import normalize

    return 1 if normalize("NFC", own).casefold() == normalize("NFC", asked).casefold() else 2


def _is_on_site(address: str, url: str) -> bool:
    """Given the same domain: a port or a path counts where both have one."""
    (host, _, path), (own_host, _, own_path) = (
        (text.partition("://")[2] or text).lower().rstrip("/").partition("/") for text in (address, url)
    )
    ports = host.partition(":")[2], own_host.partition(":")[2]
    is_below = not (path and own_path) or is_under(path, own_path)
    return is_below and (not all(ports) or ports[0] == ports[1])


def _as_page_path(reader: Reader, name: str) -> str:
    """A path from the pages' folder, given one from there, from the wiki's root or from `/`."""
    if "/" not in name or "\0" in name:
        return name
    config = reader.config
    path = os.path.normpath(os.path.expanduser(name) if name.startswith("~/") else name)
    if path.startswith("/") and not path.startswith(config.pages + "/") and os.path.isfile(path):
        path = os.path.realpath(path)
    path = path.removeprefix(config.pages + "/").lstrip("/")
    if not os.path.lexists(config.file(path)):
        return path.removeprefix(config.settings["pages"] + "/")
    if not reader.has_key("id:" + schema.exact_term(path)):  # a second way to a page, through a symlink
        return os.path.realpath(config.file(path)).removeprefix(config.pages + "/")
    return path
