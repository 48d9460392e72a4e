"""The playground: a stored call to edit and ask again, with the new reply beside the stored one."""

import itertools
import json
import re
from threading import Thread

from ipywidgets import Box, Button, Textarea

from isokit.core import InputError, Request
from isokit.loaders.images import image_file
from isokit.reports.html.cards import Card, side_by_side
from isokit.runs import inference
from isokit.setting_types import several
from isokit.settings import Settings
from isokit.widgets.controls import Panel, box, text_box

_IMAGE = r"(\[image \d+\])"
_THIS_MACHINE = r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/[\w/.-]*)?"


def _parts(card: Card, prompt: str) -> list:
    """In the prompt, `[image 1]` stands for the first image of the stored call."""
    images = {
        f"[image {number}]": image_file(card.store.image_path(image["file"]))
        for number, image in enumerate(card.reply.images, 1)
    }
    pieces = [piece.strip() for piece in re.split(_IMAGE, prompt) if piece.strip()]
    if not pieces:
        raise InputError("The prompt is empty. Write one.")
    if unknown := {*re.findall(_IMAGE, prompt)} - images.keys():
        raise InputError(f"The stored call has no {min(unknown)}. Remove it.")
    return [images.get(piece, piece) for piece in pieces]


def playground_view(card: Card, settings: Settings) -> Box:
    """It starts from the trial's last call, to the same model with the same options."""

    def ask() -> None:
        """The reply is stored under a name of its own, so no run ever takes it for a trial's."""
        values = {"models": [model.value], "base_url": base_url.value, "options": options.value}
        asked = Settings.check(
            values | {"output_dir": card.store.output_dir, "prices": settings.prices}
        )
        request = Request(_parts(card, prompt.value), system.value)
        panel.message.value = "Asking…"
        reply = inference.ask(asked, request, f"playground:{card.trial.name}")
        if reply.error:
            raise InputError(reply.error)
        new = card.with_reply(request, reply)
        panel.message.value = side_by_side([("Stored", card), ("New", new)])

    def work() -> None:
        panel.refresh(ask)
        send.disabled = False

    def ask_in_thread(_: object) -> None:
        """So the explorer stays alive through a call of minutes."""
        if not send.disabled:
            send.disabled = True
            Thread(target=work, daemon=True).start()

    call, identity = card.calls[-1], card.trial.plan.setup.get("model", {})
    name, provider = identity.get("model", card.trial.plan.model), identity.get("provider")
    urls = several(settings.base_url)
    if provider not in (None, "server", "python"):
        name, urls = f"{provider}/{name}", []
    # A key goes to the server, so a folder from elsewhere may not choose one on the network.
    elif re.fullmatch(_THIS_MACHINE, identity.get("deployment", "")):
        urls.append(identity["deployment"])
    numbers = itertools.count(1)
    lines = [p if isinstance(p, str) else f"[image {next(numbers)}]" for p in call.get("parts", ())]
    system = text_box("System prompt", Textarea, value=call.get("system") or "")
    prompt = text_box("Prompt", Textarea, value="\n".join(lines), rows=8)
    model, base_url = text_box("Model", value=name), text_box("Base URL", value="".join(urls[:1]))
    options = text_box("Options", value=json.dumps(identity.get("options", {})))
    panel, send = Panel(), Button(description="Ask")
    send.on_click(ask_in_thread)
    return box("stack", system, prompt, box("row", model, base_url, options, send), panel.message)
