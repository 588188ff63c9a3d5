"""The building blocks of values that cannot be changed once they are made, such as the assessment."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NoReturn, Self, TypeVar, get_args

from pydantic import AfterValidator, ConfigDict, GetPydanticSchema

from evidence_site.model.base import Document

Key = TypeVar("Key")
Value = TypeVar("Value")


class ReadOnlyDict(dict[Key, Value]):
    """A dict that refuses every change. Unlike a mapping proxy, pydantic and `json` can write it."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("this mapping is read-only")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


def _as_tuple(annotation: Any, schema_of: Any) -> Any:
    return schema_of(tuple.__class_getitem__((*get_args(annotation), ...)))


def _as_dict(annotation: Any, schema_of: Any) -> Any:
    return schema_of(dict.__class_getitem__(get_args(annotation)))


# A field of these types accepts any sequence or mapping, and keeps a copy that cannot be changed.
Items = Annotated[Sequence[Value], GetPydanticSchema(_as_tuple)]
Table = Annotated[Mapping[Key, Value], GetPydanticSchema(_as_dict), AfterValidator(lambda found: ReadOnlyDict(found))]


class Immutable(Document):
    """A part of a JSON document whose fields cannot be assigned to."""

    model_config = ConfigDict(frozen=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Return a copy with some fields replaced. It is built anew, so that its derived fields follow the change."""
        if not update:
            return self
        # The ledger is written without the fields that were never set, so those must stay unset.
        were_set = self.model_fields_set
        values = vars(self) | (self.model_extra or {})
        return type(self)(**{**{name: values[name] for name in values if name in were_set}, **update})


class ImmutableStored(Immutable):
    """An immutable part of a file that other versions also write, so unknown keys are kept."""

    model_config = ConfigDict(extra="allow")
