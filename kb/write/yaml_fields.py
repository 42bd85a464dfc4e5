"""YAML front matter edited as text: no library keeps the other bytes, or opens a broken block."""

import json
import re
from typing import Any

import yaml

from kb.pages.front_matter import FrontMatter
from kb.pages.key_lines import Entry
from kb.write.page_file import Edit

_PLAIN = re.compile(r"[^\W\d][^\n]*|~?/.*|\d+[dwmy]")
_NOT_TEXT_ELSEWHERE = ("y", "n")  # booleans to YAML 1.1 readers other than PyYAML


def new_entry(text: str, matter: FrontMatter, key: str, written: str) -> Edit:
    if matter.syntax is None:
        return Edit(0, 0, f"---\n{key}: {written}\n---\n")
    indent = next((entry.indent for entry in matter.entries(text)), "")
    gap = "" if text[matter.stop - 1] == "\n" else "\n"
    return Edit(matter.stop, matter.stop, f"{gap}{indent}{key}: {written}\n")


def replace_value(text: str, entry: Entry, written: str) -> list[Edit]:
    start = entry.value_start
    end = start + len(written_value(text, entry))
    if text[start - 1] == ":":
        written = " " + written
    if text[start : start + 1] == "#":  # a comment where the value would be
        line_end = text.index("\n", start)
        return [Edit(start, start, written + " "), Edit(line_end, max(line_end, end), "")]
    return [Edit(start, end, written)]


def replace_list(text: str, entry: Entry, values: list[str]) -> list[Edit]:
    if values and (items := _block_items(text, entry)):
        lines = "".join(f"{items[0][1]}{spelled(value)}\n" for value in values)
        return [Edit(*item.span(), "" if number else lines) for number, item in enumerate(items)]
    return replace_value(text, entry, flow_list(values))


def extend_list(text: str, entry: Entry, values: list[str]) -> Edit | None:
    """In the list's own style. None where the value is no list with items."""
    if items := _block_items(text, entry):
        return Edit(entry.end, entry.end, "".join(f"{items[0][1]}{spelled(value)}\n" for value in values))
    written = written_value(text, entry)
    if not re.fullmatch(r"\[(?!\[).*\]", written, re.DOTALL):
        return None
    # After the last item, or the last comma, wherever comments and the bracket stand.
    inside = re.sub(r"""(?:\s+#[^\n"']*\n\s*|\s)*\Z""", "", written[:-1])
    end = entry.value_start + len(inside)
    return Edit(end, end, {"[": "", ",": " "}.get(inside[-1], ", ") + flow_list(values)[1:-1])


def _block_items(text: str, entry: Entry) -> list[re.Match[str]]:
    """The `- item` lines, where the value is nothing else."""
    first, _, rest = text[entry.value_start : entry.end].partition("\n")
    lines = [line.strip() for line in rest.split("\n") if line.strip()]
    if first[:1] not in ("", "#") or not all(line[0] in "-#" for line in lines):
        return []
    return list(re.compile(r"^( *- +).*\n?", re.MULTILINE).finditer(text, entry.value_start, entry.end))


def written_value(text: str, entry: Entry) -> str:
    """Without a comment on its last line. A `#` starts one if cutting there changes nothing."""
    written = text[entry.start : entry.end].rstrip()
    marks = [mark for mark in re.finditer(r"[ \t]+#", written) if mark.start() > written.rfind("\n")][:20]
    uncut = _events(written) if marks else None
    cuts = (mark.start() for mark in marks if uncut and _events(written[: mark.start()]) == uncut)
    return text[entry.value_start : entry.start + next(cuts, len(written))]


def _events(written: str) -> Any:
    """Not the loaded value, so that no alias is ever expanded."""
    try:
        return [(type(event), getattr(event, "value", "")) for event in yaml.parse(written, yaml.BaseLoader)]
    except (ValueError, yaml.YAMLError, RecursionError):
        return None


def flow_list(values: list[str]) -> str:
    return "[" + ", ".join(spelled(v, quoted=bool(re.search(r"[][{},:?]", v))) for v in values) + "]"


def spelled(value: str, *, quoted: bool = False) -> str:
    """Bare where every reader takes it for this very text, else in double quotes."""
    if not quoted and _is_plain(value):
        return value
    text = json.dumps(value, ensure_ascii=False)  # JSON's escapes are also YAML's
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", text)


def _is_plain(value: str) -> bool:
    if not (value.isprintable() and _PLAIN.fullmatch(value)) or value.lower() in _NOT_TEXT_ELSEWHERE:
        return False
    try:
        return bool(yaml.safe_load(f"key: {value}") == {"key": value})
    except (ValueError, yaml.YAMLError):
        return False
