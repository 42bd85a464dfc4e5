"""The pieces chosen from one page, joined into stretches as the page has them."""

from __future__ import annotations

from kb.base.phrases import shell_word, size_of
from kb.index.schema import day_text
from kb.light_typing import Callable, Iterator, Mapping, Sequence, TypeAlias
from kb.pages.outline import open_headings, own_section_end
from kb.results import Embed, Note, Passage, Record, StalePage, marked
from kb.search.retrieve import Candidate

_EMBEDDED_BYTES = 1000  # for one stretch
_MOST_LINES = 150  # that the command for the rest asks for


class Remarks(Record):
    """What kb knows against a page's lines. Whatever prints a line prints these with it."""

    notes: Sequence[tuple[Note, list[range]]] = ()  # pending, oldest first, each with its lines
    later: Mapping[int, int] = {}  # noqa: RUF012  by piece: an entry of the Timeline that may overtake it
    stale: StalePage | None = None

    def notes_on(self, first: int, last: int) -> list[Note]:
        found = []
        for note, places in self.notes:
            for lines in [lines for lines in places if lines.start <= last and first < lines.stop][:1]:
                found.append(placed := Note(**vars(note)))
                placed.line = lines.start
        return found

    def notes_on_summary(self, candidate: Candidate) -> list[Note]:
        """It is plain text, and does not know its lines."""
        codes = candidate.source.reader.tokenizer.codes
        if not (self.notes and (opening := codes(" ".join(candidate.page.summary.split()[:3])))):
            return []
        stored = candidate.passages
        for piece, text in enumerate(stored.texts):
            if opening in codes(text) and not text.startswith(("#", "title")):
                return self.notes_on(stored.lines[piece], stored.last_line(piece))
        return []


RemarksOf: TypeAlias = "Callable[[Candidate], Remarks]"


class Stretches:
    """Never changed: adding to it gives another."""

    def __init__(
        self,
        candidate: Candidate,
        remarks_of: RemarksOf,
        made: dict[tuple[range, int, int | None], Passage] | None = None,
    ) -> None:
        self._remarks_of, self._remarks = remarks_of, remarks_of(candidate)
        self._made = {} if made is None else made  # shared with those that come of it, for speed
        self.taken: frozenset[int] = frozenset()  # without the pieces that these only need
        self._candidate = candidate
        self._best: int | None = None  # a piece of the best passage
        self._clip: str | None = None  # all that is shown, where no whole block fits

    def with_pieces(self, pieces: range, is_best: bool) -> Stretches:
        other = Stretches(self._candidate, self._remarks_of, self._made)
        other.taken, other._clip = self.taken.union(pieces), None
        other._best = pieces.start if is_best or self._best is None else self._best
        return other

    def with_clip(self, pieces: range, text: str) -> Stretches:
        other = self.with_pieces(pieces, True)
        other._clip = text
        return other

    def passages(self) -> list[Passage]:
        """The best first, then the others in the page's order."""
        if self._clip:
            return [self._clipped(self._clip)]
        runs = self._runs()
        with_gaps = sorted(
            zip(runs, self._gaps(runs), strict=True), key=lambda each: self._best not in each[0]
        )
        return [self._passage(run, gap) for run, gap in with_gaps]

    def _gaps(self, runs: list[range]) -> Iterator[int | None]:
        """For each, the last piece of text that is left out after it, which a reader would not suspect.

        That goes up to the next run and, after the last one with text, to the end of its section.
        """
        lines, entries = self._candidate.passages.lines, self._remarks.later.values()  # those come first
        texts = [n for n, run in enumerate(runs) if self._is_text(run[-1]) and run[-1] not in entries]
        for number, run in enumerate(runs):
            stop = runs[number + 1].start if runs[number + 1 :] else len(lines)
            if not (texts and texts[0] <= number <= texts[-1]):
                stop = run.stop
            elif number == texts[-1]:
                end = own_section_end(self._candidate.page, lines[run[-1]])
                stop = next((n for n in range(run.stop, stop) if lines[n] >= end), stop)
            yield next(filter(self._is_text, reversed(range(run.stop, stop))), None)

    def _is_text(self, piece: int) -> bool:
        """A heading is not: it is printed as the label of its text."""
        stored = self._candidate.passages
        number = stored.passage_of(piece)
        return piece in range(*stored.runs[number]) and not stored.is_aside(number)

    def _runs(self) -> list[range]:
        stored, pieces, waiting = self._candidate.passages, set(self.taken), list(self.taken)
        while waiting:
            piece = waiting.pop()
            new = {*stored.needs[piece], self._remarks.later.get(piece, piece)} - pieces
            pieces |= new
            waiting += new
        runs: list[range] = []
        for n in sorted(pieces):
            if runs and runs[-1].stop == n and self._runs_on(n):
                runs[-1] = range(runs[-1].start, n + 1)
            else:
                runs.append(range(n, n + 1))
        return runs

    def _runs_on(self, piece: int) -> bool:
        """From the piece before it, with no comment between them, and under the same heading and day."""
        stored = self._candidate.passages
        if stored.lines[piece - 1] + stored.texts[piece - 1].count("\n") != stored.lines[piece]:
            return False
        one, other = stored.passage_of(piece - 1), stored.passage_of(piece)
        is_alike = stored.days[one] == stored.days[other] and stored.headings[one] == stored.headings[other]
        return is_alike and stored.is_aside(one) == stored.is_aside(other)

    def _passage(self, run: range, gap: int | None) -> Passage:
        stored, end = self._candidate.passages, run.stop  # of what belongs with it and is not shown
        while run[-1] in self.taken and end not in self.taken:
            if not (end in stored.bound or end in range(*stored.runs[stored.passage_of(end - 1)])):
                break
            end += 1
        if (run, end, gap) not in self._made:
            text, rest = "".join(stored.texts[run.start : run.stop]).rstrip(), range(run.stop, end)
            passage = self._made[run, end, gap] = self._at(run.start, stored.lines[run.start], text)
            if any(map(self._is_text, rest)):
                passage.more = self._command_for(rest)
            elif gap:
                passage.left_out = [stored.lines[run.stop], stored.last_line(gap)]
            passage.embeds, notes = _embeds(self._candidate, passage, self._remarks_of)
            passage.notes = [*passage.notes, *notes]
            overtaken = [piece for piece, entry in self._remarks.later.items() if entry in run]
            passage.bears_on = stored.lines[overtaken[0]] if overtaken else None
        return self._made[run, end, gap]

    def _clipped(self, text: str) -> Passage:
        stored, pieces = self._candidate.passages, sorted(self.taken)
        whole = "".join([stored.texts[n] for n in pieces])
        above = whole.count("\n", 0, max(whole.find(text.strip("…")), 0))
        return self._at(pieces[0], stored.lines[pieces[0]] + above, text, is_clipped=True)

    def _at(self, piece: int, line: int, text: str, is_clipped: bool = False) -> Passage:
        stored = self._candidate.passages
        number = stored.passage_of(piece)
        trail = (
            [] if stored.is_aside(number) else [h for _, h, _ in open_headings(self._candidate.page, line)]
        )
        end, stale = line + text.count("\n"), self._remarks.stale
        return Passage(
            text=text,
            line=line,
            end_line=end,
            notes=self._remarks.notes_on(line, end),
            drift=[each for each in stale.drift if line <= each.line <= end] if stale else [],
            heading=trail[-1] if trail else None,
            headings=trail,
            date=day_text(stored.days[number]),
            clipped=is_clipped,
        )

    def _command_for(self, pieces: range) -> str:
        from kb.base.wiki_names import command_for

        page, reader = self._candidate.page, self._candidate.source.reader
        stored = self._candidate.passages
        line = stored.lines[pieces[0]]
        lines = min(stored.last_line(pieces[-1]) - line + 1, _MOST_LINES)
        config = reader.config
        command = "kb" if config.is_checkout else command_for(config.root, config.cwd)
        name = shell_word(marked(page.path, config.is_checkout))
        return f"{command} get {name} --from {line} --lines {lines}{reader.limit_options}"


def _embeds(candidate: Candidate, passage: Passage, remarks_of: RemarksOf) -> tuple[list[Embed], list[Note]]:
    """The start of what its `![[embeds]]` bring in, and the notes on that. Each link points to the rest."""
    links = [candidate.page.links[number] for number, _, is_embed in candidate.passages.links if is_embed]
    links = [link for link in links if passage.line <= link[3] <= passage.end_line]
    if not links:
        return [], []
    from kb.search.links import LinkResolver, fragment_span

    reader, found, room = candidate.source.reader, [], _EMBEDDED_BYTES
    notes: list[Note] = []
    for style, target, fragment, _ in dict.fromkeys(links):
        page = LinkResolver(reader).resolve(candidate.page.path, style, target)
        span = page and fragment_span(page, fragment)
        if not (page and span and (address := reader.address_of(page.path))):
            continue
        stored = reader.passages(address)
        pieces = [n for n, line in enumerate(stored.lines) if span[0] <= line <= span[1]]
        whole = size = 0
        for count, n in enumerate(pieces, 1):
            if (size := size + size_of(stored.texts[n])) > room:
                break
            if count == len(pieces) or n + 1 not in stored.bound or not whole:  # never ends on a lead-in
                whole = count
        text = "".join([stored.texts[n] for n in pieces[:whole]])
        if text.strip():
            room -= size_of(text)
            line, is_cut = stored.lines[pieces[0]], whole < len(pieces)
            found.append(Embed(path=page.path, line=line, text=text.rstrip(), truncated=is_cut))
            notes += remarks_of(Candidate(candidate.source, address)).notes_on(
                line, line + text.rstrip().count("\n")
            )
    return found, notes
