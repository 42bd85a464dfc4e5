"""Imports run one way, in the order that docs/architecture.md gives."""

import ast
import re
from graphlib import CycleError, TopologicalSorter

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
    return {name: level for level, row in enumerate(rows) for name in re.findall(r"`(\w+(?:/\w+)?)", row)}


def module_name(file):
    return ".".join(file.relative_to(CHECKOUT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(file): file for file in PACKAGE.rglob("*.py")}


def imported_by(source):
    """Every module that it imports: at the top, inside a function, or only for annotations."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            for alias in node.names:
                yield inner if (inner := f"{node.module}.{alias.name}") in MODULES else node.module


def imports():
    """(part, file, module). The package's own list of exports belongs to no part."""
    for file in MODULES.values():
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not part.startswith("__"):
            yield from ((part, file, module) for module in imported_by(file.read_bytes()))


def circle_in(sources):
    try:
        TopologicalSorter({name: set(imported_by(source)) for name, source in sources.items()}).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def test_the_page_lists_every_part():
    parts = {path.stem for path in PACKAGE.iterdir() if path.is_dir() or path.suffix == ".py"}
    assert set(documented_layers()) - {"pages/dialects"} == {
        part for part in parts if not part.startswith("__")
    }


def test_imports_run_one_way():
    level = documented_layers()

    def part_of(module):
        path = "/".join(module.split(".")[1:])
        return path if path in level else path.partition("/")[0]

    upward = [
        f"{file.relative_to(CHECKOUT)} imports {module}"
        for _, file, module in imports()
        if module.startswith("kb.") and (used := part_of(module)) != (own := part_of(module_name(file)))
        if level[used] >= level[own]
    ]
    assert upward == []


def test_no_modules_import_each_other():
    assert circle_in({"a": "import b", "b": "def late():\n    from a import x"}) == {"a", "b"}
    assert circle_in({name: file.read_bytes() for name, file in MODULES.items()}) == set()


def test_each_kind_of_plumbing_has_one_home():
    homes = {
        r"fcntl\.flock": "system/lock.py",
        r"os\.replace\(": "system/files.py",
        r"posix_spawn": "system/git.py",
        r"subprocess\.run": "system/programs.py",
        r"import chardet": "text/encoding.py",
        r"os\.(umask|chdir)\(": None,
    }
    for sign, home in homes.items():
        users = [str(f.relative_to(PACKAGE)) for f in MODULES.values() if re.search(sign, f.read_text())]
        assert users == [home] * bool(home), sign


def test_only_the_fronts_know_their_frameworks():
    users = {(module.split(".")[0], part) for part, _, module in imports()}
    assert {part for library, part in users if library == "click"} == {"cli"}
    assert {part for library, part in users if library == "mcp"} == {"mcp"}
