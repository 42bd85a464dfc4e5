"""Lookups as text: short, with the answer first."""

from kb.hints import Sequence
from kb.lookup.answers import (
    ANSWER_BYTES,
    HEADING_BYTES,
    NO_ANSWER,
    NOTE_BYTES,
    NOTES_SHOWN,
    SHOWN,
    SHOWN_IF_UNSURE,
    SUMMARY_BYTES,
    TITLE_BYTES,
)
from kb.records import DRIFT_MARK, Excerpt, Explanation, Hints, Hit, Note, PageInfo, Passage, SearchResult
from kb.render.text import BOLD, DIM, YELLOW, Styled, one_line, rows, safe, style
from kb.text.wording import clip, lease_terms, shell_word

_OUTLINE_ENTRIES = 40
_NOTES_SHOWN = 5
_HINT_BYTES = 160
_HANDOVER_BYTES = 1200
_HOW_MATCHED = {"text": "", "meaning": "by meaning", "link": "by a link", "redirect": "retired name"}
_HOW_FOUND = {"redirect": "redirected from", "repo": "found by its repo", "site": "found by its site"}


def _headline(page: PageInfo, location: str, colour: bool, *extra: str) -> str:
    facts = [clip(page.type or "", 30), f"checked {page.updated}" if page.updated else "", *extra]
    parts = [style(clip(page.title, TITLE_BYTES), BOLD, colour), one_line(location)]
    if any(facts):
        parts.append(style(f"({', '.join(filter(None, facts))})", DIM, colour))
    if page.private:
        parts.append(style("[private]", YELLOW, colour))
    return "  ".join(parts)


def render_hits(result: SearchResult, colour: bool = False) -> Styled:
    """Should five hits still be too long, passages are dropped and then hits, the last first."""
    is_unsure = result.confidence == "low"
    hits = result.hits[:SHOWN_IF_UNSURE] if is_unsure and len(result.hits) <= SHOWN else result.hits
    passages = [[hit.passage, *hit.more_passages] if hit.passage else [] for hit in hits]
    while (
        len(_hits_text(result, hits[:SHOWN], passages, False, False).encode("utf-8", "replace"))
        >= ANSWER_BYTES
    ):
        longest = max(reversed(passages[:SHOWN]), key=lambda each: min(len(each), 2))
        kept = 1 if longest is passages[0] else 0  # the likeliest answer stays
        if len(longest) > kept:
            longest.pop()
        elif 1 < len(hits) <= SHOWN:
            hits = hits[:-1]
        else:
            break
    return Styled(_hits_text(result, hits, passages, colour, True))


def _hits_text(
    result: SearchResult, hits: list[Hit], passages: list[list[Passage]], colour: bool, may_explain: bool
) -> str:
    lines = []
    if result.confidence == "low":
        lines.append(style(NO_ANSWER + ("" if hits else " No hits."), YELLOW, colour))
    if result.repairs:
        repairs = ", ".join(f'"{repair.word}" as "{repair.to}"' for repair in result.repairs)
        lines.append(style(f"Read {repairs}.", YELLOW, colour))
    for number, (hit, own) in enumerate(zip(hits, passages, strict=False), 1):
        lines += _hit_lines(number, hit, _in_wiki(result, hit.path, hit.wiki), own, colour)
        if hit.explain and may_explain:
            lines += ["   " + style(line, DIM, colour) for line in _explanation(hit.score, hit.explain)]
    for note in result.notes[:NOTES_SHOWN]:
        page = _in_wiki(result, clip(note.path or note.page, 100), note.wiki)
        label = f"Unreviewed note on {page} ({_note_facts(note)}):"
        lines.append(f"{style(label, YELLOW, colour)} {one_line(clip(note.text, NOTE_BYTES))}")
    if hits and result.unmatched:
        lines.append(style(f"No page has: {clip(', '.join(result.unmatched), 100)}.", DIM, colour))
    if result.hint:
        lines.append(style(result.hint, DIM, colour))
    return "\n".join(lines)


def _in_wiki(result: SearchResult, path: str, wiki: str | None) -> str:
    """Among several wikis, as `kb get` takes it."""
    return f"{path} --wiki {shell_word(result.wikis[wiki])}" if wiki and result.wikis else path


def _note_facts(note: Note) -> str:
    return f"{note.created[:10]} {note.kind}" + (
        f", received from {clip(note.origin, 40)}" if note.origin else ""
    )


def _hit_lines(number: int, hit: Hit, place: str, passages: list[Passage], colour: bool) -> list[str]:
    standing = f"superseded by {hit.superseded_by}" if hit.superseded_by else "outdated" * hit.outdated
    match = _HOW_MATCHED.get(hit.match, f"exact {hit.match}")
    lines = [f"{number}. {_headline(hit, place, colour, match, standing, hit.standing or '')}"]
    if hit.summary and hit.match not in ("text", "meaning", "link"):
        lines.append(
            "   " + one_line(clip(hit.summary, SUMMARY_BYTES if number == 1 else SUMMARY_BYTES // 2))
        )
    return lines + _passage_lines(passages, hit.path, colour, None)


def _passage_lines(passages: Sequence[Passage], path: str, colour: bool, heading: str | None) -> list[str]:
    """A heading or a date is not repeated, nor a date shown that the path or the text gives."""
    lines, date = [], None
    for passage in passages:
        label = str(passage.line)
        if passage.heading and passage.heading != heading:
            label += f" § {clip(passage.heading, HEADING_BYTES)}"
        if passage.date != date and (passage.date or "undated") not in f"{label} {passage.text} {path}":
            label += f" ({passage.date or 'undated'})"
        lines.append(f"   {style(label + ':', DIM, colour)} " + safe(passage.text).replace("\n", "\n     "))
        heading, date = passage.heading, passage.date
    return lines


def _explanation(score: float, explain: Explanation) -> list[str]:
    signals = ", ".join(f"{name.replace('_', ' ')} {value:+.2f}" for name, value in explain.signals.items())
    words = "; ".join(f"{word}: {', '.join(fields) or 'absent'}" for word, fields in explain.words.items())
    return [f"score {score:.2f}: {signals}", *([words] if words else [])]


def render_hints(found: Hints) -> str:
    lines = []
    for hint in found.hints:
        marks = ", ".join(["private"] * hint.private + ["outdated"] * hint.outdated)
        summary = f": {clip(hint.summary, _HINT_BYTES)}" if hint.summary not in ("", hint.title) else ""
        opening = f"{found.command} get {shell_word(hint.name)}"
        lines.append(
            f'Wiki page "{clip(hint.title, TITLE_BYTES)}"{f" ({marks})" * bool(marks)}{summary} | {opening}'
        )
    return rows(lines)


def render_excerpt(excerpt: Excerpt, colour: bool = False) -> Styled:
    lines = [_headline(excerpt, excerpt.file, colour, f"hash {excerpt.hash}")]
    if excerpt.via in _HOW_FOUND:
        lines.append(style(f'{_HOW_FOUND[excerpt.via]} "{excerpt.name}"', YELLOW, colour))
    if excerpt.missing_heading:
        lines.append(style(f'no heading "{excerpt.missing_heading}", so this is the top', YELLOW, colour))
    if excerpt.stale:
        drifted = ", ".join(dict.fromkeys(str(drift.line) for drift in excerpt.stale.drift))
        where = f"; names what is gone on lines: {clip(drifted, 100)}" * bool(drifted)
        lines.append(style(f"stale: {excerpt.stale.reason}{where}", YELLOW, colour))
    if excerpt.lease:
        lines.append(style(lease_terms(excerpt.lease), YELLOW, colour))
    if note := excerpt.handover:
        by = f", by {clip(note.author, 60)}" if note.author else ""
        label = style(f"{_note_facts(note)}{by}:", YELLOW, colour)
        shown = clip(note.text, _HANDOVER_BYTES)
        if shown != note.text:
            shown += f" (whole: kb inbox {shell_word(excerpt.path)})"
        lines.append(f"{label} {one_line(shown)}")
    related = {"repo": excerpt.repo_paths, "site": excerpt.urls, "linked from": excerpt.backlinks}
    for label, values in related.items():
        if values:
            lines.append(one_line(f"{label}: {clip(', '.join(values), 600)}"))
    lines += ["", _marked_text(excerpt, colour).rstrip("\n")]
    name = shell_word(excerpt.path)
    first, last = excerpt.lines
    if excerpt.truncated:
        more = f"Lines {first}-{last} of {excerpt.total_lines}. More: kb get {name} {_how_to_go_on(excerpt)}"
        lines += ["", style(more, DIM, colour)]
    if excerpt.timeline:
        lines += [
            "",
            "Newest in the Timeline:",
            *_passage_lines(excerpt.timeline, "", colour, excerpt.timeline[0].heading),
        ]
    if excerpt.outline and (first == 1 or excerpt.truncated):
        lines += ["", "Outline:", *_outline_lines(excerpt)]
    if excerpt.notes:
        lines += ["", style("Pending notes (unreviewed):", YELLOW, colour)]
        for note in excerpt.notes[-_NOTES_SHOWN:]:
            source = f" (source: {clip(note.source, 100)})" if note.source else ""
            lines.append(one_line(f"- {_note_facts(note)}: {clip(note.text, 300)}{source}"))
        if len(excerpt.notes) > _NOTES_SHOWN:
            lines.append(one_line(f"{len(excerpt.notes) - _NOTES_SHOWN} earlier ones: kb inbox {name}"))
    return Styled("\n".join(lines))


def _marked_text(excerpt: Excerpt, colour: bool) -> str:
    lines, (first, last) = safe(excerpt.text).split("\n"), excerpt.lines
    for drift in excerpt.stale.drift if excerpt.stale else ():
        from kb.freshness.drift import described

        if first <= drift.line <= last:
            lines[drift.line - first] += style(f"{DRIFT_MARK}{clip(described(drift), 300)}]", YELLOW, colour)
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
