"""How VisReason is asked: its prompt, its two methods, and the options that its tool sends."""

import re

from isokit.core import Problem, Request
from isokit.methods.answering import ask_once
from isokit.methods.method import Asking, Context, Method, Shown
from isokit.prompts import Prompts


def prompt(problem: Problem, shown: Shown, prompts: Prompts, method: str = "nocot") -> Request:
    system = prompts.text("visreason", type=problem.facts["type"], method=method)
    return Request(
        [problem.question, *(part for parts in shown.values() for part in parts)], system
    )


def _reason_in_steps(request: Request, problem: Problem, context: Context) -> Asking:
    return (yield context.request(method="cot"))


NOCOT = Method("nocot", ask_once, needs="a VisReason image", calls=1, scores_last=True, version="")
COT = Method(
    "cot", _reason_in_steps, needs="a VisReason image", calls=1, scores_last=True, version=""
)


def _controls(provider: str, name: str, is_own_server: bool) -> dict:
    if provider in ("openai", "server") and re.search(r"gpt(?![a-z]|-[34])", name):
        return {"reasoning_effort": "medium"}
    if provider in ("openai", "server") and "qwen" in name and not is_own_server:
        return {"enable_thinking": True, "thinking_budget": 8192}
    if provider == "server" and "gemini-3" in name:
        return {"generationConfig": {"thinkingConfig": {"thinkingLevel": "low"}}}
    if provider == "gemini" and "gemini-3" in name:
        return {"reasoning_effort": "low"}
    return {}


def tool_options(provider: str, name: str, is_own_server: bool) -> list:
    """The reasoning controls that VisReason's own tool sends, and then what the first release sent.

    That told models by these letters in their names, and hosted APIs not from one's own server.
    """
    name = name.lower()
    former = _controls(provider, "gpt" if re.search("gpt(?!-[34])", name) else name, False)
    return [_controls(provider, name, is_own_server), former]
