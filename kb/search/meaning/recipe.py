"""How a model wants to be used, as its own files say."""

import json
from dataclasses import dataclass
from typing import Any

from kb.search.meaning import hub

_MAX_TOKENS = 256
_POOLINGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max", "lasttoken": "lasttoken"}


@dataclass(frozen=True)
class Recipe:
    pooling: str  # one of _POOLINGS' values
    query_prefix: str
    passage_prefix: str
    max_tokens: int
    has_dense_layer: bool  # after the pooling


def read_recipe(folder: str) -> Recipe:
    """A model that says nothing is mean-pooled, with no prefixes."""

    def read(name: str) -> Any:
        try:
            with open(f"{folder}/{name}", "rb") as file:
                return json.load(file)
        except FileNotFoundError:
            return {}
        except ValueError as error:
            raise ValueError(f"{name} is not JSON ({error})") from None

    pooling, prompts = read(hub.POOLING_FILE), read(hub.PROMPTS_FILE).get("prompts") or {}
    flags = [key.removeprefix("pooling_mode_") for key, is_on in pooling.items() if is_on is True]
    modes = [_POOLINGS.get(flag, flag) for flag in flags if f"pooling_mode_{flag}" in pooling]
    mode = pooling.get("pooling_mode") or "+".join(modes) or "mean"
    if mode not in _POOLINGS.values():
        raise ValueError(f"{hub.POOLING_FILE} asks for {mode} pooling, which kb does not have")
    return Recipe(
        pooling=mode,
        query_prefix=prompts.get("query") or "",
        passage_prefix=prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or "",
        max_tokens=min(read(hub.LENGTH_FILE).get("max_seq_length") or _MAX_TOKENS, _MAX_TOKENS),
        has_dense_layer=any(module["type"].endswith(".Dense") for module in read(hub.MODULES_FILE)),
    )
