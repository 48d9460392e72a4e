"""The same problems with one thing changed, and whether a gap survives that."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loopback import Raw
from PIL import Image, ImageDraw

import isokit
from isokit import pages, variants
from isokit.loaders.images import prepare

SUMS = {"benchmark": "sums", "views": "text page", "output_dir": "out"}
EVERY = "font page damage prompt"


def scripted(fails=lambda variant, wording: False):
    """A model that knows each page of the sums by its bytes, and errs on an image where told to."""
    known = {}
    for problem in isokit.runs.planning.tasks_of(isokit.Settings(**SUMS))[0].problems:
        for variant in ("plain", "font:serif", "font:sans", "font:mono"):
            picture = pages.page(problem.question, variant).load()
            known[prepare(picture).data] = problem.truth, variant

    def model(request):
        if not request.images:
            return str(sum(map(int, re.findall(r"\d", request.text)[:2])))
        truth, variant = known[request.images[0].load()]
        return str(truth + (fails(variant, request.text) or truth % 3 == 0))

    return model


@pytest.mark.parametrize(
    ("cause", "share", "fails"),
    [
        ("font:mono", "from_drawings", lambda variant, wording: variant == "font:mono"),
        ("prompt:3", "from_prompts", lambda variant, wording: "Answer:" in wording),
    ],
)
def test_the_one_variant_under_which_a_model_fails_is_named_as_the_cause(cause, share, fails):
    results = isokit.run(models=[scripted(fails)], variants="font prompt", **SUMS)
    table = isokit.robustness_table(results).set_index("variant")
    assert [*table.index[table.p_holm < 0.05]] == [cause] and table.gap[cause] == 1
    assert table.loc["mean"].filter(like="from_").idxmax() == share
    assert table.gap["plain"] == isokit.gap_table(results).gap[0] == pytest.approx(1 / 3)
    report = isokit.Report(isokit.Settings(output_dir="out"))
    report.write_tables(), report.write_figures()
    (sentence,) = report.survival
    assert "over the plain run, 3 drawings and 4 prompts" in sentence
    assert re.findall(r"The variant (\S+) moves", sentence) == [cause]
    page = Path("out/bundle/report.html").read_text()
    assert sentence in page and "The gap under each variant" in page and sentence in report.methods
    assert Path("out/bundle/figures/robustness.pdf").is_file()
    # Every other table is of the plain trials, unless it is asked for variants.
    assert [*report.tables["accuracy"].data.problems] == [81, 81]
    assert isokit.gap_table(results, "variant").set_index("group").gap[cause] == 1
    shift = isokit.contrast(results, {"variant": cause}, {"method": "direct"}, measure="gap")
    assert shift.difference[0] == pytest.approx(table["shift"][cause])


def test_variants_are_priced_spread_evenly_stored_and_cost_at_most_thrice(run, server):
    values = SUMS | {"tasks": [], "max_samples": 34, "first_rows": True, "variants": EVERY}
    priced = isokit.Settings(models=["m"], base_url=server.url, **values)
    (estimate,) = isokit.estimate(priced)
    assert not server.calls
    server.respond = "4"
    results = run(**values)
    assert len(server.calls) == estimate.calls == len(results) <= 3 * 2 * 34
    asked = results.query("view == 'page' and variant != 'plain'")
    assert {*asked.groupby("problem").size()} == {2} and {*asked.groupby("variant").size()} == {4}
    assert {name.split(":")[0] for name in results.variant[results.view == "text"]} == {
        *("plain", "prompt")
    }
    run(**values), run(**values | {"variants": []})
    assert len(server.calls) == len(results) == len(isokit.load_results("out"))
    assert len(run(**values | {"variants_each": 3})) == len(server.calls)
    explorer = isokit.explore("out", view="page, font:mono")
    assert {*explorer.selection.variant} == {"font:mono"}


def test_variants_go_with_their_plain_trials_when_the_model_is_asked_in_another_way(run):
    run(variants="damage:blur")
    assert {*run(temperature=0.5).variant} == {*isokit.load_results("out").variant} == {"plain"}


def test_a_wording_of_ones_own_is_the_same_on_both_sides_and_is_no_template(run, server):
    run(variants=[{"Prompt": "Say {answer}, {{ 7 * 7 }}."}], max_samples=1)
    ends = [call.text.splitlines()[-1] for call in server.calls]
    assert ends.count("Say even, odd or neither, {{ 7 * 7 }}.") == 2 and len(ends) == 4


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"variants": "fonts"}, 'Did you mean "font"'),
        ({"variants": "font"}, r"needs a page, as in views: \[text, page\]"),
        ({"variants": "damage", "modalities": "text"}, "needs an image"),
        ({"variants": "prompt:short"}, "changes nothing"),
        ({"variants": "damage", "stop_at": "sign"}, "Leave stop_at out"),
        ({"methods": "rerendered"}, r"Write variants: \[rendering\]"),
        ({"renderings": "dark"}, 'Did you mean "variants"'),
        ({"prompt_style": ["short", "long"]}, "write variants"),
    ],
)
def test_a_variant_that_cannot_be_asked_is_refused_before_any_call(run, server, values, message):
    with pytest.raises(isokit.InputError, match=message):
        run(**values)
    assert not server.calls


@pytest.mark.parametrize("variant", variants.DAMAGE)
def test_damage_changes_a_picture_a_little_and_a_box_follows_it(variant):
    picture, box = Image.new("RGB", (600, 200), "white"), [500, 20, 560, 60]
    ImageDraw.Draw(picture).rectangle([*box[:2], box[2] - 1, box[3] - 1], "black")
    picture.save("own.png")
    problem = isokit.Problem("1", "Where?", [box], {"i": [isokit.image_file("own.png")]}, "boxes")
    changed = variants.varied(problem, ["i"], variant)
    seen = Image.open(io.BytesIO(changed.views["i"][0].load())).convert("L")
    assert seen.size == picture.size and seen.tobytes() != picture.convert("L").tobytes()
    values = np.asarray(seen.resize((300, 100), Image.Resampling.BOX), float)
    rows, columns = np.nonzero(values < (values.min() + np.median(values)) / 2)
    found = 2 * np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    assert np.abs(found - changed.truth[0]).max() <= 3


def test_the_browser_shows_each_variant_before_any_call():
    html = isokit.browse(**SUMS, variants=EVERY).html()
    assert html.count("<img") == 1 + 13 and "page, damage:turned" in html and "prompt:4" in html


def test_renderings_of_a_release_open_as_variants_and_are_not_bought_again(
    in_each_release, run, server
):
    values = {"models": ["m"], "base_url": server.url, "tasks": ["math_parity"], "max_samples": 2}
    in_each_release(
        f"isokit.run(**{values}, output_dir='out', methods='direct rerendered', "
        "renderings=['dark'], prompt_style=['short', 'long'])"
    )
    bought, old = len(server.calls), isokit.load_results("out")
    assert len(old) == 12 and {*old.variant} == {"plain", "rendering:dark"}
    assert [*isokit.robustness_table(old).variant[:3]] == ["plain", "rendering:dark", "mean"]
    new = run(variants="rendering:dark prompt:long", first_rows=True, judge_model="none")
    assert len(new) == 10 and len(server.calls) == bought


def simulated(random, problems=100, count=10, spread=0.5):
    """The results of variants that truly differ, and the mean gap over all such variants."""

    def chance(ease, effect):
        return 1 / (1 + np.exp(-(ease + effect)))

    ease, rows = random.normal(0.5, 1, problems), []
    names = ["plain", *(f"font:{n}" for n in range(count))]
    effects = dict(zip(names, random.normal(-0.7, spread, len(names)), strict=True))
    for row in range(problems):
        rows.append((row, "text", "plain", random.random() < chance(ease[row], 0)))
        for name in [
            "plain",
            *variants.drawn_for(row, names[1:], 2, random.bit_generator.seed_seq.entropy),
        ]:
            rows.append((row, "image", name, random.random() < chance(ease[row], effects[name])))
    results = pd.DataFrame(rows, columns=["problem", "view", "variant", "score"])
    grid = np.random.default_rng(0).normal([[0.5], [-0.7]], [[1], [spread]], (2, 200_000))
    truth = (chance(grid[0], 0) - chance(*grid)).mean()
    same = dict.fromkeys(["model", "benchmark", "task", "truth"], "x")
    return results.assign(**same, modality=results.view, method="direct", status="answered"), truth


def cells_of(results):
    scores = results.set_index(["view", "problem", "variant"]).score.astype(float)
    return scores["image"].unstack().rsub(scores["text"].droplevel(1), axis=0).to_numpy()


@pytest.mark.parametrize(("count", "spread"), [(10, 0.5), (6, 1.0), (17, 0.8)])
def test_the_interval_over_problems_and_variants_covers_the_true_gap(count, spread):
    from isokit.reports.crossed import crossed_mean

    covered = []
    for seed in range(600):
        results, truth = simulated(np.random.default_rng(seed), 100, count, spread)
        found = crossed_mean(cells_of(results))
        covered.append(abs(found.mean - truth) <= found.margin)
    print(f"Coverage: {np.mean(covered):.1%}")
    assert 0.93 <= np.mean(covered) <= 0.98
    mean = isokit.robustness_table(results).iloc[-1]
    assert (mean.gap, mean.high) == pytest.approx((found.mean, found.mean + found.margin))


def test_the_interval_over_variants_holds_whichever_way_unread_replies_fall():
    results, _ = simulated(np.random.default_rng(1))
    unread = (results.view == "image") & (results.problem % 4 == 0)
    known = results.assign(score=results.score.astype(float))
    mean = isokit.robustness_table(
        known.assign(score=known.score.mask(unread), status=known.status.mask(unread, "unjudged"))
    ).iloc[-1]
    low, high = (
        isokit.robustness_table(known.assign(score=known.score.mask(unread, end))).iloc[-1]
        for end in (1, 0)
    )
    assert (mean.low, mean.high, mean.unjudged) == pytest.approx((low.low, high.high, 25))


@pytest.mark.parametrize(
    "values",
    [
        {"benchmark": "visreason", "tasks": "class_1", "variants": "damage:turned damage:blur"},
        {"modalities": "text", "variants": "prompt"},
        {"variants": "rendering damage", "max_samples": 1},
        {"variants": "prompt:1", "models": ["m", "gone"], "views": "all", "repeats": 2},
    ],
    ids=["boxes", "text alone", "one problem", "failed calls"],
)
def test_variants_change_no_main_table_and_a_report_says_only_what_they_show(
    run, server, report, values
):
    answer = r"\boxed{[10, 10, 300, 300]}" if "benchmark" in values else r"\boxed{even}"
    server.respond = lambda call: Raw(400) if call.body["model"] == "gone" else answer
    run(**values | {"variants": []})
    before = {name: table.to_text() for name, table in report().tables.items() if name != "usage"}
    run(**values)
    (made := report()).write_figures()
    assert {name: made.tables[name].to_text() for name in before} == before
    assert made.tables["accuracy_by_variant"].data.group.nunique() > 1
    assert any(Path("out/bundle/figures").glob("boxes_*.png")) == ("benchmark" in values)
    assert len(made.survival) == ("models" in values)
    assert "nan" not in " ".join(made.findings + made.survival).replace("_nan", "")
