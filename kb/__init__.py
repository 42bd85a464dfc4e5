"""Look things up in a Markdown wiki: `Wiki(path).search("words")` and `.get("name")`.

The types that a call takes or returns are here. Each is imported on first use, as a lookup needs few.
"""

_EXPORTS = {
    "kb.agents.init": "InitReport",
    "kb.agents.plan": "Step",
    "kb.agents.runs.run": "Run",
    "kb.base.config": "Config",
    "kb.base.lock": "LockBusy",
    "kb.base": "__version__",
    "kb.errors": "AmbiguousName IndexBehind IndexDamaged KbError NoAnswer NoWiki PageNotFound Refused "
    "SettingsError",
    "kb.evaluation.metrics": "Rate Scores Spread",
    "kb.evaluation.results": """
        AddedLookup AnswerScores Baseline Comparison Coverage Evaluation Miss PairedTest RankChange
        SectionScores SetReport
    """,
    "kb.index.reader": "Reader",
    "kb.lint.contradictions.listing": "Contradiction Contradictions Quote",
    "kb.lint.links": "Place WantedPage",
    "kb.lint.rules": "Finding LintReport",
    "kb.notes.adding": "NoteNotSaved NothingToReplace QueuedNote",
    "kb.notes.advice": "NoteAdvice PagePassage",
    "kb.notes.branch": "RemoteUnreachable",
    "kb.notes.capture_batch": "CapturedBatch",
    "kb.notes.captures": "Capture Captured Captures",
    "kb.notes.exchange": "Exchange NoteExport",
    "kb.notes.harvest": "Harvested SkippedNote",
    "kb.notes.inbox": "DamagedNote Inbox StrayInbox",
    "kb.notes.leases": "LeaseHeld",
    "kb.notes.placing": "Approval",
    "kb.notes.review": "Review",
    "kb.pages.history": "Change History",
    "kb.results": """
        Check Drift Embed Excerpt Explanation Heading Hint Hints Hit IndexReport Lease Note Page PageInfo
        Passage Repair SearchResult Section StalePage
    """,
    "kb.search.context": "Context Excluded Loaded",
    "kb.search.link_graph": "LinkedPage PageLinks UnresolvedLink",
    "kb.search.listing": "Listing",
    "kb.setup": "SetupReport",
    "kb.tables.append": "AddedRecord",
    "kb.tables.sources": "Table",
    "kb.tables.sql": "Rows",
    "kb.upkeep.card": "Card",
    "kb.upkeep.card_parts": "Here WikiMap",
    "kb.upkeep.card_text": "CardEntry",
    "kb.upkeep.doctor": "Diagnosis",
    "kb.upkeep.folder_indexes": "FolderIndexes",
    "kb.upkeep.freshness.stale": "StaleReport UnboundPage UnboundReport UnknownPage",
    "kb.upkeep.harvest_table": "HarvestTable",
    "kb.upkeep.intake": "Intake LastIntake",
    "kb.upkeep.last_run": "LastRun",
    "kb.upkeep.status": "Status",
    "kb.upkeep.usage": "Detour Gap PageUse Proposal Usage",
    "kb.wiki": "Wiki",
    "kb.write.batch": "EditBatch",
    "kb.write.change": "EditResult PageEdit",
    "kb.write.commit": "Commit",
    "kb.write.journal": "Recovery",
    "kb.write.moves.results": "FieldChange LinkChange Mention Move Redirect Restructuring",
    "kb.write.new_page": "NameTaken",
    "kb.write.replace": "NearMatch TextNotFound",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'kb' has no attribute {name!r}")
    return globals().setdefault(name, getattr(__import__(_HOMES[name], fromlist=[name]), name))


def __dir__() -> list[str]:
    return list({*globals(), *_HOMES})
