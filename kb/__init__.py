"""Look things up in a Markdown wiki: `Wiki(path).search("words")` and `.get("name")`.

Every type that a caller gets or passes is here. Each is imported on first use, as a lookup needs few.
"""

import sys

from kb.moved import MovedModules

sys.meta_path.append(MovedModules())


def _homes() -> dict[str, str]:
    """Each export's module, from the one list that type checkers read too."""
    with open(__file__ + "i", "rb") as stub:
        lines = [line.decode().replace(",", "").split() for line in stub if line.startswith(b"from ")]
    return {name: words[1] for words in lines for name in words[3::3]}


def __getattr__(name: str) -> object:
    homes = _homes()
    if name == "__all__":
        return list(homes)
    if name not in homes:
        raise AttributeError(f"module 'kb' has no attribute {name!r}")
    return globals().setdefault(name, getattr(__import__(homes[name], fromlist=[name]), name))


def __dir__() -> list[str]:
    return list({*globals(), *_homes()})
