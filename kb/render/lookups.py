"""Hints, opened pages and contexts as text."""

from kb.base.phrases import clip, lease_terms, shell_word
from kb.base.terminal import DIM, YELLOW, Styled, one_line, safe, style
from kb.results import DRIFT_MARK, PENDING_NOTES, Excerpt, Hints, Note, marked
from kb.search.layout import TITLE_BYTES, headline, note_facts, note_lines, note_words, passage_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb import Context

_OUTLINE_ENTRIES = 40
_NOTES_SHOWN = 5
_HINT_BYTES = 160
_HANDOVER_BYTES = 1200
_HOW_FOUND = {"redirect": "redirected from", "repo": "found by its repo", "site": "found by its site"}


def render_hints(found: Hints, limit_options: str = "") -> str:
    lines = []
    for hint in found.hints:
        marks = ", ".join(
            mark for mark, has in (("private", hint.private), ("outdated", hint.outdated)) if has
        )
        summary = f": {clip(hint.summary, _HINT_BYTES)}" if hint.summary not in ("", hint.title) else ""
        opening = f"{found.command} get {shell_word(hint.name)}{limit_options}"
        title = f'"{clip(hint.title, TITLE_BYTES)}"' + (f" ({marks})" if marks else "")
        lines += note_lines(hint.notes, "") if summary else []
        lines.append(one_line(f"{'Repo doc' if hint.in_repo else 'Wiki page'} {title}{summary} | {opening}"))
        lines += passage_lines([hint.passage], hint.path) if hint.passage else []
    return "\n".join(lines)


def render_excerpt(excerpt: Excerpt, colour: bool = False, limit_options: str = "") -> Styled:
    name = shell_word(marked(excerpt.path, excerpt.in_repo)) + limit_options
    lines = [headline(excerpt, excerpt.file, colour, f"hash {excerpt.hash}")]
    if excerpt.via in _HOW_FOUND:
        lines.append(style(f'{_HOW_FOUND[excerpt.via]} "{excerpt.name}"', YELLOW, colour))
    if excerpt.missing_heading:
        lines.append(style(f'no heading "{excerpt.missing_heading}", so this is the top', YELLOW, colour))
    if excerpt.stale:
        drifted = ", ".join(dict.fromkeys(str(drift.line) for drift in excerpt.stale.drift))
        where = f"; names what is gone on lines: {clip(drifted, 100)}" if drifted else ""
        lines.append(style(f"stale: {excerpt.stale.reason}{where}", YELLOW, colour))
    if excerpt.lease:
        lines.append(style(lease_terms(excerpt.lease), YELLOW, colour))
    if note := excerpt.handover:
        by = f", by {clip(note.author, 60)}" if note.author else ""
        label = style(f"{note_facts(note)}{by}:", YELLOW, colour)
        shown = clip(note.text, _HANDOVER_BYTES)
        if shown != note.text:
            shown += f" (whole: kb inbox {name})"
        lines.append(f"{label} {one_line(shown)}")
    related = {"repo": excerpt.repo_paths, "site": excerpt.urls, "linked from": excerpt.backlinks}
    for label, values in related.items():
        if values:
            lines.append(one_line(f"{label}: {clip(', '.join(values), 600)}"))
    first, last = excerpt.lines
    printed = [range(first, last + 1), *(range(entry.line, entry.end_line + 1) for entry in excerpt.timeline)]
    leading = [note for note in excerpt.notes if any(note.line in each for each in printed)]
    lines += _note_list(leading, name, colour)
    lines += ["", _marked_text(excerpt, colour).rstrip("\n")]
    if excerpt.truncated:
        more = f"Lines {first}-{last} of {excerpt.total_lines}. More: kb get {name} {_how_to_go_on(excerpt)}"
        lines += ["", style(more, DIM, colour)]
    if excerpt.timeline:
        lines += ["", "Newest in the Timeline:"]
        lines += [f"{entry.line:>4} {one_line(entry.text)}" for entry in excerpt.timeline]
    if excerpt.outline and (first == 1 or excerpt.truncated):
        lines += ["", "Outline:", *_outline_lines(excerpt)]
    lines += _note_list([note for note in excerpt.notes if note not in leading], name, colour)
    return Styled("\n".join(lines))


def _note_list(notes: list[Note], name: str, colour: bool) -> list[str]:
    """The newest few, and every correction."""
    shown = [
        note for number, note in enumerate(notes) if note.replaces or number >= len(notes) - _NOTES_SHOWN
    ]
    lines = ["", style(PENDING_NOTES, YELLOW, colour)] if notes else []
    for note in shown:
        place = f", on line {note.line}" if note.line else ""
        source = f" (source: {clip(note.source, 100)})" if note.source else ""
        lines.append(one_line(f"- {note_facts(note)}{place}: {note_words(note, 300)}{source}"))
    if len(notes) > len(shown):
        lines.append(one_line(f"{len(notes) - len(shown)} earlier ones: kb inbox {name}"))
    return lines


def _marked_text(excerpt: Excerpt, colour: bool) -> str:
    lines, (first, last) = safe(excerpt.text).split("\n"), excerpt.lines
    for drift in excerpt.stale.drift if excerpt.stale else ():
        if first <= drift.line <= last:
            lines[drift.line - first] += style(f"{DRIFT_MARK}{clip(str(drift), 300)}]", YELLOW, colour)
    return "\n".join(lines)


def _how_to_go_on(excerpt: Excerpt) -> str:
    first, last = excerpt.lines
    is_clipped = excerpt.text.endswith("…\n")
    start = last if is_clipped and last > first else last + 1  # a line that was cut short comes again
    within = f"--section {shell_word(excerpt.section)} " if excerpt.section else ""
    if last < first or start > excerpt.total_lines or (is_clipped and last == first):
        return f"{within}--full"
    return f"{within}--from {start}, or {'' if within else '--section HEADING, or '}--full"


def _outline_lines(excerpt: Excerpt) -> list[str]:
    shown = excerpt.outline
    for deepest in (5, 4, 3, 2):
        if len(shown) > _OUTLINE_ENTRIES:
            shown = [entry for entry in shown if entry.level <= deepest] or shown
    shown = shown[:_OUTLINE_ENTRIES]
    lines = [one_line(f"{entry.line:>4} {'#' * entry.level} {clip(entry.heading, 80)}") for entry in shown]
    if len(shown) < len(excerpt.outline):
        lines.append(f"     and {len(excerpt.outline) - len(shown)} more headings, which --json lists")
    return lines


def why_empty(context: "Context") -> str | None:
    """What to say in place of a context that holds nothing."""
    if context.loaded or context.notes:
        return None
    if any(item.reason == "budget" for item in context.excluded):
        return "nothing fits. Raise --budget"
    return "no hits. Try other words"
