"""The file that `--plan` takes."""

import shlex

from kb.base.encoding import decode, split_lines
from kb.base.json_members import DECODER
from kb.errors import KbError
from kb.write.moves.results import Move

_ACTIONS = ("mv", "merge")


def parse_plan(data: bytes, action: str) -> list[Move]:
    """Lines of `[mv|merge] OLD NEW`, or JSON in either shape of the redirects file."""
    text = decode(data)
    if text.lstrip().startswith(("{", "[")) and not text.lstrip().startswith("[["):
        moves = _from_json(text, action)
    else:
        lines = [(number, line.strip()) for number, line in enumerate(split_lines(text), 1)]
        moves = [_from_line(line, number, action) for number, line in lines if line[:1] not in ("", "#")]
    if not moves:
        raise KbError("the plan is empty. Write one move on each line: OLD NEW")
    return [Move(action=verb, old=old, new=new) for verb, old, new in moves]  # type: ignore[arg-type]


def _from_line(line: str, number: int, action: str) -> tuple[str, str, str]:
    if " -> " in line or "\t" in line:
        words = [word.strip() for word in line.split(" -> " if " -> " in line else "\t") if word.strip()]
        verb, _, rest = words[0].partition(" ")
        if len(words) == 2 and verb in _ACTIONS and rest:
            words[:1] = [verb, rest.strip()]
        words = [word[1:-1] if len(word) > 1 and word[0] == word[-1] in "\"'" else word for word in words]
    else:
        try:
            words = shlex.split(line)
        except ValueError:
            words = line.split()  # an apostrophe, not a quote
    if len(words) == 3 and words[0] in _ACTIONS:
        action = words.pop(0)
    if len(words) != 2:
        raise KbError(f"line {number} of the plan is not OLD NEW. Where names have spaces, write OLD -> NEW")
    return action, words[0], words[1]


def _from_json(text: str, action: str) -> list[tuple[str, str, str]]:
    try:
        loaded = DECODER.decode(text)
        if isinstance(loaded, dict):
            rows = [(action, old, new) for old, new in loaded.items()]
        else:
            rows = [(row.get("action", action), row["from"], row["to"]) for row in loaded]
        if not all(isinstance(part, str) for row in rows for part in row):
            raise ValueError
    except (ValueError, KeyError, AttributeError, RecursionError):
        raise KbError('the plan is not {"old": "new"}, nor a list of {"from", "to"}. Correct it') from None
    return rows
