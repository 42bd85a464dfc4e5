"""An answer as text. It is here, and not in `render`, since the packer measures what will be printed."""

from kb.base.phrases import clip, counted, shell_word
from kb.base.terminal import BOLD, DIM, YELLOW, Styled, one_line, safe, style
from kb.light_typing import Sequence
from kb.results import Explanation, Hit, Note, PageInfo, Passage, SearchResult, marked

NO_ANSWER = "The wiki probably does not have this."
_NO_ANSWER_IN = {
    ("wiki",): NO_ANSWER,
    ("repo",): "This repo's documentation probably does not have this.",
    ("wiki", "repo"): f"{NO_ANSWER} Nor do this repo's docs.",
}
TRAIL_MARK = " > "
TITLE_BYTES = 70
_HEADING_BYTES, _SUMMARY_BYTES, _NOTE_BYTES = 160, 300, 240
NOTES_SHOWN = 2
_CORRECTION_BYTES, _OLD_BYTES = 600, 100
_HOW_MATCHED = {"text": "", "meaning": "by meaning", "link": "by a link", "redirect": "retired name"}


def render_hits(result: SearchResult, colour: bool = False) -> Styled:
    lines = []
    if result.confidence == "low":
        lines.append(style(no_answer(result.searched) + ("" if result.hits else " No hits."), YELLOW, colour))
    if result.repairs:
        repairs = ", ".join(f'"{clip(each.word, 40)}" as "{clip(each.to, 40)}"' for each in result.repairs)
        lines.append(style(f"Read {repairs}.", YELLOW, colour))
    if result.hits and result.unmatched:
        lines.append(style(f"No page has: {clip(', '.join(result.unmatched), 200)}.", YELLOW, colour))
    shown = result.hits[: result.printed]
    beside = notes_beside([*shown, *(passage for hit in shown for passage in hit.passages)])
    loose = [note for note in result.notes[:NOTES_SHOWN] if note.id not in beside]
    leading = [note for note in loose if any(hit.path == note.path for hit in shown)]
    lines += [loose_note_line(result, note, colour) for note in leading]
    lines += [hit_text(result, number, hit, hit.passages, colour) for number, hit in enumerate(shown, 1)]
    if len(shown) < len(result.hits) and result.confidence != "low":
        left_out = counted(len(result.hits) - len(shown), "more hit")
        lines.append(style(f"And {left_out}: use --json, or a larger --budget.", DIM, colour))
    lines += [loose_note_line(result, note, colour) for note in loose if note not in leading]
    if result.hint:
        lines += [style(line, DIM, colour) for line in result.hint.split("\n")]
    return Styled("\n".join(lines).rstrip("\n"))


def no_answer(searched: Sequence[str]) -> str:
    return _NO_ANSWER_IN[tuple(searched)]


def hit_text(
    result: SearchResult, number: int, hit: Hit, passages: list[Passage], colour: bool = False
) -> str:
    """A hit with no passage is only a name."""
    is_mixed = len(result.searched) > 1
    place = marked(hit.path, is_mixed) if hit.in_repo else _in_wiki(result, hit.path, hit.wiki)
    outdated = "outdated" if hit.outdated else ""
    standing = f"superseded by {hit.superseded_by}" if hit.superseded_by else outdated
    marks: tuple[str, ...] = _HOW_MATCHED.get(hit.match, f"exact {hit.match}"), standing, hit.standing or ""
    marks += "stale" if hit.stale else "", counted(hit.pending, "pending note") if hit.pending else ""
    marks += (f"wiki {clip(hit.wiki, 40)}" if is_mixed and not (hit.in_repo or result.wikis) else "",)
    is_named = hit.match not in ("text", "meaning", "link")
    if passages or is_named:
        lines = [f"{number}. {headline(hit, place, colour, *marks)}"]
    else:
        lines = [f"{number}. {_named(hit, place, colour, marks)}"]
    if hit.explain:
        lines += ["   " + style(line, DIM, colour) for line in _explanation(hit.score, hit.explain)]
    if is_named and hit.summary:
        lines += ["   " + line for line in note_lines(hit.notes, hit.path, colour)]
        lines.append("   " + one_line(clip(hit.summary, _SUMMARY_BYTES // min(number, 2))))
    if passages:
        lines += [*passage_lines(passages, hit.path, colour), ""]
    return "\n".join(lines)


def headline(page: PageInfo, place: str, colour: bool, *marks: str) -> str:
    facts = clip(page.type or "", 30), f"checked {page.updated}" if page.updated else "", *marks
    return _named(page, place, colour, facts)


def _named(page: PageInfo, place: str, colour: bool, facts: Sequence[str]) -> str:
    parts = [style(clip(page.title, TITLE_BYTES), BOLD, colour), one_line(place)]
    if any(facts):
        parts.append(style(f"({', '.join(filter(None, facts))})", DIM, colour))
    if page.private:
        parts.append(style("[private]", YELLOW, colour))
    return "  ".join(parts)


def passage_lines(passages: Sequence[Passage], path: str, colour: bool = False) -> list[str]:
    """In the page's order. A heading is not repeated, nor a date that the path or the text gives."""
    lines, before = [], "undated"
    headings: list[str] = []
    for passage in in_reading_order(passages):
        label = f"-- {_lines_label(passage.line, passage.end_line)}"
        if passage.headings and passage.headings != headings:
            shared = sum(
                [headings[: n + 1] == passage.headings[: n + 1] for n in range(len(passage.headings) - 1)]
            )
            label += f" § {printed_trail(passage.headings[shared:])}"
        day = passage.date or "undated"
        if day in passage.text:  # so it does not seem to hold for the next one
            day = "undated"
        elif day != before and day not in f"{label} {path}":
            label += f" ({day})"
        label += f", bears on L{passage.bears_on}" if passage.bears_on else ""
        lines += [style(label, DIM, colour), *passage_body(passage, path, colour)]
        headings, before = passage.headings, day
    return lines


def _lines_label(first: int, last: int) -> str:
    return f"L{first}-{last}" if last > first else f"L{first}"


def in_reading_order(passages: Sequence[Passage]) -> list[Passage]:
    """The page's, but that the harvested entries which may overtake its text come first."""
    return sorted(passages, key=lambda passage: (not passage.bears_on, passage.line))


def _printed_notes(notes: Sequence[Note]) -> list[Note]:
    """Of those on one text, newest first: the correction of each part, and a few others."""
    corrections = {note.replaces: note for note in notes if note.replaces}
    return [*[note for note in notes if not note.replaces][-NOTES_SHOWN:], *corrections.values()][::-1]


def notes_beside(texts: Sequence[Hit | Passage]) -> dict[str, Note]:
    """By id: those that are printed with these summaries and passages."""
    return {note.id: note for text in texts for note in _printed_notes(text.notes)}


def note_lines(notes: Sequence[Note], path: str, colour: bool = False) -> list[str]:
    """Above the text of the page at `path` that they are on."""
    shown = _printed_notes(notes)
    places = [f"L{note.line}" if note.path == path else f"{note.path}:{note.line}" for note in shown]
    lines = [_note_line(note, place, colour) for note, place in zip(shown, places, strict=True)]
    if rest := len(notes) - len(shown):
        lines.append(style(f"And {counted(rest, 'earlier note')}: kb inbox {shell_word(path)}", DIM, colour))
    return lines


def loose_note_line(result: SearchResult, note: Note, colour: bool = False) -> str:
    """For one that matches the query, and is on no printed text."""
    return _note_line(note, _in_wiki(result, clip(note.path or note.page, 100), note.wiki), colour)


def _note_line(note: Note, place: str, colour: bool) -> str:
    label = f"Unreviewed {'correction of' if note.replaces else 'note on'} {place} ({note_facts(note)}):"
    return f"{style(label, YELLOW, colour)} {note_words(note, _NOTE_BYTES)}"


def note_words(note: Note, limit: int) -> str:
    if not note.replaces:
        return one_line(clip(note.text, limit))
    return one_line(f'{clip(note.text, _CORRECTION_BYTES)} [replaces "{clip(note.replaces, _OLD_BYTES)}"]')


def passage_body(passage: Passage, path: str, colour: bool = False) -> list[str]:
    lines = note_lines(passage.notes, path, colour)
    for drift in passage.drift:
        lines.append(style(f"Drift on L{drift.line}: {clip(str(drift), _NOTE_BYTES)}", YELLOW, colour))
    lines.append(safe(passage.text))
    for embed in passage.embeds:
        label = f"-- embedded from {embed.path}:{embed.line}" + (
            ", which has more" if embed.truncated else ""
        )
        lines += [style(label, DIM, colour), safe(embed.text)]
    if passage.more:
        lines.append(style(f"-- It goes on: {passage.more}", DIM, colour))
    if passage.left_out:
        lines.append(style(f"-- {_lines_label(*passage.left_out)} not shown", DIM, colour))
    return lines


def printed_trail(headings: Sequence[str]) -> str:
    """As `kb get --section` takes it."""
    return TRAIL_MARK.join([clip(heading, _HEADING_BYTES) for heading in headings])


def note_facts(note: Note) -> str:
    origin = f", received from {clip(note.origin, 40)}" if note.origin else ""
    return f"{note.created[:10]} {note.kind}{origin}"


def _in_wiki(result: SearchResult, path: str, wiki: str | None) -> str:
    """Among several wikis, as `kb get` takes it."""
    return f"{path} --wiki {shell_word(result.wikis[wiki])}" if wiki and result.wikis else path


def _explanation(score: float, explain: Explanation) -> list[str]:
    signals = ", ".join(f"{name.replace('_', ' ')} {value:+.2f}" for name, value in explain.signals.items())
    words = "; ".join(f"{word}: {', '.join(fields) or 'absent'}" for word, fields in explain.words.items())
    return [f"score {score:.2f}: {signals}", *([words] if words else [])]
