"""A plain function as a model."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from isokit.core import CallError, Model, Reply, Request
from isokit.functions import source_digest
from isokit.models.threads import in_thread


class Function(Model):
    """A function from a Request to text or a Reply. Its source code is part of its identity."""

    most_in_flight = 1  # it may not be safe in threads; a Model subclass can allow more

    def __init__(self, function: Callable[[Request], Any]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)
        self.identity = {
            "provider": "python",
            "deployment": source_digest(function),
            "model": self.name,
            "options": {},
        }

    async def ask(self, request: Request) -> Reply:
        try:
            answer = await in_thread(lambda: self.function(request))
            answer = await answer if inspect.isawaitable(answer) else answer
        except CallError:
            raise
        except Exception as error:
            raise CallError(f"{type(error).__name__}: {error}"[:1000]) from None
        if not isinstance(answer, str | Reply):
            raise CallError(f"{self.name} returned {answer!r:.60}. It must return text.", "stop")
        return answer if isinstance(answer, Reply) else Reply(answer)
