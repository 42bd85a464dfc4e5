"""Changing one front matter key, so that comments, order and quoting elsewhere stay."""

import re
from contextlib import suppress

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array

from kb.base.dialects import PLAIN, Dialect
from kb.base.encoding import well_formed
from kb.base.json_members import as_json, find_members, with_members
from kb.base.names import UPDATED_KEYS
from kb.errors import KbError, Refused
from kb.pages.dates import parse_day
from kb.pages.front_matter import FrontMatter, read_front_matter
from kb.pages.key_lines import MAX_VALUE_LENGTH, normal_key
from kb.pages.parse import read_matter
from kb.pages.properties import with_property
from kb.write import yaml_fields
from kb.write.page_file import Edit, PageFile

LIST_KEYS = ("aliases", "alias", "tags", "tag", "repo", "repos", "url", "urls", "keywords", "categories")
_ALWAYS_LISTS = ("aliases", "tags", "keywords", "categories")
_FLAG_KEYS = ("private", "card", "generated", "draft", "publish")
_DATE_KEYS = (*UPDATED_KEYS, "date", "created", "created_at", "revisit")
_FLAG = re.compile("true|false")
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_NUMBER = re.compile(r"0|[1-9]\d{0,15}", re.ASCII)


def set_field(page: PageFile, key: str, value: str | list[str] | None, dialect: Dialect = PLAIN) -> PageFile:
    """The page with `key` set, or with None, removed."""
    values, name, text = _checked(key, value), normal_key(key), page.text
    matter = read_front_matter(text)
    found = [entry for entry in matter.entries(text) if entry.key == name]
    if value is not None and len(found) == 1 and matter.fields.get(name) == values and not matter.problem:
        return page
    if _takes_properties(matter, dialect):
        edited = with_property(text, matter.end, key, None if value is None else values)
        return _verified(page, page.with_text(edited), key, values)
    as_list = isinstance(value, list) or name in _ALWAYS_LISTS
    was = yaml_fields.written_value(text, found[0]) if found else ""
    was = was.removesuffix(",") if matter.syntax == "json" else was
    bare = None if as_list or value is None else _bare_form(name, values[0], was)
    edits = [Edit(entry.start, entry.end, "") for entry in found]  # a repeated key would overrule the first
    if matter.syntax == "json":
        bare = None if bare and _DATE.fullmatch(bare) else bare  # JSON has no dates
        written = None if value is None else bare or as_json(values if as_list else "".join(values))
        return _verified(page, page.with_text(_with_json(text, matter, key, written)), key, values)
    if matter.syntax == "toml":
        typed = tomlkit.value(bare) if bare else values if as_list else "".join(values)
        mended = page.edited(edits) if matter.problem else page
        return _verified(page, _with_toml(mended, key, None if value is None else typed), key, values)
    if value is not None:
        scalar = bare or yaml_fields.spelled("".join(values), quoted=was.startswith('"'))
        if not found:
            written = yaml_fields.flow_list(values) if as_list else scalar
            edits = [yaml_fields.new_entry(text, matter, key, written)]
        elif as_list:
            edits[:1] = yaml_fields.replace_list(text, found[0], values)
        else:
            edits[:1] = yaml_fields.replace_value(text, found[0], scalar)
    return _verified(page, page.edited(edits), key, values)


def add_to_field(
    page: PageFile, keys: tuple[str, ...], values: list[str], dialect: Dialect = PLAIN
) -> PageFile:
    """The page with more values under the first of `keys` that it has, in that list's own style."""
    matter = read_matter(page.text, dialect)
    names = [normal_key(key) for key in keys]
    values = [v for v in dict.fromkeys(_checked(keys[0], values)) if v not in matter.values(*names)]
    if not values:
        return page
    key = next((key for key in matter.fields if key in names), None)
    if key is None:
        key = "alias" if "alias" in keys and _takes_properties(matter, dialect) else keys[0]
        return set_field(page, key, values, dialect)
    wanted = matter.fields[key] + values
    entry = next((entry for entry in matter.entries(page.text) if entry.key == key), None)
    if matter.syntax == "yaml" and entry and (edit := yaml_fields.extend_list(page.text, entry, values)):
        return _verified(page, page.edited([edit]), key, wanted)
    return set_field(page, key, [value for value in wanted if value not in ("null", "~")])


def _takes_properties(matter: FrontMatter, dialect: Dialect) -> bool:
    return matter.syntax == "properties" or (matter.syntax is None and dialect.titled_by_file)


def _with_json(text: str, matter: FrontMatter, key: str, written: str | None) -> str:
    """As text, to keep the other keys' layout and numbers. Unchanged where the block is no valid object."""
    opening = text.find("{", matter.start, matter.stop)
    if matter.problem or opening < 0 or text[matter.start : opening].strip():
        return text
    members = find_members(text, opening)
    found = [member for member in members if normal_key(member.key or "") == normal_key(key)]
    pieces = [None if member in found else text[member.start : member.end] for member in members]
    if written is not None and found:  # the others go, or they would overrule the first
        pieces[members.index(found[0])] = text[found[0].start : found[0].value_start] + written
    elif written is not None:
        colon = text[members[-1].key_end : members[-1].value_start] if members else ": "
        pieces.append(as_json(key) + colon + written)
    return with_members(text, opening, members, pieces)


def _with_toml(page: PageFile, key: str, value: object) -> PageFile:
    """Unchanged where the block does not parse, which `_verified` then reports."""
    matter = read_front_matter(page.text)
    block = page.text[matter.start : matter.stop]
    try:
        document = tomlkit.parse(block)
    except (TOMLKitError, RecursionError):
        return page
    key = next((own for own in document if normal_key(own) == normal_key(key)), key)
    old = document.get(key)
    if value is None:
        document.pop(key, None)
    elif isinstance(old, Array) and isinstance(value, list) and value[: len(old)] == old:
        old.extend(value[len(old) :])
    else:
        document[key] = value
    written, line = tomlkit.dumps(document), tomlkit.dumps({} if value is None else {key: value})
    if old is None and written.count("\n") > block.count("\n") + 1:  # it parts a new key from the next table
        written = written.replace(line + "\n", line, 1)
    return page.with_text(page.text[: matter.start] + written + page.text[matter.stop :])


def _checked(key: str, value: str | list[str] | None) -> list[str]:
    if not re.fullmatch(r"\w[\w-]{0,63}", key):
        raise KbError(f"{key!r} is not a key. Use letters, digits, - and _, or `page write` if it is nested")
    values = [value] if isinstance(value, str) else value or []
    if any(len(text) > MAX_VALUE_LENGTH for text in values):
        raise KbError(f"a value of `{key}` is over {MAX_VALUE_LENGTH} characters. Put it in the page's text")
    return [well_formed(text) for text in values]


def _bare_form(name: str, value: str, was: str) -> str | None:
    """Flags, days and numbers go unquoted only under keys that are known to hold such."""
    for form, keys in ((_FLAG, _FLAG_KEYS), (_DATE, _DATE_KEYS), (_NUMBER, _DATE_KEYS)):
        if form.fullmatch(value) and (name in keys or form.fullmatch(was.partition("#")[0].strip())):
            with suppress(ValueError):
                return parse_day(value) if form is _DATE else value
    return None


def _verified(before: PageFile, after: PageFile, key: str, values: list[str]) -> PageFile:
    """Reads the result back, since front matter has more forms than an editor of lines can know."""
    old, new = read_front_matter(before.text), read_front_matter(after.text)
    name = normal_key(key)
    others = [{k: v for k, v in matter.fields.items() if k != name} for matter in (old, new)]
    mended = old.problem and not new.problem
    if (
        new.fields.get(name, []) != [value.strip() for value in values if value.strip()]
        or (new.problem and not old.problem)
        or (others[0] != others[1] and not mended)
        or before.text[old.end :].lstrip("\n") != after.text[new.end :].lstrip("\n")
    ):
        cause = f" ({old.problem})" if old.problem else ""
        raise Refused(
            "front-matter",
            f"cannot change `{key}` in {before.path} without disturbing its front matter{cause}. "
            "Send the whole page to `kb page write` instead",
        )
    return after
