"""JSON front matter edited as text, so that the other keys keep their layout and their numbers."""

from kb.base.json_members import as_json, find_members, with_members
from kb.pages.front_matter import FrontMatter
from kb.pages.key_lines import normal_key


def with_json(text: str, matter: FrontMatter, key: str, written: str | None) -> str:
    """Unchanged where the block is no valid object, which the caller finds on reading it back."""
    opening = text.find("{", matter.start, matter.stop)
    if matter.problem or opening < 0 or text[matter.start : opening].strip():
        return text
    members, pieces, is_set = find_members(text, opening), list[str | None](), written is None
    for member in members:
        if normal_key(member.key or "") != normal_key(key):
            pieces.append(text[member.start : member.end])
        else:  # a repeated key would overrule the first
            pieces.append(None if is_set else f"{text[member.start : member.value_start]}{written}")
            is_set = True
    colon = text[members[-1].key_end : members[-1].value_start] if members else ": "
    return with_members(text, opening, members, pieces + [f"{as_json(key)}{colon}{written}"] * (not is_set))
