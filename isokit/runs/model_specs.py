"""From the parameters `models`, `second_model` and `judge_model` to the models of a run."""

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
from isokit.runs.journal import Record
from isokit.setting_types import several
from isokit.settings import Settings

_OPTIONS = {"temperature", "max_tokens", "reasoning_effort"}
_PACE = {
    "concurrency",
    "requests_per_minute",
    "tokens_per_minute",
    "timeout",
    "max_retries",
    "batch",
}
_PARAMETERS = {"base_url", "deployment", "options", *_OPTIONS, *_PACE}
_FIELDS = {"model", "name", "tags", *_PARAMETERS}


def _fields(spec: Any, role: str) -> Record:
    """A model's mapping, checked, however it was written."""
    where = "models" if role == "model" else f"{role}_model"
    fields = by_field_name(dict(spec), where) if isinstance(spec, Mapping) else {"model": spec}
    for name in fields.keys() - _FIELDS:
        raise InputError(f'{where}: a model has no "{name}". {suggest(name, sorted(_FIELDS))}')
    if not fields.get("model") or isinstance(fields["model"], list | dict):
        raise InputError(f"{where}: write a name, or {{model: NAME, options: {{...}}}}.")
    tags = fields.get("tags") or {}
    if not (
        isinstance(tags, dict) and all(isinstance(v, str | numbers.Real) for v in tags.values())
    ):
        raise InputError(f"{where}: tags are names with plain values, as in {{step: 500}}.")
    # NumPy's numbers would be stored as text.
    fields["tags"] = {str(n): v.item() if hasattr(v, "item") else v for n, v in tags.items()}
    own = {name: fields[name] for name in fields.keys() & _PARAMETERS}
    return fields | Settings.check(own, where).model_dump(include={*own})


def _route(fields: Record, role: str, settings: Settings, offline: bool = False) -> Route:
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
    if not (url or provider or by_environment):
        url = settings.base_url
    return route(name, url, by_environment)


def key_variables(settings: Settings) -> set[str]:
    """Where the keys of the models under test, or else of the judge, are looked for first."""
    role, specs = ("model", settings.models) if settings.models else ("judge", [settings.judge])
    routes = [_route(_fields(spec, role), role, settings) for spec in specs if spec]
    return {where.keys[0] for where in routes if where.keys}


def _in_python(given: Any, deployment: str | None) -> Model:
    """Its replies are reused only as long as all that it depends on is known to be the same."""
    model = given if isinstance(given, Model) else Function(given)
    model.name = getattr(model, "name", type(model).__name__)
    model.identity = getattr(model, "identity", {"provider": "python", "model": model.name})
    # A subclass with an identity of its own has said all that decides its replies.
    says_nothing = model.identity.get("provider") == "python" and len(model.identity) == 2
    state = State(getattr(model, "function", model if says_nothing else None))
    decisive = deployment or (uuid.uuid4().hex if state.unknown else state.values)
    model.variant = digest(decisive)[:12] if decisive else ""
    if state.unknown and not deployment:
        model.note = (
            f"{model.name} uses {listed(state.unknown[:3])}, which may have changed, so each run "
            'asks it again. To reuse its replies, name its weights: {"model": ..., "deployment": '
            '"step 100"}.'
        )
    return model


def _by_name(fields: Record, role: str, settings: Settings, offline: bool) -> Model:
    where, tool = _route(fields, role, settings, offline), settings.chosen_benchmark.tool
    options = {name: fields[name] for name in fields.keys() & _OPTIONS} | fields.get("options", {})
    usual: Any = [{}]
    if role == "model":
        shared = settings.model_dump(include=_OPTIONS, exclude_none=True)
        options = shared | settings.options | options
        has_url = fields.get("base_url") or settings.base_url
        is_own_server = bool(has_url) and str(where.base_url).startswith("http://")
        usual = tool.options(where.provider, where.model, is_own_server) if tool else usual
    if "base_url" not in fields and (
        role == "model" or where.base_url in several(settings.base_url)
    ):
        fields.setdefault("deployment", settings.deployment)
    here = not settings.cluster or (settings.batch and where.provider != "local")
    rest = fields.get("deployment"), settings.timeout, not settings.dry_run, here
    model, *formers = (make_model(where, own | options, *rest) for own in usual)
    for former in formers:
        model.former_identities = [*model.former_identities, former.identity]
    model.name = str(fields["model"]).strip() if role == "model" else where.model
    return model


def _is_served(model: Model) -> bool:
    """Whether it is behind an API or a server."""
    return bool(model.recipe) and model.identity["provider"] != "local"


def model_of(spec: Any, role: str, settings: Settings, offline: bool = False) -> Model:
    """`role` is `model`, `second` or `judge`. Raises InputError if it cannot be called."""
    fields = _fields(spec, role)
    has_url = fields.get("base_url") or (role == "model" and settings.base_url)
    given = fields["model"] if has_url else imported(fields["model"])
    pace = {name: fields[name] for name in fields.keys() & _PACE}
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
    if settings.batch and _is_served(model) and batch_api(model) is None:
        raise InputError(
            f"batch: {model.name} has no batch API on this route. Write it as "
            "{model: NAME, batch: false} to ask it directly, at the full price."
        )
    return model


def note_if_moved(model: Model, before: Record) -> None:
    """A server that has moved looks like another model, and only the user knows if it is."""
    address = before.get("deployment")
    if _is_served(model) and model.identity != before == {**model.identity, "deployment": address}:
        model.note = (
            f"{model.name} has replies stored from {address}. If that was the same model, stop now "
            f"and set deployment (--deployment) to {address} to use them."
        )


def under_test(settings: Settings, offline: bool = False) -> list[Model]:
    models: dict[str, Model] = {}
    for model in (model_of(spec, "model", settings, offline) for spec in settings.models):
        if models.setdefault(model.name, model) is not model:
            raise InputError(
                f'models: "{model.name}" is there twice. Give each its own name: field.'
            )
    return list(models.values())


def helpers(settings: Settings, name: str) -> dict[str, Model]:
    """By role, the models that help to score the replies of the model of this name.

    A named judge reads and judges. With none, a served model reads its own replies, with no cap
    on their length that was meant for its answers. It never judges them.
    """
    if settings.judge:
        return dict.fromkeys(("reader", "judge"), model_of(settings.judge, "judge", settings))
    for spec in settings.models if settings.judge_model is None else ():
        fields = _fields(spec, "model") | {"max_tokens": None}
        is_named = isinstance(fields["model"], str) and not fields["model"].startswith("local/")
        if is_named and str(fields.get("name") or fields["model"]).strip() == name:
            reader = model_of(fields, "model", settings)
            return {"reader": reader} if _is_served(reader) else {}
    return {}
