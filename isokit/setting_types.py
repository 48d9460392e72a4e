"""The types of parameters, which take a value in each form that people and papermill give it."""

from __future__ import annotations

import contextlib
import os
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from isokit.loaders.tables import is_file_name, is_in_memory
from isokit.tolerance import Tolerance
from isokit.typed_yaml import parse_yaml


def as_list(value: Any, parameter: str = "value") -> Any:
    """papermill's -p hands a list over as text: "a b", "a, b" or "[a, b]"."""
    if isinstance(value, str) and value.strip().startswith("["):
        return parse_yaml(value, "a list", parameter)
    if isinstance(value, str) and not _is_a_mapping(value):
        return (
            [value] if is_file_name(value) and "," not in value else re.findall(r"[^,\s]+", value)
        )
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _name(value: Any) -> Any:
    """Names are in lower case, but a module's attribute is not."""
    return value if isinstance(value, str) and ":" in value else _lower(value)


def _mapping(value: Any) -> Any:
    return (parse_yaml(value, "a mapping") if isinstance(value, str) else value) or {}


def _is_a_mapping(value: Any) -> bool:
    return isinstance(value, str) and value.lstrip().startswith("{")


def _path(value: Any) -> Any:
    if not isinstance(value, str | os.PathLike):
        return value
    return os.path.expanduser(str(value).strip().replace("\\", "/"))  # noqa: PTH111 (keeps text)


def _data(value: Any) -> Any:
    if is_in_memory(value):
        return value
    if not isinstance(value, str | os.PathLike | int):
        raise ValueError("give a path, a hub id, a DataFrame or a datasets.Dataset")
    return _path(str(value))


def _sources(value: Any) -> Any:
    if value is None:
        return None
    return [_data(item) for item in value] if isinstance(value, list | tuple) else _data(value)


def _stop_at(value: Any) -> Any:
    if (value := _lower(value)) == "sign":
        return value
    with contextlib.suppress(ValueError, TypeError):
        if 0 < float(value) < 1:
            return float(value)
    raise ValueError("write sign, or a half-width between 0 and 1, such as 0.05 for 5 points")


def _colour(name: str) -> str:
    from matplotlib.colors import is_color_like

    if not is_color_like(name):
        raise ValueError("no such colour. Write one such as navy, or '#0072B2' in quotes")
    return name


def _tolerance(value: Any) -> Any:
    Tolerance.parse(value)
    return str(value).strip()


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    return value


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("no such encoding. Write one such as utf-8, cp1253 or shift_jis") from None
    return name


def _one_or_more(value: Any) -> Any:
    values = list(dict.fromkeys(map(_lower, as_list(value))))
    return values[0] if len(values) == 1 else values


def _urls(value: Any) -> Any:
    urls = as_list(value)
    return urls[0] if len(urls) == 1 else urls or None


def several(value: Any) -> list[Any]:
    """A parameter that takes one value or a list, as a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


Spec = Annotated[Any, BeforeValidator(lambda v: _mapping(v) if _is_a_mapping(v) else v)]
Tasks = Annotated[list[Any], BeforeValidator(lambda value: as_list(value, "tasks"))]
Words = Annotated[list[Annotated[str, BeforeValidator(_lower)]], BeforeValidator(as_list)]
Methods = Annotated[list[Annotated[Any, BeforeValidator(_name)]], BeforeValidator(as_list)]
Options = Annotated[dict[str, Any], BeforeValidator(_mapping)]
Names = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])]
Filters = Annotated[dict[str, Names], BeforeValidator(_mapping)]
Place = Annotated[str, Field(min_length=1), BeforeValidator(_path)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_number)]
Lower = BeforeValidator(_lower)
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_number)]
Rate = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_number)]
Prices = Annotated[dict[str, dict[Literal["input", "output"], Rate]], BeforeValidator(_mapping)]
Level = Annotated[Count, Field(le=5)]
Levels = Annotated[
    Level | Annotated[list[Level], Field(min_length=1)], BeforeValidator(_one_or_more)
]
Style = Literal["auto", "short", "long", "bare"]
Styles = Annotated[
    Style | Annotated[list[Style], Field(min_length=1)], BeforeValidator(_one_or_more)
]
Colour = Annotated[str, AfterValidator(_colour)]
Urls = Annotated[str | list[str] | None, BeforeValidator(_urls)]


Named = Annotated[Any, BeforeValidator(_name)]
Data = Annotated[Any, BeforeValidator(_data)]
Sources = Annotated[Any, BeforeValidator(_sources)]
Encoding = Annotated[str, AfterValidator(_encoding)]
StopAt = Annotated[str | float, BeforeValidator(_stop_at)]
Margin = Annotated[str, BeforeValidator(_tolerance)]
Texts = Annotated[list[str], BeforeValidator(as_list)]
FromText = BeforeValidator(_mapping)
