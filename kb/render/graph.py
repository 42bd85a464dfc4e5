"""A page's neighbourhood as a graph. Nodes are numbered, so that no name is ever read as syntax."""

from __future__ import annotations

from collections.abc import Callable

import kb
from kb.base.escape import single_line
from kb.base.phrases import clip

_LABEL_BYTES = 80
_MERMAID_EDGES = 500  # by default it draws nothing if there are more


def _numbered(found: kb.PageLinks) -> tuple[list[str], list[tuple[int, int]]]:
    """The labels, the page's own first, and the edges, those at the page first."""
    titles = {found.path: found.title} | {page.path: page.title for page in found.links + found.backlinks}
    number = {path: place for place, path in enumerate(titles)}
    edges = sorted(((number[source], number[target]) for source, target in found.edges), key=min)
    return [clip(single_line(title or path), _LABEL_BYTES) for path, title in titles.items()], edges


def _mermaid(found: kb.PageLinks) -> str:
    def escaped(label: str) -> str:
        return "".join(f"#{ord(char)};" if char in '"#&<>`$%\\' else char for char in label)

    labels, edges = _numbered(found)
    lines = [f'p{number}["{escaped(label)}"]' for number, label in enumerate(labels)]
    lines += [f"p{source} --> p{target}" for source, target in edges[:_MERMAID_EDGES]]
    if len(edges) > _MERMAID_EDGES:
        lines.append(f"%% and {len(edges) - _MERMAID_EDGES} more links")
    return "\n  ".join(["flowchart LR", *lines, "style p0 stroke-width:3px"])


def _dot(found: kb.PageLinks) -> str:
    def escaped(label: str) -> str:
        return label.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    labels, edges = _numbered(found)
    lines = [f'p{number} [label="{escaped(label)}"];' for number, label in enumerate(labels)]
    lines += [f"p{source} -> p{target};" for source, target in edges]
    return "\n  ".join(["digraph links {", "rankdir=LR;", *lines, "p0 [penwidth=3];"]) + "\n}"


DRAWINGS: dict[str, Callable[[kb.PageLinks], str]] = {"mermaid": _mermaid, "dot": _dot}
