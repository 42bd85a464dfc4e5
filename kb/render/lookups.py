"""Lookups as text: short, with the answer first."""

from kb.records import Excerpt, Explanation, Hit, PageInfo, SearchResult
from kb.render.text import BOLD, DIM, YELLOW, Styled, one_line, safe, style
from kb.text.wording import clip, shell_word

_OUTLINE_ENTRIES = 40
_NOTES_SHOWN = 5
_HOW_MATCHED = {"text": "", "meaning": "by meaning", "redirect": "retired name"}
_HOW_FOUND = {"redirect": "redirected from", "repo": "found by its repo", "site": "found by its site"}


def _headline(page: PageInfo, location: str, colour: bool, *extra: str) -> str:
    facts = [clip(page.type or "", 30), f"checked {page.updated}" if page.updated else "", *extra]
    parts = [style(clip(page.title, 90), BOLD, colour), one_line(location)]
    if any(facts):
        parts.append(style(f"({', '.join(filter(None, facts))})", DIM, colour))
    if page.private:
        parts.append(style("[private]", YELLOW, colour))
    return "  ".join(parts)


def render_hits(result: SearchResult, colour: bool = False) -> Styled:
    lines = []
    if result.repairs:
        repairs = ", ".join(f'"{repair.word}" as "{repair.to}"' for repair in result.repairs)
        lines.append(style(f"Read {repairs}.", YELLOW, colour))
    for number, hit in enumerate(result.hits, 1):
        lines += _hit_lines(number, hit, colour)
    if not result.hits:
        lines.append("No hits.")
    elif result.unmatched:
        lines.append(style(f"No page has: {clip(', '.join(result.unmatched), 100)}.", DIM, colour))
    if result.hint:
        lines.append(style(result.hint, DIM, colour))
    return Styled("\n".join(lines))


def _hit_lines(number: int, hit: Hit, colour: bool) -> list[str]:
    match = _HOW_MATCHED.get(hit.match, f"exact {hit.match}")
    lines = [f"{number}. {_headline(hit, hit.path, colour, match)}"]
    if hit.summary:
        lines.append("   " + one_line(clip(hit.summary, 150)))
    if hit.section:
        lines.append(
            "   " + style(f"§ {clip(hit.section.heading, 60)} (line {hit.section.line})", DIM, colour)
        )
    if hit.explain:
        lines += ["   " + style(line, DIM, colour) for line in _explanation(hit.score, hit.explain)]
    return lines


def _explanation(score: float, explain: Explanation) -> list[str]:
    signals = ", ".join(f"{name.replace('_', ' ')} {value:+.2f}" for name, value in explain.signals.items())
    words = "; ".join(f"{word}: {', '.join(fields) or 'absent'}" for word, fields in explain.words.items())
    return [f"score {score:.2f}: {signals}", *([words] if words else [])]


def render_excerpt(excerpt: Excerpt, colour: bool = False) -> Styled:
    lines = [_headline(excerpt, excerpt.file, colour, f"hash {excerpt.hash}")]
    if excerpt.via in _HOW_FOUND:
        lines.append(style(f'{_HOW_FOUND[excerpt.via]} "{excerpt.name}"', YELLOW, colour))
    if excerpt.missing_heading:
        lines.append(style(f'no heading "{excerpt.missing_heading}", so this is the top', YELLOW, colour))
    if excerpt.stale:
        lines.append(style(f"stale: {excerpt.stale.reason}", YELLOW, colour))
    related = {"repo": excerpt.repo_paths, "site": excerpt.urls, "linked from": excerpt.backlinks}
    for label, values in related.items():
        if values:
            lines.append(one_line(f"{label}: {clip(', '.join(values), 600)}"))
    lines += ["", safe(excerpt.text).rstrip("\n")]
    name = shell_word(excerpt.path)
    first, last = excerpt.lines
    if excerpt.truncated:
        more = f"kb get {name} --from {last + 1}, or --section HEADING, or --full"
        if not first <= last < excerpt.total_lines or excerpt.text.endswith("…\n"):
            more = f"kb get {name} --full"
        lines += ["", style(f"Lines {first}-{last} of {excerpt.total_lines}. More: {more}", DIM, colour)]
    if excerpt.outline and (first == 1 or excerpt.truncated):
        lines += ["", "Outline:", *_outline_lines(excerpt)]
    if excerpt.notes:
        lines += ["", style("Pending notes (unreviewed):", YELLOW, colour)]
        for note in excerpt.notes[-_NOTES_SHOWN:]:
            source = f" (source: {clip(note.source, 100)})" if note.source else ""
            lines.append(one_line(f"- {note.created[:10]} {note.kind}: {clip(note.text, 300)}{source}"))
        if len(excerpt.notes) > _NOTES_SHOWN:
            lines.append(one_line(f"{len(excerpt.notes) - _NOTES_SHOWN} earlier ones: kb inbox {name}"))
    return Styled("\n".join(lines))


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
