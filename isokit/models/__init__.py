"""From a model's name to a Model. Each SDK is imported only when it is about to be called."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from isokit.core import InputError, Model
from isokit.files import require
from isokit.models import catalog, keys
from isokit.models.anthropic import Anthropic
from isokit.models.catalog import Route
from isokit.models.gemini import Gemini, LegacyGemini
from isokit.models.local import Local
from isokit.models.openai import OpenAI
from isokit.models.replicas import Replicas

_CLASSES = {"anthropic": Anthropic, "gemini": Gemini, "gemini-legacy": LegacyGemini}
_EXTRAS = {
    "local": ("transformers", "local"),
    "gemini-legacy": ("google.generativeai", "legacy-gemini"),
}


def check_url(url: str, name: str) -> str:
    """The URL, if it is fit to be called and saved. `name` is where it was given."""
    if "api-version" in url:
        raise InputError(
            f"{name}: for Azure, write https://RESOURCE.openai.azure.com/openai/v1/, which needs "
            "no api-version, and give the deployment's name as the model."
        )
    if re.search(r"//[^/]*@|\?", url):
        raise InputError(
            f"{name} has a login or a query in it, and is saved with the results. "
            "Remove that part, and put the key in API_KEY."
        )
    if not re.match(r"(?i)https?://([\w.-]+|\[[\w:.%]+\])(:[1-9]\d{0,4})?(/|$)", url):
        raise InputError(f"{name} must be a URL such as http://localhost:8000/v1.")
    return url


def _url_in(variable: str) -> str | None:
    url = keys.environment().get(variable)
    return url and check_url(url, variable)


def route(
    model: str, base_url: str | Sequence[str] | None = None, use_environment_url: bool = False
) -> Route:
    """With a base URL the name is sent as it is. `use_environment_url` sends bare names to
    BASE_URL, as a benchmark's own tool may."""
    if base_url:
        urls = (base_url,) if isinstance(base_url, str) else tuple(dict.fromkeys(base_url))
        openais = catalog.KEYS["openai"] if all(map(keys.is_openais, urls)) else ()
        return Route("server", model, urls[0], ("API_KEY", *openais), urls[1:])
    provider, name = catalog.split(model)
    if not provider and use_environment_url and (url := _url_in("BASE_URL")):
        return Route("server", model, url, ("API_KEY",))
    provider = provider or catalog.provider_of(name)
    if not (provider and name):
        raise InputError(
            f'Unknown model "{model}". Write openai/NAME, anthropic/NAME, gemini/NAME or '
            "local/HUB_ID_OR_FOLDER, or give the base URL of its server. Azure, Bedrock and Vertex "
            "are reached by an OpenAI-compatible URL, as docs/own-model.md shows."
        )
    return Route(
        provider, name, _url_in(catalog.BASE_URLS.get(provider, "")), catalog.KEYS[provider]
    )


def make_model(
    where: Route,
    options: Mapping[str, Any],
    deployment: str | None = None,
    timeout: float = 600,
    need_key: bool = True,
    here: bool = True,
) -> Model:
    """Raises InputError for a missing key or extra, unless the model is not to run `here`.

    Without `need_key`, neither a key nor a header's variable has to be set. An option that is None
    is not sent.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(options.get("temperature"), int):  # so that 0 and 0.0 share their replies
        options["temperature"] = float(options["temperature"])
    for name, value in options.items():
        if (name == "extra_body" or keys.names_headers(name)) and not isinstance(value, dict):
            raise InputError(f"options: {name} must be a mapping of names to values.")
    if where.provider in _EXTRAS and here:
        require(*_EXTRAS[where.provider], f"{where.provider}/{where.model}")
    model: Model
    if where.provider == "local":
        model = Local(where.model, options, timeout)
    else:
        kind = _CLASSES.get(where.provider, OpenAI)
        servers = [
            kind(replace(where, base_url=url), options, deployment, timeout, need_key and here)
            for url in (where.base_url, *where.replicas)
        ]
        model = Replicas(servers) if where.replicas else servers[0]
    whole, model.identity = model.identity, keys.without_header_values(model.identity)
    if whole != model.identity:  # earlier releases saved the headers' values
        model.former_identities = [keys.map_header_values(whole, keys.filled_in)]
    model.recipe = partial(make_model, where, options, deployment, timeout)
    return model
