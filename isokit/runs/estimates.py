"""What a run will ask for and cost, before it makes any call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from isokit import methods
from isokit.core import Model
from isokit.loaders import images
from isokit.models.prices import BATCH_SHARE, dollars, price_of
from isokit.runs.budget import ASSUMED_REPLY, USUAL_IMAGE, input_tokens, reply_cap
from isokit.runs.jobs import Job, MethodJob
from isokit.runs.planning import Work, plan_run
from isokit.runs.runner import Runner
from isokit.runs.store import Store
from isokit.settings import Settings

_SAMPLE = 5  # images of each plan that are opened for their size


@dataclass(frozen=True)
class Estimate:
    """One model's share of a run. `cost` is in US dollars, and None if the price is unknown.

    `assumed` counts the calls whose replies are taken to be ASSUMED_REPLY tokens long, for want of
    a stored one like them. `cost_of_assumed` is the part of the cost that rests on that.
    """

    model: str
    trials: int
    stored: int
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    assumed: int = 0
    cost_of_assumed: float = 0

    def __str__(self) -> str:
        cost = "price unknown: set prices" if self.cost is None else dollars(self.cost)
        line = (
            f"{self.model}: {self.calls:,} calls, roughly {self.input_tokens:,} tokens in and "
            f"{self.output_tokens:,} out, {cost}."
        )
        if self.cost_of_assumed:
            line += (
                f"\n  {dollars(self.cost_of_assumed)} of that is a guess at the replies' length, "
                "which reasoning can multiply.\n  Run a few problems first, and theirs set it."
            )
        return line


def method_jobs(work: Sequence[Work], done: Callable[..., None]) -> list[Job]:
    jobs: list[Job] = []
    for w in work:
        models, since = {"model": w.model}, w.plan.setup["since"]
        jobs += [MethodJob(t, w.steps(t.entry.row), models, done, since) for t in w.plan.trials]
    # Both sides of a problem go together, so that a run cut short still holds pairs.
    return sorted(jobs, key=lambda job: job.trial.entry.row)


def _image_size(jobs: Sequence[Job], max_side: int) -> tuple[int, int]:
    shown = [image for job in jobs[:_SAMPLE] for image in job.request.images]
    sizes = [images.stored_frame(i.load())[0] for i in shown if i.origin == "file"] or [USUAL_IMAGE]
    width, height = (fmean(side) for side in zip(*sizes, strict=True))
    scale = min(1, max_side / max(width, height))
    return round(width * scale), round(height * scale)


def _heard(store: Store, work: Work) -> list[tuple[int, int]]:
    """The input and output tokens of each stored call of this plan."""
    calls = [call for trial in work.plan.trials for call in store.calls(trial)]
    pairs = [(call.get("input_tokens"), call.get("output_tokens")) for call in calls]
    return [(read, written) for read, written in pairs if read and written is not None]


def _estimate(
    model: Model, work: list[Work], waiting: Sequence[Job], store: Store, settings: Settings
) -> Estimate:
    by_plan: dict[int, list[Job]] = {}
    for job in waiting:
        by_plan.setdefault(id(job.trial.plan), []).append(job)
    trials = sum(len(item.plan.trials) for item in work)
    price = price_of(model, settings.prices) if waiting else lambda *_: 0.0
    share = BATCH_SHARE if model.own_settings.get("batch", settings.batch) else 1
    calls = assumed = 0
    read = written = cost = guessed = 0.0
    for item in work:
        if not (jobs := by_plan.get(id(item.plan))):
            continue
        count = sum(methods.CALLS[item.plan.method] - len(job.replies) for job in jobs)
        if heard := _heard(store, item):
            each_read, each_written = (fmean(tokens) for tokens in zip(*heard, strict=True))
        else:
            each_written, size = (
                min(ASSUMED_REPLY, reply_cap(model)),
                _image_size(jobs, settings.max_image_side),
            )
            first = sum(input_tokens(job.request, size) for job in jobs)
            each_read = (
                first + (count - len(jobs)) * each_written
            ) / count  # a step reads the last
            assumed += count
        calls, read = calls + count, read + count * each_read
        written += count * each_written
        if price:
            cost += count * price(each_read, each_written) * share
            guessed += 0 if heard else count * price(0, each_written) * share
    stored, known = trials - len(waiting), cost if price else None
    return Estimate(
        model.name, trials, stored, calls, round(read), round(written), known, assumed, guessed
    )


def estimates(
    work: Sequence[Work], waiting: Sequence[Job], store: Store, settings: Settings
) -> list[Estimate]:
    return [
        _estimate(
            model,
            [item for item in work if item.model is model],
            [job for job in waiting if job.model is model],
            store,
            settings,
        )
        for model in dict.fromkeys(item.model for item in work)
    ]


def estimate(settings: Settings, work: Sequence[Work] | None = None) -> list[Estimate]:
    """For each model under test. It needs no key, and leaves out the judge and the parser model."""
    work = plan_run(settings.model_copy(update={"dry_run": True})) if work is None else work
    store = Store(settings.output_dir)
    runner = Runner(store, settings, ask_again=not settings.resume)
    return estimates(work, runner.waiting(method_jobs(work, lambda *_: None)), store, settings)
