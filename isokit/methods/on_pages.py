"""The view `page`, a whole question as a picture, and the check that a model can read it."""

import re
import unicodedata
from dataclasses import replace

from isokit import pages, registry
from isokit.core import PAGE, InputError, Problem, Reply, Request, Task, Verdict, counted, modality
from isokit.methods.method import Asking, Context, Method, Views
from isokit.prompts import PAGE_TEXT, Prompts

# Spacing and punctuation are no part of a transcript. A decimal point is.
_UNCOUNTED = re.compile(r"""[\s\u200b*_^`"'“”‘’,;:?!()\[\]{}|$/\\]|\.(?!\d)""")


def with_pages(task: Task, style: str, prompt_dir: str | None, skip_bad_rows: bool) -> Task:
    """Each problem with a text side gets a page of all that its prompt says, but for the
    instruction. A task that has a view of that name keeps its own.
    """
    views = {name: parts for problem in task.problems for name, parts in problem.views.items()}
    text = next((name for name, parts in views.items() if modality(parts) == "text"), None)
    if PAGE in views or not text:
        return task
    benchmark, problems, faults = registry.find(task.benchmark), [*task.problems], []
    prompts = Prompts("page_text", prompt_dir, benchmark.templates)
    for place, problem in enumerate(problems):
        if modality(parts := problem.views.get(text, ())) != "text":
            continue
        shown = {PAGE if text == "latex" else text: parts}  # once it is set, it is no LaTeX
        context = Context(benchmark, task, problem.in_view(text), shown, prompts)
        words = context.request(usual_style=style)
        try:
            picture = pages.page(words.text)
        except InputError as error:
            faults.append(f"{task.name}, problem {problem.id} cannot be set as a page: {error}")
            continue
        posed = {**problem.by_view.get(text, {})}
        posed["facts"] = {**problem.in_view(text).facts, PAGE_TEXT: words.text}
        by_view: dict = {name: {} for name in problem.views} | {**problem.by_view, PAGE: posed}
        problems[place] = replace(
            problem, views={**problem.views, PAGE: [picture]}, by_view=by_view
        )
    if faults and not skip_bad_rows:
        raise InputError(f"{faults[0]} To go on without its page, set skip_bad_rows.")
    notices = [f"No page for {counted(len(faults), 'problem')}. {faults[0]}"] if faults else []
    return replace(task, problems=problems, notices=[*task.notices, *notices])


def _characters(text: str) -> str:
    """What a page of this text would show, so that two ways to write a formula are equal."""
    shown = unicodedata.normalize("NFKC", pages.characters(text)).casefold()
    return _UNCOUNTED.sub("", shown.replace("−", "-"))


def score_transcript(problem: Problem, reply: Reply) -> Verdict:
    """One minus the character error rate. Words before and after the transcript do not count."""
    from rapidfuzz import fuzz
    from rapidfuzz.distance import Levenshtein

    if reply.finish != "complete":
        return Verdict(None).unjudged("cut off or blocked before the transcript's end")
    true, given = _characters(problem.truth), _characters(reply.text[: 2 * pages.MAX_CHARACTERS])
    found = fuzz.partial_ratio_alignment(true, given)
    candidates = [given, given[found.dest_start : found.dest_end]] if found else [given]
    rate = min(Levenshtein.distance(true, each) for each in candidates) / max(len(true), 1)
    return Verdict(max(0.0, 1 - rate), reply.text, rule=f"character error rate {rate:.1%}")


def copy_it_out(request: Request, problem: Problem, context: Context) -> Asking:
    parts = context.prompts.parts("page_transcribe", problem, context.shown)
    return (yield Request(parts, context.system))


def of_the_page(task: Task, problem: Problem) -> Problem:
    truth = problem.facts[PAGE_TEXT]
    return replace(problem, question="What does it say?", truth=truth, kind="text", options=())


def _page_view(views: Views) -> list[list[str]]:
    is_ours = any(PAGE_TEXT in problem.in_view(PAGE).facts for problem in views.task.problems)
    return [[PAGE]] if is_ours and PAGE in views.images else []


TRANSCRIBE = Method(
    "transcribe",
    copy_it_out,
    views=_page_view,
    needs="the view page",
    calls=1,
    scores_last=True,
    kind="transcript",
    about="The method transcribe is scored on its transcription, and not on the task.",
    asks=of_the_page,
    scorer=score_transcript,
    version="",
)
