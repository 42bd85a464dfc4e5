"""Finding the embedding model's files, and getting them from Hugging Face when asked."""

import os
import sys

from kb.base.config import user_settings
from kb.base.extras import is_installed
from kb.base.worktrees import first_line
from kb.errors import KbError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_PINNED = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
_WEIGHT_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER_FILE = "tokenizer.json"
# As sentence-transformers writes them.
POOLING_FILE = "1_Pooling/config.json"
PROMPTS_FILE = "config_sentence_transformers.json"
MODULES_FILE = "modules.json"
LENGTH_FILE = "sentence_bert_config.json"
_SMALL_FILES = TOKENIZER_FILE, POOLING_FILE, PROMPTS_FILE, MODULES_FILE, LENGTH_FILE


def model_name() -> str:
    """The user's choice, never the wiki's: a wiki's files must not choose what kb downloads."""
    return os.environ.get("KB_MODEL") or user_settings()["model"] or DEFAULT_MODEL


def find_model(name: str, *, download: bool = True) -> str:
    """The model's folder. A name, or `name@revision`, is downloaded once and then used offline."""
    folder = os.path.expanduser(name)
    if os.path.isdir(folder) or name.startswith(("/", ".", "~")):
        if not weights_in(folder):
            raise KbError(
                f"{folder} holds no model: it needs tokenizer.json and model.onnx (or onnx/model.onnx). "
                f"Correct KB_MODEL or `model`, or unset them to use {DEFAULT_MODEL}"
            )
        return os.path.realpath(folder)
    repo, _, revision = name.partition("@")
    revision = revision or _PINNED.get(repo, "main")
    if found := _in_hub_cache(repo, revision):
        return found
    if not download:
        raise KbError(f"the model {name} is not in {hub_cache()}. Get it: kb index --deep")
    return _download(repo, revision)


def is_at_hand() -> bool:
    """Whether meaning can be used with no download and no install."""
    try:
        find_model(model_name(), download=False)
    except KbError:
        return False
    return is_installed("deep")


def offer() -> str:
    """What switching meaning on takes."""
    name = model_name()
    what = f"the model {name}" + (" (23 MB)" if name == DEFAULT_MODEL else "")
    return f"uses {what}, which is here already" if is_at_hand() else f"downloads {what} from huggingface.co"


def weights_in(folder: str) -> str | None:
    found = filter(os.path.isfile, (f"{folder}/{name}" for name in _WEIGHT_FILES))
    return next(found, None) if os.path.isfile(f"{folder}/{TOKENIZER_FILE}") else None


def model_stamp(folder: str) -> str:
    """Changes when any of the model's files does."""
    files = filter(os.path.isfile, (f"{folder}/{name}" for name in _SMALL_FILES + _WEIGHT_FILES))
    return " ".join(f"{file} {(status := os.stat(file)).st_size} {status.st_mtime_ns}" for file in files)


def hub_cache() -> str:
    base = os.environ.get("HF_HOME") or f"{os.environ.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    return os.path.abspath(os.path.expanduser(os.environ.get("HF_HUB_CACHE") or f"{base}/hub"))


def _in_hub_cache(repo: str, revision: str) -> str | None:
    """Reads Hugging Face's documented cache layout: importing its client takes longer than the search."""
    home = f"{hub_cache()}/models--{repo.replace('/', '--')}"
    folder = f"{home}/snapshots/{first_line(f'{home}/refs/{revision}') or revision}"
    return folder if weights_in(folder) else None


def _download(repo: str, revision: str) -> str:
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import hf_hub_download, model_info

    try:
        offered = {file.rfilename for file in model_info(repo, revision=revision).siblings or ()}
        weights = next((name for name in _WEIGHT_FILES if name in offered), None)
        if weights and TOKENIZER_FILE in offered:
            # The weights come last, since they are the sign that the folder is whole.
            wanted = [*_SMALL_FILES, f"{weights}_data", weights]
            files = [hf_hub_download(repo, name, revision=revision) for name in wanted if name in offered]
            return os.path.dirname(files[0])
    except Exception as error:  # the client's errors share no base class
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:160]
        raise KbError(
            f"the download of the model {repo} failed: {cause}\n"
            "Run this where huggingface.co can be reached and the home folder is writable: kb index --deep\n"
            "Or put a model's tokenizer.json and model.onnx in a folder, and set KB_MODEL to that folder"
        ) from None
    raise KbError(
        f"{repo} has no ONNX weights with a tokenizer.json. Name a model that has, in KB_MODEL or `model`"
    )
