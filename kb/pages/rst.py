"""The blocks of a reStructuredText page, as docutils finds them.

Its tree lacks the lines on which blocks end, so its parser's states note them here. No directive and no role
is run: each is only text, so none can read another file, and Sphinx's own need no Sphinx.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states

from kb.pages.markdown import MAX_NESTED_CHARS, Block, Kind

_VERBATIM = frozenset(
    """code code-block sourcecode parsed-literal doctest testcode testoutput ipython prompt math raw graphviz
    mermaid productionlist csv-table list-table table""".split()
)
_DIRECTIVE = re.compile(r"\.\. +(\S+?) ?::(.*)")
_OPTION = re.compile(r":[\w-]+:(?!`)")
_DEFINES = re.compile(r"\[\S+\]\s|\||_[^:]*:\s*\S")  # a footnote, a substitution or a link's address
_ROLE = re.compile(r"(?::[\w.+-]+)+:`[~!]?([^`]+?)(?:\s*<[^<>`]+>)?`")
_LINK = re.compile(r"(?<!`)`([^`]+?)(?:\s*<[^<>`]+>)?`__?")
_SUBSTITUTION = re.compile(r"\|\w[^|\n]*(?<! )\|_{0,2}|\s\[[#*\d][\w-]*\]_")


@dataclass
class _Found:
    lines: list[str]
    blocks: list[Block] = field(default_factory=list)
    unshown: list[range] = field(default_factory=list)  # the lines of comments and labels
    styles: list[str] = field(default_factory=list)  # of titles, in the order that gives their levels


class _Noting:
    """Comes before each of docutils' states. Lines count from 0."""

    nested_sm_cache: list[Any] = []  # noqa: RUF012  as docutils has it, but for these states

    def __init__(self: Any, *arguments: Any) -> None:
        states.RSTState.__init__(self, *arguments)
        self.nested_sm_kwargs["state_classes"] = _STATES

    def _note(self: Any, kind: Kind, start: int, end: int, text: str | None = None, **rest: Any) -> None:
        found: _Found = self.document.settings.found
        filled = [n for n in range(start, min(end, len(found.lines))) if found.lines[n]]
        if filled:
            text = "\n".join(found.lines[filled[0] : filled[-1] + 1]) if text is None else text
            found.blocks.append(Block(kind, filled[0], filled[-1] + 1, text, top=filled[0], **rest))

    def inline_text(self, text: str, lineno: int) -> Any:
        return [nodes.Text(text)], []

    def section(self: Any, title: str, source: str, style: str, lineno: int, messages: Any) -> None:
        styles = self.document.settings.found.styles
        styles += [style] if style not in styles else []
        start = lineno - len(style)  # with an overline, its style is a pair
        self._note("heading", start, lineno + 1, _as_markdown(title), level=min(styles.index(style) + 1, 6))

    def paragraph(self: Any, lines: list[str], lineno: int) -> Any:
        made = states.RSTState.paragraph(self, lines, lineno)
        if made[0] and not self.document.settings.found.lines[lineno - 1].startswith((" ", "..")):
            self._note("paragraph", lineno - 1, lineno - 1 + len(lines), _as_markdown(made[0][0].astext()))
        return made

    def literal_block(self: Any) -> Any:
        start = self.state_machine.abs_line_offset()
        made = states.Text.literal_block(self)
        self._note("code", start, self.state_machine.abs_line_number())
        return made

    def table(self: Any, isolate: Any, parser_class: Any) -> Any:
        """Its columns are drawn, so it stays whole, as code does."""
        start = self.state_machine.abs_line_offset()
        *_, blank_finish = isolate()
        self._note("code", start, self.state_machine.abs_line_number())
        return [], blank_finish

    def doctest(self: Any, match: Any, context: Any, next_state: str) -> Any:
        start = self.state_machine.abs_line_offset()
        made = states.Body.doctest(self, match, context, next_state)
        self._note("code", start, self.state_machine.abs_line_number())
        return made

    def explicit_construct(self: Any, match: re.Match[str]) -> Any:
        """All that starts with `..`. docutils never sees it, since that is where it would run directives."""
        machine, line = self.state_machine, match.string
        start, directive = machine.abs_line_offset(), _DIRECTIVE.match(line)
        if line == ".." and machine.is_next_line_blank():  # an empty comment, which ends the block above
            return [], True
        block, _, _, blank_finish = machine.get_first_known_indented(match.end(), strip_top=False)
        end = start + len(block)
        if directive and directive[1].lower() in _VERBATIM:
            self._note("code", start, end, language=directive[2].strip())
        elif directive:
            first = next((n for n in range(1, len(block)) if not _OPTION.match(block[n])), len(block))
            self.nested_parse(block[first:], start + first, nodes.container())
        elif not _DEFINES.match(written := "\n".join(block).rstrip()):
            self.document.settings.found.unshown.append(range(start, start + written.count("\n") + 1))
        return [], blank_finish


_STATES = tuple(type(state.__name__, (_Noting, state), {}) for state in states.state_classes)


def _as_markdown(inline: str) -> str:
    """For a title or a summary: a role or a link reads as its label."""
    return _SUBSTITUTION.sub("", _LINK.sub(r"\1", _ROLE.sub(r"`\1`", inline[:5000]))).strip()


def read_rst(text: str) -> tuple[list[Block], list[tuple[int, int]]]:
    """Its blocks, and the spans that readers never see. What docutils cannot get through is plain text."""
    written = text.split("\n")
    found = _Found([line.expandtabs().rstrip() for line in written])
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = utils.Reporter.SEVERE_LEVEL + 1
    settings.found = found
    if len(text) <= MAX_NESTED_CHARS:
        with suppress(RecursionError):
            states.RSTStateMachine(_STATES, "Body").run(found.lines, utils.new_document("", settings))
    starts = [0, *accumulate(len(line) + 1 for line in written)]
    spans = [(starts[lines.start], starts[min(lines.stop, len(written))] - 1) for lines in found.unshown]
    return sorted(found.blocks, key=lambda block: block.start), sorted(spans)
