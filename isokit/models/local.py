"""Models in this process: through transformers, or as a plain function."""

from __future__ import annotations

import inspect
import io
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from isokit.core import CallError, InputError, Model, Reply, Request, digest
from isokit.models.catalog import is_tiny
from isokit.models.threads import in_thread


class Local(Model):
    """An image-and-text model from the hub or a folder. Greedy unless `temperature` is above 0.

    Options go to `generate`, apart from `revision`, `device`, `threads` and `processor`.
    """

    most_in_flight = 1

    def __init__(self, model: str, options: dict[str, Any]) -> None:
        self.name = self.model = model
        options = dict(options)
        self.device, self.threads = options.pop("device", None), options.pop("threads", None)
        options.setdefault(
            "max_new_tokens", options.pop("max_tokens", 64 if is_tiny(model) else 2048)
        )
        if is_tiny(model):  # splitting an image into tiles takes twenty times as long
            options.setdefault("processor", {"do_image_splitting": False})
        self.options = options
        # A folder's name says nothing of its weights: training overwrites them in place.
        files = sorted(Path(model).glob("*.safetensors")) if Path(model).is_dir() else []
        weights = [[f.name, f.stat().st_size, int(f.stat().st_mtime)] for f in files]
        self.identity = {
            "provider": "local",
            "deployment": digest(weights)[:12] if weights else "",
            "model": model,
            "options": options,
        }
        self.closing = threading.Event()

    def start(self) -> None:
        # Spinning threads make every reply several times slower on a machine that is shared.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        import torch
        import transformers
        from huggingface_hub import try_to_load_from_cache

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        if self.threads:
            torch.set_num_threads(self.threads)
        self.device = self.device or ("cuda" if torch.cuda.is_available() else "cpu")
        revision = self.options.get("revision", "main")
        try:
            self.processor = transformers.AutoProcessor.from_pretrained(
                self.model,
                revision=revision,
                trust_remote_code=False,
                **self.options.get("processor", {}),
            )
            self.network = transformers.AutoModelForImageTextToText.from_pretrained(
                self.model,
                revision=revision,
                trust_remote_code=False,
                dtype=torch.float32 if self.device == "cpu" else "auto",
            ).to(self.device)
        except Exception as error:
            raise InputError(
                f"local/{self.model} cannot be loaded. Check the hub id or the folder, and the "
                f"network. ({str(error).strip().splitlines()[0]:.300})"
            ) from None
        self.revision = None
        if not Path(self.model).is_dir():  # the hub's cache names each folder after its commit
            config = try_to_load_from_cache(self.model, "config.json", revision=revision)
            self.revision = (
                f"revision {Path(config).parent.name}" if isinstance(config, str) else None
            )
        self.closing.clear()

    async def close(self) -> None:
        self.closing.set()
        self.network = None

    async def ask(self, request: Request) -> Reply:
        try:
            return await in_thread(lambda: self._generate(request))
        except Exception as error:
            raise CallError(f"{type(error).__name__}: {error}"[:1000]) from None

    def _generate(self, request: Request) -> Reply:
        from PIL import Image as Pillow

        network = self.network
        # Small models' chat templates often have no system turn.
        content = [
            {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}
            for part in ([request.system + "\n\n"] if request.system else []) + list(request.parts)
        ]
        prompt = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        images = [Pillow.open(io.BytesIO(image.load())) for image in request.images]
        inputs = self.processor(text=prompt, images=images or None, return_tensors="pt")
        options = {k: v for k, v in self.options.items() if k not in ("revision", "processor")}
        options.setdefault("do_sample", bool(options.get("temperature")))
        if not options["do_sample"]:
            options.pop("temperature", None)
        output = network.generate(
            **inputs.to(self.device, network.dtype),
            **options,
            stopping_criteria=[lambda *_, **__: self.closing.is_set()],
        )
        asked = inputs["input_ids"].shape[1]
        tokens = output[0, asked:].tolist()
        ends = network.generation_config.eos_token_id
        ended = tokens[-1] in (ends if isinstance(ends, list) else [ends])
        cut_off = len(tokens) >= options["max_new_tokens"] and not ended
        return Reply(
            text=self.processor.decode(tokens, skip_special_tokens=True),
            finish="truncated" if cut_off else "complete",
            finish_reason="length" if cut_off else "stop",
            input_tokens=asked,
            output_tokens=len(tokens),
            served_by=self.revision,
        )


class Function(Model):
    """A function from a Request to text or a Reply. Its source code is part of its identity."""

    most_in_flight = 1  # it may not be safe in threads; a Model subclass can allow more

    def __init__(self, function: Callable[[Request], Any]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)
        try:
            code = digest(inspect.getsource(function))[:12]
        except (OSError, TypeError):
            compiled = getattr(function, "__code__", None)
            code = digest([compiled.co_code.hex(), compiled.co_consts])[:12] if compiled else ""
        self.identity = {
            "provider": "python",
            "deployment": code,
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
