"""Writing one Tantivy index: make its documents match the files, in commits that a killed run keeps."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import tantivy

from kb.config import Config
from kb.index import schema
from kb.index.state import Progress
from kb.system.cores import usable_cores

if TYPE_CHECKING:
    from kb.index.document import Fields

_WRITER_MEMORY = 100_000_000
_PAGES_PER_WORKER = 300  # starting one costs about as much as reading 100 pages
_MAX_WORKERS = 6
_COMMIT_SECONDS = 1.5, 30.0  # at first and at most: each commit leaves a segment to merge


def create_index(index_dir: str) -> tantivy.Index:
    os.mkdir(index_dir, 0o700)
    return tantivy.Index(schema.build_schema(), path=index_dir)


def indexed_versions(index: tantivy.Index) -> set[str]:
    live = index.searcher().terms_with_prefix(schema.VERSION, "", tantivy.Query.all_query())
    return {term for term, _ in live}


def apply_changes(
    config: Config,
    index: tantivy.Index,
    jobs: list[tuple[str, int]],
    gone: set[str],
    progress: Progress | None,
) -> dict[str, int | None]:
    """Delete the versions in `gone` and index each job's file.

    Returns the stamp that each file had when it was read, or None if it had vanished.
    """
    read: dict[str, int | None] = {path: None for path, _ in jobs}
    # Not `with`: that commits when its body raises, and swallows the commit's errors.
    writer = index.writer(_WRITER_MEMORY, 1)
    try:
        writer.garbage_collect_files()  # what a killed writer left would block every later commit
        for version in gone:
            writer.delete_documents_by_term(schema.VERSION, version)
        started = committed = time.monotonic()
        for done, fields in enumerate(_read_all(config, jobs), 1):
            if fields:
                writer.add_document(_document(fields))
                read[fields.path] = fields.stamp
            interval = min(max((committed - started) / 2, _COMMIT_SECONDS[0]), _COMMIT_SECONDS[1])
            if time.monotonic() - committed > interval and done < len(jobs):
                writer.commit()
                committed = time.monotonic()
            if progress:
                progress("indexing", done, len(jobs))
        writer.commit()
        writer.wait_merging_threads()
    finally:
        del writer  # frees Tantivy's own lock, even while a traceback holds this frame
    index.reload()
    return read


def _read_all(config: Config, jobs: list[tuple[str, int]]) -> Iterator[Fields | None]:
    count = min(usable_cores(), _MAX_WORKERS, len(jobs) // _PAGES_PER_WORKER)
    if count > 1 and sys.executable:
        from kb.index.workers import read_in_workers

        yield from read_in_workers(config, jobs, count)
    elif jobs:  # the parsers are slow to import, and a deletion needs none
        from kb.index.document import read_fields

        yield from (read_fields(config, *job) for job in jobs)


def _document(fields: Fields) -> tantivy.Document:
    document = tantivy.Document()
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
        document.add_bytes(schema.SENTENCES, fields.sentences)
    return document


def average_length(index: tantivy.Index) -> float:
    request = {"length": {"avg": {"field": schema.LENGTH}}}
    return index.searcher().aggregate(tantivy.Query.all_query(), request)["length"]["value"] or 1.0
