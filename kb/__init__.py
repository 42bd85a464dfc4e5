"""Look things up in a Markdown wiki: `Wiki(path).search("words")` and `.get("name")`.

Every type that a caller gets or passes is here. Each is imported on first use, as a lookup needs few.
"""

import sys

from kb.moved import MovedModules
from kb.version import __version__

# __init__.pyi tells type checkers the same.
_EXPORTS = {
    "kb.wiki": "Wiki",
    "kb.config": "Config",
    "kb.errors": "AmbiguousName IndexBehind IndexDamaged KbError NoAnswer PageNotFound Refused SettingsError",
    "kb.records": "Excerpt Explanation Heading Hit IndexReport Note Page PageInfo "
    "Record Repair SearchResult Section StalePage",
    "kb.system.lock": "LockBusy",
    "kb.index.reader": "Reader",
    "kb.lookup.context": "Context Excluded Loaded",
    "kb.lookup.link_graph": "LinkedPage PageLinks UnresolvedLink",
    "kb.freshness.stale": "StaleReport UnboundPage UnboundReport UnknownPage",
    "kb.edits.commit": "Commit",
    "kb.edits.history": "Change History",
    "kb.edits.new_page": "NameTaken",
    "kb.edits.results": "EditResult",
    "kb.moves.journal": "Recovery",
    "kb.moves.results": "FieldChange LinkChange Move Redirect Restructuring",
    "kb.lint": "Finding LintReport",
    "kb.notes.adding": "NoteNotSaved QueuedNote",
    "kb.notes.captures": "Capture Captured Captures",
    "kb.notes.harvest": "Harvested",
    "kb.notes.harvest_table": "HarvestTable",
    "kb.notes.inbox": "DamagedNote Inbox StrayInbox",
    "kb.reports.card": "Card CardEntry",
    "kb.reports.doctor": "Check Diagnosis",
    "kb.reports.folder_indexes": "FolderIndexes",
    "kb.reports.intake": "Intake LastIntake",
    "kb.reports.status": "Status",
    "kb.evaluation.metrics": "Rate Scores Spread",
    "kb.evaluation.results": "AddedLookup Baseline Comparison Coverage Evaluation Miss PairedTest "
    "RankChange SectionScores SetReport",
    "kb.setup": "InitReport SetupReport Step",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = ["__version__", *_HOMES]
sys.meta_path.append(MovedModules())


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'kb' has no attribute {name!r}")
    return getattr(__import__(_HOMES[name], fromlist=[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
