"""Running the embedding model with ONNX Runtime, on the CPU."""

import os
from dataclasses import dataclass

import numpy as np

from kb.base.cached import remembered
from kb.base.places import cache_home, path_key
from kb.base.tokens import tokenizer_for
from kb.errors import KbError
from kb.search.meaning.hub import model_stamp, weights_in
from kb.search.meaning.loading import load_session, load_tokenizer
from kb.search.meaning.recipe import read_recipe
from kb.search.meaning.words import Vectors, group_pieces, unit, word_vectors

_POOLED_OUTPUT = "sentence_embedding"
# Texts with nothing in common: what their vectors share says nothing about a text.
_UNRELATED = """The kettle boiled over twice, Interest rates fell in spring, A fox crossed the frozen lake, \
Restart the server after upgrading, She won the chess final, Granite forms deep underground, \
The jury reached no verdict, Violins need new strings often, Our flight leaves at dawn, \
Vaccines train the immune system, Every prime above two is odd, The empire split in four, \
Paint the fence before winter, Voters chose a new mayor, He apologised to his sister, \
Comets have long orbits""".split(", ")
_CROWDED = 0.3  # the mean cosine of those, past which a model's vectors are spread out again


@dataclass(frozen=True)
class Embedding:
    whole: Vectors  # at unit length
    words: Vectors  # a row for each distinct word, stop words apart
    spelled: list[str]  # those words


class Model:
    def __init__(self, folder: str) -> None:
        weights, stamp = weights_in(folder), model_stamp(folder)
        assert weights
        tokenizer = load_tokenizer(folder, stamp)
        try:
            self.recipe = read_recipe(folder)
            self._session, self._tokenizer = load_session(weights, stamp), tokenizer.result()
            self._learn_its_ways()
            status = os.stat(weights)
            self.key = path_key(f"{self.recipe!a}{weights}/{status.st_size}/{status.st_mtime_ns}/model")
            centres = remembered(f"{cache_home()}/models/centres-{self.key}", self.key, self._find_centres)
        except Exception as error:  # neither library has an error class of its own
            raise KbError(
                f"cannot load the model in {folder}: {error}. Correct it, or get it again"
            ) from None
        self._centre, self._word_centre = (np.frombuffer(data, np.float32) for data in centres)

    def _learn_its_ways(self) -> None:
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        outputs = [entry.name for entry in self._session.get_outputs()]
        self._outputs = list(
            dict.fromkeys([outputs[0], *(name for name in outputs if name == _POOLED_OUTPUT)])
        )
        if self.recipe.has_dense_layer and _POOLED_OUTPUT not in outputs:
            raise ValueError("its ONNX file lacks the dense layer that modules.json names")
        self._word_mark = self._tokenizer.tokenize("a a", add_special_tokens=False)[-1][:-1]
        bare = self._tokenizer.encode("a", add_special_tokens=False).ids
        marked = self._tokenizer.encode("a").ids
        start = marked.index(bare[0])
        self._opening, self._closing = marked[:start], marked[start + len(bare) :]

    def _find_centres(self) -> list[bytes]:
        """Some models put every text near one point. Taking it off gives them the default's scale."""
        found = [self._run("", text) for text in _UNRELATED]
        groups = np.array([each.whole for each in found]), np.concatenate([each.words for each in found])
        centres = [group.sum(axis=0) / max(len(group), 1) for group in groups]
        return [(each * (each @ each > _CROWDED)).astype(np.float32).tobytes() for each in centres]

    def embed_query(self, text: str) -> Embedding:
        return self._centred(self._run(self.recipe.query_prefix, text))

    def embed_passage(self, text: str) -> Embedding:
        return self._centred(self._run(self.recipe.passage_prefix, text))

    def _centred(self, found: Embedding) -> Embedding:
        whole, words = unit(found.whole - self._centre), unit(found.words - self._word_centre)
        return Embedding(whole, words, found.spelled)

    def _run(self, prefix: str, text: str) -> Embedding:
        """One text at a time: a quantized model's result depends on what shares its batch."""
        ids = self._opening + self._tokenizer.encode(prefix.rstrip(), add_special_tokens=False).ids
        start, is_stop_word = len(ids), tokenizer_for("english").is_stop_word
        encoding = self._tokenizer.encode(" " + text if prefix else text, add_special_tokens=False)
        ids += encoding.ids[: max(self.recipe.max_tokens - len(self._closing) - start, 0)]
        grouped = group_pieces(self._tokenizer.decode_tokens(encoding)[: len(ids) - start], self._word_mark)
        words = {word: places for word, places in grouped.items() if not is_stop_word(word)}
        row = np.array([ids + self._closing], dtype=np.int64)
        feed = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        found = [each[0] for each in self._session.run(self._outputs, {n: feed[n] for n in self._inputs})]
        whole = unit(self._pooled(found[-1]))
        if found[0].ndim == 1:  # the model gives nothing but its own pooling
            return Embedding(whole, np.empty((0, len(whole)), np.float32), [])
        return Embedding(whole, word_vectors(found[0][start:], list(words.values())), list(words))

    def _pooled(self, tokens: Vectors) -> Vectors:
        pooled = tokens
        match self.recipe.pooling if tokens.ndim > 1 else None:
            case "cls":
                pooled = tokens[0]
            case "lasttoken":
                pooled = tokens[-1]
            case "max":
                pooled = tokens.max(axis=0)
            case "mean":
                pooled = tokens.mean(axis=0)
        return pooled
