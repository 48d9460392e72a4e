"""Calls to a model with no run around them. Each gives a Reply, or the CallError."""

import asyncio

from isokit.core import CallError, Request
from isokit.models.batch_apis import batch_api

QUESTION = Request(["Even or odd?"])


def _while_started(model, work):
    async def started():
        model.start()
        try:
            return await work()
        except CallError as error:
            return error
        finally:
            await model.close()

    return asyncio.run(started())


def call_once(model, request=QUESTION):
    return _while_started(model, lambda: model.ask(request))


def call_all(model, requests):
    return _while_started(
        model, lambda: asyncio.gather(*map(model.ask, requests), return_exceptions=True)
    )


def in_batch(model, request=QUESTION):
    api = batch_api(model)

    async def work():
        async with model.calling():
            id_ = await api.submit("name", [api.item("key", request)[0]])
            while not (ended := await api.poll(id_, ["key"])):
                pass
        return ended.outcomes.get("key", ended.rest)

    return _while_started(model, work)
