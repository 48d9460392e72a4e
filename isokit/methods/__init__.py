"""Ways to put a problem to a model, and how the parameter `methods` names them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence
from typing import Any

from isokit.benchmark import Benchmark
from isokit.core import InputError, suggest
from isokit.functions import imported
from isokit.methods.answering import COMBINATION, DIRECT, SCRATCHPAD, few_shot, vote
from isokit.methods.controls import BLIND, TYPESET
from isokit.methods.image_use import CONFLICT, DROPPED, SHUFFLED, SWAPPED
from isokit.methods.method import Context, Method, Views
from isokit.methods.on_pages import TRANSCRIBE

__all__ = [
    "BLIND",
    "COMBINATION",
    "DIRECT",
    "GENERAL",
    "SCRATCHPAD",
    "TYPESET",
    "WITH_A_PARTNER",
    "Context",
    "Method",
    "Views",
    "few_shot",
    "offered",
    "resolve",
    "vote",
]

GENERAL = (
    DIRECT,
    COMBINATION,
    SCRATCHPAD,
    BLIND,
    TYPESET,
    TRANSCRIBE,
    DROPPED,
    SWAPPED,
    CONFLICT,
    SHUFFLED,
)
WITH_A_PARTNER = (SWAPPED, CONFLICT)


def _as_method(value: Any) -> Method:
    if not isinstance(value, Method):
        name = getattr(value, "__name__", "")
        if callable(value) and not name.isidentifier():
            raise InputError('methods: a function has no name. Write isokit.Method("NAME", it).')
        value = Method(name or repr(value), value)
    if not inspect.isgeneratorfunction(value.steps):
        raise InputError(
            f"methods: {value.name:.60} is not a function that yields its requests. Write one "
            "such as: def once(request, problem): return (yield request)"
        )
    try:
        inspect.signature(value.steps).bind_partial("request", "problem")
    except TypeError:
        raise InputError(f"methods: {value.name} must take a request and a problem.") from None
    return value


def offered(benchmark: Benchmark) -> dict[str, Method]:
    """The methods that a benchmark's run can name: its own, and then the general ones."""
    methods = {method.name: method for method in map(_as_method, benchmark.methods)}
    return methods | {method.name: method for method in GENERAL if method.name not in methods}


def _named(name: str, known: dict[str, Method]) -> Method:
    if name in known:
        return known[name]
    if numbered := re.fullmatch(r"(vote|few_shot)_(\d{1,9})", name):
        return (vote if numbered[1] == "vote" else few_shot)(int(numbered[2]))
    hint = suggest(name, [*known, "vote_5", "few_shot_2"])
    if name == "rerendered":
        hint = "Write variants: [rendering] and variants_each: all, which reuses its replies."
    raise InputError(f'methods: "{name}" is not known here. {hint}')


def resolve(values: Sequence[Any], benchmark: Benchmark) -> list[Method]:
    """Each once. A value is a name, a `Method`, a generator function or `module:attribute`."""
    known, methods = offered(benchmark), dict[str, Method]()
    for place, value in enumerate(values):
        if value in values[:place]:
            continue
        value = imported(value)
        method = _named(value, known) if isinstance(value, str) else _as_method(value)
        rival = methods.get(method.name) or known.get(method.name)
        if rival and rival.steps is not method.steps:
            raise InputError(f'methods: another method is named "{method.name}". Rename yours.')
        methods[method.name] = method
    return list(methods.values())
