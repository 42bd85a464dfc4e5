"""Large wikis for benchmarks: seeded, with Zipf-distributed words and folders of thousands."""

import itertools
import random
from pathlib import Path

PAGE_BYTES = 3500
_VOCABULARY = 200_000
_PAGES_PER_FOLDER = 2500
_SYLLABLES = [
    c + v for c in "b c d f g h k l m n p r s t v z br ch st tr".split() for v in "a e i o u an er on".split()
]


def vocabulary(source: Path, chance: random.Random) -> list[str]:
    """A real corpus's words, commonest first, then a long tail of made-up names and ids."""
    counts: dict[str, int] = {}
    for file in sorted(source.rglob("*.md")):
        for word in file.read_text(errors="replace").split():
            if word.isalpha():
                counts[word.lower()] = counts.get(word.lower(), 0) + 1
    words = dict.fromkeys(sorted(counts, key=lambda word: -counts[word]))
    while len(words) < _VOCABULARY:
        name = "".join(chance.choices(_SYLLABLES, k=chance.randint(2, 4)))
        forms = [name, name, name, f"{name[:3].upper()}-{chance.randrange(9999)}", f"get{name.title()}"]
        words[chance.choice(forms)] = None
    return list(words)


def generate(root: Path, pages: int, source: Path) -> None:
    """Does nothing if an earlier run finished this wiki."""
    if (root / ".complete").exists():
        return
    chance = random.Random(pages)
    words = vocabulary(source, chance)
    weights = list(itertools.accumulate(1 / rank**1.07 for rank in range(2, len(words) + 2)))
    slugs: list[str] = []
    for number in range(pages):
        topic = [words[int(300 * 100 ** chance.random())] for _ in range(6)]
        stream = iter(chance.choices(words, cum_weights=weights, k=1200))

        def sentence(length: int, topic: list[str] = topic, stream=stream) -> str:
            drawn = [chance.choice(topic) if chance.random() < 0.05 else next(stream) for _ in range(length)]
            return " ".join(drawn).capitalize()

        slugs.append(f"{topic[0]}-{topic[1]}-{number}")
        text = (
            f"---\ntitle: {' '.join(topic[:3]).title()}\n"
            f"type: {chance.choice(['project', 'concept', 'tool'])}\n"
            f"updated: 2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}\n"
            f"tags: [{topic[3]}, {topic[4]}]\n"
            f"---\n\n> {sentence(14)}.\n"
        )
        size = PAGE_BYTES * chance.uniform(0.3, 1.5)
        while len(text) < size:
            text += f"\n## {sentence(3)}\n\n{sentence(22)}, {sentence(14).lower()}. "
            text += f"See [[{chance.choice(slugs)}]].\n"
            text += (
                f"\n{sentence(18)}. {sentence(20)}.\n\n- {sentence(9)}\n- `{next(stream)}`: {sentence(8)}\n"
            )
        file = root / f"area-{number // _PAGES_PER_FOLDER}" / f"{slugs[-1]}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    (root / ".complete").touch()
