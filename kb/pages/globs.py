"""Globs as in .gitignore, without `re`: the `exclude` ones run in every lookup."""

import os

from kb.base.names import is_skipped_folder


class Globs:
    """`*`, `?` and `[a-z]` stay within a name, and `**` spans folders. Letter case is ignored.

    A pattern with no inner slash matches at any depth. One that matches a folder covers all below it.
    """

    def __init__(self, patterns: list[str], keep_case: bool = False) -> None:
        self._keep_case = keep_case
        self._patterns = []
        for written in patterns:
            pattern = _comparable(written.strip().replace("\\", "/"), keep_case).rstrip("/")
            parts = [part for part in pattern.split("/") if part not in ("", ".")]
            if parts:
                literal = max(_literals(parts), key=len)
                self._patterns.append((literal, parts if "/" in pattern else ["**", *parts]))

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def match(self, path: str) -> bool:
        path = _comparable(path, self._keep_case)
        return any(
            literal in path and _match_parts(parts, path.split("/")) for literal, parts in self._patterns
        )


class LastMatch:
    """Lines as .gitignore reads them: the last that matches decides, and `!` takes a path out again.

    Only that needs the path's own letter case, so that a doubt leaves it in.
    """

    def __init__(self, lines: list[str]) -> None:
        self._rules = [
            (Globs([line.removeprefix("!")], keep_case=line[:1] == "!"), line[:1] != "!")
            for line in reversed(lines)
        ]

    def match(self, path: str) -> bool | None:
        return next((verdict for globs, verdict in self._rules if globs.match(path)), None)


def files_matching(folder: str, glob: str) -> list[str]:
    """As a shell expands it there, but in any letter case. A folder that matches gives its own files."""
    found = [folder]
    for part in [*glob.split("/"), "*"]:
        if part == "**":
            found = [each for top in found for each in _folders_under(top)]
        elif part != ".":
            found = [each for path in found for each in _matching_in(path, part)]
    return sorted(set(found))


def _matching_in(path: str, pattern: str) -> list[str]:
    if os.path.isfile(path):
        return [path] if pattern == "*" else []
    if os.path.lexists(f"{path}/{pattern}"):
        return [f"{path}/{pattern}"]
    try:
        names = [name for name in os.listdir(path) if name[0] != "." or pattern[0] == "."]
    except OSError:
        return []
    wanted = _comparable(pattern, False)
    return [f"{path}/{name}" for name in names if _match_name(wanted, _comparable(name, False))]


def _folders_under(top: str) -> list[str]:
    found = []
    for folder, inner, _ in os.walk(top):
        inner[:] = [name for name in inner if not is_skipped_folder(name)]
        found.append(folder)
    return found


def _comparable(text: str, keep_case: bool) -> str:
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFC", text)
    return text if keep_case else text.lower()


def _literals(parts: list[str]) -> list[str]:
    """Stretches that any match must contain: a quick way to rule most paths out."""
    return [piece for part in parts for piece in part.partition("[")[0].replace("?", "*").split("*")]


def _match_parts(parts: list[str], names: list[str]) -> bool:
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _match_name(part, names[at])}
        if not reached:
            return False
    return True


def _match_name(pattern: str, name: str) -> bool:
    if "?" in pattern or "[" in pattern:
        from fnmatch import fnmatchcase

        return name == pattern or fnmatchcase(name, pattern)
    first, *rest = pattern.split("*")
    if not rest:
        return name == pattern
    if not name.startswith(first):
        return False
    position = len(first)
    for piece in rest[:-1]:
        position = name.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return name.endswith(rest[-1], position)
