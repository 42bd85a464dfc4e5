"""The rows of a CSV file that sum up its records, or remark on them."""

import re
from collections import Counter
from math import isclose

from kb.pages.logs.cells import is_value, read_number
from kb.pages.logs.csv_rows import Cells
from kb.pages.logs.doubt import Doubt

_WORDS = (
    r"(?:grand |sub-? ?)?totals?|total (?:général|general|geral)|sous-total|totale|totaal|sum|suma|summa"
    r"|(?:gesamt|zwischen|end)?summe|(?:ins)?gesamt(?:ergebnis|betrag)?|итого|всего|合計|合计|总计|小計|합계"
    r"|somme|average|mean|avg|durchschnitt|mittelwert"
    r"|(?:opening|closing|beginning|ending) balance|(?:anfangs|end)saldo|(?:alter |neuer )?kontostand"
)
_LABEL = re.compile(rf"\W*(?:{_WORDS})(?: ?\(.*\))?\W*", re.IGNORECASE)
_IN_LABEL = re.compile(rf"\b(?:{_WORDS})\b", re.IGNORECASE)  # Total 2026, or Food total
_REMARK = re.compile(r"[*©#]|(?:source|notes?|quelle|stand):|(?:generated|exported|printed|erstellt) ", re.I)


class _Sums:
    """Of each column under each decimal mark: over all records, and since the last total."""

    def __init__(self) -> None:
        self.all, self.recent = Counter[tuple[int, str]](), Counter[tuple[int, str]]()
        self.count = self.recent_count = 0

    def catch_up(self, records: list[Cells]) -> None:
        for row in records[self.count :]:
            numbers = _numbers(row)
            self.all.update(numbers)
            self.recent.update(numbers)
            self.count, self.recent_count = self.count + 1, self.recent_count + 1

    def start_group(self) -> None:
        self.recent.clear()
        self.recent_count = 0

    def matches(self, row: Cells) -> dict[int, bool]:
        """By place, for each number but zero: whether it is one of the sums, give or take rounding."""
        found: dict[int, bool] = {}
        for key, value in _numbers(row).items():
            if value:
                is_sum = any(isclose(value, sums[key], abs_tol=0.011) for sums in (self.all, self.recent))
                found[key[0]] = found.get(key[0], False) or is_sum
        return found


def _numbers(row: Cells) -> dict[tuple[int, str], float]:
    numbers = {place: number for place in row.filled if (number := read_number(row.at(place)))}
    return {(place, mark): value for place, each in numbers.items() for mark, value in each.readings.items()}


def without_totals(rows: list[Cells], has_totals: bool | None) -> tuple[list[Cells], Doubt | None]:
    """A label alone proves nothing, since a record may be called Total. `has_totals` is the user's word."""
    records: list[Cells] = []
    sums, doubt, follows_total, all_have_labels = _Sums(), None, False, True
    for row in rows:
        if _is_remark(row, follows_total):
            continue
        is_total: bool | None = False
        if _IN_LABEL.search(" ".join(row.cells)) or (all_have_labels and not row.at(0)):
            sums.catch_up(records)
            is_total = _is_total(row, sums, records[-5:], follows_total)
        if is_total is None and not (has_totals or doubt):
            setting = "totals = true to leave such rows out, or totals = false to keep every row"
            doubt = Doubt(row.line, "may be a total or a record", setting)
        if follows_total := bool(has_totals if is_total is None else is_total):
            sums.start_group()
        else:
            records.append(row)
            all_have_labels = all_have_labels and bool(row.at(0))
    return records, doubt


def _is_remark(row: Cells, follows_total: bool) -> bool:
    is_apart = row.follows_gap or follows_total
    if len(row.cells) == 1:
        return is_apart or row.is_comment
    is_sentence = follows_total and len(row.cells[0].split()) > 2
    return is_apart and row.filled == [0] and (is_sentence or bool(_REMARK.match(row.cells[0])))


def _is_total(row: Cells, sums: _Sums, above: list[Cells], follows_total: bool) -> bool | None:
    """None where it may be either."""
    words = [place for place in row.filled if not is_value(row.at(place))]
    matches, is_apart = sums.matches(row), row.follows_gap or follows_total
    adds_up = bool(matches) and all(matches.values()) and sums.count > 1
    # One small number may be a sum by chance.
    is_proven = adds_up and (is_apart or len(matches) > 1 or len(row.at(min(matches))) > 2)
    if not words:
        return adds_up and len(matches) == len(row.filled) and (is_proven or None)
    label = row.at(words[0])
    if words[0] != row.filled[0]:  # after a date, say, it is a payee or a kind of record
        return None if adds_up and len(words) == 1 and _LABEL.fullmatch(label) else False
    is_out_of_place = len(above) > 1 and all(is_value(other.at(words[0])) for other in above)
    if _LABEL.fullmatch(label):
        has_formula = any(row.at(place).startswith(("=", "#")) for place in words[1:])
        is_sure = any(matches.values()) or is_out_of_place or is_apart or has_formula
        return is_sure or (None if matches else False)
    if _IN_LABEL.search(label):
        return is_proven or is_out_of_place or (None if any(matches.values()) else False)
    return False
