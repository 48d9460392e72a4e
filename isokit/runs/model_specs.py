"""From the parameters `models`, `second_model` and `judge_model` to the models of a run."""

from __future__ import annotations

import numbers
import uuid
from collections.abc import Mapping
from typing import Any

from isokit.core import InputError, Model, digest, listed, suggest
from isokit.files import by_field_name
from isokit.functions import State, imported
from isokit.models import Route, catalog, make_model, route
from isokit.models.batch_apis import batch_api
from isokit.models.function import Function
from isokit.models.keys import environment
from isokit.models.prices import price_of
from isokit.setting_types import several
from isokit.settings import Settings

_OPTIONS = ("temperature", "max_tokens", "reasoning_effort")
_PACE = (
    *("concurrency", "requests_per_minute", "tokens_per_minute"),
    *("timeout", "max_retries", "batch"),
)
_FIELDS = ("model", "name", "base_url", "deployment", "options", "tags", *_OPTIONS, *_PACE)


def is_served(model: Model) -> bool:
    """Whether it is behind an API or a server."""
    return model.recipe is not None and model.identity["provider"] != "local"


def _fields(spec: Any, parameter: str) -> dict[str, Any]:
    fields = by_field_name(dict(spec), parameter) if isinstance(spec, Mapping) else {"model": spec}
    if unknown := sorted(fields.keys() - _FIELDS):
        hint = suggest(unknown[0], _FIELDS)
        raise InputError(f'{parameter}: a model has no "{unknown[0]}". {hint}')
    if not fields.get("model") or isinstance(fields["model"], list | dict):
        raise InputError(f"{parameter}: write a name, or {{model: NAME, options: {{...}}}}.")
    tags = fields.get("tags") or {}
    if not isinstance(tags, Mapping) or not all(
        isinstance(value, str | numbers.Real) for value in tags.values()
    ):
        raise InputError(f"{parameter}: tags are names with plain values, as in {{step: 500}}.")
    # NumPy's numbers would be stored as text.
    fields["tags"] = {str(n): v.item() if hasattr(v, "item") else v for n, v in tags.items()}
    own = {
        name: fields[name] for name in fields.keys() & {*_OPTIONS, *_PACE, "base_url", "options"}
    }
    return fields | Settings.check(own, parameter).model_dump(include={*own})


def _route(fields: Mapping[str, Any], role: str, settings: Settings, offline: bool) -> Route:
    """With `offline`, open weights need no address: the requests go into a file."""
    name, url = str(fields["model"]).strip(), fields.get("base_url")
    provider, bare = catalog.split(name)
    is_open = (provider or catalog.provider_of(bare)) in (None, "local")
    if offline and is_open and not (url or settings.base_url):
        return Route("server", bare, None, ())
    if role == "model":
        tool = settings.chosen_benchmark.tool
        return route(name, url or settings.base_url, bool(tool and tool.uses_base_url))
    # Any other model with no provider in its name shares the run's server.
    by_environment = role == "judge" and "BASE_URL" in environment()
    shares_server = provider is None and not by_environment
    return route(name, url or (settings.base_url if shares_server else None), by_environment)


def key_variables(settings: Settings) -> set[str]:
    """Where the keys of the models under test, or else of the judge, are looked for first."""
    role, specs = ("model", settings.models) if settings.models else ("judge", [settings.judge])
    routes = [_route(_fields(spec, role), role, settings, False) for spec in specs if spec]
    return {where.keys[0] for where in routes if where.keys}


def _in_python(given: Any, deployment: str | None) -> Model:
    """Its replies are reused only as long as all that it depends on is known to be the same."""
    model = given if isinstance(given, Model) else Function(given)
    model.name = getattr(model, "name", type(model).__name__)
    model.identity = getattr(model, "identity", {"provider": "python", "model": model.name})
    # A subclass with an identity of its own has said all that decides its replies.
    says_nothing = model.identity.get("provider") == "python" and len(model.identity) == 2
    state = State(getattr(model, "function", model if says_nothing else None))
    if deployment:
        model.variant = digest(str(deployment))[:12]
    elif state.unknown:
        model.variant = uuid.uuid4().hex[:12]
        model.note = (
            f"{model.name} uses {listed(state.unknown[:3])}, which may have changed, so each run "
            'asks it again. To reuse its replies, name its weights: {"model": ..., "deployment": '
            '"step 100"}.'
        )
    else:
        model.variant = digest(state.values)[:12] if state.values else ""
    return model


def _by_name(fields: dict[str, Any], role: str, settings: Settings, offline: bool) -> Model:
    where = _route(fields, role, settings, offline)
    options = {name: fields[name] for name in _OPTIONS if name in fields}
    options |= fields.get("options", {})
    usual: Any = [{}]
    if role == "model":
        shared = settings.model_dump(include={*_OPTIONS}, exclude_none=True)
        options = shared | settings.options | options
        if tool := settings.chosen_benchmark.tool:
            has_url = fields.get("base_url") or settings.base_url
            is_own_server = bool(has_url) and str(where.base_url).startswith("http://")
            usual = tool.options(where.provider, where.model, is_own_server)
    on_runs_server = role == "model" or where.base_url in several(settings.base_url)
    if on_runs_server and not fields.keys() & {"base_url", "deployment"}:
        fields["deployment"] = settings.deployment
    here = not settings.cluster or (settings.batch and where.provider != "local")
    rest = fields.get("deployment"), settings.timeout, not settings.dry_run, here
    model, *formers = (make_model(where, {**own, **options}, *rest) for own in usual)
    model.former_identities = [*model.former_identities, *(former.identity for former in formers)]
    model.name = str(fields["model"]).strip() if role == "model" else where.model
    return model


def model_of(spec: Any, role: str, settings: Settings, offline: bool = False) -> Model:
    """`role` is `model`, `second` or `judge`. Raises InputError if it cannot be called."""
    fields = _fields(spec, "models" if role == "model" else f"{role}_model")
    has_url = fields.get("base_url") or (role == "model" and settings.base_url)
    given = fields["model"] if has_url else imported(fields["model"])
    pace = {name: fields[name] for name in _PACE if name in fields}
    settings = settings.model_copy(update=pace)
    if isinstance(given, Model) or callable(given):
        fields.setdefault("deployment", None if settings.base_url else settings.deployment)
        model = _in_python(given, fields["deployment"])
    else:
        model = _by_name(fields, role, settings, offline)
    model.name = str(fields.get("name") or model.name)
    model.own_settings, model.tags = pace, fields["tags"]
    if model.identity.get("provider") in ("python", "server"):
        model.owner, model.declared = model.name, bool(fields.get("deployment"))
    if settings.max_cost and price_of(model, settings.prices) is None:
        raise InputError(
            f"max_cost: the price of {model.name} is unknown. Give it in dollars for a million "
            f'tokens: prices: {{"{model.name}": {{input: 1.25, output: 10}}}}'
        )
    if settings.batch and is_served(model) and batch_api(model) is None:
        raise InputError(
            f"batch: {model.name} has no batch API on this route. Write it as "
            "{model: NAME, batch: false} to ask it directly, at the full price."
        )
    return model


def under_test(settings: Settings, offline: bool = False) -> list[Model]:
    models = [model_of(spec, "model", settings, offline) for spec in settings.models]
    names = [model.name for model in models]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f'models: "{twice[0]}" is there twice. Give each its own name: field.')
    return models


def helpers(settings: Settings, name: str) -> dict[str, Model]:
    """By role, the models that help to score the replies of the model of this name.

    A named judge reads and judges. With none, a served model reads its own replies, with no cap
    on their length that was meant for its answers. It never judges them.
    """
    if settings.judge:
        return dict.fromkeys(("reader", "judge"), model_of(settings.judge, "judge", settings))
    for spec in settings.models if settings.judge_model is None else ():
        fields = _fields(spec, "models") | {"max_tokens": None}
        is_named = isinstance(fields["model"], str) and not fields["model"].startswith("local/")
        if is_named and str(fields.get("name") or fields["model"]).strip() == name:
            reader = model_of(fields, "model", settings)
            return {"reader": reader} if is_served(reader) else {}
    return {}
