"""`stop_at`: follow a model's gap in the drawn order, and end its run when that is known."""

from collections import Counter, defaultdict

import numpy as np

from isokit.core import InputError, Reply, counted
from isokit.runs.judging import previewer
from isokit.runs.plans import Plan, Trial
from isokit.sequential import ConfidenceSequence
from isokit.settings import Settings


def _sides(plans: list[Plan], image_view: str | None) -> dict[Plan, str]:
    """The plans that the gap is made of, each with its side."""
    views, sides = defaultdict(list), {}
    for plan in plans:
        if plan.method == "direct":
            views[plan.task, plan.entries[0].modality].append(plan)
    for (task, side), own in views.items():
        own = [p for p in own if p.view == image_view] or [p for p in own if p.primary] or own
        if side == "image" and len(own) > 1:
            raise InputError(f"stop_at: {task} has several image views. Name one in image_view.")
        sides[own[0]] = side
    if not any((task, "text") in views for task, side in views if side == "image"):
        raise InputError(
            "stop_at: no task is asked by direct as text and as an image, so there is no gap to "
            "stop at. Use max_samples for a smaller run."
        )
    return sides


class Watch:
    """One model's run. A slow reply holds the count up, since slow replies are no random lot."""

    def __init__(self, plans: list[Plan], settings: Settings) -> None:
        self.model, self.settings = plans[0].model, settings
        self.sequence, self.is_known = ConfidenceSequence(), False
        self._preview, self._sides = previewer(settings), _sides(plans, settings.image_view)
        self._open = Counter(trial.draw for plan in plans for trial in plan.trials)
        # The problems that are not counted yet, the next one last.
        self._draws = sorted(self._open, reverse=True)
        # For a problem's side, each trial's lowest and highest possible score.
        self._scores: dict[tuple, list] = defaultdict(list)

    def hear(self, trial: Trial, reply: Reply) -> None:
        if trial.plan in self._sides and not reply.error:
            score = self._preview(trial, reply).score
            is_unknown = score is None or (not score and reply.finish != "complete")
            ends = (0, 1) if is_unknown else (score, score)
            self._scores[trial.draw, self._sides[trial.plan]].append(ends)
        self._open[trial.draw] -= 1
        while self._draws and not (self.is_known or self._open[self._draws[-1]]):
            draw = self._draws.pop()
            text, image = self._scores[draw, "text"], self._scores[draw, "image"]
            if text and image:  # the lowest of one minus the highest of the other, and the reverse
                self.sequence.add(*np.mean(text, axis=0) - np.mean(image, axis=0)[::-1])
                self.is_known = self.sequence.knows(self.settings.stop_at or 0)

    def may_start(self, trial: Trial) -> bool | None:
        """A trial far ahead must wait, so that a slow reply does not let the rest be paid for."""
        next_draws = self._draws[-2 * self.settings.concurrency :]
        return None if self.is_known else trial.draw in next_draws

    def __str__(self) -> str:
        low, high = (f"{100 * end:z.1f}" for end in self.sequence.interval)
        how = "is known well enough" if self.is_known else "is not known as well as stop_at asks"
        pairs = counted(self.sequence.pairs, "pair")
        return f"{self.model}: after {pairs}, the gap {how}: {low} to {high} points."
