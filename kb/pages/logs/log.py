"""The one reading of a log: JSON Lines or CSV to its records, and to the lines that are none."""

import json
import re
from collections import ChainMap, Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import orjson

from kb.base.config import Config
from kb.base.encoding import split_lines
from kb.base.files import MIB
from kb.base.names import CSV_LOG_SUFFIXES
from kb.base.phrases import counted
from kb.base.settings import LOG_KEYS
from kb.pages import privacy
from kb.pages.files import content_hash
from kb.pages.front_matter import flat_fields
from kb.pages.key_lines import normal_key
from kb.pages.logs.cells import FORMULA_START
from kb.pages.logs.csv_rows import DELIMITERS, TOP_LINES, find_delimiter, split_rows
from kb.pages.logs.doubt import Doubt
from kb.pages.logs.header import Header, find_header, given_header
from kb.pages.logs.ids import SUPERSEDE, Row, Verdict, Written, judge_csv_repeat, judge_json_repeat, own_id
from kb.pages.logs.totals import without_totals
from kb.pages.scan import is_log_named

MAX_LOG_BYTES = 256 * MIB
_MARKING_KEYS = {*privacy.VISIBILITY_KEYS, "tags", "tag"}
# orjson would round a long id, and refuse the NaN that Python writes.
_JSON = json.JSONDecoder(
    parse_int=lambda digits: int(digits) if len(digits) < 19 or abs(int(digits)) < 2**63 else digits,
    parse_constant=lambda _: None,
)


@dataclass(slots=True)
class Entry:
    line: int
    id: str
    row: Row
    private: bool
    draft: bool


class Log:
    def __init__(self, config: Config, path: str, text: str, lines_before: int = 0) -> None:
        named = (own for name, own in config.settings["logs"].items() if is_log_named(config, path, name))
        self.path, self.settings = path, ChainMap(*named, LOG_KEYS)
        self.is_csv = path.lower().endswith(CSV_LOG_SUFFIXES)
        self.header: list[str] = []
        self.delimiter = "\t" if path.lower().endswith(".tsv") else ","
        self.problems: list[tuple[int, str]] = []  # each with its line
        self.doubts: list[Doubt] = []
        self.entries: dict[str, Entry] = {}  # by id
        self.supersedes: bool | None = self.settings["supersede"]  # None while no id is repeated
        self.guess: Doubt | None = None  # that it does, where another program may have written it
        self._has_lost_marks = False
        lines = split_lines(text)
        self.last_line = lines_before + len(lines)
        if lines_before:  # only the whole log can judge a repeated id, so here it shows as a missing entry
            self.supersedes = True
        rows = dict(self._csv_rows(text, lines) if self.is_csv else self._json_rows(lines, lines_before))
        ids = {line: own_id(row) for line, row in rows.items()}
        if self.supersedes is None:
            self._judge_repeats(rows, ids, lines)
        self._enter(rows, ids)
        self.problems.sort()
        if self.problems and not self.settings["skip_bad_lines"]:
            line, what = self.problems[0]
            cause = f"{what}, so a figure would lack it. Correct it, or leave such lines out"
            self.doubts.append(Doubt(line, cause, "skip_bad_lines = true", may_list=True))

    def _json_rows(self, lines: list[str], lines_before: int) -> Iterator[tuple[int, Row]]:
        for number, line in enumerate(lines, lines_before + 1):
            try:
                if isinstance(row := _JSON.decode(line.lstrip("\ufeff")), dict):
                    orjson.dumps(row)  # which refuses deep nesting
                    yield number, row
                else:
                    self.problems.append((number, "is not a JSON object"))
            except (ValueError, TypeError, RecursionError) as error:
                if line.strip() and not line.startswith("```"):
                    self.problems.append((number, f"is not JSON ({getattr(error, 'msg', error)})"))

    def _read_header(self, text: str, lines: list[str]) -> Header:
        given = self.settings["header"]
        self.delimiter = self.settings["delimiter"] or find_delimiter(text, self.delimiter)
        top = list(islice(split_rows(lines, self.delimiter, None, 0, []), TOP_LINES + max(given or [0])))
        header = given_header(top, given) if given else find_header(top)
        self.header = list(map(_unescaped, header.names))
        # A header that was missed must not take a `private` column with it.
        first_wide = next((row.last_line for row in top if row.filled[1:] and not row.is_comment), 0)
        above = re.split(f'[{DELIMITERS}"#\n]', "\n".join(lines[: max(header.last_line, first_wide)]))
        self._has_lost_marks = bool(_marking(above) - _marking(self.header))
        if len(self.header) == 1 and first_wide and not self.settings["delimiter"]:
            # With one column there is no delimiter, and 3,50 is one cell.
            self.delimiter = min(DELIMITERS, key=text.count)
        return header

    def _csv_rows(self, text: str, lines: list[str]) -> Iterator[tuple[int, Row]]:
        header, has_totals = self._read_header(text, lines), self.settings["totals"]
        rows = list(split_rows(lines, self.delimiter, len(self.header), header.last_line, self.problems))
        rows = [row for row in rows if row.cells not in (header.names, ["```"])]  # joined exports repeat it
        has_marks = bool(_marking(self.header))
        doubt = None
        if has_totals is not False and len(self.header) > 1:
            rows, doubt = without_totals(rows, has_totals)
        self.doubts += filter(None, [header.doubt, doubt])
        for row in rows:
            # A sheet shows the missing cells as empty, but one of them may have said `private`.
            if (count := len(row.cells)) < len(self.header) and (count == 1 or has_marks):
                what = f"is not a row (it has {counted(count, 'cell')}, and the header {len(self.header)})"
                self.problems.append((row.line, what))
            else:
                yield row.line, dict(zip(self.header, map(_unescaped, row.cells), strict=False))

    def _judge_repeats(self, rows: dict[int, Row], ids: dict[int, str | None], lines: list[str]) -> None:
        judge = judge_csv_repeat if self.is_csv else judge_json_repeat
        firsts: dict[str, int] = {}
        verdicts: dict[Verdict, int] = {}  # each with the first line that has it
        for line, id in ids.items():
            if id and (first := firsts.setdefault(id, line)) != line:
                later, earlier = (Written(rows[each], lines[each - 1]) for each in (line, first))
                verdicts.setdefault(judge(later, earlier), line)
        self.supersedes = verdicts.keys() <= {"correction", "likely"} if verdicts else None
        if self.supersedes and "likely" in verdicts:
            self.guess = Doubt(
                verdicts["likely"], "is taken to correct an earlier row with its `id`", SUPERSEDE
            )
        elif not self.supersedes and verdicts.keys() - {"record"}:
            self.doubts.append(Doubt(max(verdicts.values()), "has the `id` of an earlier row", SUPERSEDE))

    def _enter(self, rows: dict[int, Row], ids: dict[int, str | None]) -> None:
        marks = {line: marks_of(row) for line, row in rows.items()}
        last_lines, repeats = {id: line for line, id in ids.items() if id}, Counter[str]()
        for line, row in rows.items():
            if not (id := ids[line]):
                id = content_hash(orjson.dumps(row))
                repeats[id] += 1  # the same thing may have happened twice
                id += f"-{repeats[id]}" if repeats[id] > 1 else ""
            # Whatever else the last row with an id means, it may have been added to hide the others.
            own, last = marks[line], marks[last_lines.get(id, line)]
            while id in self.entries and not self.supersedes:
                id += f"@{line}"
            is_private = own[0] or last[0] or self._has_lost_marks
            self.entries[id] = Entry(line, id, row, is_private, own[1] or last[1])


def _marking(names: list[str]) -> set[str]:
    return _MARKING_KEYS.intersection(map(normal_key, names))


def _unescaped(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA_START.match(cell) else cell


def marks_of(row: Row) -> tuple[bool, bool]:
    """Whether it is private, and whether a draft, as a page with that front matter would be."""
    if not privacy.may_hide(orjson.dumps(row).decode()):
        return False, False
    fields = flat_fields(row)
    return privacy.says_private(fields), privacy.says_draft(fields)
