"""What annotations on the lookup path need, since importing `typing` takes a third of a lookup's time."""

from _collections_abc import Callable, Iterable, Iterator, Mapping, Sequence  # `os` has loaded these

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import (
        Any,
        ClassVar,
        Literal,
        NoReturn,
        Protocol,
        Self,
        TypeAlias,
        TypeVar,
        dataclass_transform,
    )

    T = TypeVar("T")
else:
    Any = ClassVar = NoReturn = Protocol = Self = T = TypeAlias = object

    def dataclass_transform(**_):
        return lambda cls: cls

    class Literal:
        """Only in quotes, which `typing.get_type_hints` reads: to put one in a union, quote the union."""

        def __class_getitem__(cls, values):
            return __import__("typing").Literal[values]


__all__ = [
    "Any", "Callable", "ClassVar", "Iterable", "Iterator", "Literal", "Mapping", "NoReturn", "Protocol",
    "Self", "Sequence", "T", "TypeAlias", "dataclass_transform",
]  # fmt: skip
