"""Importing kb's compiled modules without Python's search for them, which is a tenth of a lookup's time."""

import marshal
import os
import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import MAGIC_NUMBER

_HEADER_BYTES = 16


class QuickImports:
    """Whatever has no current .pyc beside it is left to Python, which also writes one."""

    def find_spec(self, name: str, path: list[str] | None, target: object = None) -> ModuleSpec | None:
        if not (name.startswith("kb.") and path) or sys.flags.optimize:
            return None
        leaf = name.rpartition(".")[2]
        for folder, stem in ((path[0], leaf), (f"{path[0]}/{leaf}", "__init__")):
            if compiled := _compiled(folder, stem):
                spec = ModuleSpec(name, self, origin=f"{folder}/{stem}.py", loader_state=compiled)  # type: ignore[arg-type]
                spec.submodule_search_locations = [folder] if stem == "__init__" else None
                return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: object) -> None:
        names = vars(module)
        spec = names["__spec__"]
        compiled, spec.loader_state, names["__file__"] = spec.loader_state, None, spec.origin
        exec(marshal.loads(memoryview(compiled)[_HEADER_BYTES:]), names)


def _compiled(folder: str, stem: str) -> bytes | None:
    try:
        source = os.stat(f"{folder}/{stem}.py")
        with open(f"{folder}/__pycache__/{stem}.{sys.implementation.cache_tag}.pyc", "rb", 0) as file:
            data = file.read()
    except OSError:
        return None
    # As PEP 552 has it: no flags, then the source's time and size.
    fields = [
        (number & 0xFFFFFFFF).to_bytes(4, "little") for number in (0, int(source.st_mtime), source.st_size)
    ]
    return data if data[:_HEADER_BYTES] == MAGIC_NUMBER + b"".join(fields) else None
