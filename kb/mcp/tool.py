"""What a tool is: a typed function, from which the SDK makes its schema and checks its arguments."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

from mcp import types
from mcp.server.mcpserver.utilities.func_metadata import FuncMetadata, func_metadata
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from kb.base.phrases import clip
from kb.base.quick_json import to_json
from kb.errors import KbError
from kb.results import Record

_Result = TypeVar("_Result")
Answer = tuple[_Result, str]  # with its text
Schema = dict[str, Any]

# Over HTTP every request needs the first, and a tool that does more than read needs the second too.
READ_SCOPE, WRITE_SCOPE = "kb:read", "kb:write"


def about(description: str) -> Any:
    return Field(description=description)


def _as_list(value: object) -> object:
    """Models send one text, number or truth value for a list of one."""
    return value if isinstance(value, list | dict) else [value if isinstance(value, str) else to_json(value)]


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Name = Annotated[str, about("Path, slug, title or alias")]


@dataclass
class Tool:
    """`function` takes the Wiki, then the tool's arguments. Its docstring is the description."""

    function: Callable[..., Answer[Record]]
    effect: Literal["reads", "adds", "changes"] = "reads"

    @property
    def name(self) -> str:
        return self.function.__name__.removesuffix("_")

    @cached_property
    def _signature(self) -> FuncMetadata:
        found = func_metadata(self.function, skip_names=["wiki"], structured_output=False)
        # The SDK would ignore an unknown argument, such as a mistyped `if_hash`.
        found.arg_model = create_model(
            self.name, __base__=found.arg_model, __cls_kwargs__={"extra": "forbid"}
        )
        return found

    def checked(self, given: dict[str, Any]) -> dict[str, Any]:
        """Models send null for "not given"."""
        try:
            # Not `validate_arguments`, which would read a text such as "[[2026]]" as JSON.
            arguments = {name: value for name, value in given.items() if value is not None}
            return self._signature.arg_model.model_validate(arguments).model_dump_one_level()
        except ValidationError as error:
            first, takes = error.errors()[0], ", ".join(self._signature.arg_model.model_fields)
            problem = clip(f"`{first['loc'][0]}`: {first['msg']}", 200)
            raise KbError(f"{problem}. {self.name} takes: {takes}") from None

    def described(self, structured: bool) -> types.Tool:
        takes = self._signature.arg_model.model_json_schema(schema_generator=_Short)
        gives = self._result_model().model_json_schema(schema_generator=_Top) if structured else None
        return types.Tool(
            name=self.name,
            description=self.function.__doc__,
            input_schema=takes,
            output_schema=gives,
            annotations=types.ToolAnnotations(
                read_only_hint=self.effect == "reads",
                destructive_hint=None if self.effect == "reads" else self.effect == "changes",
                open_world_hint=False,
            ),
        )

    def _result_model(self) -> type[BaseModel]:
        """No field is required, since an error has none of them."""
        result = get_args(get_type_hints(self.function)["return"])[0]
        hints = [get_type_hints(record) for record in get_args(result) or [result]]
        fields: dict[str, Any] = {name: (hint, None) for each in hints for name, hint in each.items()}
        return create_model(self.name, **fields)


class _Short(GenerateJsonSchema):
    """Every agent pays for a schema in every conversation, so it has no titles, nulls or empty defaults."""

    def generate(self, schema: Any, mode: Any = "validation") -> Schema:
        return {key: value for key, value in super().generate(schema, mode).items() if key != "title"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Schema:
        return super().default_schema(schema) if schema["default"] else self.generate_inner(schema["schema"])


class _Top(_Short):
    """A result's own keys, and nothing of what they hold."""

    nullable_schema = GenerateJsonSchema.nullable_schema

    def generate_inner(self, schema: Any) -> Schema:
        if schema["type"] == "definitions":
            return self.generate_inner(schema["schema"])
        if schema["type"] in ("dict", "dataclass", "definition-ref"):
            return {"type": "object"}
        return {"type": "array"} if schema["type"] in ("list", "tuple") else super().generate_inner(schema)
