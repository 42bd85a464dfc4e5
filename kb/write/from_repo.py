"""The first draft of a project's page, from its repo's README and manifest."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any

from kb.base.config import Config
from kb.base.credentials import redacted
from kb.base.encoding import decode
from kb.base.escape import code_span, escape_markdown
from kb.base.files import MIB, read_start
from kb.base.phrases import clip
from kb.base.terminal import one_line
from kb.pages.front_matter import table_at
from kb.pages.parse import parse_page

_READMES = ("readme.md", "readme.rst", "readme.mdx", "readme.markdown", "readme.txt", "readme")
# Where each manifest keeps its own description, its commands and its dependencies.
_MANIFESTS = {
    "pyproject.toml": (
        "project.description tool.poetry.description",
        "project.scripts tool.poetry.scripts",
        "project.dependencies tool.poetry.dependencies",
    ),
    "package.json": ("description", "bin scripts", "dependencies"),
    "Cargo.toml": (
        "package.description workspace.package.description",
        "",
        "dependencies workspace.dependencies",
    ),
    "composer.json": ("description", "scripts", "require"),
}
_FURTHER_DOCS = ("docs", "doc", "contributing.md", "agents.md", "claude.md")
_MOST_NAMED = 12


@dataclass
class RepoDraft:
    title: str
    summary: str
    text: str
    facts: str  # only the list in it
    warnings: list[str]


def draft_from_repo(config: Config, folder: str) -> RepoDraft:
    """It points to the repo's docs, since a copy of them would go stale."""
    names = {name.lower(): name for name in sorted(os.listdir(folder))}
    said, facts, warnings, title = [], [], [], ""
    for name, (about, commands, dependencies) in _MANIFESTS.items():
        if not (text := _text(folder, name)):
            continue
        try:
            manifest = (json.loads if name.endswith(".json") else tomllib.loads)(text)
        except (ValueError, RecursionError) as error:
            warnings.append(f"{name} is broken, so the draft has nothing from it: {error}")
        else:
            said += [each for each in _values(manifest, about) if isinstance(each, str)]
            facts.append(f"- Manifest: {code_span(name)}")
            facts += _listed("Commands", manifest, commands) + _listed("Depends on", manifest, dependencies)
    if module := re.search(r"(?m)^module +(\S+)", _text(folder, "go.mod")):
        facts.append(f"- Manifest: `go.mod`, for the module {code_span(module[1])}")
    if readme := next((names[name] for name in _READMES if name in names), None):
        page = parse_page(config, readme, _text(folder, readme)).page
        said, title = [*said, page.summary], page.title
        sections = [heading for level, heading, _ in page.outline if level == 2][:_MOST_NAMED]
        covered = f", on {escape_markdown('; '.join(sections))}" if sections else ""
        facts.append(f"- Read first: {code_span(readme)}{covered}")
    if further := [code_span(names[name]) for name in _FURTHER_DOCS if name in names]:
        facts.append(f"- Further docs: {', '.join(further)}")
    said = [escape_markdown(clip(one_line(each), 400)) for each in said if each.strip()] or [""]
    goal, listed = "" if said[-1] in said[0] else said[-1], "\n".join(facts)
    parts = ["## Goal", goal, "## How it works", listed, "## Operations", "## Timeline"]
    return RepoDraft(title, said[0], "\n\n".join(filter(None, parts)), listed, warnings)


def _values(manifest: Any, keys: str) -> list[Any]:
    return [reduce(table_at, key.split("."), manifest) for key in keys.split()]


def _text(folder: str, name: str) -> str:
    """A symlink could bring any of the user's files into the wiki."""
    with suppress(OSError):
        if os.path.realpath(file := os.path.join(folder, name)).startswith(os.path.realpath(folder) + "/"):
            return redacted(decode(read_start(file, MIB)[0]))
    return ""


def _listed(label: str, manifest: Any, keys: str) -> list[str]:
    names = list(dict.fromkeys(_names(manifest, keys)))
    rest = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return [f"- {label}: {', '.join(map(code_span, names[:_MOST_NAMED]))}{rest}"] if names else []


def _names(manifest: Any, keys: str) -> Iterator[str]:
    """Without versions, which change too often for a page."""
    for entries in _values(manifest, keys):
        if isinstance(entries, list | dict):
            yield from (name[0] for entry in entries if (name := re.match(r"[@\w][\w./:-]*", str(entry))))
