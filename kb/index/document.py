"""One file to the plain values of its index document."""

import os
import re
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kb.base.cached import pack
from kb.base.config import Config
from kb.base.credentials import redacted
from kb.base.encoding import decode, detect_encoding, is_utf8, well_formed
from kb.base.files import LfsPointer, is_settled, read_start
from kb.base.languages import COMPOUNDING
from kb.base.names import bare_name, caseless, folders_above, is_log, log_name, without_suffix
from kb.base.tokens import Tokenizer, token_code, tokenizer_for
from kb.index import schema
from kb.index.language import page_language
from kb.index.passages import stored_passages
from kb.index.schema import UNSETTLED
from kb.index.wording import entity_names, searchable, without_destinations
from kb.pages.copies import is_copy
from kb.pages.files import MAX_PAGE_BYTES
from kb.pages.markdown import blanked, plain_text
from kb.pages.parse import SUMMARY_KEYS, TITLE_KEYS, ParsedPage, opening_quote, parse_page
from kb.pages.pieces import IN_HEADLINE
from kb.pages.redirects import parse_redirects
from kb.pages.scan import REDIRECTS_FILE, stamp_of
from kb.pages.unshown import without_data
from kb.results import Page

if TYPE_CHECKING:
    from kb.pages.logs.log import Entry

_LOG_LABELS = "changelog clipping daily journal log raw source transcript".split()
_MAX_DISTINCT_BYTES = 2_000_000
_SHORTEST_COMPOUND = 7
_KEY = re.compile(r"^[ \t]{0,40}[\w-]{1,64}[ \t]{0,8}[:=]", re.MULTILINE)
# In a comment at the top. Some tools mark only a section, such as a table of contents.
_SAYS_GENERATED = re.compile(
    rb"^(?:\xef\xbb\xbf)?(?:<!--|\{/\*|\.\. |% |\[//\]: #)"
    rb"(?![^>]*?\b(?:section|start|begin|toc|block)\b)[^>]*?"
    rb"(?:@generated|\bauto(?:matically)?[ -]?generated|\bgenerated\b[^>]*?\bnot (?:edit|modify)"
    rb"|\bnot (?:edit|modify)\b[^>]*?\bgenerated|\b(?:file|page|document) (?:is|was) generated)",
    re.IGNORECASE | re.MULTILINE,
)
_LIST_MARK = re.compile(r"[\s|*+#>_\d.)-]*!?\[")


@dataclass(slots=True)
class RecordJob:
    log: Page
    entry: "Entry"
    version: str  # its key, which changes whenever its document would


@dataclass(slots=True)
class Fields:
    path: str
    stamp: int | None  # None for a record, which is no file
    keys: list[str]
    text: str = ""
    words: str = ""
    length: int = 0
    page: bytes = b""
    tokens: bytes = b""
    passages: bytes = b""
    newest: int = 0


def read_fields(config: Config, path: str, stamp: int) -> Fields | None:
    """None if the file has vanished. `stamp` is the walk's, used if the file cannot be read."""
    data, failure, oversize = b"", None, False
    try:
        data, status, stamp = read_settled(config.file(path), MAX_PAGE_BYTES)
        oversize = status.st_size > MAX_PAGE_BYTES
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        failure = f"cannot be read: {error.strerror}"
        if not isinstance(error, PermissionError | LfsPointer) and os.path.isfile(config.file(path)):
            stamp = UNSETTLED  # a passing fault: try again next time
    if path == REDIRECTS_FILE:
        pairs, problems = ([], [failure]) if failure else parse_redirects(decode(data))
        keys = [schema.IS_REDIRECTS, *(schema.retired_key(old) for old, _ in pairs)]
        return Fields(path, stamp, keys, page=pack((pairs, problems)))
    if config.is_checkout and _SAYS_GENERATED.search(data[:600]):
        return Fields(path, stamp, [schema.LEFT_OUT + schema.exact_term(path)])
    encoding = detect_encoding(data)
    # No key gets into the index, so nothing that is printed from it can hold one.
    parsed = parse_page(config, path, redacted(decode(data, encoding)), oversize=oversize)
    parsed.page.encoding = encoding
    parsed.page.copy = is_copy(config, path, parsed.text)
    if failure:
        parsed.page.problems.append(("unreadable", failure))
        parsed.page.private = True  # it may say so
    elif stamp != UNSETTLED:
        stamp = schema.page_stamp(config, parsed.page, status)
    fields = page_fields(config, parsed, stamp)
    if not (is_utf8(data) or oversize):  # the limit may fall inside a character
        fields.keys.append(schema.NOT_UTF8)
    return fields


def read_settled(file: str, limit: int) -> tuple[bytes, os.stat_result, int]:
    for _ in range(2):
        now = time.time_ns()
        data, status = read_start(file, limit)
        if is_settled(status, now):
            return data, status, stamp_of(status)
        if status.st_ctime_ns % 10**9 == 0:  # too long to wait for
            break
        time.sleep(0.015)
    return data, status, UNSETTLED


def page_fields(config: Config, parsed: ParsedPage, stamp: int | None) -> Fields:
    page, matter = parsed.page, parsed.matter
    tokenizer = tokenizer_for(page_language(config.settings["language"], parsed))
    if (length := _affordable_length(parsed.readable)) < len(parsed.readable):
        page.problems.append(("limit", "has over 2 MB of distinct words: only its start is searched"))
    body, destinations = without_destinations(parsed.readable[:length])
    names = list(dict.fromkeys([page.title, page.slug, *page.aliases, *matter.values("linktitle")]))
    folder = page.path.rpartition("/")[0].replace("/", " ")
    if page.log:  # an id says nothing of a subject, and a log's name no more than a folder's
        names, folder = [matter.first(*TITLE_KEYS) or ""], log_name(page.log)
    described = plain_text(matter.first(*SUMMARY_KEYS) or "")
    summary = page.summary if described.startswith(page.summary[:40]) else f"{page.summary} {described}"
    tags = " ".join([*page.tags, page.type or "", *matter.values("keywords", "categories")])
    own_keys = [key for key in matter.fields if key not in IN_HEADLINE and matter.values(key)]
    uncommented = blanked(parsed.text[: matter.stop], matter.comments(parsed.text))
    written = _KEY.sub("", without_data(uncommented[matter.start :][:8192]))
    extra = " ".join([page.slug if page.log else written, *dict.fromkeys(destinations)])
    extra += "".join(entity_names(parsed.shown)).replace("&", " ")
    stems: list[str] = []
    words: list[str] = []

    def codes(text: str, repeats: int = 1, is_vocabulary: bool = True) -> str:
        """Tantivy has no BM25F, but repeating tokens in its one field weighs them in much the same way."""
        analysed = tokenizer.analyse(searchable(text))
        stems.append(analysed[0] * repeats)
        if is_vocabulary:
            words.append(analysed[2])
        return analysed[1]

    def marked_codes(mark: str, text: str) -> str:
        marked = [mark + stem for stem in tokenizer.stems(text).split()]
        stems.append(" ".join([*marked, ""]))
        return "".join(map(token_code, marked))

    name_codes = list(dict.fromkeys(map(codes, names)))
    name_stems = list(dict.fromkeys("".join(stems).split()))
    has_own_summary = bool(described) or bool(opening_quote(parsed.blocks))
    initials = [] if page.log else _initials(page.title, tokenizer)
    passages, days = stored_passages(parsed, length, tokenizer)
    own_days = schema.day_tokens(page.date) if page.date else []
    stored = schema.PageTokens(
        path=page.path,
        names=[*name_codes, *map(token_code, own_days)],
        folder=codes(folder, 2),
        summary=codes(summary, 1 if has_own_summary else 0),
        tags=codes(tags) + "".join(map(token_code, initials)),
        extra=codes(extra, is_vocabulary=False) + marked_codes(schema.FIELD_KEY, " ".join(own_keys[:100])),
        headings=codes(" ".join(heading for _, heading, _ in page.outline)),
        body=codes(body) + marked_codes(schema.COMMENT, _comments(parsed)),
        listing=_listing(parsed),
        has_own_summary=has_own_summary,
        is_log_like=_is_log_like(page),
        days="".join(map(token_code, days)),
        is_copy=page.copy,
        is_outdated=page.outdated,
    )
    name_stems += own_days
    front = [schema.FRONT + stem for stem in name_stems * 2 + tokenizer.stems(summary).split()]
    text = "".join(stems) + " ".join(name_stems + initials + days + front)
    packed = pack(vars(page)), pack(vars(stored)), pack(vars(passages)), max(passages.days, default=0)
    keys, vocabulary = [*page_keys(page), schema.LANGUAGE + tokenizer.language], "".join(words)
    if tokenizer.language in COMPOUNDING:
        compounds = {
            tokenizer.stem(word) for word in set(vocabulary.split()) if len(word) >= _SHORTEST_COMPOUND
        }
        vocabulary += " ".join(f"{schema.STARTS}{stem} {schema.ENDS}{stem[::-1]}" for stem in compounds)
    return Fields(page.path, stamp, keys, text, vocabulary, len(stored.body), *packed)


def _comments(parsed: ParsedPage) -> str:
    body = parsed.body
    comments = [body[start:end] for start, end in parsed.unshown]
    comments += [parsed.text[start:end] for start, end in parsed.matter.comments(parsed.text)]
    return without_data(" ".join(comments))[: _MAX_DISTINCT_BYTES // 4]


def _is_log_like(page: Page) -> bool:
    labels = [page.type or "", *without_suffix(page.path).split("/")]
    is_labelled = any(label.lower().removesuffix("s") in _LOG_LABELS for label in labels)
    return is_labelled or page.source or bool(page.day or page.log) or "ingested" in page.fields


def _initials(title: str, tokenizer: Tokenizer) -> list[str]:
    words = [word for word in caseless(title).replace("-", " ").split() if word[0].isalpha()]
    telling = [word for word in words if not tokenizer.is_stop_word(word)]
    forms = {"".join(word[0] for word in each) for each in (words, telling)}
    return [schema.INITIALS + form for form in sorted(forms) if 2 <= len(form) <= 6]


def _affordable_length(text: str) -> int:
    """Tokenizing costs time and memory for each new chunk, and next to nothing for a repeated one."""
    if len(text) * 4 <= _MAX_DISTINCT_BYTES:
        return len(text)
    seen: set[str] = set()
    size = 0
    for start in range(0, len(text), 50_000):
        chunks = text[start : start + 50_000].split()
        new = set(chunks) - seen
        seen |= new
        # A piece with no space in it is part of one long chunk, which is new however it repeats.
        size += len("".join(new).encode("utf-8", "replace")) if len(chunks) != 1 else 100_000
        if size > _MAX_DISTINCT_BYTES:
            return start
    return len(text)


def _listing(parsed: ParsedPage) -> float:
    if parsed.page.generated:
        return 1.0
    shown = (link for link in parsed.links if link.style in ("wiki", "markdown") and not link.embed)
    linking = {number for link in shown if (number := link.line - parsed.page.body_line) >= 0}
    if len(linking) < 5:
        return 0.0
    lines = parsed.body.split("\n")
    entries = sum(len(lines[number]) for number in linking if _LIST_MARK.match(lines[number][:40]))
    return entries / len(parsed.body)


def page_keys(page: Page) -> list[str]:
    if page.log:
        keys = {schema.IS_RECORD, schema.log_key(page.log), schema.name_key("record", page.slug)}
    elif is_log(page.path):
        keys = {schema.IS_LOG, schema.log_key(page.path)}
    else:
        keys = {schema.IS_PAGE, "id:" + schema.exact_term(page.path)}
        keys.update(schema.name_key(kind, name) for kind, name in schema.page_names(page) if name)
    keys.update(schema.link_key(target) for _, target, _, _ in page.links if target and not page.generated)
    keys.update(
        schema.name_key("tag", tag) for nested in page.tags for tag in (nested, *folders_above(nested))
    )
    keys.update("supersedes:" + schema.link_key(bare_name(name)) for name in page.supersedes)
    if page.type:
        keys.add(schema.name_key("type", page.type))
    flags = {
        schema.IS_PRIVATE: page.private,
        schema.IS_DRAFT: page.draft,
        schema.IS_COPY: page.copy,
        schema.IS_SOURCE: page.source,
        schema.IS_DIGEST: page.generated and (page.links or page.fields.get("generated") == ["kb"]),
        schema.IS_UNREADABLE: "unreadable" in dict(page.problems),
        schema.SUPERSEDES_ANY: page.supersedes,
        schema.HAS_PROBLEM: page.problems,
    }
    keys.update(key for key, holds in flags.items() if holds)
    keys.update(
        kind + day for kind, day in zip((schema.OPENS, schema.EXPIRES), page.public_days, strict=True) if day
    )
    keys.update(well_formed(f"{schema.HIDES}{key} {glob}") for key, glob in page.hides)
    keys.update(schema.SETS + key for key in page.overrules)
    for path in (page.log or page.path, page.real):
        keys.update(map(schema.folder_key, folders_above(path)))
    keys.update("real:" + schema.exact_term(folder) for folder in folders_above(page.real))
    if not page.real.startswith("/"):
        keys.add("real:.")
    return list(keys)
