"""Making one page's text a section of another."""

import re

from kb.base.config import Config
from kb.base.names import fold
from kb.errors import Refused
from kb.pages.definitions import DEFINITION, LABEL, find_definitions, normal_label
from kb.pages.key_lines import normal_key
from kb.pages.links import Link
from kb.pages.markdown import plain_text, without_code
from kb.pages.parse import ParsedPage, parse_page
from kb.search.links import heading_line
from kb.write.body import append, line_offsets
from kb.write.page_file import Edit, PageFile, edited_text

ALIASES = ("aliases", "alias")
CARRIED_OVER = (ALIASES, ("repo", "repos"), ("url", "urls"))  # each is a way to name the page
SPENT_KEYS = {"title", "name", "slug", "private", "visibility"}.union(*CARRIED_OVER)
_TICKED_TASK = re.compile(r"[ \t>]*(?:[-+*]|\d+[.)]) \[[xX]\] ")


class FoldIn:
    """`thin` under a heading with its title, at the end of `into`."""

    def __init__(self, config: Config, thin: ParsedPage, into: ParsedPage) -> None:
        self._config = config
        self._thin, self._into = thin, into
        first = next((block for block in thin.blocks if block.kind != "other"), None)
        is_title = first and first.kind == "heading" and first.level == 1
        self._has_title = bool(is_title and first and fold(plain_text(first.text)) == fold(thin.page.title))

    def new_fragment(self, link: Link) -> str:
        """Where `into` has a heading of the same name, the link must say which it means."""
        outline = self._thin.page.outline
        line = heading_line(self._thin.page, link.fragment)
        if line is None:
            return link.fragment
        heading = next(written for _, written, at in outline if at == line)
        above = [written for _, written, _ in self._into.page.outline]
        if not self._has_title:
            above.append(self._thin.page.title)
        clashes = sum(fold(written) == fold(heading) for written in above)
        if not clashes:
            return link.fragment
        number = clashes + sum(fold(written) == fold(heading) and at < line for _, written, at in outline)
        title = self._thin.page.title
        others = [heading, *(written for _, written, _ in self._into.page.outline)]
        can_nest = number == clashes and fold(title) not in map(fold, others)
        if link.style == "wiki" and can_nest and not re.search(r"[][|#]", title + heading):
            return f"{title}#{heading}"
        return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") + f"-{number}"

    def merged(self, thin: PageFile, into: PageFile) -> PageFile:
        """Takes both files with their links already rewritten."""
        parsed, host = (parse_page(self._config, file.path, file.text) for file in (thin, into))
        text = edited_text(parsed.body, self._heading_edits(parsed))
        relabelled = parse_page(self._config, thin.path, "---\n---\n" + text)
        text = edited_text(text, _label_edits(relabelled, host))
        heading = "" if self._has_title else f"## {self._thin.page.title}\n\n"
        text = self._own_properties(parsed) + text.lstrip("\n")
        merged = append(into, host, None, heading + text)
        headings = len(host.page.outline) + len(parsed.page.outline) + bool(heading)
        if len(parse_page(self._config, into.path, merged.text).page.outline) != headings:
            raise Refused("unclosed", f"{into.path} ends inside a code fence or comment. Close that first")
        return merged

    def _own_properties(self, parsed: ParsedPage) -> str:
        """Its opening `key:: value` lines are text too, but for those that name the page."""
        if parsed.matter.syntax != "properties":
            return ""
        lines = parsed.text[: parsed.matter.end].strip().split("\n")
        kept = [line for line in lines if normal_key(line.partition("::")[0].lstrip("- ")) not in SPENT_KEYS]
        return "\n".join([*kept, "\n"]) if kept else ""

    def _heading_edits(self, parsed: ParsedPage) -> list[Edit]:
        """Its own headings go below the new one, and keep their order of rank."""
        headings = [block for block in parsed.blocks if block.kind == "heading"]
        below = headings[self._has_title :]
        shift = max(0, 3 - min((block.level for block in below), default=3))
        offsets, edits = line_offsets(parsed.body), []
        for block in headings:
            level = 2 if self._has_title and block is headings[0] else min(6, block.level + shift)
            start, end = offsets[block.start], offsets[block.end]
            if block.end - block.start > 1:  # underlined, which has only two levels
                written = parsed.body[start : offsets[block.end - 1]]
                edits.append(Edit(start, end, f"{'#' * level} {' '.join(written.split())}\n"))
            else:
                start = parsed.body.index("#", start)
                edits.append(Edit(start, start + block.level, "#" * level))
        return edits


def _label_edits(thin: ParsedPage, into: ParsedPage) -> list[Edit]:
    """Footnotes and reference links that both pages define get new labels, or the first would win."""
    text = without_code(thin.body, thin.blocks)
    own, taken = ({each.label: each.meaning for each in find_definitions(page)} for page in (thin, into))
    suffixes = {}
    for label, meaning in own.items():
        if label in taken and (label.startswith("^") or taken[label] != meaning):
            free = (f"-{n}" for n in range(2, len(own) + len(taken) + 3))
            suffixes[label] = next(s for s in free if label + s not in own and label + s not in taken)
    edits = []
    for match in LABEL.finditer(text) if suffixes else ():
        label, following = thin.body[slice(*match.span(1))], text[match.end() : match.end() + 2]
        is_note = label.startswith("^")
        suffix = suffixes.get(normal_label(label))
        line_start = text.rfind("\n", 0, match.start()) + 1
        is_task = _TICKED_TASK.fullmatch(text, line_start, match.end() + 1)
        is_link_text = not is_note and following[:1] == "[" and following != "[^"
        if not suffix or is_task or is_link_text:
            continue
        is_definition = following[:1] == ":" and DEFINITION.match(text, line_start)
        if is_note or is_definition or text[match.start() - 1 : match.start()] == "]":
            edits.append(Edit(match.end(1), match.end(1), suffix))
        else:  # the label is also the text shown
            edits.append(Edit(match.end(1) + 1, match.end(), f"[{label}{suffix}]"))
    return edits
