# For type checkers: the exports that __init__.py loads on first use.
# isort: skip_file
from kb.agents.init import InitReport as InitReport
from kb.agents.plan import Step as Step
from kb.agents.runs.run import Run as Run
from kb.base.config import Config as Config
from kb.base.lock import LockBusy as LockBusy
from kb.base import __version__ as __version__
from kb.errors import AmbiguousName as AmbiguousName, IndexBehind as IndexBehind, IndexDamaged as IndexDamaged
from kb.errors import KbError as KbError, NoAnswer as NoAnswer, NoWiki as NoWiki, PageNotFound as PageNotFound
from kb.errors import Refused as Refused, SettingsError as SettingsError
from kb.evaluation.metrics import Rate as Rate, Scores as Scores, Spread as Spread
from kb.evaluation.results import AddedLookup as AddedLookup, AnswerScores as AnswerScores
from kb.evaluation.results import Baseline as Baseline, Comparison as Comparison, Coverage as Coverage
from kb.evaluation.results import Evaluation as Evaluation, Miss as Miss, PairedTest as PairedTest
from kb.evaluation.results import RankChange as RankChange, SectionScores as SectionScores
from kb.evaluation.results import SetReport as SetReport
from kb.index.reader import Reader as Reader
from kb.lint.contradictions.listing import (
    Contradiction as Contradiction,
    Contradictions as Contradictions,
    Quote as Quote,
)
from kb.lint.links import Place as Place, WantedPage as WantedPage
from kb.lint.rules import Finding as Finding, LintReport as LintReport
from kb.notes.adding import (
    NoteNotSaved as NoteNotSaved,
    NothingToReplace as NothingToReplace,
    QueuedNote as QueuedNote,
)
from kb.notes.advice import NoteAdvice as NoteAdvice, PagePassage as PagePassage
from kb.notes.branch import RemoteUnreachable as RemoteUnreachable
from kb.notes.capture_batch import CapturedBatch as CapturedBatch
from kb.notes.captures import Capture as Capture, Captured as Captured, Captures as Captures
from kb.notes.exchange import Exchange as Exchange, NoteExport as NoteExport
from kb.notes.harvest import Harvested as Harvested, SkippedNote as SkippedNote
from kb.notes.inbox import DamagedNote as DamagedNote, Inbox as Inbox, StrayInbox as StrayInbox
from kb.notes.leases import LeaseHeld as LeaseHeld
from kb.notes.placing import Approval as Approval
from kb.notes.review import Review as Review
from kb.pages.history import Change as Change, History as History
from kb.results import Drift as Drift, Embed as Embed, Excerpt as Excerpt, Explanation as Explanation
from kb.results import Heading as Heading, Hint as Hint, Hints as Hints, Hit as Hit
from kb.results import IndexReport as IndexReport, Lease as Lease, Note as Note, Page as Page
from kb.results import PageInfo as PageInfo, Passage as Passage, Repair as Repair
from kb.results import SearchResult as SearchResult, Section as Section, StalePage as StalePage
from kb.search.context import Context as Context, Excluded as Excluded, Loaded as Loaded
from kb.search.link_graph import LinkedPage as LinkedPage, PageLinks as PageLinks
from kb.search.link_graph import UnresolvedLink as UnresolvedLink
from kb.search.listing import Listing as Listing
from kb.setup import SetupReport as SetupReport
from kb.tables.append import AddedRecord as AddedRecord
from kb.tables.sources import Table as Table
from kb.tables.sql import Rows as Rows
from kb.upkeep.card import Card as Card
from kb.upkeep.card_parts import Here as Here, WikiMap as WikiMap
from kb.upkeep.card_text import CardEntry as CardEntry
from kb.results import Check as Check
from kb.upkeep.doctor import Diagnosis as Diagnosis
from kb.upkeep.folder_indexes import FolderIndexes as FolderIndexes
from kb.upkeep.freshness.stale import StaleReport as StaleReport, UnboundPage as UnboundPage
from kb.upkeep.freshness.stale import UnboundReport as UnboundReport, UnknownPage as UnknownPage
from kb.upkeep.harvest_table import HarvestTable as HarvestTable
from kb.upkeep.intake import Intake as Intake, LastIntake as LastIntake
from kb.upkeep.last_run import LastRun as LastRun
from kb.upkeep.status import Status as Status
from kb.upkeep.usage import Detour as Detour, Gap as Gap, PageUse as PageUse, Proposal as Proposal
from kb.upkeep.usage import Usage as Usage
from kb.wiki import Wiki as Wiki
from kb.write.batch import EditBatch as EditBatch
from kb.write.change import EditResult as EditResult, PageEdit as PageEdit
from kb.write.commit import Commit as Commit
from kb.write.journal import Recovery as Recovery
from kb.write.moves.results import FieldChange as FieldChange, LinkChange as LinkChange, Mention as Mention
from kb.write.moves.results import Move as Move, Redirect as Redirect, Restructuring as Restructuring
from kb.write.new_page import NameTaken as NameTaken
from kb.write.replace import NearMatch as NearMatch, TextNotFound as TextNotFound
