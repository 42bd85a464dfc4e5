"""Keeping every name leading to the same content across one move."""

from functools import lru_cache

from kb.base.names import bare_name, caseless, fold, own_name, without_suffix
from kb.index import schema
from kb.index.reader import Reader
from kb.results import Page
from kb.search.resolve import best_matches, follow_redirects
from kb.write.moves.draft import Draft


def names_at_stake(reader: Reader, pages: list[Page]) -> set[str]:
    """The names of these pages, and the retired names whose chains pass through one of them."""
    names = {name for page in pages for _, name in schema.page_names(page) if name}
    names.update(page.path for page in pages)
    reached, waiting = set(map(_key, names)), reader.redirects()[0]
    while found := {old for old, new in waiting if _key(new) in reached}:
        waiting = [(old, new) for old, new in waiting if old not in found]
        names |= found
        reached = set(map(_key, found))
    return names


@lru_cache(maxsize=8192)
def _key(name: str) -> str:
    return fold(without_suffix(bare_name(name)))


def owner(reader: Reader, name: str) -> str | None:
    matches = best_matches(reader, name)
    return matches[0].page.path if len(matches) == 1 else None


def redirected(before: Draft, after: Draft, old: Page, new: Page, names: set[str]) -> Draft:
    """The draft with the page's old names retired, and older entries still right."""
    live = {caseless(name.rstrip("/")) for kind, name in schema.page_names(new) if kind in ("path", "slug")}

    def shortest_name(path: str) -> str:
        for name in (own_name(path), without_suffix(path)):
            matches = best_matches(after, name)
            if [(match.page.path, match.via in ("path", "slug")) for match in matches] == [(path, True)]:
                return name
        return path

    retiring = [name.rstrip("/") for kind, name in schema.page_names(old) if kind in ("path", "slug")]
    for name in sorted(set(retiring), key=lambda name: ("/" in name, name)):
        is_its_own = "/" in name or owner(before, name) == old.path or name == without_suffix(old.path)
        if caseless(name) not in live and is_its_own:
            after = after.with_redirect(name, shortest_name(new.path))
    for name, _ in [pair for own in sorted(live) for pair in before.redirects_from(own)]:
        if caseless(without_suffix(name)) in live:
            after = after.with_redirect(name, None)  # the name is in use again
    for name in sorted(names & before.retired.keys()):
        if caseless(without_suffix(name)) not in live and name not in retiring:
            was = [match.page.path for match in follow_redirects(before, name)[0]]
            goal = [new.path if path == old.path else path for path in was]
            if len(goal) == 1 and [match.page.path for match in follow_redirects(after, name)[0]] != goal:
                after = after.with_redirect(name, shortest_name(goal[0]))
    return after


def lost_names(before: Reader, after: Reader, old: str, new: str, names: set[str]) -> list[str]:
    """A sentence for each name that led to one page and would no longer lead to its content."""
    lost: dict[tuple[str, str], str] = {}
    for name in sorted(names, key=lambda name: (len(name), name)):
        was = owner(before, name)
        if was and owner(after, name) != (new if was == old else was):
            now = " and ".join(match.page.path for match in best_matches(after, name)[:3]) or "no page"
            lost.setdefault((was, now), f"the name {name!r} leads to {was}, and would lead to {now}")
    return list(lost.values())
