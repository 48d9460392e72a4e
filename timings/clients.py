"""isokit's runner against bare aiohttp, the bare OpenAI SDK and Inspect AI, in one run.

Each client is a process of its own. It sends 2,000 requests, half with a 60 KB image file, 64 at a
time, to one loopback server that answers in 0.25 s. Its CPU time for two requests is taken off as
start-up. Wall time runs from the second request to the last reply.

Usage: python timings/clients.py [--rounds N] [--inspect-python PATH]
Inspect AI is measured if that Python, by default this one, has inspect-ai and openai.
"""

import argparse
import asyncio
import base64
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

REQUESTS, AT_ONCE, DELAY = 2000, 64, 0.25
Messages = list[dict[str, Any]]


def serve(pipe: Connection) -> None:
    from aiohttp import web

    arrivals: list[float] = []
    choice = {"index": 0, "message": {"role": "assistant", "content": "1"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 50, "completion_tokens": 1, "total_tokens": 51}
    answer = {"id": "a", "object": "chat.completion", "created": 0, "model": "m", "usage": usage}

    async def complete(request: web.Request) -> web.Response:
        arrivals.append(time.monotonic())
        await asyncio.gather(request.read(), asyncio.sleep(DELAY))
        return web.json_response(answer | {"choices": [choice]})

    def report() -> None:
        pipe.recv()
        pipe.send((len(arrivals), arrivals[-1] + DELAY - arrivals[1] if arrivals[1:] else 0))
        arrivals.clear()

    async def main() -> None:
        (app := web.Application()).router.add_post("/v1/chat/completions", complete)
        await (runner := web.AppRunner(app, access_log=None)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        asyncio.get_running_loop().add_reader(pipe.fileno(), report)
        pipe.send(f"http://127.0.0.1:{runner.addresses[0][1]}/v1")
        await asyncio.Event().wait()

    asyncio.run(main())


def question(number: int) -> str:
    return f"Problem {number}: how many shapes are there?"


async def bare(send: Callable[[Messages], Awaitable[Any]], pictures: list[Path]) -> None:
    gate = asyncio.Semaphore(AT_ONCE)

    async def ask(number: int, picture: Path | None) -> None:
        async with gate:
            content: Messages = [{"type": "text", "text": question(number)}]
            if picture:
                url = "data:image/png;base64," + base64.b64encode(picture.read_bytes()).decode()
                content.append({"type": "image_url", "image_url": {"url": url}})
            await send([{"role": "user", "content": content}])

    await asyncio.gather(*(ask(n, side) for n, p in enumerate(pictures) for side in (None, p)))


async def with_aiohttp(url: str, pictures: list[Path]) -> None:
    import aiohttp

    async def send(messages: Messages) -> None:
        body = {"model": "m", "messages": messages}
        async with session.post(f"{url}/chat/completions", json=body) as response:
            await response.json()

    async with aiohttp.ClientSession() as session:
        await bare(send, pictures)


async def with_openai(url: str, pictures: list[Path]) -> None:
    import openai

    async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:
        await bare(lambda m: client.chat.completions.create(model="m", messages=m), pictures)


def with_isokit(url: str, pictures: list[Path]) -> None:
    import isokit

    problems = [
        isokit.Problem(str(n), question(n), 1, {"text": ["1"], "image": [isokit.image_file(p)]})
        for n, p in enumerate(pictures)
    ]
    values = {"tasks": [isokit.Task("load", problems)], "models": ["m"], "base_url": url}
    isokit.infer(isokit.Settings(**values, concurrency=AT_ONCE, output_dir="out"))


def with_inspect(url: str, pictures: list[Path]) -> None:
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser, ContentImage, ContentText

    samples = [
        Sample([ChatMessageUser(content=[ContentText(text=question(n)), *side])], target="1")
        for n, p in enumerate(pictures)
        for side in ([], [ContentImage(image=str(p))])
    ]
    os.environ |= {"LOAD_BASE_URL": url, "LOAD_API_KEY": "none"}
    task = inspect_ai.Task(samples)
    inspect_ai.eval(task, "openai-api/load/m", max_connections=AT_ONCE, display="none")


CLIENTS = {
    "aiohttp": with_aiohttp,
    "AsyncOpenAI": with_openai,
    "isokit": with_isokit,
    "Inspect AI": with_inspect,
}


def draw(folder: Path, count: int) -> None:
    from PIL import Image

    for number in range(count):
        noise = Image.frombytes("RGB", (142, 142), os.urandom(142 * 142 * 3))
        noise.save(folder / f"{number}.png", compress_level=0)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--rounds", type=int, default=3)
    flags.add_argument("--inspect-python", default=sys.executable)
    given = flags.parse_args()
    here, there = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(there,), daemon=True).start()
    url, pictures = here.recv(), tempfile.TemporaryDirectory()
    draw(Path(pictures.name), 10 * REQUESTS // 2)

    def once(name: str, requests: int) -> dict[str, float]:
        python = given.inspect_python if name == "Inspect AI" else sys.executable
        line = [python, Path(__file__).resolve(), json.dumps([name, url, pictures.name, requests])]
        with tempfile.TemporaryDirectory() as folder:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            _, status, used = os.wait4(subprocess.Popen(line, cwd=folder, **quiet).pid, 0)
        here.send(None)
        calls, wall = here.recv()
        if status or calls != requests:
            sys.exit(f"{name} made {calls} calls of {requests}, and ended with status {status}.")
        return {"cpu": used.ru_utime + used.ru_stime, "wall": wall, "memory": used.ru_maxrss}

    has_inspect = not subprocess.run([given.inspect_python, "-c", "import inspect_ai"]).returncode
    names = [name for name in CLIENTS if has_inspect or name != "Inspect AI"]
    rounds = [
        {name: (once(name, 2), once(name, REQUESTS)) for name in names} for _ in range(given.rounds)
    ]

    def median(name: str, figure: str, run: int = 1) -> float:
        return statistics.median(measured[name][run][figure] for measured in rounds)

    cpu = {name: (median(name, "cpu") - median(name, "cpu", 0)) / (REQUESTS - 2) for name in names}
    ideal = (REQUESTS - 1) * DELAY / AT_ONCE
    print(f"{'':12}{'CPU a request':>15}{'isokit / this':>15}{'wall / ideal':>14}")
    for name in names:
        share, wall = cpu["isokit"] / cpu[name], median(name, "wall") / ideal
        print(f"{name:12}{cpu[name] * 1000:12.2f} ms{share:15.2f}{wall:14.2f}")
    large = once("isokit", 10 * REQUESTS)
    times = {figure: large[figure] / median("isokit", figure) for figure in ("wall", "memory")}
    print(
        "Ten times the requests: {wall:.1f} times the time, {memory:.2f} the memory.".format(
            **times
        )
    )


if __name__ == "__main__" and sys.argv[1:] and sys.argv[1].startswith("["):
    client, address, images, count = json.loads(sys.argv[1])
    running = CLIENTS[client](address, [Path(images, f"{n}.png") for n in range(count // 2)])
    if running:
        asyncio.run(running)
elif __name__ == "__main__":
    main()
