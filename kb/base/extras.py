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
_NEEDED_BY = {"deep": "meaning", "mcp": "the server"}


def is_installed(extra: str) -> bool:
    """On the lookup path, where `importlib.util` would take 4 ms."""
    modules = EXTRAS[extra][0]
    return all(sys.modules[name] if name in sys.modules else _can_import(name) for name in modules)


def _can_import(name: str) -> bool:
    return any(finder.find_spec(name, None) for finder in sys.meta_path)


def require(extra: str) -> None:
    if not is_installed(extra):
        raise KbError(why_missing(extra))


def why_missing(extra: str) -> str:
    import shlex

    is_intel_mac = sys.platform == "darwin" and os.uname().machine == "x86_64"
    if extra == "deep" and sys.version_info >= (newest := (3, 14) if is_intel_mac else (3, 15)):
        return f"meaning needs onnxruntime, which has no build here. Install kb with Python 3.{newest[1] - 1}"
    command = shlex.join([*_installer(), *EXTRAS[extra][1]])
    return f"{_NEEDED_BY[extra]} needs the `{extra}` extra. To add it, run:\n  {command}"


def _installer() -> list[str]:
    """The command that adds packages to this very environment. Those of pipx and uv have no pip."""
    from importlib.util import find_spec

    if os.path.exists(f"{sys.prefix}/pipx_metadata.json"):
        return ["pipx", "inject", os.path.basename(sys.prefix)]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    return ["uv", "pip", "install", "--python", sys.executable]
