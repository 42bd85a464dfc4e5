#!/usr/bin/env python3
"""Rebuild kb/base/data/related-words.bin. Needs the `deep` extra, and takes about a minute.

The words are the whole lower-case words in the vocabularies of all-MiniLM-L6-v2 (Apache 2.0) and
GPT-2 (MIT). Closeness is the cosine of their all-MiniLM-L6-v2 embeddings. No wiki or lookup is used.
"""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from kb.base.english import NEIGHBOURS, STEM_BYTES, TABLE_FILE
from kb.base.tokens import tokenizer_for
from kb.search.meaning.hub import DEFAULT_MODEL, find_model
from kb.search.meaning.model import Model

LEAST_SIMILARITY = 0.3


def words_by_stem(model_folder: Path) -> dict[str, list[str]]:
    tokenizer = tokenizer_for("english")
    web = json.loads(Path(hf_hub_download("openai-community/gpt2", "vocab.json")).read_bytes())
    words = {piece[1:] for piece in web if piece.startswith("Ġ")}  # Ġ marks the start of a word
    words.update(json.loads((model_folder / "tokenizer.json").read_bytes())["model"]["vocab"])
    stems = defaultdict(list)
    for word in sorted(words):
        is_word = len(word) > 1 and word.isascii() and word.isalpha() and word.islower()
        if is_word and not tokenizer.is_stop_word(word) and len(tokenizer.stem(word)) <= STEM_BYTES:
            stems[tokenizer.stem(word)].append(word)
    return dict(sorted(stems.items()))


def main() -> None:
    folder = find_model(DEFAULT_MODEL)
    model, stems = Model(folder), words_by_stem(Path(folder))
    vectors = np.array(
        [np.mean([model.embed_query(word).whole for word in words], axis=0) for words in stems.values()]
    )
    vectors -= vectors.mean(axis=0)  # all single words share a direction that says nothing
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    parts = [len(stems).to_bytes(4, "little"), "".join(stem.ljust(STEM_BYTES) for stem in stems).encode()]
    for start in range(0, len(vectors), 1000):
        for number, row in enumerate(vectors[start : start + 1000] @ vectors.T, start):
            row[number] = 0
            closest = np.argsort(-row)[:NEIGHBOURS]
            kept = row[closest] >= LEAST_SIMILARITY
            parts.append((closest * kept).astype("<u2").tobytes())
            parts.append((np.rint(row[closest] * 100) * kept).astype("u1").tobytes())
    Path(TABLE_FILE).write_bytes(b"".join(parts))
    print(f"{len(stems)} stems in {TABLE_FILE}")


if __name__ == "__main__":
    main()
