"""What `import kb` gives a program."""

import ast
import dataclasses
import inspect
import re
import subprocess
import sys
import typing

import pytest

import kb
from kb.results import Record

from support import CHECKOUT


def kb_types(hint):
    if inspect.isclass(hint) and hint.__module__.startswith("kb."):
        yield hint
    for inner in typing.get_args(hint):
        yield from kb_types(inner)


def test_every_type_that_a_caller_meets_is_exported():
    methods = [method for name, method in vars(kb.Wiki).items() if name[0] != "_" and callable(method)]
    written = " ".join(hint for method in methods for hint in method.__annotations__.values())
    waiting, met = [getattr(kb, name) for name in re.findall(r"kb\.(\w+)", written)], set()
    while waiting:
        met.add(kind := waiting.pop())
        if issubclass(kind, Record):
            hints = typing.get_type_hints(kind).values()
            waiting += [inner for hint in hints for inner in kb_types(hint) if inner not in met]
    assert {kb.Move, kb.Commit, kb.Rate, kb.Heading} <= met
    assert [kind for kind in met if getattr(kb, kind.__name__, None) is not kind] == []


def test_every_error_is_exported():
    sources = "".join(file.read_text() for file in (CHECKOUT / "kb").rglob("*.py") if "cli" not in file.parts)
    names = re.findall(r"(?m)^class ([A-Z]\w+)\((?:KbError|NoAnswer|Refused)\)", sources)
    assert "Refused" in names and all(issubclass(getattr(kb, name), kb.KbError) for name in names)


def test_exports_load_on_first_use():
    script = "import kb, sys; print(*sorted(name for name in sys.modules if name.startswith('kb')))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["kb"]
    assert all(getattr(kb, name) for name in kb.__all__) and set(kb.__all__) <= set(dir(kb))
    assert not hasattr(kb, "Nothing")


def test_type_checkers_see_the_same_exports():
    stub = ast.parse((CHECKOUT / "kb" / "__init__.pyi").read_text())
    assert {name.name: line.module for line in stub.body for name in line.names} == kb._HOMES


def test_results_work_as_dataclasses():
    result = kb.Wiki(CHECKOUT).search("restore a backup")
    assert dataclasses.asdict(result) == result.to_dict()
    assert dataclasses.replace(result.hits[0], score=0.0).to_dict() == result.hits[0].to_dict() | {"score": 0}


def test_an_unknown_field_is_refused():
    with pytest.raises(TypeError, match="Move has no field 'to'"):
        kb.Move(action="mv", old="a", to="b")


def test_kinds_and_states_are_literals():
    hints = typing.get_type_hints(kb.Note)
    assert typing.get_args(hints["state"]) == ("pending", "done", "dropped")
    assert "hypothesis" in typing.get_args(hints["kind"])
