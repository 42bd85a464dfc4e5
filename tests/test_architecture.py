"""Imports run one way, in the order that docs/architecture.md gives."""

import ast
import re

from support import CHECKOUT

PACKAGE = CHECKOUT / "kb"


def documented_layers():
    """Each part of the package with its row in the page's table."""
    table = (
        (CHECKOUT / "docs" / "architecture.md")
        .read_text(encoding="utf-8")
        .split("## Layers")[1]
        .split("\n## ")[0]
    )
    rows = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    return {name: level for level, row in enumerate(rows) for name in re.findall(r"`(\w+)", row)}


def imports():
    """(part, file, module) for every import that runs, inside functions too."""

    def visit(node):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
            for child in ast.iter_child_nodes(node):
                yield from visit(child)

    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not part.startswith("__"):
            yield from ((part, file, module) for module in visit(ast.parse(file.read_bytes())))


def test_the_page_lists_every_part():
    parts = {path.stem for path in PACKAGE.iterdir() if path.is_dir() or path.suffix == ".py"}
    assert set(documented_layers()) == {part for part in parts if not part.startswith("__")}


def test_imports_run_one_way():
    level = documented_layers()
    upward = [
        f"{file.relative_to(CHECKOUT)} imports {module}"
        for part, file, module in imports()
        if module.startswith("kb.") and (used := module.split(".")[1]) != part and level[used] >= level[part]
    ]
    assert upward == []


def test_only_the_fronts_know_their_frameworks():
    users = {(module.split(".")[0], part) for part, _, module in imports()}
    assert {part for library, part in users if library == "click"} == {"cli"}
    assert {part for library, part in users if library == "mcp"} == {"mcp"}
