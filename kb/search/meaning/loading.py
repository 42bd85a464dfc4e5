"""Loading a model's two parts, which is most of a lookup that needs it."""

import os
from contextlib import suppress
from functools import lru_cache
from threading import Thread
from typing import Any

from kb.base.files import make_private_dir
from kb.base.places import cache_home, path_key
from kb.search.meaning.hub import TOKENIZER_FILE


class TokenizerLoad(Thread):
    """It needs no Python for most of its time, so it runs while numpy is imported."""

    def __init__(self, folder: str) -> None:
        super().__init__(daemon=True)
        self._file = f"{folder}/{TOKENIZER_FILE}"
        self._loaded: Any = None

    def run(self) -> None:
        try:
            import tokenizers

            tokenizer = tokenizers.Tokenizer.from_file(self._file)
            tokenizer.padding, tokenizer.truncation = None, None
            self._loaded = tokenizer.compile()
        except Exception as error:  # the library has no error class of its own
            self._loaded = error

    def result(self) -> Any:
        self.join()
        if isinstance(self._loaded, Exception):
            raise self._loaded
        return self._loaded


@lru_cache(2)
def load_tokenizer(folder: str, stamp: str) -> TokenizerLoad:
    (load := TokenizerLoad(folder)).start()
    return load


def load_session(weights: str, stamp: str) -> Any:
    """Optimising the graph takes four times as long as loading it, so the result is kept."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read at the import
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # where the program has imported it already
    levels = onnxruntime.GraphOptimizationLevel

    def session(file: str, level: Any, save_as: str = "") -> Any:
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.graph_optimization_level = 4, level
        options.intra_op_num_threads = 1  # passages are spread over the cores instead
        if save_as:  # with the weights in a file of their own, which is mapped and not read
            options.optimized_model_filepath = save_as
            options.add_session_config_entry(
                "session.optimized_model_external_initializers_file_name", "weights"
            )
        return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])

    folder = f"{cache_home()}/models"
    kept = f"{folder}/{path_key(f'{stamp} {onnxruntime.__version__} {os.uname().machine}/graph')}"
    with suppress(Exception):  # it is missing or damaged. This library has no error class either
        return session(f"{kept}/graph.onnx", levels.ORT_DISABLE_ALL)
    from shutil import rmtree
    from tempfile import TemporaryDirectory

    with suppress(Exception):  # the cache may be read-only, or another process quicker
        make_private_dir(folder)
        rmtree(kept, ignore_errors=True)
        with TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
            session(weights, levels.ORT_ENABLE_EXTENDED, f"{scratch}/graph.onnx")
            os.rename(scratch, kept)
        return session(f"{kept}/graph.onnx", levels.ORT_DISABLE_ALL)
    return session(weights, levels.ORT_ENABLE_EXTENDED)
