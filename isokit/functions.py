"""A user's own functions: how one is named in a file, what it takes, and what it depends on."""

from __future__ import annotations

import contextlib
import dis
import functools
import importlib
import importlib.util
import inspect
import itertools
import numbers
import os
import re
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

from isokit.core import InputError, digest

_PLAIN = (str, bytes, numbers.Number, os.PathLike, re.Pattern)


def source_digest(function: Any) -> str:
    """Empty for an object that has no code of its own, such as a `partial`."""
    try:
        return digest(inspect.getsource(function))[:12]
    except (OSError, TypeError):
        compiled = getattr(function, "__code__", None)
        return digest(_compiled(compiled))[:12] if compiled else ""


def _compiled(value: Any) -> Any:
    """Code as plain values. Printed, it would hold an address, and a set has no fixed order."""
    if isinstance(value, CodeType):
        return [value.co_code.hex(), [_compiled(constant) for constant in value.co_consts]]
    return sorted(map(repr, value)) if isinstance(value, frozenset) else value


def _is_from_a_library(value: Any) -> bool:
    module = inspect.getmodule(value)
    package = getattr(module, "__name__", "").partition(".")[0]
    is_installed = "-packages" in str(getattr(module, "__file__", ""))
    return is_installed or package in {"isokit", *sys.stdlib_module_names}


def _names_read(code: CodeType) -> Iterator[str]:
    """The variables and attributes that code reads. A log that it only appends to is not read."""
    for step, following in itertools.pairwise(dis.get_instructions(code)):
        if isinstance(step.argval, CodeType):
            yield from _names_read(step.argval)
        elif re.fullmatch("LOAD_(GLOBAL|DEREF|FAST.*|ATTR|METHOD)", step.opname):
            yield from [] if following.argval == "append" else re.findall(r"\w+", step.argrepr)


def _inputs(function: Any) -> Iterator[tuple[Any, Any]]:
    """The values beside its arguments that a function can use, with their names."""
    if isinstance(function, functools.partial):
        yield "function", function.func
        yield from enumerate(function.args)
        yield from sorted(function.keywords.items())
    elif not inspect.isfunction(function):
        yield "function", getattr(function, "__wrapped__", None)
    else:
        names = {*_names_read(function.__code__)}
        yield from enumerate(function.__defaults__ or ())
        yield from (function.__kwdefaults__ or {}).items()
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, cell in cells:
            with contextlib.suppress(ValueError):  # a variable that has no value yet
                yield name, cell.cell_contents if name in names else None
        if not _is_from_a_library(function):
            variables = function.__globals__ | vars(function)
            for name in sorted(names & variables.keys()):
                value = variables[name]
                if inspect.ismodule(value) and not _is_from_a_library(value):
                    value = {key: item for key, item in vars(value).items() if key in names}
                yield name, value


class State:
    """What a function's results depend on, apart from its own code and its arguments.

    `values` has the constants, containers and helper functions. `unknown` names the rest: objects
    such as a network, which can change in ways that cannot be seen from outside.
    """

    def __init__(self, function: Any) -> None:
        self.unknown: list[str] = []
        self._seen: dict[int, Any] = {}
        described = self._describe(getattr(function, "__name__", "the object"), function)
        self.values = described[-1] if described else []

    def _describe(self, name: Any, value: Any) -> list[Any]:
        if isinstance(value, _PLAIN):
            return [name, str(value)]
        is_a_name = inspect.ismodule(value) or inspect.isclass(value)
        if value is None or id(value) in self._seen or (is_a_name and _is_from_a_library(value)):
            return []
        self._seen[id(value)] = value
        owner = getattr(value, "__self__", None)
        is_bound = owner is not None and not inspect.ismodule(owner)
        if isinstance(value, dict):
            return [name, self._all((f"{name}[{key}]", item) for key, item in value.items())]
        if isinstance(value, list | tuple | set | frozenset):
            items = value if isinstance(value, list | tuple) else sorted(value, key=repr)
            return [name, self._all((name, item) for item in items)]
        is_a_function = inspect.isroutine(value) or isinstance(value, functools.partial)
        if (is_a_function or hasattr(value, "__wrapped__")) and not is_bound:
            return [name, source_digest(value), self._all(_inputs(value))]
        self.unknown.append(str(name))
        return []

    def _all(self, inputs: Iterator[tuple[Any, Any]]) -> list[Any]:
        return list(filter(None, itertools.starmap(self._describe, inputs)))


def fingerprint(function: Any) -> str:
    """Changes with the function's code, and with any helper or constant that it uses."""
    return digest([source_digest(function), State(function).values])[:12]


def takes(function: Any, count: int) -> bool:
    """Whether it can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True


def takes_context(function: Any) -> bool:
    """Whether a method or a scorer wants a third argument. One with a default is its own."""
    try:
        names = list(inspect.signature(function).parameters)
    except ValueError:  # a built-in with no signature
        return False
    return takes(function, 3) and (not takes(function, 2) or names[2:3] == ["context"])


def imported(value: Any) -> Any:
    """The object that `module:attribute` names, if there is such a module. Else the value."""
    named = isinstance(value, str) and re.fullmatch(r"([A-Za-z_][\w.]*):([A-Za-z_]\w*)", value)
    if not named:
        return value
    if "" not in sys.path:
        sys.path.append("")
    if importlib.util.find_spec(named[1].partition(".")[0]) is None:
        return value
    try:
        return getattr(importlib.import_module(named[1]), named[2])
    except Exception as error:
        raise InputError(f"{value} cannot be imported ({type(error).__name__}: {error}).") from None
