"""What the models of suite and target files have in common."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import StringSchema

from paraphe.service.errors import InputError


class TaskError(InputError):
    """One task is at fault. The others can still be played."""


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]
Variables = dict[str, str | list[str]]


class _ForEditors(GenerateJsonSchema):
    def str_schema(self, schema: StringSchema) -> JsonSchemaValue:
        """An editor takes an unquoted 12 for a number, where Paraphe reads text."""
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}


def json_schema(model: type[BaseModel]) -> dict[str, Any]:
    return {"$schema": _ForEditors.schema_dialect} | model.model_json_schema(schema_generator=_ForEditors)
