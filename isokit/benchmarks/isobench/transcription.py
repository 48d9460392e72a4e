"""The method transcribe: write down the graph or the position in an image, and check that."""

from dataclasses import replace
from functools import partial
from operator import sub

from isokit import parsers
from isokit.core import Image, Problem, Reply, Request, Task, Verdict
from isokit.methods import on_pages
from isokit.methods.method import Asking, Context, Views, without_views_in_facts
from isokit.prompts import PAGE_TEXT

from .tasks import arcs_of, edges_of, matrices_of, pieces_of, ranks_of
from .transcripts.boards import read_board
from .transcripts.graphs import read_graphs

TASKS = ("graph_connectivity", "graph_maxflow", "graph_isomorphism", "winner_id", "puzzle")
_ROLES = {
    "query_node_1": "query",
    "query_node_2": "query",
    "source_node": "source",
    "sink_node": "sink",
}


def _written(parts: list) -> list[str]:
    """Edges or pieces as text: `0-1`, `0->1: 4`, `G 0-1`, `Ke1` or, for Black, `ke8`."""
    written = []
    for name, part in zip(("G ", "H ") if parts[1:] else [""], parts, strict=True):
        for item in sorted(part):
            form = "{1}{0}" if isinstance(item[0], str) else "{}->{}: {}" if item[2:] else "{}-{}"
            written.append(name + form.format(*item))
    return written


def _text(parts: list) -> str:
    return ", ".join(_written(parts)) or "no edges"


def _write_it_down(request: Request, problem: Problem, context: Context) -> Asking:
    if PAGE_TEXT in problem.facts:
        return (yield from on_pages.copy_it_out(request, problem, context))
    withheld, task = without_views_in_facts(problem), context.task.name
    parts = context.prompts.parts("transcribe", withheld, context.shown, task=task)
    return (yield Request(parts, context.system))


def _of_the_image(task: Task, problem: Problem) -> Problem:
    if PAGE_TEXT in problem.facts:
        return on_pages.of_the_page(task, problem)
    drawn = any(isinstance(p, Image) and p.origin == "drawn" for p in problem.views["image"])
    return to_transcribe(task.name, problem, drawn or problem.id.startswith("generated/"))


def _where_it_can_be_checked(views: Views) -> list:
    pages = on_pages.TRANSCRIBE.views(views)
    is_asked = views.task.name in TASKS and ("image" in views.images or not pages)
    return [["image"], *pages] if is_asked else [*pages]


def to_transcribe(task: str, problem: Problem, numbered: bool) -> Problem:
    """The problem of writing down this one's image, with all that scoring it takes.

    `numbered` says that the image is known to show each node's number.
    """
    facts, question = problem.facts, "Which edges does it show?"
    if "fen" in facts:
        of, parts = "board", [pieces_of(ranks_of(facts["fen"]))]
        question, numbered = "Which pieces stand where?", True
    else:
        of, items = ("network", arcs_of) if task == "graph_maxflow" else ("graph", edges_of)
        parts = list(map(items, matrices_of(problem)))
    marked = [[facts[name], role] for name, role in _ROLES.items() if name in facts]
    structure = {"of": of, "parts": parts, "marked": marked, "numbered": numbered}
    facts = {**facts, "structure": structure}
    return replace(
        problem, question=question, truth=_text(parts), kind="text", options=(), facts=facts
    )


def score_transcript(problem: Problem, reply: Reply) -> Verdict:
    """A transcript that is no evidence of what the model saw has no score. One declined has 0."""
    if PAGE_TEXT in problem.facts or reply.finish != "complete":
        return on_pages.score_transcript(problem, reply)
    structure = problem.facts["structure"]
    true, numbered = [set(map(tuple, part)) for part in structure["parts"]], structure["numbered"]
    if structure["of"] == "board":
        read = [board] if (board := read_board(reply.text)) else None
    else:
        read = read_graphs(reply.text, directed=structure["of"] == "network", two=len(true) == 2)
    if not read:
        if parsers.read(reply.text, "text").rule == "refusal":
            return Verdict(0.0, status="no_answer", rule="refusal")
        return Verdict(None).unjudged("no transcript could be read")

    given = [part.items for part in read]
    details = {"missed": [], "invented": [], "numbered": numbered}
    if given == true:
        return Verdict(1.0, _text(given), rule="same as the image", details=details)
    if not numbered:
        from .isomorphisms import renumbers  # networkx is slow to import

        try:
            # An image need not say which graph is G.
            for order in (given, given[::-1]):
                if all(map(partial(renumbers, structure["marked"]), order, true)):
                    return Verdict(
                        1.0, _text(given), rule="same but for the numbering", details=details
                    )
        except TimeoutError as error:
            return Verdict(None).unjudged(str(error))
    details["missed"] = _written(list(map(sub, true, given)))
    details["invented"] = _written(list(map(sub, given, true)))
    if any(part.doubtful for part in read) and not (numbered and details["invented"]):
        return Verdict(None).unjudged("transcript read in part")
    return Verdict(0.0, _text(given), rule="differs from the image", details=details)


TRANSCRIBE = replace(
    on_pages.TRANSCRIBE,
    steps=_write_it_down,
    views=_where_it_can_be_checked,
    needs="the view page, or an image of a graph or a chess board",
    asks=_of_the_image,
    scorer=score_transcript,
)
