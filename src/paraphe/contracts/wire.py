"""Defines the base model and the field types of all data that crosses a service boundary or comes from a file."""

import difflib
import re
from collections.abc import Iterable
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator
from pydantic_core import PydanticCustomError

from paraphe.service.text import visible

DEFAULT_PORTS = {"http": 80, "https": 443}


class Wire(BaseModel):
    """A model of this kind refuses an unknown field, because ignoring a misspelt one could switch a guardrail off."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        fields = cls.model_fields  # this property is slow, and a large page has thousands of elements
        for key in data if isinstance(data, dict) else ():
            if key not in fields:
                context = {"key": visible(str(key)), "hint": suggest(str(key), fields)}
                raise PydanticCustomError("unknown_key", "unknown key `{key}`. {hint}", context)
        return data


def origin_of(url: str) -> str | None:
    """Returns the canonical origin of an http(s) URL, or None for anything else."""
    try:
        parts = urlsplit(url)
        port, host = parts.port, (parts.hostname or "").encode("idna").decode()
    except ValueError:
        return None
    # Browsers read a backslash as a slash and Python does not: never guess which host is meant.
    if parts.scheme not in DEFAULT_PORTS or not host or "\\" in parts.netloc:
        return None
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, DEFAULT_PORTS[parts.scheme]) else f":{port}")


def _check_url(url: str) -> str:
    if origin_of(url) is None:
        raise ValueError("must be an http(s) URL, such as https://app.example/")
    return url


def _check_origin(url: str) -> str:
    origin = origin_of(url)
    if origin is None or "*" in origin or urlsplit(url)[2:] not in (("", "", ""), ("/", "", "")):
        raise ValueError("must be an origin with no path and no wildcard, such as https://app.example:8443")
    return origin


def _check_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression ({error}). Any text is written `.*`") from None
    return pattern


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Many = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
Url = Annotated[str, AfterValidator(_check_url)]
Pattern = Annotated[str, AfterValidator(_check_pattern)]
Origin = Annotated[str, AfterValidator(_check_origin)]


def only_one(model: BaseModel, names: Iterable[str]) -> tuple[str, Any]:
    """Returns the name and the value of the one field among `names` that is set.

    Raises ValueError for none or several.
    """
    given = [(name, value) for name in names if (value := getattr(model, name)) is not None]
    if len(given) != 1:
        raise ValueError(f"give exactly one of: {', '.join(names)}")
    return given[0]


def suggest(word: str, known: Iterable[str]) -> str:
    """Returns a sentence to append to an error about an unknown name: the closest known name, or else a list of them."""
    names = list(known)
    if close := difflib.get_close_matches(word, names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Known: {', '.join(names[:20]) or 'none'}{', …' if len(names) > 20 else ''}."
