"""Optional parts, and exactly how to get one that is missing."""

import sys

from kb.errors import KbError

# Each extra's modules, and its requirements as in pyproject.toml.
EXTRAS = {
    "deep": (
        ["huggingface_hub", "numpy", "onnxruntime", "tokenizers"],
        ["huggingface-hub>=1", "numpy>=2", "onnxruntime>=1.20", "tokenizers>=1,<2"],
    ),
    "mcp": (["mcp"], ["mcp>=2.4,<3"]),
}


def require(extra: str) -> None:
    from importlib.util import find_spec

    modules, requirements = EXTRAS[extra]
    if not all(map(find_spec, modules)):
        import shlex

        command = shlex.join([sys.executable, "-m", "pip", "install", *requirements])
        raise KbError(
            f"this needs the `{extra}` extra. Run pip install '.[{extra}]' in kb's checkout, or:\n  {command}"
        )
