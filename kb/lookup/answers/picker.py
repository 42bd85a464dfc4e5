"""Spending an answer's bytes on the sentences most likely to hold it."""

from kb.index.schema import day_number, day_text
from kb.lookup.answers import HEADING_BYTES
from kb.lookup.answers.evidence import Evidence
from kb.lookup.answers.reading import Reading
from kb.records import CODE, ROW, Passage
from kb.text.wording import clip, clip_around

_GLIMPSE_BYTES = 100  # for a hit that wins no sentence
_MOST_WEIGHED = 30
_MOST_IF_UNSURE = 3  # sentences of a page
_WORTH_SHOWING = 0.002  # as a chance of holding the answer
_OVERHEAD = 40  # bytes added to a sentence's size when it is weighed, lest scraps win
_LINE_BYTES = 9  # the indent and the line's number
_DATE_BYTES = 13


def size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))


class Picker:
    """Remembers what it has picked, so that no hit repeats an earlier one."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._seen: list[set[str]] = []

    def pick(self, pages: list[Evidence], room: int, is_unsure: bool) -> list[list[Passage]]:
        """For each page its passages, the best first. Together they print in about `room` bytes."""
        odds = sorted(self._reading.odds(pages), key=lambda each: -each[0])
        chances: dict[Evidence, dict[int, float]] = {page: {} for page in pages}
        for place, (chance, page, number) in enumerate(odds):
            most = _MOST_IF_UNSURE if is_unsure or not page.own else _MOST_WEIGHED
            is_likely = place < _MOST_WEIGHED and chance >= _WORTH_SHOWING and len(chances[page]) < most
            if is_likely or not chances[page]:
                chances[page][number] = chance
        offers = [
            (chance / (size_of(page.texts[number]) + _OVERHEAD), page, number)
            for page in pages
            for number, chance in chances[page].items()
            if _says_something(page, number) and self._is_new(page.texts[number])
        ]
        firsts = {page: number for _, page, number in reversed(offers)}
        picked: dict[Evidence, set[int]] = {page: set() for page in pages}
        kept_back = {
            page: min(self._cost(page, {n}, set()), _GLIMPSE_BYTES + 30) for page, n in firsts.items()
        }
        room -= sum(kept_back.values())
        for _, page, number in offers[:1] + sorted(offers[1:], key=lambda offer: -offer[0]):
            wanted = {firsts[page], number, *self._header_row(page, number)} - picked[page]
            cost = self._cost(page, wanted, picked[page]) - kept_back[page]
            if cost <= room and (chances[page][number] >= _WORTH_SHOWING or cost <= 0):
                room, kept_back[page] = room - cost, 0
                picked[page] |= wanted
        return [
            self._passages(page, picked[page], chances[page]) or self._glimpse(page, firsts.get(page))
            for page in pages
        ]

    def _is_new(self, text: str) -> bool:
        words = set(text.lower().split())
        if any(words <= earlier for earlier in self._seen if len(words) > 3 or len(earlier) == len(words)):
            return False
        self._seen.append(words)
        return True

    @staticmethod
    def _header_row(page: Evidence, number: int) -> list[int]:
        kinds, lead = page.sentences.kinds, page.sentences.leads[number]
        return [lead] if kinds[number].upper() == ROW and lead >= 0 and kinds[lead] == ROW else []

    @staticmethod
    def _cost(page: Evidence, wanted: set[int], picked: set[int]) -> int:
        cost, kinds, days = 0, page.sentences.kinds, page.sentences.days
        dated = {days[number] for number in picked} | {day_number(page.page.day)}
        headings = {page.heading_of(number) for number in picked}
        for number in wanted:
            cost += size_of(page.texts[number]) + (6 if kinds[number].upper() == CODE else 1)
            if not (kinds[number].islower() and (number - 1 in picked or number - 1 in wanted)):
                cost += _LINE_BYTES
            cost += _DATE_BYTES * (days[number] not in dated)
            dated.add(days[number])
            if (heading := page.heading_of(number)) and heading not in headings:
                cost += min(size_of(heading), HEADING_BYTES) + 4
                headings.add(heading)
        return cost

    def _passages(self, page: Evidence, picked: set[int], chances: dict[int, float]) -> list[Passage]:
        sentences = page.sentences
        runs: list[list[int]] = []
        for number in sorted(picked):
            is_next = (
                runs and runs[-1][-1] == number - 1 and sentences.days[number] == sentences.days[number - 1]
            )
            if is_next and (
                sentences.kinds[number].islower() or sentences.kinds[number - 1 : number + 1] == ROW * 2
            ):
                runs[-1].append(number)
            else:
                runs.append([number])
        runs.sort(key=lambda run: -max([chances.get(number, 0.0) for number in run]))
        runs[1:] = sorted(runs[1:], key=lambda run: (-sentences.days[run[0]], run))
        return [passage(page, run[0], _joined(page, run)) for run in runs]

    def _glimpse(self, page: Evidence, number: int | None) -> list[Passage]:
        if number is None:
            return []
        stems = [term.stem for term in self._reading.coverage.terms]
        room = _GLIMPSE_BYTES - min(size_of(page.heading_of(number) or ""), HEADING_BYTES) // 2
        return [passage(page, number, clip_around(page.texts[number].strip(), stems, room))]


def _says_something(page: Evidence, number: int) -> bool:
    """Not the title again, nor a tag such as "(draft)" at a paragraph's end."""
    text = page.texts[number]
    is_tag = text[0] == "(" and text[-1] == ")" and len(page.codes[number]) < 3 and number not in page.own
    return text != page.page.title and not is_tag


def _joined(page: Evidence, run: list[int]) -> str:
    kinds, lines, text = page.sentences.kinds, page.sentences.lines, page.texts[run[0]]
    for number in run[1:]:
        is_own_line = kinds[number].upper() in (CODE, ROW) and lines[number] != lines[number - 1]
        text += ("\n" if is_own_line else "" if text[-1] in "。！？，" else " ") + page.texts[number]
    return text


def passage(page: Evidence, number: int, text: str) -> Passage:
    date, heading = day_text(page.sentences.days[number]), page.heading_of(number)
    return Passage(
        text=text, line=page.sentences.lines[number], date=date, heading=heading and clip(heading, 200)
    )
