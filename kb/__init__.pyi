# isort: skip_file
from kb.wiki import Wiki as Wiki
from kb.config import Config as Config
from kb.errors import AmbiguousName as AmbiguousName, IndexBehind as IndexBehind, IndexDamaged as IndexDamaged
from kb.errors import KbError as KbError, NoAnswer as NoAnswer, PageNotFound as PageNotFound
from kb.errors import Refused as Refused, SettingsError as SettingsError
from kb.records import Excerpt as Excerpt, Explanation as Explanation, Heading as Heading, Hit as Hit
from kb.records import IndexReport as IndexReport, Note as Note, Page as Page, PageInfo as PageInfo
from kb.records import Record as Record, Repair as Repair, SearchResult as SearchResult, Section as Section
from kb.records import Embed as Embed, Passage as Passage, StalePage as StalePage, Drift as Drift
from kb.system.lock import LockBusy as LockBusy
from kb.index.reader import Reader as Reader
from kb.lookup.context import Context as Context, Excluded as Excluded, Loaded as Loaded
from kb.records import Hint as Hint, Hints as Hints
from kb.lookup.link_graph import LinkedPage as LinkedPage, PageLinks as PageLinks
from kb.lookup.link_graph import UnresolvedLink as UnresolvedLink
from kb.freshness.stale import StaleReport as StaleReport, UnboundPage as UnboundPage
from kb.freshness.stale import UnboundReport as UnboundReport, UnknownPage as UnknownPage
from kb.edits.commit import Commit as Commit
from kb.edits.history import Change as Change, History as History
from kb.edits.new_page import NameTaken as NameTaken
from kb.edits.change import EditResult as EditResult, PageEdit as PageEdit
from kb.edits.batch import EditBatch as EditBatch
from kb.edits.replace import NearMatch as NearMatch, TextNotFound as TextNotFound
from kb.listing.pages import Listing as Listing
from kb.edits.journal import Recovery as Recovery
from kb.moves.results import FieldChange as FieldChange, LinkChange as LinkChange, Move as Move
from kb.moves.results import Mention as Mention, Redirect as Redirect, Restructuring as Restructuring
from kb.lint import Finding as Finding, LintReport as LintReport
from kb.lint.links import Place as Place, WantedPage as WantedPage
from kb.notes.adding import NoteNotSaved as NoteNotSaved, QueuedNote as QueuedNote
from kb.notes.captures import Capture as Capture, Captured as Captured, Captures as Captures
from kb.notes.advice import Conflict as Conflict, NoteAdvice as NoteAdvice, PagePassage as PagePassage
from kb.notes.branch import RemoteUnreachable as RemoteUnreachable
from kb.notes.exchange import Exchange as Exchange, NoteExport as NoteExport
from kb.notes.harvest import Harvested as Harvested, SkippedNote as SkippedNote
from kb.notes.placing import Approval as Approval
from kb.notes.review import Review as Review
from kb.notes.harvest_table import HarvestTable as HarvestTable
from kb.notes.inbox import DamagedNote as DamagedNote, Inbox as Inbox, StrayInbox as StrayInbox
from kb.reports.card import Card as Card
from kb.reports.card_parts import Here as Here, WikiMap as WikiMap
from kb.reports.card_text import CardEntry as CardEntry
from kb.reports.doctor import Check as Check, Diagnosis as Diagnosis
from kb.reports.folder_indexes import FolderIndexes as FolderIndexes
from kb.reports.intake import Intake as Intake, LastIntake as LastIntake
from kb.reports.status import Status as Status
from kb.evaluation.metrics import Rate as Rate, Scores as Scores, Spread as Spread
from kb.evaluation.results import AnswerScores as AnswerScores
from kb.evaluation.results import AddedLookup as AddedLookup, Baseline as Baseline, Comparison as Comparison
from kb.evaluation.results import Coverage as Coverage, Evaluation as Evaluation, Miss as Miss
from kb.evaluation.results import PairedTest as PairedTest, RankChange as RankChange
from kb.evaluation.results import SectionScores as SectionScores, SetReport as SetReport
from kb.usage.report import Detour as Detour, Gap as Gap, PageUse as PageUse, Proposal as Proposal
from kb.usage.report import Usage as Usage
from kb.setup import InitReport as InitReport, SetupReport as SetupReport, Step as Step
from kb.version import __version__ as __version__
from kb.records import Lease as Lease
from kb.notes.leases import LeaseHeld as LeaseHeld
from kb.tables.append import AddedRecord as AddedRecord
from kb.tables.sources import Table as Table
from kb.tables.sql import Rows as Rows
from kb.runs.run import Run as Run
from kb.reports.last_run import LastRun as LastRun
