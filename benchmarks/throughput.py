"""What storing every reply costs: isokit's runner against the bare OpenAI SDK, in one run.

Both send 2,000 requests, half with an image, 64 at a time, to a loopback server in a process of
its own that answers in 0.25 s. Time runs from the first request to the last reply.

Usage: python benchmarks/throughput.py
"""

import asyncio
import base64
import io
import multiprocessing
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import openai
from PIL import Image

import isokit

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from loopback import Loopback

PROBLEMS, AT_ONCE, DELAY = 1000, 64, 0.25


def serve(pipe: Connection) -> None:
    times: list[float] = []

    def respond(_: object) -> str:
        times.append(time.monotonic())
        time.sleep(DELAY)
        return r"\boxed{1}"

    with Loopback(respond) as server:
        pipe.send(server.url)
        while pipe.recv():
            pipe.send((len(times), max(times) + DELAY - min(times)))
            times.clear()
            server.calls.clear()


def picture(seed: int) -> bytes:
    noise = np.random.default_rng(seed).integers(0, 256, (144, 144, 3), dtype=np.uint8)
    Image.fromarray(noise).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


async def bare(url: str, pictures: list[bytes]) -> None:
    gate = asyncio.Semaphore(AT_ONCE)
    async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:

        async def ask(data: bytes | None) -> None:
            async with gate:
                content: list[dict[str, object]] = [{"type": "text", "text": "How many?"}]
                if data:
                    address = "data:image/png;base64," + base64.b64encode(data).decode()
                    content.append({"type": "image_url", "image_url": {"url": address}})
                messages = [{"role": "user", "content": content}]
                await client.chat.completions.create(model="m", messages=messages)

        await asyncio.gather(*(ask(side) for data in pictures for side in (None, data)))


def ours(url: str, pictures: list[bytes]) -> None:
    problems = [
        isokit.Problem(
            str(n), "How many?", 1, {"text": ["1"], "image": [isokit.Image.from_bytes(data)]}
        )
        for n, data in enumerate(pictures)
    ]
    with tempfile.TemporaryDirectory() as folder:
        tasks = [isokit.Task("load", problems)]
        isokit.infer(
            isokit.Settings(
                tasks=tasks, models=["m"], base_url=url, concurrency=AT_ONCE, output_dir=folder
            )
        )


if __name__ == "__main__":
    here, there = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(there,), daemon=True).start()
    address, images = here.recv(), [picture(seed) for seed in range(PROBLEMS)]
    seconds = {}
    for name, client in (("bare SDK", lambda *a: asyncio.run(bare(*a))), ("isokit", ours)):
        client(address, images)
        here.send(True)
        calls, seconds[name] = here.recv()
        print(
            f"{name}: {calls} calls, {seconds[name] / (calls * DELAY / AT_ONCE):.2f} times the "
            "ideal time"
        )
    print(f"isokit / bare SDK: {seconds['isokit'] / seconds['bare SDK']:.2f}")
