"""A rule by which a publisher holds pages back."""

from kb.light_typing import Callable, Iterable
from kb.pages.globs import LastMatch
from kb.results import Record

UNFOLLOWED_ADVICE = (
    "whose rules kb does not follow in full. List what it leaves out under `private` in kb.toml, "
    "and add `private_is_complete = true`"
)


class Rule(Record):
    base: str  # the folder at which its paths start
    matches: Callable[[str], bool]
    key: str = ""  # with which a page says otherwise
    once_used: bool = False  # it holds only where some page has that key

    def hides(self, file: str) -> bool:
        return file.startswith(self.base + "/") and self.matches(file[len(self.base) + 1 :])


def glob_rule(base: str, globs: list[str], key: str = "") -> Rule:
    lines = LastMatch(globs)

    def matches(path: str) -> bool:  # a site's globs may spell a path as its address does
        return bool(lines.match(path) or (" " in path and lines.match(path.replace(" ", "-"))))

    return Rule(base=base, matches=matches, key=key)


def default_rules(base: str, defaults: Iterable[tuple[str, str]]) -> list[Rule]:
    """From the keys and globs that `hidden_by_defaults` gives."""
    by_key: dict[str, list[str]] = {}
    for key, glob in defaults:
        by_key.setdefault(key, []).append(glob)
    return [glob_rule(base, globs, key) for key, globs in by_key.items()]
