"""Optional parts, and exactly how to get one that is missing."""

import os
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


def is_installed(extra: str) -> bool:
    from importlib.util import find_spec

    return all(map(find_spec, EXTRAS[extra][0]))


def require(extra: str) -> None:
    if not is_installed(extra):
        import shlex

        command = shlex.join([*_installer(), *EXTRAS[extra][1]])
        raise KbError(f"this needs the `{extra}` extra. To add it, run:\n  {command}")


def _installer() -> list[str]:
    """The command that adds packages to this very environment. Those of pipx and uv have no pip."""
    from importlib.util import find_spec

    if os.path.exists(f"{sys.prefix}/pipx_metadata.json"):
        return ["pipx", "inject", os.path.basename(sys.prefix)]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    return ["uv", "pip", "install", "--python", sys.executable]
