"""Which of the dependencies and versions that pages name went from a repo's manifests."""

import re
from collections.abc import Iterable

from kb.pages.code_names import OWN_VERSION, VERSION_MARK, WORD_MARK, package_name, versions_in
from kb.upkeep.freshness.history import NO_TESTS, History, Removal

_Bump = tuple[str, str, str]  # a subject, the version that it had, and the commit that changed it

_NAMES = """
    package.json pyproject.toml setup.py setup.cfg Pipfile *requirements*.txt requirements/*.txt Cargo.toml
    go.mod Gemfile *.gemspec composer.json mix.exs pubspec.yaml environment.yml .tool-versions mise.toml
    Dockerfile* *compose*.yml *compose*.yaml
"""
_MANIFESTS = [*(f":(glob)**/{name}" for name in _NAMES.split()), *NO_TESTS]
_PACKAGE = r"(@?[A-Za-z][\w./-]*\w)(?:\[[\w, -]*\])?"
_REQUIREMENT = rf"{_PACKAGE} *(?:[<>=~!]=?[ \d=][^\"']*|;.*)?"
_DEPENDENCIES = [
    re.compile(pattern)
    for pattern in (
        rf"^{_REQUIREMENT}\s*(?:#.*)?$",  # as in requirements.txt
        rf"(?:^\s*|[\[,] *|\bgem )[\"']{_REQUIREMENT}[\"'] *(?=[,\]#]|$)",  # in a list
        rf"^\s*(?:require )?\"?{_PACKAGE}\"?(?: *[:=] *(?:\{{|[\"']?(?:[<>=~^ ]*\d|\*|workspace:))| v\d)",
        rf"(?:^FROM|\bimage:) +{_PACKAGE}",
    )
]
_PROJECT = re.compile(rf"\s*\"?name\"? *[:=] *[\"']{_PACKAGE}")
_IMPORTS = re.compile(r"\b(?:import|require|use|from|extern)\b")


def gone_from_manifests(history: History, names: set[str]) -> dict[str, Removal]:
    dependencies: dict[str, str] = {}  # each with the last commit that removed a line of it
    bumps: list[_Bump] = []
    added: list[tuple[str, str]] = []
    for commit, hunks in history.patches(_MANIFESTS):
        old = [line for hunk in hunks for line in hunk.removed]
        new = [line for hunk in hunks for line in hunk.added]
        dependencies |= dict.fromkeys(_dependencies(old) - _dependencies(new), commit)
        before, after = _versions(old), _versions(new)
        bumps += [(of, was, commit) for of, was in sorted(before - after) if of in dict(after)]
        added += sorted(after - before)
    if not dependencies and not bumps:
        return {}
    lines = history.lines_of(_MANIFESTS)
    return _gone_dependencies(history, names, dependencies, lines) | _gone_versions(
        names, bumps, added, lines
    )


def _dependencies(lines: Iterable[str]) -> set[str]:
    found = (name for line in lines for pattern in _DEPENDENCIES for name in pattern.findall(line))
    return {each for name in found for each in _known_as(package_name(name))}


def _versions(lines: Iterable[str]) -> set[tuple[str, str]]:
    found = (each[:2] for line in lines if " :: " not in line for each in versions_in(line))
    return {(name, version) for subject, version in found for name in _known_as(subject)}


def _known_as(package: str) -> set[str]:
    """github.com/spf13/cobra is also cobra, but @types/node is not node."""
    return {package} if package.startswith("@") else {package, package.rpartition("/")[2]}


def _gone_dependencies(
    history: History, names: set[str], removed: dict[str, str], manifests: list[str]
) -> dict[str, Removal]:
    """A name in a code span must not be imported. A mere word must not be in the code at all."""
    gone = removed.keys() - _dependencies(manifests)
    packages = {name: each for name in names if (each := package_name(name.removeprefix(WORD_MARK))) in gone}
    spellings = {package.replace("-", dash) for package in packages.values() for dash in "-_"}
    code = [line.lower().replace("_", "-") for line in history.lines_with(spellings, "-i")]

    def is_used(name: str, package: str) -> bool:
        if name.startswith(WORD_MARK):
            return any(package in line for line in code)
        whole = re.compile(rf"(?<![\w-]){re.escape(package)}(?![\w-])")
        return any(whole.search(line) for line in (*filter(_IMPORTS.search, code), *manifests))

    return {name: (removed[each], None) for name, each in packages.items() if not is_used(name, each)}


def _gone_versions(
    names: set[str], bumps: list[_Bump], added: list[tuple[str, str]], manifests: list[str]
) -> dict[str, Removal]:
    found: dict[str, Removal] = {}
    present = _versions(manifests)
    projects = {package_name(own[1]) for own in map(_PROJECT.match, manifests) if own}
    for name in (name for name in names if name.startswith(VERSION_MARK)):
        subject, said = name.removeprefix(VERSION_MARK).split(" ")
        subject = OWN_VERSION if subject in projects else subject
        commits = [commit for of, was, commit in bumps if of == subject and _is_within(was, said)]
        there = {version for of, version in present if of == subject}
        if not commits or any(_is_within(each, said) or _is_within(said, each) for each in there):
            continue
        # Among several packages with versions of their own, there is no telling which is meant.
        if subject != OWN_VERSION or (len(there) == 1 and "." in said):
            for now in (version for of, version in added if of == subject and version in there):
                found[name] = commits[-1], now
    return found


def _is_within(version: str, series: str) -> bool:
    """18.2.0 is within 18, and 18 within 18.0.0."""
    return f"{version}.0.0.0.".startswith(f"{series}.")
