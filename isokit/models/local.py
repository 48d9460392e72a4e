"""A model in this process, through transformers."""

import io
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image as Pillow

from isokit.core import CallError, InputError, Model, Part, Reply, Request, digest
from isokit.models.batching import Batching, checked_size
from isokit.models.catalog import is_tiny
from isokit.models.endings import ending
from isokit.models.hosted import Json, Outcome, content
from isokit.models.limits import limit_to_send

# In a message of transformers or the hub, each of these points to its fix.
_FIXES = {
    "torchvision": "It needs torchvision, in the build that matches your torch: run pip install "
    '"isokit[local]" or, on a CPU, use environment.yml.',
    "accelerate": "It needs accelerate: run pip install accelerate.",
    "gated": "It is gated: accept its terms on the hub, and set HF_TOKEN.",
    "401": "It is private, gated or misspelt: check the hub id, and set HF_TOKEN.",
    "trust_remote_code": "It brings its own code, which isokit never runs. Take its -hf version, "
    "or serve it and give base_url.",
    "pip install": "It needs a further package.",
    "": "Check the hub id or the folder, and the network.",
}


def _turn(role: str, parts: Sequence[Part]) -> Json:
    blocks = content(parts, lambda i: {"type": "image", "image": Pillow.open(io.BytesIO(i.load()))})
    return {"role": role, "content": blocks}


class Local(Batching):
    """An image-and-text model from the hub or a folder. Greedy unless `temperature` is above 0.

    Options go to `generate`, apart from `revision`, `device`, `threads`, `batch_size` and
    `processor`.
    """

    network: Any
    processor: Any
    commit: str | None = None

    def __init__(self, model: str, options: Json, timeout: float = 600) -> None:
        self.name = self.model = model
        self.timeout = timeout
        self.options = options = dict(options)
        self.device, self.threads, size = (
            options.pop(name, None) for name in ("device", "threads", "batch_size")
        )
        self.batch_size = 0 if size is None else checked_size(size)
        limit = options.pop("max_tokens", 64 if is_tiny(model) else 2048)
        options.setdefault("max_new_tokens", limit)
        if is_tiny(model):  # splitting an image into tiles takes twenty times as long
            options.setdefault("processor", {"do_image_splitting": False})
        self.identity = {
            "provider": "local",
            "deployment": self._fingerprint(),
            "model": model,
            "options": options,
        }

    def _fingerprint(self) -> str:
        """A folder's name says nothing of its weights: training overwrites them in place."""
        folder = Path(self.model)
        files = sorted(folder.glob("*.safetensors"))
        if not any(folder.glob("model*.safetensors")):  # which transformers would prefer
            files += sorted(folder.glob("*_model*.bin"))
        weights = [[f.name, f.stat().st_size, int(f.stat().st_mtime)] for f in files]
        return digest(weights)[:12] if weights else ""

    def start(self) -> None:
        # Spinning threads make every reply several times slower on a machine that is shared.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        self._load()
        if self._fingerprint() != self.identity["deployment"]:
            raise InputError(
                f"The weights of {self.name} have changed since it was named. Run again, and if "
                "it is in memory, call isokit.in_memory again."
            )
        self.batch_size = self.batch_size or (4 if self.network.device.type == "cpu" else 16)
        super().start()
        self._was_training, self._closed = self.network.training, False
        self.network.eval()

    def _load(self) -> None:
        import torch
        import transformers
        from huggingface_hub import try_to_load_from_cache

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        if self.threads:
            torch.set_num_threads(self.threads)
        has_gpu = torch.accelerator.is_available()
        device = self.device or (torch.accelerator.current_accelerator() if has_gpu else "cpu")
        revision = self.options.get("revision", "main")
        source = {"revision": revision, "trust_remote_code": False}
        try:
            self.processor = transformers.AutoProcessor.from_pretrained(
                self.model, **source, **self.options.get("processor", {})
            )
            self.network = transformers.AutoModelForImageTextToText.from_pretrained(
                self.model, **source, dtype="float32" if device == "cpu" else "auto"
            ).to(device)
        except Exception as error:
            fix = next(fix for sign, fix in _FIXES.items() if sign in str(error).lower())
            said = " ".join(str(error).split())
            raise InputError(f"local/{self.model} cannot be loaded. {fix} ({said:.600})") from None
        if not Path(self.model).is_dir():  # the hub's cache names each folder after its commit
            config = try_to_load_from_cache(self.model, "config.json", revision=revision)
            if isinstance(config, str):
                self.commit = f"revision {Path(config).parent.name}"

    async def close(self) -> None:
        self._closed, self.network = True, None

    def _turns(self, request: Request) -> list[Json]:
        """Some chat templates refuse a system turn, and some drop it in silence."""
        user = _turn("user", request.parts)
        if not request.system:
            return [user]
        try:
            text = self.processor.apply_chat_template([_turn("system", ["A system prompt."]), user])
        except jinja2.TemplateError:
            text = ""
        if "A system prompt." in text:
            return [_turn("system", [request.system]), user]
        return [_turn("user", [request.system + "\n\n", *request.parts])]

    def inputs(self, requests: list[Request]) -> Any:
        """The token ids and pixel values of a batch, by the processor's own chat template."""
        return self.processor.apply_chat_template(
            list(map(self._turns, requests)),
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            # A reply goes on at the right.
            processor_kwargs={"padding": len(requests) > 1, "padding_side": "left"},
        )

    def generate(self, requests: list[Request]) -> list[Outcome]:
        network, began = self.network, time.monotonic()
        inputs = self.inputs(requests).to(network.device, network.dtype)
        limit, allowed = limit_to_send(self, requests[0]), self.timeout * len(requests)
        options = {k: v for k, v in self.options.items() if k not in ("revision", "processor")}
        if not options.setdefault("do_sample", bool(options.get("temperature"))):
            options.pop("temperature", None)
        output = network.generate(
            **inputs,
            **options | {"max_new_tokens": limit, "max_time": allowed, "num_return_sequences": 1},
            stopping_criteria=[lambda *_, **__: self._closed],
        )
        ends, seconds = network.generation_config.eos_token_id, time.monotonic() - began
        ends = ends if isinstance(ends, list) else [ends]

        def reply(tokens: list[int], asked: int) -> Outcome:
            length = next((n for n, token in enumerate(tokens, 1) if token in ends), None)
            cut_off = not length and len(tokens) == limit
            if not (length or cut_off) and seconds > allowed:
                return CallError(str(CallError.timed_out(self.timeout)), cause="timeout")
            return Reply(
                self.processor.decode(tokens[:length], skip_special_tokens=True),
                input_tokens=asked,
                output_tokens=length or len(tokens),
                served_by=self.commit,
                seconds=round(seconds, 3),
                **ending("length" if cut_off else "stop"),
            )

        written = output[:, inputs.input_ids.shape[1] :].tolist()
        return list(map(reply, written, inputs.attention_mask.sum(1).tolist()))


class _InMemory(Local):
    """Its identity follows its weights, so that a training loop is never given stale replies."""

    def __init__(self, network: Any, processor: Any, options: Json) -> None:
        self.network, self.processor = network, processor
        super().__init__(getattr(network, "name_or_path", "") or type(network).__name__, options)
        self.options.pop("processor", None)

    def _fingerprint(self) -> str:
        weights = (weight.detach().float() for weight in self.network.parameters())
        sums = [[weight.sum().item(), weight.norm().item()] for weight in weights]
        return digest([sums, self.processor.to_json_string()])[:12]

    def _load(self) -> None:
        """It is loaded already."""

    async def close(self) -> None:
        self._closed = True
        self.network.train(self._was_training)


def in_memory(network: Any, processor: Any, **options: Any) -> Model:
    """A transformers model that is loaded already, as it is now. It answers in batches.

    `options` are `batch_size`, `max_tokens`, and those of `generate`.
    """
    return _InMemory(network, processor, options)
