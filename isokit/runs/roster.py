"""The models of a run, in each role, from its settings."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Iterator, Mapping
from typing import Any

from isokit import compat
from isokit.core import InputError, Model, digest, suggest
from isokit.files import by_field_name
from isokit.functions import held_digest, imported
from isokit.models import Route, catalog, make_model, route
from isokit.models.batch_apis import batch_api
from isokit.models.function import Function
from isokit.models.hosted import Hosted
from isokit.models.keys import environment
from isokit.models.prices import price_of, states_its_cost
from isokit.models.replicas import Replicas
from isokit.setting_types import several
from isokit.settings import Settings
from isokit.typed_yaml import parse_yaml

_COMMON = ("temperature", "max_tokens", "reasoning_effort")
_PACE = (
    "concurrency",
    "requests_per_minute",
    "tokens_per_minute",
    "timeout",
    "max_retries",
    "batch",
)
_FIELDS = ("model", "name", "base_url", "deployment", "options", "tags", *_COMMON, *_PACE)


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | numbers.Real)


def _fields(spec: Any, parameter: str) -> dict[str, Any]:
    if isinstance(spec, str) and spec.lstrip().startswith("{"):
        spec = parse_yaml(spec, parameter)
    fields = by_field_name(dict(spec), parameter) if isinstance(spec, Mapping) else {"model": spec}
    if unknown := sorted(fields.keys() - _FIELDS):
        hint = suggest(unknown[0], _FIELDS)
        raise InputError(f'{parameter}: a model has no "{unknown[0]}". {hint}')
    model = fields.get("model")
    if (
        not model
        or isinstance(model, list | dict)
        or not isinstance(fields.get("options", {}), dict)
    ):
        raise InputError(f"{parameter}: write a name, or {{model: NAME, options: {{...}}}}.")
    tags = fields.get("tags") or {}
    if not isinstance(tags, Mapping) or not all(map(_is_plain, tags.values())):
        raise InputError(f"{parameter}: tags are names with plain values, as in {{step: 500}}.")
    # NumPy's numbers would be stored as text.
    fields["tags"] = {str(n): v.item() if hasattr(v, "item") else v for n, v in tags.items()}
    own = {name: fields[name] for name in (*_COMMON, *_PACE, "base_url") if name in fields}
    checked = Settings.check(own, parameter)
    return fields | {name: getattr(checked, name) for name in own}


def _route(fields: dict[str, Any], role: str, settings: Settings, offline: bool = False) -> Route:
    """With `offline`, open weights need no address: the requests go into a file."""
    name = str(fields["model"]).strip()
    provider, bare = catalog.split(name)
    is_open = (provider or catalog.provider_of(bare)) in (None, "local")
    if offline and is_open and not (fields.get("base_url") or settings.base_url):
        return Route("server", bare, None, ())
    if role == "model":
        url = fields.get("base_url") or settings.base_url
        tool = settings.chosen_benchmark.tool
        return route(name, url, bool(tool and tool.uses_base_url))
    # Any other model with no provider in its name shares the run's server.
    by_environment = role == "judge" and "BASE_URL" in environment()
    shares = catalog.split(name)[0] is None and not by_environment
    url = fields.get("base_url") or (settings.base_url if shares else None)
    if role == "parser" and name == "gpt-3.5" and not url:  # the reference tool's name for it
        name = catalog.DEFAULT_PARSER
    return route(name, url, by_environment)


def key_variables(settings: Settings, role: str) -> set[str]:
    """Where the keys of the models under test, or of the judge, are looked for first."""
    specs = settings.models if role == "model" else [settings.judge_model]
    routes = [_route(_fields(spec, role), role, settings) for spec in specs]
    return {where.keys[0] for where in routes if where.keys}


def _tool_options(
    where: Route, has_own_url: bool, role: str, settings: Settings
) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
    """What the benchmark's tool sends to this model, and what the first release took that to be."""
    benchmark = settings.chosen_benchmark
    if role != "model" or not benchmark.tool:
        return {}, {}
    is_own_server = has_own_url and str(where.base_url).startswith("http://")
    usual = benchmark.tool.options(where.provider, where.model, is_own_server)
    return usual, compat.former_options(benchmark.name, where.provider, where.model) or usual


def _model(spec: Any, role: str, settings: Settings, offline: bool = False) -> Model:
    parameter = "models" if role == "model" else f"{role}_model"
    fields = _fields(spec, parameter)
    served = fields.get("base_url") or (role == "model" and settings.base_url)
    given = fields["model"] if served else imported(fields["model"])
    pace = {name: fields[name] for name in _PACE if name in fields}
    settings = settings.model_copy(update=pace)
    model: Model
    if isinstance(given, Model) or callable(given):
        model = given if isinstance(given, Model) else Function(given)
        model.name = getattr(model, "name", type(model).__name__)
        model.identity = getattr(model, "identity", {"provider": "python", "model": model.name})
        deployment = fields.get("deployment") or (
            None if settings.base_url else settings.deployment
        )
        model.variant = digest(str(deployment))[:12] if deployment else held_digest(given)
    else:
        where = _route(fields, role, settings, offline)
        options: dict[str, Any] = {}
        if role == "model":
            options |= {n: v for n in _COMMON if (v := getattr(settings, n)) is not None}
            options |= settings.options
        options |= {n: fields[n] for n in _COMMON if n in fields} | fields.get("options", {})
        on_runs_server = role == "model" or (where.base_url in several(settings.base_url))
        shared = settings.deployment if on_runs_server and "base_url" not in fields else None
        deployment = fields.get("deployment") or shared
        here = not settings.cluster or (settings.batch and where.provider != "local")
        usual, released = _tool_options(where, bool(served), role, settings)
        rest = deployment, settings.timeout, not settings.dry_run, here
        model = make_model(where, {**usual, **options}, *rest)
        if released != usual:
            model.formerly = make_model(where, {**released, **options}, *rest)
        model.name = str(given).strip() if role == "model" else where.model
    model.name, model.own_settings = str(fields.get("name") or model.name), pace
    model.tags = fields["tags"]
    if model.identity.get("provider") in ("python", "server"):
        for each in filter(None, (model, model.formerly)):
            each.owner, each.declared = model.name, bool(deployment)
    _check_spending(model, settings)
    return model


def _check_spending(model: Model, settings: Settings) -> None:
    if (
        settings.max_cost
        and price_of(model, settings.prices) is None
        and not states_its_cost(model)
    ):
        raise InputError(
            f"max_cost: the price of {model.name} is unknown. Give it in dollars for a million "
            f'tokens: prices: {{"{model.name}": {{input: 1.25, output: 10}}}}'
        )
    if settings.batch and isinstance(model, Hosted | Replicas) and batch_api(model) is None:
        raise InputError(
            f"batch: {model.name} has no batch API on this route. Write it as "
            "{model: NAME, batch: false} to ask it directly, at the full price."
        )


def under_test(settings: Settings, offline: bool = False) -> list[Model]:
    models = [_model(spec, "model", settings, offline) for spec in settings.models]
    names = [model.name for model in models]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f'models: "{twice[0]}" is there twice. Give each its own name: field.')
    return models


def second(settings: Settings, offline: bool = False) -> Model | None:
    spec = settings.second_model
    return _model(spec, "second", settings, offline) if spec else None


class Helpers(Mapping[str, Model]):
    """The judge and the parser model, as far as the settings name them.

    Each is made when it is first asked for, so scoring that needs none needs no key.
    """

    def __init__(self, settings: Settings) -> None:
        specs = {"judge": settings.judge_model, "parser": settings.parser_model}
        self._specs = {role: spec for role, spec in specs.items() if spec}
        self._make = functools.cache(lambda role: _model(self._specs[role], role, settings))

    def __getitem__(self, role: str) -> Model:
        return self._make(role)

    def __contains__(self, role: object) -> bool:
        return role in self._specs

    def __iter__(self) -> Iterator[str]:
        return iter(self._specs)

    def __len__(self) -> int:
        return len(self._specs)
