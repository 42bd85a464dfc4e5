"""Coverage-guided fuzzing: `python tests/fuzz.py TARGET [-max_total_time=60]`. Needs atheris."""

import re
import sys
from itertools import pairwise
from unittest import mock


def check_tokens(text):
    from kb.base.names import fold
    from kb.base.tokens import MAX_WORD, tokenizer_for

    tokenizer = tokenizer_for("english")
    stems = tokenizer.stems(text)
    assert stems == " ".join(stems.split())
    assert all(len(stem) <= MAX_WORD + 2 for stem in stems.split())
    assert not {"^", "="} & set(stems)
    assert len(stems.split()) == len(tokenizer.codes(text))
    assert "\n" not in fold(text)


def check_front_matter(text):
    from kb.pages.front_matter import read_front_matter
    from kb.pages.key_lines import read_key_lines

    assert all(value for values in read_key_lines(text).values() for value in values)
    for fence in ("---", "+++"):
        page = f"{fence}\n{text}\n{fence}\nBody.\n"
        matter = read_front_matter(page)
        assert 0 <= matter.start <= matter.stop <= matter.end <= len(page)
        assert all(isinstance(value, str) for values in matter.fields.values() for value in values)


def check_page(text):
    from kb.base.config import Config
    from kb.base.settings import WIKI_KEYS
    from kb.pages.parse import parse_page
    from kb.pages.pieces import find_pieces

    config = Config(root="/", pages="/", settings=WIKI_KEYS, problems=[])
    parsed = parse_page(config, "page.md", text)
    body, blocks = parsed.body, parsed.blocks
    assert len(parsed.prose) == len(body) and parsed.shown.count("\n") == body.count("\n")
    assert all(above.start < above.end <= block.start for above, block in pairwise(blocks))
    shown = parsed.readable.split("\n")
    pieces = [piece for piece in find_pieces(parsed) if piece.kind != "field"]
    assert all(piece.text.partition("\n")[0] in shown[piece.line - parsed.page.body_line] for piece in pieces)
    assert re.findall(r"[^\W_]", "".join(piece.text for piece in pieces)) == re.findall(
        r"[^\W_]", parsed.readable
    )
    assert all(first <= last for _, first, last in parsed.page.blocks)
    lines = [line for _, _, line in parsed.page.outline]
    assert lines == sorted(set(lines)) and all(line <= parsed.text.count("\n") + 1 for line in lines)
    assert all(0 <= link.start <= link.end <= len(parsed.text) for link in parsed.links)
    assert parsed.page.title
    repr(parsed.page.to_dict()).encode()


def check_shortcut(text):
    """Whatever the shortcut accepts, click binds in the same way. Lines are arguments."""
    from kb.cli.caller import Caller
    from kb.cli.commands import lookup
    from kb.cli.dispatch import run_line
    from kb.cli.lookup import parse_shortcut

    arguments = text.replace("\0", "").split("\n")
    if shortcut := parse_shortcut(arguments):
        with mock.patch.object(lookup, "run_lookup") as run_lookup:
            run_line(arguments, Caller())
        assert run_lookup.call_args.args[1:] == shortcut


TARGETS = {
    "tokens": check_tokens,
    "front-matter": check_front_matter,
    "page": check_page,
    "shortcut": check_shortcut,
}

if __name__ == "__main__":
    import atheris

    check = TARGETS[sys.argv.pop(1)]
    with atheris.instrument_imports(include=["kb"]):
        check("word")
    atheris.Setup(sys.argv, lambda data: check(data.decode("utf-8", "ignore")))
    atheris.Fuzz()
