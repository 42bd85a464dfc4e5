"""Finding the embedding model, and running it with ONNX Runtime on the CPU."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kb.config import user_settings
from kb.errors import KbError
from kb.lookup.meaning.words import Vectors, group_pieces, unit, word_vectors
from kb.system.files import path_key
from kb.text.tokens import tokenizer_for

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
_WEIGHT_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class Embedding(NamedTuple):
    whole: Vectors  # the mean of the token vectors, at unit length
    words: Vectors  # a row for each distinct word, stop words apart


def model_name() -> str:
    """The user's choice, never the wiki's: a wiki's files must not make kb download anything."""
    return os.environ.get("KB_MODEL") or user_settings()["model"] or DEFAULT_MODEL


def find_model(name: str) -> Path:
    """The model's folder. A name is downloaded from Hugging Face once, then used offline."""
    folder = Path(name).expanduser()
    if folder.is_dir() or name.startswith(("/", ".", "~")):
        if not _weights_in(folder):
            raise KbError(
                f"{folder} holds no model: it needs tokenizer.json and model.onnx (or onnx/model.onnx). "
                f"Correct KB_MODEL or `model`, or unset them to use {DEFAULT_MODEL}"
            )
        return folder.resolve()
    return _in_hub_cache(name) or _download(name)


def _weights_in(folder: Path) -> Path | None:
    found = (folder / name for name in _WEIGHT_FILES if (folder / name).is_file())
    return next(found, None) if (folder / "tokenizer.json").is_file() else None


def _in_hub_cache(name: str) -> Path | None:
    """Reads Hugging Face's documented cache layout: importing its client takes longer than the search."""
    base = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE") or Path(base, "hub")).expanduser()
    repo = hub / f"models--{name.replace('/', '--')}"
    with suppress(OSError):
        folder = repo / "snapshots" / (repo / "refs" / "main").read_text().strip()
        return folder if _weights_in(folder) else None
    return None


def _download(name: str) -> Path:
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import hf_hub_download

    cause: object = "it has no ONNX weights"
    try:
        folder = Path(hf_hub_download(name, "tokenizer.json")).parent
        for file in _WEIGHT_FILES:
            with suppress(Exception):
                hf_hub_download(name, file)
                return folder
    except Exception as error:  # the client's errors share no base class
        cause = str(error).partition("\n")[0][:160]
    raise KbError(
        f"cannot get the model {name}: {cause}\n"
        "Run this once where huggingface.co can be reached and the home folder is writable: kb index --deep\n"
        "Or put a model's tokenizer.json and model.onnx in a folder, and set KB_MODEL to that folder"
    )


class Model:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        import tokenizers

        weights = _weights_in(folder)
        assert weights
        self.key = path_key(f"{weights.resolve()}/{weights.stat().st_size}/{folder.parent.parent.name}")
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1  # passages are spread over the cores instead
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # neither library has an error class of its own
            raise KbError(f"cannot load the model in {folder}: {error}. Delete it and get it again") from None
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._word_mark = self._tokenizer.tokenize("a a", add_special_tokens=False)[-1][:-1]
        self.dimensions = len(self.embed("").whole)

    def embed(self, text: str) -> Embedding:
        """One text at a time: a quantized model's result depends on what shares its batch."""
        encoding = self._tokenizer.encode(text)
        ids = np.array([encoding.ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        if output.ndim == 1:  # the model pools by itself
            return Embedding(unit(output), np.empty((0, len(output)), np.float32))
        words = group_pieces(self._tokenizer.decode_tokens(encoding), self._word_mark)
        is_stop_word = tokenizer_for("english").is_stop_word
        kept = [places for word, places in words.items() if not is_stop_word(word)]
        return Embedding(unit(output.mean(axis=0)), word_vectors(output, kept))
