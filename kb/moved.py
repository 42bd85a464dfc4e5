"""Released import paths that now lead elsewhere."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType

# The rest of kb.upkeep.X is now kb.X. What the new module lacks is sought among kb's exports.
MOVED = {
    "kb.upkeep": "kb",
    "kb.upkeep.card": "kb.reports.card",
    "kb.upkeep.doctor": "kb.reports.doctor",
    "kb.upkeep.edits.results": "kb.edits.change",
    "kb.upkeep.folder_indexes": "kb.reports.folder_indexes",
    "kb.upkeep.git": "kb.edits.commit",
    "kb.upkeep.harvest": "kb.notes.harvest",
    "kb.upkeep.harvest_table": "kb.notes.harvest_table",
    "kb.upkeep.inbox": "kb.notes.inbox",
    "kb.upkeep.intake": "kb.reports.intake",
    "kb.upkeep.moves.journal": "kb.edits.journal",
    "kb.upkeep.notes": "kb.notes.adding",
    "kb.upkeep.page_file": "kb.edits.page_file",
    "kb.upkeep.places": "kb.data_folder",
    "kb.upkeep.raw": "kb.notes.captures",
    "kb.upkeep.stale": "kb.freshness.stale",
    "kb.upkeep.status": "kb.reports.status",
    "kb.wiki.whole": "kb.wiki",
}


class MovedModules:
    """The last of Python's finders, so it is asked only for modules that do not exist."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name not in MOVED and not name.startswith("kb.upkeep."):
            return None
        from importlib.util import find_spec, spec_from_loader

        home = MOVED.get(name) or name.replace(".upkeep", "")
        return find_spec(home) and spec_from_loader(name, self, origin=home, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        home = __import__(module.__spec__.origin, fromlist=["__name__"])  # type: ignore[union-attr, arg-type]
        exports = sys.modules["kb"]
        vars(module)["__getattr__"] = lambda name: getattr(home if hasattr(home, name) else exports, name)
