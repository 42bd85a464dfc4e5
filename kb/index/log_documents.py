"""A log's index documents: one for the file, and one for each record, which is searched as a short page."""

import os
from collections.abc import Iterator
from typing import Any

import orjson
import tantivy

from kb.base.cached import pack, unpack
from kb.base.config import Config
from kb.base.credentials import redacted
from kb.base.encoding import decode
from kb.base.escape import single_line
from kb.base.files import MIB
from kb.base.names import is_database, log_name
from kb.base.phrases import clip
from kb.index import schema
from kb.index.document import Fields, RecordJob, page_fields, page_keys, read_settled
from kb.pages.dates import day_or_none
from kb.pages.files import content_hash
from kb.pages.front_matter import FrontMatter, flat_fields
from kb.pages.logs.log import MAX_LOG_BYTES, Log
from kb.pages.logs.tail import mark_of, read_tail
from kb.pages.parse import TITLE_KEYS, WRITTEN_KEYS, ParsedPage, real_path, split_tags
from kb.pages.privacy import in_drafts_folder, under_private_glob
from kb.results import Page

_DATE_KEYS = (*WRITTEN_KEYS, "timestamp", "time", "ts")
_LISTS = "aliases retired tags repos urls outline links problems".split()
_MOST_PROBLEMS = 100
_LONGEST_KEY = 10_000  # Tantivy leaves out those over 64 KiB


def versions_start(path: str) -> str:
    return f"{schema.RECORD_VERSION}{schema.exact_term(path)}\0"


def read_log_fields(
    config: Config, index: tantivy.Index, path: str, stamp: int
) -> tuple[Fields | None, list[RecordJob], bool]:
    """The file's own document, or None if it has vanished, and a job for each of its records.

    The flag says that these are only the records after those that the index holds.
    """
    real, file = real_path(config, path), config.file(path)
    page = _page(path, real, log_name(path), under_private_glob(config, path, real))
    log, tail, mark = Log(config, path, ""), None, None
    page.draft = in_drafts_folder(config, path)
    try:
        data, status, stamp = read_settled(file, 0 if is_database(path) else MAX_LOG_BYTES)
        stamp = stamp and schema.page_stamp(config, page, status)
        if data and status.st_size > MAX_LOG_BYTES:
            page.problems.append(
                ("limit", f"is over {MAX_LOG_BYTES // MIB} MiB, so it is not read. Split it")
            )
        else:
            tail = _unindexed_tail(config, index, page, data)
            log = tail or Log(config, path, decode(data))
            mark = mark_of(log, data)
    except (FileNotFoundError, NotADirectoryError):
        return None, [], False
    except OSError as error:
        page.problems.append(("unreadable", f"cannot be read: {error.strerror}"))
    page.problems += [("record", f"line {line} {what}") for line, what in log.problems[:_MOST_PROBLEMS]]
    start, place = versions_start(path), os.fsencode(real)
    jobs = [
        RecordJob(page, entry, start + content_hash(place + orjson.dumps(entry), 12))
        for entry in log.entries.values()
    ]
    keys = page_keys(page)
    if mark:  # in the log's own document, which is only there while all the records up to the mark are
        keys.append(_mark_start(page) + orjson.dumps(mark).decode())
    return Fields(path, stamp, keys, page=pack(vars(page))), jobs, bool(tail)


def _mark_start(page: Page) -> str:
    return f"{versions_start(page.path)}read {schema.exact_term(page.real)}\0"


def _unindexed_tail(config: Config, index: tantivy.Index, page: Page, data: bytes) -> Log | None:
    """With a tail, `page` gets the problems of the lines before it."""
    searcher, start = index.searcher(), _mark_start(page)

    def having(*keys: str) -> tantivy.Query:
        return tantivy.Query.term_set_query(index.schema, schema.KEYS, list(keys))

    def has_any(ids: set[str]) -> bool:
        keys = [schema.name_key("record", id) for id in ids]
        both = [(tantivy.Occur.Must, having(*each)) for each in (keys, [schema.log_key(page.path)])]
        found = searcher.search(tantivy.Query.boolean_query(both), 1).hits
        return bool(found) or any(len(key) > _LONGEST_KEY for key in keys)

    for key, _ in searcher.terms_with_prefix(schema.KEYS, start, tantivy.Query.all_query()):
        if tail := read_tail(config, page.path, data, orjson.loads(key.removeprefix(start)), has_any):
            _, address = searcher.search(having(key), 1).hits[0]
            page.problems += unpack(searcher.doc(address)[schema.PAGE][0])["problems"]
            return tail
    return None


def record_fields(config: Config, job: RecordJob) -> Fields:
    log, id, row = job.log, job.entry.id, job.entry.row
    matter = FrontMatter({key: list(map(redacted, values)) for key, values in flat_fields(row).items()})
    title = clip(single_line(matter.first(*TITLE_KEYS) or ""), 500)
    page = _page(f"{log.path}#{id}", log.real, id, log.private or job.entry.private)
    page.log, page.record, page.body_line = log.path, orjson.dumps(row).decode(), job.entry.line
    page.title, page.type, page.draft = title or f"{log.slug}#{id}", "record", log.draft or job.entry.draft
    page.tags = [tag for value in matter.values("tags", "tag") for tag in split_tags(value)]
    dates = {key: day for key in _DATE_KEYS if (day := day_or_none(matter.first(key) or ""))}
    page.date = next(iter(dates.values()), None)
    shown_apart = ("id", "private", *list(dates)[:1])
    texts = {key: _text(value) for key, value in row.items() if key.lower() not in shown_apart}
    text = single_line(redacted("; ".join(f"{key}: {text}" for key, text in texts.items() if text)))
    page.summary = clip(text, 400)
    parsed = ParsedPage(page, text, FrontMatter({"title": [title]}), [], [], [], text, text)
    fields = page_fields(config, parsed, None)
    fields.keys.append(job.version)
    return fields


def _text(value: Any) -> str:
    return ", ".join(_texts(value))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (f"{key} {text}" for key, item in value.items() if (text := _text(item)))
    elif isinstance(value, list):
        yield from filter(None, map(_text, value))
    elif value is not None:
        yield value if isinstance(value, str) else orjson.dumps(value).decode()


def _page(path: str, real: str, slug: str, private: bool) -> Page:
    lists: dict[str, Any] = {name: [] for name in _LISTS}
    unset: dict[str, Any] = dict.fromkeys(("type", "status", "updated", "review_every"))
    names: dict[str, Any] = {"path": path, "real": real, "slug": slug, "title": slug, "summary": ""}
    return Page(**names, **lists, **unset, private=private, pinned=False, generated=False, body_line=1)
