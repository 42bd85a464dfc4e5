"""What a tool is: a call on Wiki, its text, and the schemas of what it takes and gives."""

from collections.abc import Callable, Sequence
from inspect import signature
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import kb
from kb.results import Record

Schema = dict[str, Any]
Render = Callable[[Any, dict[str, Any]], str]  # of the result and the arguments
_JSON_TYPES = {
    str: "string", bool: "boolean", int: "integer", float: "number", list: "array", tuple: "array",
    NoneType: "null",
}  # fmt: skip


class Tool:
    """`call` takes the Wiki, then the arguments by name. Those that it needs are required."""

    def __init__(
        self, name: str, call: Callable[..., Record], render: Render, about: str, /, **arguments: Schema
    ) -> None:
        self.name, self.call, self.render, self.about, self.arguments = name, call, render, about, arguments
        self.effect: Literal["reads", "adds", "changes"] = "reads"
        self.schema = {"type": "object", "properties": arguments, "additionalProperties": False}
        parameters = list(signature(call).parameters.values())[1:]
        if required := [
            each.name for each in parameters if each.default is each.empty and each.name in arguments
        ]:
            self.schema["required"] = required
        self.output_schema = _output_schema(signature(call).return_annotation)

    def that(self, effect: Literal["adds", "changes"]) -> "Tool":
        self.effect = effect
        return self


def field(kind: str, description: str = "", **more: Any) -> Schema:
    return {"type": kind, **({"description": description} if description else {}), **more}


def texts(description: str) -> Schema:
    return field("array", description, items={"type": "string"})


def _output_schema(annotation: str) -> Schema:
    """Only the top level, to keep the tool list small. None is required, since an error has none of them."""
    records = [getattr(kb, name.removeprefix("kb.")) for name in annotation.split(" | ")]
    fields = {name: hint for record in records for name, hint in get_type_hints(record).items()}
    kinds = {name: list(dict.fromkeys(_json_types(hint))) for name, hint in fields.items()}
    properties = {name: {"type": each if each[1:] else each[0]} for name, each in kinds.items()}
    return {"type": "object", "properties": properties}


def _json_types(hint: Any) -> list[str]:
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        return [kind for part in get_args(hint) for kind in _json_types(part)]
    if origin is Literal:
        return [_JSON_TYPES[type(value)] for value in get_args(hint)]
    return ["array" if origin is Sequence else _JSON_TYPES.get(origin or hint, "object")]
