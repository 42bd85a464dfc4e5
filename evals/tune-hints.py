#!/usr/bin/env python3
"""Make the two tables behind `kb hook prompt`, from the tuning prompts. Needs numpy.

`words` writes kb/search/hints/everyday-words.txt, from how many ordinary tuning prompts and how many files of
Python's standard library have each word. `fit` prints the weights for kb/search/hints/evidence.py, with
cross-validated figures. There, each set is weighed with a table of words that was made without it.
"""

import argparse
import random
import re
import shutil
import sysconfig
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from math import log
from pathlib import Path
from zlib import crc32

import numpy as np

from kb import Page, Wiki
from kb.evaluation.sets import Lookup, parse_lookups, read_json
from kb.search.hints.everyday import TABLE_FILE, Rarity, plain_words
from kb.search.hints.evidence import LEAST_ODDS, Prompt, likeliest

from totals import hint_rates

EVALS = Path(__file__).resolve().parent
SETS = {
    file: parse_lookups(str(file), read_json(str(file)))
    for file in sorted(EVALS.glob("*-prompts-tuning*.json"))
}
# Parts of the wikis are fitted too, or a small wiki would get no hints.
PARTS = [("garden", 150), ("garden", 25), ("garden", 6), ("example", 20), ("example", 8)]
FOLDS = 4


@dataclass(frozen=True)
class Row:
    wiki: str
    lookup: Lookup
    weighed: list[tuple[Page, dict[str, float]]]


@cache
def library_words() -> Counter[str]:
    counts: Counter[str] = Counter()
    for file in Path(sysconfig.get_path("stdlib")).rglob("*.py"):
        if "site-packages" not in file.parts:
            words = set(re.findall(r"[A-Z]?[a-z]{2,}", file.read_text(errors="ignore")))
            counts.update(set(plain_words(" ".join(words))))
    return counts


@cache
def word_table(without: Path | None = None) -> bytes:
    """A wiki's prompts use its pages' names on purpose, so a word counts only if two wikis' have it."""
    wikis_with = defaultdict(list)
    for file in SETS.keys() - {without}:
        for lookup in (lookup for lookup in SETS[file] if not lookup.expect):
            for word in set(plain_words(lookup.query)):
                wikis_with[word].append(file.name.partition("-")[0])
    in_prompts = Counter({word: len(wikis) for word, wikis in wikis_with.items() if len({*wikis}) > 1})
    levels = defaultdict(list)
    for word in sorted(filter(str.isascii, {*in_prompts, *library_words()})):
        rarity = max(1 - log(1 + in_prompts[word]) / 3.5, 0)
        rarity *= 0.25 + 0.75 * max(1 - log(1 + library_words()[word]) / 6, 0)
        if rarity < 0.9 and word.isalpha() and len(word) < 20:
            levels[int(rarity * 10)].append(word)
    lines = [
        f"{level} {' '.join(words[start : start + 12])} \n"
        for level, words in sorted(levels.items())
        for start in range(0, len(words), 12)
    ]
    return "".join(lines).encode()


def rows_of(label: str, name: str, folder: Path) -> list[Row]:
    reader, rows = Wiki(folder).reader(), []
    paths = set(reader.paths())
    for file in (file for file in SETS if file.name.startswith(name)):
        rarity = Rarity(word_table(file))
        for number, lookup in enumerate(SETS[file]):
            is_sampled = label == name or number % 3 == len(paths) % 3
            if paths & set(lookup.expect) if lookup.expect else is_sampled:
                rows.append(Row(label, lookup, Prompt(reader, lookup.query, rarity).weighed()))
    return rows


def all_rows(corpora: Path) -> list[Row]:
    folders = {"garden": corpora / "garden", "example": EVALS / "example-wiki", "hugo": corpora / "hugo"}
    rows = [row for name, folder in folders.items() for row in rows_of(name, name, folder)]
    for name, size in PARTS:
        asked = {
            each.expect[0]
            for file in SETS
            if file.name.startswith(name)
            for each in SETS[file]
            if each.expect
        }
        with tempfile.TemporaryDirectory() as part:
            for path in random.Random(size).sample(sorted(asked), size):
                Path(part, path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(folders[name] / path, Path(part, path))
            rows += rows_of("parts", name, Path(part))
    return rows


def fit(rows: list[Row], names: list[str]) -> dict[str, tuple[float, float]]:
    """A wrong page beside the right one costs less than a hint on an ordinary prompt."""
    pages = [(row.lookup.expect, page.path, clues) for row in rows for page, clues in row.weighed]
    clues = np.array(
        [
            [own.get(name, 0.0) * (is_named == ("own name" in own)) for name in names for is_named in (0, 1)]
            for _, _, own in pages
        ]
    )
    right = np.array([path in expect for expect, path, _ in pages], float)
    cost = np.array([0.3 if expect and path not in expect else 1.0 for expect, path, _ in pages])
    weights, ridge = np.zeros(clues.shape[1]), 0.03
    for _ in range(15):
        chance = 1 / (1 + np.exp(-clues @ weights))
        curvature = (clues.T * (cost * chance * (1 - chance))) @ clues + ridge * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, clues.T @ (cost * (chance - right)) + ridge * weights)
    return {name: (pair[0], pair[1]) for name, pair in zip(names, weights.reshape(-1, 2), strict=True)}


def report(rows: list[Row], names: list[str]) -> None:
    def fold(row: Row) -> int:
        return crc32(row.lookup.query.encode()) % FOLDS

    weights = [fit([row for row in rows if fold(row) != left_out], names) for left_out in range(FOLDS)]
    for bar in (LEAST_ODDS - 0.4, LEAST_ODDS, LEAST_ODDS + 0.4):
        outcomes = defaultdict(list)
        for row in rows:
            hinted = {page.path for page in likeliest(row.weighed, weights[fold(row)], bar)}
            outcomes[row.wiki].append((row.lookup.expect, hinted))
        figures = [
            f"{wiki} {name} {each.value:.1%}"
            for wiki, prompts in outcomes.items()
            for name, each in sorted(hint_rates(prompts).items())
        ]
        print(f"{bar:+.1f}", ", ".join(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["words", "fit"])
    parser.add_argument("--corpora", type=Path, default=EVALS / "corpora", metavar="DIR")
    options = parser.parse_args()
    if options.task == "words":
        Path(TABLE_FILE).write_bytes(word_table())
        return
    rows = all_rows(options.corpora)
    names = list(dict.fromkeys(name for row in rows for _, clues in row.weighed for name in clues))
    report(rows, names)
    for name, pair in fit(rows, names).items():
        print(f'    "{name}": ({pair[0] + 0:.2f}, {pair[1]:.2f}),')


if __name__ == "__main__":
    main()
