#!/usr/bin/env python3
"""Compare kb's outlines and links with the examples of the CommonMark spec. Exits 1 if kb misses a link."""

import argparse
import html
import re
import sys
from pathlib import Path
from urllib.parse import unquote

from kb.base.config import Config
from kb.base.settings import WIKI_KEYS
from kb.pages.parse import parse_page

EXAMPLE = re.compile(r"^`{32} example\n(.*?)^\.\n(.*?)^`{32}$", re.MULTILINE | re.DOTALL)
TARGET = re.compile(r"""<(?:a|img)\s[^<>]*?\b(?:href|src)=(?:"([^"]*)"|'([^']*)')""")
HAS_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
CONFIG = Config(root="/", pages="/", settings=WIKI_KEYS, problems=[])


def local_targets(rendered: str) -> set[str]:
    written = (html.unescape(double or single) for double, single in TARGET.findall(rendered))
    paths = (re.split("[#?]", target)[0] for target in written if not HAS_SCHEME.match(target))
    return set(filter(None, map(unquote, paths)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="It holds the spec's spec.txt.")
    spec = (parser.parse_args().folder / "spec.txt").read_text(encoding="utf-8")
    examples = EXAMPLE.findall(spec.replace("→", "\t"))
    outlines, linking, missed, extra = [], 0, [], 0
    for number, (markdown, rendered) in enumerate(examples, 1):
        # After empty front matter, so that an example's own `---` is not taken for some.
        page = parse_page(CONFIG, "example.md", "---\n---\n" + markdown).page
        if [str(level) for level, _, _ in page.outline] != re.findall(r"<h([1-6])>", rendered):
            outlines.append(number)
        wanted, found = local_targets(rendered), {target for _, target, _, _ in page.links if target}
        linking += bool(wanted)
        if wanted - found:
            missed.append(number)
        extra += bool(found - wanted)
    print(f"Outlines agree on {len(examples) - len(outlines)} of {len(examples)} examples. Not: {outlines}")
    print(f"Every local link is found in {linking - len(missed)} of {linking} examples. Not: {missed}")
    print(f"{extra} examples have more links for kb, such as wikilinks and unused definitions.")
    return int(bool(missed) or not linking)


if __name__ == "__main__":
    sys.exit(main())
