"""Writing one Tantivy index: make its documents match the files, in commits that a killed run keeps."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import tantivy

from kb.base.config import Config
from kb.base.cores import usable_cores
from kb.base.names import is_log
from kb.index import schema
from kb.index.state import Progress

if TYPE_CHECKING:
    from kb.index.document import Fields
    from kb.index.jobs import Job

_WRITER_MEMORY, _LEAST_MEMORY = 100_000_000, 20_000_000
_PAGES_PER_WORKER = 300  # starting one costs about as much as reading 100 pages
_MAX_WORKERS = 6
_COMMIT_SECONDS = 1.5, 30.0  # at first and at most: each commit leaves a segment to merge


def live_terms(index: tantivy.Index, field: str, prefix: str = "") -> set[str]:
    return {term for term, _ in index.searcher().terms_with_prefix(field, prefix, tantivy.Query.all_query())}


def apply_changes(
    config: Config,
    index: tantivy.Index,
    jobs: list[tuple[str, int]],
    gone: set[str],
    logs: list[str],
    progress: Progress | None,
    merges: bool,
) -> dict[str, int | None]:
    """Delete the versions in `gone` and index each job's file. `logs` are all that the wiki has.

    Returns the stamp that each file had when it was read, or None if it had vanished.
    """
    read: dict[str, int | None] = {path: None for path, _ in jobs}
    # Not `with`: that commits when its body raises, and swallows the commit's errors.
    writer = index.writer(_WRITER_MEMORY if logs or len(jobs) > _PAGES_PER_WORKER else _LEAST_MEMORY, 1)
    try:
        writer.garbage_collect_files()  # what a killed writer left would block every later commit
        for version in gone:
            writer.delete_documents_by_term(schema.VERSION, version)
        for key in live_terms(index, schema.KEYS, schema.IN_LOG).difference(map(schema.log_key, logs)):
            writer.delete_documents_by_term(schema.KEYS, key)
        work: list[Job] = [job for job in jobs if not is_log(job[0])]
        last = [_log_changes(config, index, writer, job, work) for job in jobs if is_log(job[0])]
        started = committed = time.monotonic()
        # A log's own document comes after its records, since it says that they are all there.
        for done, fields in enumerate(chain(_read_all(config, work), last), 1):
            if fields:
                writer.add_document(_document(fields))
                if fields.stamp is not None:
                    read[fields.path] = fields.stamp
            interval = min(max((committed - started) / 2, _COMMIT_SECONDS[0]), _COMMIT_SECONDS[1])
            if time.monotonic() - committed > interval and done < len(work):
                writer.commit()
                committed = time.monotonic()
            if progress:
                progress("indexing", done, len(work) + len(last))
        writer.commit()
        if merges:
            writer.wait_merging_threads()
    finally:
        del (
            writer
        )  # gives up any merge, and frees Tantivy's own lock, even while a traceback holds this frame
    index.reload()
    return read


def merge_segments(index: tantivy.Index) -> None:
    """Tantivy looks for merges after every commit, even an empty one."""
    writer = index.writer(_WRITER_MEMORY, 1)
    writer.commit()
    writer.wait_merging_threads()


def _log_changes(
    config: Config, index: tantivy.Index, writer: tantivy.IndexWriter, job: tuple[str, int], work: list[Job]
) -> Fields | None:
    """Deletes the records that the log no longer has, and adds its new ones to `work`."""
    from kb.index.log_documents import read_log_fields, versions_start

    own, records, is_tail = read_log_fields(config, index, *job)
    held = set() if is_tail else live_terms(index, schema.KEYS, versions_start(job[0]))
    for version in held.difference(record.version for record in records):
        writer.delete_documents_by_term(schema.KEYS, version)
    work += [record for record in records if record.version not in held]
    return own


def _read_all(config: Config, jobs: list[Job]) -> Iterator[Fields | None]:
    count = min(usable_cores(), _MAX_WORKERS, len(jobs) // _PAGES_PER_WORKER)
    if count > 1 and sys.executable:
        from kb.index.workers import read_in_workers

        yield from read_in_workers(config, jobs, count)
    elif jobs:  # the parsers are slow to import, and a deletion needs none
        from kb.index.jobs import do_job

        yield from (do_job(config, job) for job in jobs)


def _document(fields: Fields) -> tantivy.Document:
    document = tantivy.Document()
    if fields.stamp is not None:
        document.add_text(schema.VERSION, schema.version_term(fields.path, fields.stamp))
    for key in fields.keys:
        document.add_text(schema.KEYS, key)
    document.add_bytes(schema.PAGE, fields.page)
    if fields.tokens:
        document.add_text(schema.TEXT, fields.text)
        document.add_text(schema.WORDS, fields.words)
        document.add_unsigned(schema.LENGTH, fields.length)
        document.add_bytes(schema.TOKENS, fields.tokens)
        document.add_unsigned(schema.NEWEST, fields.newest)
        document.add_bytes(schema.PASSAGES, fields.passages)
    return document


def average_length(index: tantivy.Index) -> float:
    """Of the pages, if there are any: records are short, and would make every page seem long."""
    request = {"length": {"avg": {"field": schema.LENGTH}}}
    for key in (schema.IS_PAGE, schema.IS_RECORD):
        having = tantivy.Query.term_query(index.schema, schema.KEYS, key)
        if length := index.searcher().aggregate(having, request)["length"]["value"]:
            return float(length)
    return 1.0
