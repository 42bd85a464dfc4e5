#!/usr/bin/env python3
"""Plants contradictions in copies of wikis, and counts those among the first 50 of `kb lint contradictions`.

Each is a sentence of the wiki, said again with another figure, name or negation. The sentences are chosen
and changed without kb's reading of a page, so that kb's blind spots count as misses.
"""

import argparse
import os
import random
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice, product
from pathlib import Path

from kb import Contradiction, Wiki

FIRST = 50
KINDS = ("figure", "name", "negation")
WORDINGS = ("copied", "reworded", "shortened")
PLACES = ("same page", "same folder", "any page")

_NO_PROSE = re.compile(r"\A---\n.*?\n---\n|^ *(```|~~~).*?^ *\1|<!--.*?-->", re.DOTALL | re.MULTILINE)
_SENTENCE = re.compile(
    r"(?:^(?:[-*] )?|(?<=[a-z)]\. ))([A-Z](?:[^.\n|{<]|\.(?=\w)|\n *(?=[a-z]))+\.)(?=\s)", re.M
)
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()]+\)|\[\[(?:[^\[\]|]+\|)?([^\[\]]+)\]\]")
_FIGURE = re.compile(r"(?<=[ $`.])\d+(?=[ %,.`])")
_NAME = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]{2,}[A-Za-z]*|`[A-Za-z]{3,}`)(?=[ ,.])")
_VERB = re.compile(r" (is|are|was|were|can|will|must|should|does|do)( not)? ")
_OPENERS = (
    "Note that",
    "In practice,",
    "As far as we know,",
    "Remember that",
    "These days",
    "For the record,",
)
_SYNONYMS = {
    word: other
    for pair in """
        use:employ uses:employs used:employed make:build create:make need:require needs:requires
        each:every all:every but:though because:since when:whenever also:likewise about:around want:wish
        get:obtain show:display run:execute new:fresh set:define change:alter help:assist only:just
        many:numerous more:further first:initial same:identical using:with like:resembling should:must
        can:may returns:gives said:stated example:instance following:next within:inside after:following
        before:until people:folks
    """.split()
    for word, other in [pair.split(":")]
}


@dataclass(frozen=True)
class Plant:
    labels: tuple[str, str, str]  # its kind, wording and place
    source: str
    original: str
    target: str
    text: str


def sentences_of(text: str) -> Iterator[re.Match[str]]:
    prose = _NO_PROSE.sub(lambda match: "\0" * len(match[0]), text)
    return (each for each in _SENTENCE.finditer(prose) if "\0" not in each[1])


def shown(sentence: str) -> str:
    return " ".join(_LINK.sub(lambda link: link[1] or link[2], sentence).split())


def contradicted(sentence: str, kind: str, names: list[str], chance: random.Random) -> tuple[str, str] | None:
    """The sentence with a mark for the words that change, and what takes their place."""
    pattern = {"figure": _FIGURE, "name": _NAME, "negation": _VERB}[kind]
    if not (matches := list(pattern.finditer(sentence))):
        return None
    match = chance.choice(matches)
    if kind == "figure":
        new = str(int(match[0]) + chance.randint(1, max(3, min(int(match[0]), 50))))
    elif kind == "name":
        alike = [name for name in names if name.startswith("`") == match[0].startswith("`")]
        new = chance.choice([name for name in alike if name not in sentence] or ["Zanzibar"])
    else:
        new = f" {match[1]} " if match[2] else f" {match[1]} not "
    marked = " \0 " if kind == "negation" else "\0"
    return sentence[: match.start()] + marked + sentence[match.end() :], new.strip()


def reworded(sentence: str, chance: random.Random) -> str:
    """With synonyms, one word fewer, its clauses turned round, and an opening phrase."""
    words = [_SYNONYMS.get(word, word) for word in sentence.removesuffix(".").split()]
    if plain := [at for at, word in enumerate(words) if word.isalpha() and word.islower() and word != "not"]:
        del words[chance.choice(plain)]
    if words[0].istitle() and len(words[0]) <= 4:
        words[0] = words[0].lower()
    before, comma, after = " ".join(words).partition(", ")
    return f"{chance.choice(_OPENERS)} {after}{comma}{before}."


def shortened(sentence: str, chance: random.Random) -> str:
    """Two thirds of its words, around the change, and then a remark of its own."""
    words = sentence.removesuffix(".").split()
    size, changed = max(7, 2 * len(words) // 3), next(at for at, word in enumerate(words) if "\0" in word)
    start = max(0, min(changed - size // 2, len(words) - size))
    remark = chance.choice(("as we agreed", "which matters here", "according to the team", "at the moment"))
    return f"So {' '.join(words[start : start + size]).rstrip(',')}, {remark}."


def plant(root: Path, count: int, chance: random.Random) -> list[Plant]:
    """Each goes into a paragraph that is there, after one of its sentences."""
    texts = {str(file.relative_to(root)): file.read_text("utf-8") for file in sorted(root.rglob("*.md"))}
    found = [(path, each[1]) for path, text in texts.items() for each in sentences_of(text)]
    pages = sorted({path for path, _ in found})
    names = sorted({name for _, sentence in found for name in _NAME.findall(sentence)})
    chance.shuffle(found)
    unused = ((path, each) for path, each in found if 8 <= len(shown(each).split()) <= 40)
    designs = [(kind, wording, place) for place, wording, kind in product(PLACES, WORDINGS, KINDS)]
    plants = []
    for kind, wording, place in islice(cycle(designs), count):
        changes = ((path, each, contradicted(shown(each), kind, names, chance)) for path, each in unused)
        if not (chosen := next((each for each in changes if each[2]), None)):
            raise SystemExit(f"the wiki has too few sentences for {count} pairs. Give a smaller --pairs")
        source, original, (text, new) = chosen
        if wording != "copied":
            text = (reworded if wording == "reworded" else shortened)(text, chance)
        near = [path for path in pages if Path(path).parent == Path(source).parent and path != source]
        target = source if place == "same page" else chance.choice((place == "same folder" and near) or pages)
        plants.append(Plant((kind, wording, place), source, original, target, text.replace("\0", new)))
    for each in plants:
        text = texts[each.target]
        at = chance.choice(list(sentences_of(text))).end()
        texts[each.target] = f"{text[:at]} {each.text}{text[at:]}"
        (root / each.target).write_text(texts[each.target], "utf-8")
    return plants


def is_listed(planted: Plant, pairs: list[Contradiction]) -> bool:
    """The other side may be a copy of the original on another page."""

    def overlap(one: str, other: str) -> bool:
        return shown(one) in shown(other) or shown(other) in shown(one)

    return any(
        new.path == planted.target and overlap(new.text, planted.text) and overlap(old.text, planted.original)
        for pair in pairs
        for new, old in (pair.sides, reversed(pair.sides))
    )


def trial(wiki: Path, count: int, seed: int) -> list[tuple[Plant, bool]]:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        root = shutil.copytree(wiki, Path(scratch, "wiki"), copy_function=shutil.copyfile)
        plants = plant(root, count, random.Random(seed))
        pairs = Wiki(root).contradictions(FIRST).pairs
    return [(each, is_listed(each, pairs)) for each in plants]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wikis", nargs="+", type=Path, metavar="WIKI")
    parser.add_argument("--pairs", type=int, default=27, help="in each copy; 27 is one of each design")
    parser.add_argument("--seeds", type=int, nargs="+", default=[21, 22, 23], help="a copy for each")
    parser.add_argument("--misses", action="store_true", help="print them")
    given = parser.parse_args()
    for wiki in given.wikis:
        results = [each for seed in given.seeds for each in trial(wiki, given.pairs, seed)]
        planted = Counter(label for each, _ in results for label in ("all", *each.labels))
        listed = Counter(label for each, is_found in results if is_found for label in ("all", *each.labels))
        shares = (f"{label} {listed[label]}/{planted[label]}" for label in (*KINDS, *WORDINGS, *PLACES))
        print(f"{wiki.name}: {listed['all']}/{planted['all']} ({listed['all'] / planted['all']:.0%})")
        print("  " + ", ".join(shares))
        for each in (each for each, is_found in results if given.misses and not is_found):
            print(f"  {', '.join(each.labels)}\n    {each.source}: {shown(each.original)}")
            print(f"    {each.target}: {each.text}")


if __name__ == "__main__":
    main()
