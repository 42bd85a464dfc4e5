"""Changing one front matter key as text, so that comments, order and quoting elsewhere stay."""

import re

from kb.errors import KbError
from kb.pages.dates import parse_day
from kb.pages.front_matter import FrontMatter, read_front_matter
from kb.pages.parse import UPDATED_KEYS
from kb.text.encoding import well_formed
from kb.upkeep.edits.field_syntax import Entry, entries, normal_key, spelled
from kb.upkeep.edits.results import Refused
from kb.upkeep.page_file import Edit, PageFile

LIST_KEYS = ("aliases", "alias", "tags", "tag", "repo", "repos", "url", "urls", "keywords", "categories")
_ALWAYS_LISTS = ("aliases", "tags", "keywords", "categories")
_FLAG_KEYS = ("private", "card", "generated", "draft", "publish")
_DATE_KEYS = (*UPDATED_KEYS, "date", "created", "revisit")
_FLAG = re.compile("true|false")
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_NUMBER = re.compile(r"0|[1-9]\d{0,15}", re.ASCII)
_MAX_VALUE_LENGTH = 4096


def set_field(page: PageFile, key: str, value: str | list[str] | None) -> PageFile:
    """The page with `key` set, or with None, removed."""
    values = _checked(key, value)
    matter = read_front_matter(page.text)
    syntax = matter.syntax or "yaml"
    found = [entry for entry in entries(page.text, matter) if entry.key == normal_key(key)]
    edits = [Edit(entry.start, entry.end, "") for entry in found]  # a repeated key would overrule the first
    if value is not None:
        was = page.text[found[0].value_start : found[0].value_end] if found else ""
        as_list = isinstance(value, list) or normal_key(key) in _ALWAYS_LISTS
        if len(found) == 1 and matter.values(normal_key(key)) == values and not matter.problem:
            return page
        written = _flow_list(values, syntax) if as_list else _scalar(key, values[0], was, syntax)
        if not found:
            edits = [_new_entry(page.text, matter, key, written)]
        elif as_list and values and (items := _block_items(page.text, found[0], syntax)):
            edits[:1] = _replace_items(items, values)
        else:
            edits[:1] = _replace_value(page.text, found[0], written, syntax)
    return _verified(page, page.edited(edits), key, values)


def add_to_field(page: PageFile, keys: tuple[str, ...], values: list[str]) -> PageFile:
    """The page with more values under the first of `keys` that it has, in that list's own style."""
    matter = read_front_matter(page.text)
    syntax = matter.syntax or "yaml"
    names = [normal_key(key) for key in keys]
    values = [
        value for value in dict.fromkeys(_checked(keys[0], values)) if value not in matter.values(*names)
    ]
    if not values:
        return page
    entry = next((entry for entry in entries(page.text, matter) if entry.key in names), None)
    if entry is None:
        return set_field(page, keys[0], values)
    wanted = matter.values(entry.key) + values
    written = page.text[entry.value_start : entry.value_end]
    if items := _block_items(page.text, entry, syntax):
        edit = Edit(entry.end, entry.end, "".join(f"{items[0][1]}{spelled(v, syntax)}\n" for v in values))
    elif len(wanted) > len(values) and re.fullmatch(r"\[(?!\[).*\]", written, re.DOTALL):
        # After the last item, or the last comma, wherever comments and the bracket stand.
        inside = re.sub(r"""(?:\s+#[^\n"']*\n\s*|\s)*\Z""", "", written[:-1])
        gap = " " if inside.endswith(",") else ", "
        end = entry.value_start + len(inside)
        edit = Edit(end, end, gap + _flow_list(values, syntax)[1:-1])
    else:
        return set_field(page, entry.key, [value for value in wanted if value not in ("null", "~")])
    return _verified(page, page.edited([edit]), entry.key, wanted)


def _checked(key: str, value: str | list[str] | None) -> list[str]:
    if not re.fullmatch(r"\w[\w-]{0,63}", key):
        raise KbError(
            f"{key!r} is not a key. Use letters, digits, - and _; edit nested keys with `page write`"
        )
    values = [value] if isinstance(value, str) else value or []
    if any(len(text) > _MAX_VALUE_LENGTH for text in values):
        raise KbError(f"a value of `{key}` is over {_MAX_VALUE_LENGTH} characters. Put it in the page's text")
    return [well_formed(text) for text in values]


def _scalar(key: str, value: str, was: str, syntax: str) -> str:
    """Flags, days and numbers go bare only under keys that are known to hold such."""
    for form, keys in ((_FLAG, _FLAG_KEYS), (_DATE, _DATE_KEYS), (_NUMBER, ())):
        if form.fullmatch(value) and (normal_key(key) in keys or form.fullmatch(was)):
            try:
                return parse_day(value) if form is _DATE else value
            except ValueError:
                break
    return spelled(value, "toml" if was.startswith('"') else syntax)


def _flow_list(values: list[str], syntax: str) -> str:
    return "[" + ", ".join(spelled(value, syntax, in_list=True) for value in values) + "]"


def _block_items(text: str, entry: Entry, syntax: str) -> list[re.Match[str]]:
    """The `- item` lines, where the value is nothing else."""
    first, _, rest = text[entry.value_start : entry.end].partition("\n")
    lines = [line.strip() for line in rest.split("\n") if line.strip()]
    if syntax == "toml" or first[:1] not in ("", "#") or not all(line[0] in "-#" for line in lines):
        return []
    return list(re.compile(r"^( *- +).*\n?", re.MULTILINE).finditer(text, entry.value_start, entry.end))


def _replace_items(items: list[re.Match[str]], values: list[str]) -> list[Edit]:
    lines = "".join(f"{items[0][1]}{spelled(value, 'yaml')}\n" for value in values)
    return [Edit(*item.span(), "" if number else lines) for number, item in enumerate(items)]


def _replace_value(text: str, entry: Entry, written: str, syntax: str) -> list[Edit]:
    start, end = entry.value_start, entry.value_end
    if syntax == "yaml" and text[start - 1] == ":":
        written = " " + written
    if text[start : start + 1] == "#":  # a comment where the value would be
        line_end = text.index("\n", start)
        return [Edit(start, start, written + " "), Edit(line_end, max(line_end, end), "")]
    return [Edit(start, end, written)]


def _new_entry(text: str, matter: FrontMatter, key: str, written: str) -> Edit:
    if matter.syntax is None:
        return Edit(0, 0, f"---\n{key}: {written}\n---\n")
    known = list(entries(text, matter))
    if matter.syntax == "toml":
        end = known[-1].end if known else matter.start  # above any [table]
        return Edit(end, end, f"{key if key.isascii() else spelled(key, 'toml')} = {written}\n")
    gap = "" if text[matter.stop - 1] == "\n" else "\n"
    return Edit(matter.stop, matter.stop, f"{gap}{known[0].indent if known else ''}{key}: {written}\n")


def _verified(before: PageFile, after: PageFile, key: str, values: list[str]) -> PageFile:
    """Reads the result back, since front matter has more forms than an editor of lines can know."""
    old, new = read_front_matter(before.text), read_front_matter(after.text)
    name = normal_key(key)
    others = [{k: v for k, v in matter.fields.items() if k != name} for matter in (old, new)]
    mended = old.problem and not new.problem
    if (
        new.values(name) != [value.strip() for value in values if value.strip()]
        or (new.problem and not old.problem)
        or (others[0] != others[1] and not mended)
        or before.text[old.end :] != after.text[new.end :]
    ):
        cause = f" ({old.problem})" if old.problem else ""
        raise Refused(
            "front-matter",
            f"cannot change `{key}` in {before.path} without disturbing its front matter{cause}. "
            "Send the whole page to `kb page write` instead",
        )
    return after
