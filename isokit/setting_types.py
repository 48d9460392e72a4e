"""The types of parameters, which take a value in each form that people and papermill give it."""

import os
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from isokit.loaders.tables import is_file_name, is_in_memory
from isokit.typed_yaml import parse_yaml


def several(value: Any) -> list:
    """A parameter that takes one value or a list, as a list."""
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def parsed(value: Any, parameter: str = "value") -> Any:
    """papermill's -p and a command's flags hand a list or a mapping over as text."""
    is_yaml = isinstance(value, str) and value.lstrip().startswith(("[", "{"))
    return parse_yaml(value, parameter, parameter) if is_yaml else value


def as_list(value: Any, parameter: str = "value") -> list:
    """A list may also be written "a b" or "a, b"."""
    value = parsed(value, parameter)
    if isinstance(value, str) and ("," in value or not is_file_name(value)):
        return re.findall(r"[^,\s]+", value)
    return several(value)


def _lower(value: Any) -> Any:
    """Names are in lower case, but a module's attribute is not."""
    return value.strip().lower() if isinstance(value, str) and ":" not in value else value


def _one_or_more(value: Any) -> Any:
    values = list(dict.fromkeys(as_list(value)))
    return values[0] if len(values) == 1 else values


def _path(value: Any) -> Any:
    if is_in_memory(value):
        return value
    if not isinstance(value, str | os.PathLike | int):
        raise ValueError("give a path, a hub id, a DataFrame or a datasets.Dataset")
    return os.path.expanduser(str(value).strip().replace("\\", "/"))  # noqa: PTH111 (keeps text)


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    return value


def _stop_at(value: Any) -> Any:
    if re.fullmatch(r"0?\.\d*[1-9]\d*", str(value)):
        return float(value)
    if _lower(value) != "sign":
        raise ValueError("write sign, or a half-width between 0 and 1, such as 0.05 for 5 points")
    return "sign"


def _variants(value: Any) -> list:
    """YAML reads `prompt: Be brief.` as a mapping, which stands for `prompt:Be brief.`"""
    names = []
    for item in as_list(value):
        pairs = item.items() if isinstance(item, dict) else ()
        names += [f"{family}:{name}" for family, own in pairs for name in several(own)] or [item]
    return [re.sub(r"^(\w+) *: *", lambda m: f"{m[1].lower()}:", str(n).strip()) for n in names]


def _one_style(value: Any) -> Any:
    if isinstance(value := _one_or_more(value), list):
        raise ValueError("name one. To compare styles, write variants: [prompt:long, prompt:bare]")
    return _lower(value)


def _colour(name: str) -> str:
    from matplotlib.colors import is_color_like

    if not is_color_like(name):
        raise ValueError("no such colour. Write one such as navy, or '#0072B2' in quotes")
    return name


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("no such encoding. Write one such as utf-8, cp1253 or shift_jis") from None
    return name


Listed, Parsed, Lower = map(BeforeValidator, (as_list, parsed, _lower))
Several, OneOrMore, AsPath = map(BeforeValidator, (several, _one_or_more, _path))
Number = BeforeValidator(_not_a_flag)

Words = Annotated[list[Annotated[str, Lower]], Listed]
Names = Annotated[dict[str, str], Parsed]
Spec = Annotated[Any, Parsed]
Data = Annotated[Any, AsPath]
Place = Annotated[str, AsPath]
Count = Annotated[int, Field(ge=1), Number]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False), Number]
Rate = Annotated[float, Field(ge=0, allow_inf_nan=False), Number]
Price = Annotated[dict[Literal["input", "output"], Rate], Field(min_length=2)]
Level = Annotated[Count, Field(le=5)]
Style = Annotated[Literal["auto", "short", "long", "bare"], BeforeValidator(_one_style)]
Variants = Annotated[list[str], BeforeValidator(_variants)]
Colour = Annotated[str, AfterValidator(_colour)]
Encoding = Annotated[str, AfterValidator(_encoding)]
StopAt = Annotated[str | float, BeforeValidator(_stop_at)]
