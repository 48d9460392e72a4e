"""The playground: a stored call to edit and ask again, with the new reply beside the stored one."""

import itertools
import json
import re
import threading
from dataclasses import replace

import ipywidgets as w

from isokit.core import InputError, Part, Request
from isokit.loaders.images import image_file
from isokit.reports.html.cards import Card
from isokit.reports.html.elements import tag
from isokit.runs import inference
from isokit.setting_types import several
from isokit.settings import Settings
from isokit.widgets.controls import Panel, box, text_box

_IMAGE = r"\[image (\d{1,4})\]"
_THIS_MACHINE = r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/[\w/.-]*)?"


class PlaygroundView(Panel):
    def __init__(self, card: Card, settings: Settings) -> None:
        super().__init__()
        self.card, self.settings, self.result = card, settings, w.HTML()
        call, identity = card.calls[-1], card.trial.plan.setup.get("model", {})
        model, provider = identity.get("model", card.trial.plan.model), identity.get("provider")
        urls = several(settings.base_url)
        if provider not in (None, "server", "python"):
            model, urls = f"{provider}/{model}", []
        # A key goes to the server, so a folder from elsewhere may not choose one on the network.
        elif re.fullmatch(_THIS_MACHINE, identity.get("deployment", "")):
            urls.append(identity["deployment"])
        numbers = itertools.count(1)
        lines = [
            re.sub(_IMAGE, r"(image \1)", part)
            if isinstance(part, str)
            else f"[image {next(numbers)}]"
            for part in call.get("parts", ())
        ]
        self.system = text_box("System prompt", w.Textarea, value=call.get("system") or "")
        self.prompt = text_box("Prompt", w.Textarea, value="\n".join(lines), rows=8)
        self.model = text_box("Model", value=model)
        self.base_url = text_box("Base URL", value=urls[0] if urls else "")
        self.options = text_box("Options", value=json.dumps(identity.get("options", {})))
        self.send = self.button("Ask", self.ask, once=True)
        row = box("row", self.model, self.base_url, self.options, self.send)
        self.root = box("stack", self.system, self.prompt, row, self.message, self.result)

    def draw(self) -> None:
        """The fields are all the state that there is."""

    def _request(self) -> Request:
        images, parts = self.card.calls[-1].get("images") or [], list[Part]()
        for place, piece in enumerate(re.split(_IMAGE, self.prompt.value)):
            if place % 2 == 0:
                parts += filter(None, [piece.strip()])
            elif 1 <= int(piece) <= len(images):
                parts.append(image_file(self.card.store.image_path(images[int(piece) - 1]["file"])))
            else:
                raise InputError(f"The stored call has no image {piece}. Remove it.")
        if not parts or not self.model.value.strip():
            raise InputError("Write a prompt, and name a model such as openai/NAME.")
        return Request(parts, self.system.value.strip())

    def ask(self) -> None:
        """In a thread, so that the explorer stays alive through a call of minutes."""
        values = self.settings.model_dump(include={"timeout", "prices"}) | {
            "output_dir": self.card.store.output_dir,
            "models": [self.model.value],
            "base_url": self.base_url.value,
            "options": self.options.value,
            "max_retries": 1,
        }
        arguments = self._request(), Settings.check(values, "Playground")
        self.send.disabled, self.result.value = True, tag("p.dim", "Asking…")
        threading.Thread(
            target=self.refresh, args=[lambda: self._ask(*arguments)], daemon=True
        ).start()

    def _ask(self, request: Request, settings: Settings) -> None:
        """The reply is stored under a name of its own, so no run ever takes it for a trial's."""
        try:
            reply = inference.ask(settings, request, f"playground:{self.card.trial.name}")
        finally:
            self.send.disabled, self.result.value = False, ""
        verdict = self.card.by_rules(reply)
        row = self.card.row | vars(verdict) | {"scorer": "rules"}
        if reply.error:
            row |= {"score": None, "status": "failed", "rule": ""}
        parts = [part if isinstance(part, str) else {} for part in request.parts]
        new = replace(self.card, row=row, calls=[vars(reply) | {"parts": parts}])
        cards = {"Stored": self.card, "New, by the rules alone": new}
        columns = (tag("div", tag("b", title), card.html()) for title, card in cards.items())
        self.result.value = tag("div.columns", *columns)
