"""`stop_at`: follow a model's gap in the drawn order, and end its run when that is known."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from isokit.core import InputError, Reply, counted
from isokit.runs.judging import previewer
from isokit.runs.plans import Plan, Trial
from isokit.sequential import ConfidenceSequence
from isokit.settings import Settings


def draw(trial: Trial) -> float:
    return trial.plan.draw(trial.problem.id)


def _sides(plans: Sequence[Plan], image_view: str | None) -> dict[Plan, str]:
    """The plans that the gap is made of, each with its side."""
    sides = {}
    for task in {plan.task for plan in plans}:
        for side in ("text", "image"):
            direct = (plan for plan in plans if (plan.task, plan.method) == (task, "direct"))
            own = [plan for plan in direct if plan.entries[0].modality == side]
            named = [p for p in own if p.view == image_view] or [p for p in own if p.primary]
            if side == "image" and len(own) > 1 and not named:
                raise InputError(
                    f"stop_at: {task} has several image views. Name one in image_view."
                )
            sides |= dict.fromkeys((named or own)[:1], side)
    return sides


class Watch:
    """One model's run. A slow reply holds the count up, since slow replies are no random lot."""

    def __init__(self, plans: Sequence[Plan], settings: Settings) -> None:
        self.model, self.settings = plans[0].model, settings
        self.sequence, self.is_known = ConfidenceSequence(), False
        self._preview = previewer(settings)
        self._sides = _sides(plans, settings.image_view)
        self._open = Counter(draw(trial) for plan in plans for trial in plan.trials)
        self._draws, self._counted = sorted(self._open), 0
        # For a problem's side, each trial's lowest and highest possible score.
        self._scores: dict[tuple[float, str], list[tuple[float, float]]] = defaultdict(list)
        shown = {(draw(trial), side) for plan, side in self._sides.items() for trial in plan.trials}
        if len(shown) == len(dict(shown)):
            raise InputError(
                "stop_at: no problem is asked by direct as text and as an image, so there is no "
                "gap to stop at. Use max_samples for a smaller run."
            )

    def hear(self, trial: Trial, reply: Reply) -> None:
        if (side := self._sides.get(trial.plan)) and not reply.error:
            score = self._preview(trial, reply).score
            is_unknown = score is None or (not score and reply.finish != "complete")
            self._scores[draw(trial), side].append((score or 0, 1 if is_unknown else score or 0))
        self._open[draw(trial)] -= 1
        while self._counted < len(self._draws) and not self.is_known:
            if self._open[next_draw := self._draws[self._counted]]:
                break
            self._counted += 1
            text, image = (self._scores.pop((next_draw, side), []) for side in ("text", "image"))
            if text and image:
                (text_low, text_high), (image_low, image_high) = (
                    map(fmean, zip(*scores, strict=True)) for scores in (text, image)
                )
                self.sequence.add(text_low - image_high, text_high - image_low)
                self.is_known = self.sequence.knows(self.settings.stop_at or 0)

    def may_start(self, trial: Trial) -> bool | None:
        """A trial far ahead must wait, so that a slow reply does not let the rest be paid for."""
        limit = self._counted + 2 * self.settings.concurrency
        may_start = limit >= len(self._draws) or draw(trial) < self._draws[limit]
        return None if self.is_known else may_start

    def __str__(self) -> str:
        low, high = (f"{100 * end:z.1f}" for end in self.sequence.interval)
        how = "is known well enough" if self.is_known else "is not known as well as stop_at asks"
        pairs = counted(self.sequence.pairs, "pair")
        return f"{self.model}: after {pairs}, the gap {how}: {low} to {high} points."
