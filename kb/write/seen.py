"""Refusing a write that would undo what its caller has not seen: another's change, or lines past a cut."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from kb.base.config import Config
from kb.base.names import fold
from kb.base.phrases import shell_word
from kb.base.readings import Entry, Readings, checksum
from kb.errors import Refused
from kb.write.page_file import PageFile

_PLACES_NAMED = 5


class Seen:
    """What one caller knows of one page. Only of one that has opened it with `kb get` is that known."""

    def __init__(self, config: Config, readings: Readings, keys: list[int]) -> None:
        self._config, self._readings, self._keys = config, readings, keys
        self._entries, self._is_one_agent = readings.of(config, keys)
        self._saved = len(self._entries)

    def add_edit(self, action: str, section: str | None, was: PageFile, now: PageFile) -> None:
        if self._saved and now.data != was.data:
            added = list((_counted(_checksums(now.text)) - _counted(_checksums(was.text))).elements())
            entry = {
                "action": action,
                "part": _part(section),
                "was": was.hash,
                "hash": now.hash,
                "lines": added,
            }
            self._entries = [*self._entries, entry]

    def save(self) -> None:
        for entry in self._entries[self._saved :]:
            self._readings.add(self._config, self._keys, **entry)

    def check(self, was: PageFile, now: str, span: range, section: str | None, is_sure: bool) -> None:
        """`span` has the numbers of the lines that are written over.

        With `is_sure`, the caller knows of all the edits that were made by its name.
        """
        if not self._saved:
            return
        write = _Write(was.text, now, span)
        # A text that keeps next to nothing is no old reading written back, so it may drop one's own edits.
        kept = (write.replaced & write.after).total()
        is_afresh = kept <= 1 and (self._is_one_agent or self._readings.is_nobody)
        entries, versions = self._known_entries(section, is_sure or is_afresh)
        seen = _lines_of(entries)
        if not (seen and versions) or (len(span) < len(write.before) and not write.replaced & seen):
            return  # it has read only another part, so this is no writing back
        within = f"--section {shell_word(section)} " if section else ""
        way = f"`kb get {shell_word(was.path)} {within}--full`, or change one piece with `kb page replace`"
        # Its text comes from the version of which it has seen most of this part.
        shares = {version: (write.replaced & Counter(lines)).total() for version, lines in versions.items()}
        basis = max(reversed(shares), key=shares.__getitem__)
        if shares.get(was.hash, -1) < shares[basis] and (harm := write.harm(seen, versions[basis])):
            by_name = {line for each in self._entries if each["action"] != "get" for line in each["lines"]}
            lost = write.lost(seen)
            how = ", by an edit under your name" if lost and lost.keys() <= by_name else ""
            raise Refused(
                "changed",
                f"{was.path} has changed since you read it{how}, and this would {harm}. "
                f"Redo the edit on {way}",
            )
        if lost := write.lost_past_a_cut(entries):
            raise Refused(
                "shrink",
                f"this would drop {write.places(lost)} of {was.path}, which `kb get` had left out. "
                f"Redo the edit on {way}. If the cut is meant, add --force",
            )

    def _known_entries(self, section: str | None, is_sure: bool) -> tuple[list[Entry], dict[str, list[int]]]:
        """With the lines that the caller knows of each version that it has read, or knowingly made.

        A text that it sent counts as read, for a later write of that part. Where agents may share a name,
        it must have been the only one to read what it wrote over.
        """
        known, readers = [], Counter[str]()
        versions: dict[str, dict[int, int]] = {}  # by hash and line; an edit's lines are numbered below 0
        for number, entry in enumerate(self._entries):
            if entry["action"] == "get":
                versions.setdefault(entry["hash"], {}).update(enumerate(entry["lines"], entry["first"]))
                readers[entry["hash"]] += not entry["is_cut"]
                known.append(entry)
                continue
            is_its_own = self._is_one_agent or (entry["was"] in versions and readers[entry["was"]] <= 1)
            is_in_hand = entry["action"] == "write" and entry["part"] in (_part(None), _part(section))
            if is_sure or number >= self._saved or (is_its_own and is_in_hand):
                if (earlier := versions.get(entry["was"])) is not None:
                    lines = [*earlier.values(), *entry["lines"]]
                    versions[entry["hash"]] = dict(enumerate(lines, -len(lines)))
                known.append(entry)
        return known, {version: list(lines.values()) for version, lines in versions.items()}


class _Write:
    """What a write does to a page's lines, which go by their checksums."""

    def __init__(self, was: str, now: str, span: range) -> None:
        self.before, self._written, self._span = _checksums(was), _checksums(now), span
        self.replaced = _counted(self.before[span.start - 1 : span.stop - 1])
        self.after = _counted(self._written)
        self._dropped = Counter(self.before) - self.after

    def lost(self, seen: Counter[int]) -> Counter[int]:
        """The lines that it drops unseen."""
        return (self.replaced - seen) & self._dropped

    def harm(self, seen: Counter[int], basis: list[int]) -> str | None:
        """What it would undo, if its text comes from the older lines of `basis`."""
        if lost := self.lost(seen):
            return f"drop {self.places(lost)}"
        if (seen & self.after).keys() - set(self.before):
            return "bring back text that has been deleted"
        return "undo the new order of its lines" if _reorders(basis, self.before, self._written) else None

    def lost_past_a_cut(self, entries: list[Entry]) -> Counter[int]:
        # What was read before a cut text does not help: the cut one is in hand.
        cuts = [
            at
            for at, each in enumerate(entries)
            if each.get("is_cut") and self.replaced.keys() & each["lines"]
        ]
        seen = _lines_of(entries[max(cuts, default=0) :])
        lost, unseen = self.lost(seen), self.replaced - seen
        # Who keeps most of these lines has them from elsewhere, such as the file itself.
        return lost if 2 * lost.total() > unseen.total() else Counter()

    def places(self, lost: Counter[int]) -> str:
        return _places(n for n, line in enumerate(self.before, 1) if n in self._span and line in lost)


def _reorders(read: list[int], before: list[int], written: list[int]) -> bool:
    """Whether lines were moved since they were `read`, and are `written` in the order that they had."""
    once = set.intersection(
        *({line for line, count in Counter(lines).items() if count == 1} for lines in (read, before, written))
    )
    old, current, new = ([line for line in lines if line in once] for lines in (read, before, written))
    return old == new != current


def _part(section: str | None) -> int:
    return checksum(fold(section or ""))


def _lines_of(entries: list[Entry]) -> Counter[int]:
    seen = Counter[int]()
    shown: dict[str, dict[int, int]] = defaultdict(dict)  # by version and line: it may be read in parts
    for entry in entries:
        if entry["action"] == "get":
            shown[entry["hash"]].update(enumerate(entry["lines"], entry["first"]))
            seen |= Counter(shown[entry["hash"]].values())
        else:
            seen.update(entry["lines"])
    return seen


def _checksums(text: str) -> list[int]:
    return list(map(checksum, text.split("\n")))


def _counted(lines: list[int]) -> Counter[int]:
    """But for the blank ones."""
    return Counter(filter(None, lines))


def _places(numbers: Iterable[int]) -> str:
    """Such as "lines 4-9, 12"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and number - runs[-1][1] <= 2:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    named = [f"{first}-{last}" if last > first else str(first) for first, last in runs[:_PLACES_NAMED]]
    is_one = len(runs) == 1 and runs[0][0] == runs[0][1]
    return f"line{'' if is_one else 's'} {', '.join(named)}{' and more' if runs[_PLACES_NAMED:] else ''}"
