"""Why there is a gap: methods and controls beside `direct`, its parts, and sweeps."""

import pandas as pd
from pandas import DataFrame

from isokit.reports import stats
from isokit.reports.accuracy import ACCURACY, scores
from isokit.reports.gaps import RUN, sides
from isokit.reports.pairing import (
    PROBLEM,
    ROW,
    SCORES,
    SIDES,
    by_problem,
    differences,
    grouped,
    pair,
    plain,
    summed,
    table_of,
    with_text,
)

PARTS = ["misread", "reasoned_wrong", "cannot_tell", "image_only", "fails_as_text"]
_BESIDE = "^(vs_|same_answer|differs)"


def _beside_direct(results: DataFrame, by: str, kinds: list, text_view: str | None = None) -> list:
    """The gap's text side, its image side, and the trials of other methods of these kinds.

    Those are without any that show another of the gap's views. Where each image view has a gap
    of its own, it has groups of its own, as in `task: view`.
    """
    trials = grouped(results, by)
    text, image = sides(trials, text_view)
    others = trials[trials.method_kind.isin(kinds) & (trials.method != "direct")]
    every = trials[trials.method == "direct"].groupby(RUN).view.agg(set)
    used = pd.concat([text, image]).groupby([*RUN, "apart"]).view.agg(set)
    views = others[[*RUN, "view"]].drop_duplicates()
    views = views.merge(used.index.to_frame(index=False), how="left").fillna("")
    fits = [
        {*view.split("+")} & every.get((model, task), set())
        <= used.get((model, task, apart), set())
        for model, task, view, apart in views.to_numpy()
    ]
    return [
        own.assign(group=own.group.mask(own.apart != "", own.group.astype(str) + ": " + own.apart))
        for own in (text, image, others.merge(views.loc[fits]))
    ]


def _versus(trials: DataFrame, key: str, **others: DataFrame) -> DataFrame:
    """The scores for each value of `key`, and its difference from each of the `others`."""
    keys = [*ROW, key]
    table = scores(trials, keys).assign(differs="")
    for name, other in others.items():
        own = trials[~trials[key].isin([name, "image", "original"])]
        other = other.drop(columns=key, errors="ignore").merge(own[keys].drop_duplicates())
        found = differences(pair(own, other, keys), keys).reindex(table.index)
        table["differs"] = table.differs.mask(
            found.differs.astype(object).fillna("") != "", found.differs
        )
        table[f"same_as_{name}"] = found.agreement
        table[f"vs_{name}"] = found.difference
        table = table.join(found[["low", "high", "pairs", "p"]].add_prefix(f"vs_{name}_"))
    return table


def method_table(results: DataFrame, by: str = "task", text_view: str | None = None) -> DataFrame:
    """One row for each model, group and method, where `direct` appears as `text` and `image`.

    A method that takes both has a row for each, as in `vote_5: text`. `vs_image` and `vs_text` are
    the row's accuracy minus that side's. They are blank where the two were asked with other
    settings, which `differs` names. `same_answer` is the share with the answer that `direct` gave:
    to the text if the row shows any, and else to the image.
    """
    text, image, others = _beside_direct(results, by, ["method", "control"], text_view)
    is_two_sided = others.groupby("method").modality.transform("nunique") > 1
    others["method"] = others.method.mask(is_two_sided, others.method + ": " + others.modality)
    others = others.sort_values(["method_kind", "method"], ascending=[False, True])
    trials = pd.concat([text.assign(method="text"), image.assign(method="image"), others])
    table = _versus(trials, "method", image=image, text=text)
    groups = trials.groupby([*ROW, "method"], sort=False)
    shows_text = groups.modality.first().isin(["text", "both"])
    table["same_answer"] = table.same_as_text.where(shows_text, table.same_as_image)
    table["view"] = groups.view.unique().map(", ".join)
    return table_of(
        table, [*ROW, "method", "view", *ACCURACY, *table.filter(regex=_BESIDE)], results
    )


def rendering_table(results: DataFrame, by: str = "task") -> DataFrame:
    """One row for each model, group and rendering, and then their `mean` and `worst case`.

    A problem counts only if it is scored in every rendering that it got. The worst case takes each
    problem's lowest score. `original` is the direct image of the same problems.
    """
    _, seen = sides(grouped(with_text(results), by, variants=True))
    image, drawn = plain(seen), seen[seen.variant.str.startswith("rendering:")]
    drawn = drawn.assign(rendering=drawn.variant.str.removeprefix("rendering:"))
    each = by_problem(drawn, [*PROBLEM, "rendering"]).reset_index()
    asked = each.groupby(PROBLEM).rendering.transform("nunique")
    is_whole = each.groupby(PROBLEM)[SCORES].transform("count").eq(asked, axis=0)
    each[SCORES] = each[SCORES].where(is_whole)
    mean = by_problem(each).reset_index()
    # What a guesser's worst case is depends on how often it guesses.
    worst = mean.assign(**summed(each, PROBLEM, min=SCORES).reset_index(), chance=float("nan"))
    original = image.merge(mean[PROBLEM][mean.score.notna()])
    trials = pd.concat(
        [
            original.assign(rendering="original"),
            each,
            mean.assign(rendering="mean"),
            worst.assign(rendering="worst case"),
        ]
    )
    table = _versus(trials, "rendering", image=image)
    return table_of(table, [*ROW, "rendering", *ACCURACY, *table.filter(regex=_BESIDE)], results)


def level_table(results: DataFrame, by: str = "task") -> DataFrame:
    """One row for each model, group, method, view and level of generated problems."""
    keys = [*ROW, "method", "view", "level", "modality", "method_kind"]
    trials = grouped(results.dropna(subset="level"), by).astype({"level": int})
    # A transcript that cannot be read is no evidence.
    trials.loc[(trials.unreadable > 0) & (trials.method_kind == "transcript"), SCORES] = None
    return table_of(scores(trials.sort_values(keys[2:5]), keys), keys + ACCURACY, results)


def _evidence(trials: DataFrame, name: str) -> DataFrame:
    """Each problem's shares of trials that give a right answer, and a wrong one."""
    score = trials.score.where(trials.status == "answered")
    shares = trials.assign(right=score.fillna(0), wrong=(1 - score).fillna(0))
    return summed(shares, PROBLEM, mean=["right", "wrong"]).add_prefix(name).reset_index()


def gap_parts(results: DataFrame, by: str = "task", text_view: str | None = None) -> DataFrame:
    """The gap of each model and group of the tasks that were transcribed, in shares of its pairs.

    gap = misread + reasoned_wrong + cannot_tell - image_only, and the image's failures are the
    first three and `fails_as_text`. With repeats, a problem is shared out as if a trial of each
    kind were drawn at random.
    """
    text, image, transcripts = _beside_direct(results, by, ["transcript"], text_view)
    both = pair(*(side.merge(transcripts[RUN].drop_duplicates()) for side in (text, image)))
    table = differences(both).rename(columns={"a": "text", "b": "image", "difference": "gap"})
    pairs = both.dropna(subset="score").merge(_evidence(image.dropna(subset="score"), "seen_"))
    # One wrong digit is a misreading, however small a part of its page it is.
    transcripts = transcripts.query("failed == 0").assign(score=lambda own: own.score // 1)
    pairs = pairs.merge(_evidence(transcripts, "read_"), how="left")
    as_text, as_image = pairs.a_score, pairs.b_score
    right, wrong = pairs.read_right.fillna(0), pairs.read_wrong.fillna(0)
    lost, readable = as_text * pairs.seen_wrong, right + wrong
    shares = {
        "misread": lost * wrong,
        "reasoned_wrong": lost * right,
        "cannot_tell": (as_text * (1 - as_image) - lost * readable).round(12),
        "image_only": (1 - as_text) * as_image,
        "fails_as_text": (1 - as_text) * (1 - as_image),
        "transcripts": readable,
        "misread_if_wrong": (1 - as_image) * wrong,
        "misread_if_right": as_image * wrong,
        "misread_if_wrong_of": (1 - as_image) * readable,
        "misread_if_right_of": as_image * readable,
    }
    sums = summed(pairs.assign(**shares), ROW, sum=[*shares]).reindex(table.index)
    for name in PARTS:
        sums[f"{name}_low"], sums[f"{name}_high"] = stats.wilson(sums[name], table.pairs)
        sums[name] /= table.pairs
    for name in ("misread_if_wrong", "misread_if_right"):
        sums[name] /= sums[f"{name}_of"]
    columns = [*ROW, "pairs", *SIDES, "gap", "low", "high", "unjudged", *sums]
    return table_of(table.join(sums), columns, results)


def conflict_table(results: DataFrame, by: str = "task") -> DataFrame:
    """The scored trials of `conflict`, as shares of each model's and group's `problems`.

    `neither` includes the replies that decline to answer.
    """
    asked = results[results.method == "conflict"]
    trials = grouped(asked.dropna(subset="score"), by)
    trials = trials.assign(follows_image=trials.get("score_as_image", 0), follows_text=trials.score)
    shares = ["follows_image", "follows_text"]
    problems = summed(trials, PROBLEM, mean=shares).assign(problems=1)
    table = summed(problems, ROW, sum=["problems"], mean=shares)
    table["neither"] = (1 - table.follows_text - table.follows_image).round(12)
    return table_of(table, [*ROW, *table], asked)
