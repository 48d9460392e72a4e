"""A table pairs only what differs in the thing that it compares, and corrects over all its rows."""

import pandas as pd
import pytest
from conftest import command, solve, sums
from frames import trials
from legible import words, written_figures
from pairs import run_pairs, task
from statsmodels.stats.multitest import multipletests

import isokit


def test_methods_that_were_asked_at_other_temperatures_are_not_compared(server, report):
    run_pairs(server, models=["steady"], temperature=0)
    run_pairs(server, models=["steady"], temperature=0, methods="combination")
    server.respond = r"\boxed{7}"
    usual = {"base_url": server.url, "output_dir": "out", "tasks": [task()], "models": "steady"}
    isokit.run(**usual, methods="scratchpad", temperature=1)
    results = isokit.load_results("out")
    table = isokit.method_table(results).set_index("method")
    unlike, like = table.loc["scratchpad"], table.loc["combination"]
    assert (unlike.score, unlike.differs, like.differs) == (1, "temperature", "")
    assert unlike[["vs_image", "vs_image_low", "vs_image_p", "vs_text"]].isna().all()
    assert like.vs_image == 0
    asked = {"a": {"method": "scratchpad"}, "b": {"method": "direct", "view": "image"}}
    (row,) = isokit.contrast(results, **asked).itertuples()
    assert (row.pairs, row.differs) == (0, "temperature") and pd.isna([row.difference, row.p]).all()
    made = report(contrasts=[asked], radar_plots=False)
    assert "temperature" in made.tables["methods_and_controls"].to_text()
    assert "also differ in temperature" in made.findings[-1]
    assert "contrasts" in made.tables and "contrasts" not in written_figures(made)


def test_two_models_with_other_scorers_are_not_compared(run, server):
    server.respond = solve
    run(models="a", tasks=[sums(2)])
    run(models="b", tasks=[sums(2)], scorer=lambda problem, reply: 1)
    (row,) = isokit.compare_models(isokit.load_results("out")).itertuples()
    assert row.differs == "scorer" and pd.isna(row.difference)


def test_each_of_several_image_views_has_a_row_until_one_is_named():
    results = trials(latex=[1] * 4, image_small=[0] * 4, image_large=[1, 1, 1, 0])
    table = isokit.gap_table(results, "all")
    assert dict(zip(table.image_view, table.gap, strict=True)) == {
        "image_small": 1,
        "image_large": 0.25,
    }
    assert table.pairs.tolist() == [4, 4]
    assert isokit.gap_table(results, image_view="image_large").gap.tolist() == [0.25]
    assert {"image_small", "image_large"} <= words(isokit.figures.forest(table))
    assert "image_small" in isokit.tables.gaps(results).to_text()

    again = trials(image_small=[1] * 4, image_large=[1] * 4).assign(method="scratchpad")
    methods = isokit.method_table(pd.concat([results, again]), "all").query(
        "method == 'scratchpad'"
    )
    assert dict(zip(methods.view, methods.vs_image, strict=True)) == {
        "image_small": 1,
        "image_large": 0.25,
    }
    models = isokit.compare_models(pd.concat([results, results.assign(model="n", score=0.0)]))
    assert dict(zip(models.view, models.score_a, strict=True)) == {
        "": 1,
        "image_small": 0,
        "image_large": 0.75,
    }


def test_five_contrasts_in_one_table_are_corrected_together(report):
    views = {f"v{wrong}": wrong for wrong in (0, 4, 6, 7, 8, 9)}
    problems = [
        isokit.Problem(
            str(n),
            "Which?",
            1,
            {v: [f"{v} say {int(n >= k)}"] for v, k in views.items()},
            "integer",
        )
        for n in range(10)
    ]

    def model(request):
        return request.text.split("say ")[1][0]

    isokit.run(models=[model], tasks=[isokit.Task("t", problems)], output_dir="out")
    table = report().tables["contrasts"].data
    assert table.p.tolist() == pytest.approx([2 / 2**wrong for wrong in (4, 6, 7, 8, 9)])
    assert table.p_holm.tolist() == pytest.approx(multipletests(table.p, method="holm")[1])


def test_a_contrast_counts_the_problems_whose_two_views_make_the_same_request(
    shared, run, server, report
):
    server.respond = r"\boxed{B}"
    run(
        benchmark="mathverse",
        data=shared / "others/mathverse",
        tasks=[],
        max_samples=None,
        views=["Text Only", "Text Lite", "Vision Intensive"],
        judge_model="none",
    )
    results = isokit.load_results("out")
    assert (
        isokit.contrast(results, {"view": "Text Only"}, {"view": "Text Lite"}).same_request[0] == 0
    )
    asked = {"a": {"view": "Text Lite"}, "b": {"view": "Vision Intensive"}}
    assert isokit.contrast(results, **asked).same_request.tolist() == [40]
    made = report(contrasts=[asked])
    assert any("the same request for 40 of them" in sentence for sentence in made.findings)
    assert made.tables["contrasts"].shown["Same request"][0] == "40"


def test_one_command_takes_two_reply_files_to_their_difference_by_subject(shared):
    files = sorted((shared / "others/mmmu-pro").glob("*.jsonl"))
    labels = ["--labels", "{standard: Typed, vision: Screenshot}"]
    done = command("import", *files, "--group-by", "subject", "--output-dir", "out", *labels)
    printed = " ".join(done.stdout.split())
    assert "Typed minus Screenshot is" in printed and "By subject, Typed minus" in printed, (
        done.stderr
    )
    assert "Paired differences by subject" in printed

    scores = (
        isokit.load_results("out")
        .pivot_table("score", ["meta_subject", "problem"], "view")
        .dropna()
    )
    expected = (scores.standard - scores.vision).groupby("meta_subject").mean()
    table = pd.read_csv("out/bundle/tables/contrasts_by_meta_subject.csv").set_index("group")
    assert len(expected) == 30 and table.difference.drop("All").to_dict() == pytest.approx(
        expected.to_dict()
    )
    made = isokit.Report(isokit.Settings(output_dir="out"))
    written = {path.stem for path in made.folder.glob("*/*.*")}
    assert "contrasts_by_meta_subject" in written and not any(
        n.startswith(("gaps", "forest")) for n in written
    )
    assert {*expected.index} <= words(written_figures(made)["contrasts_by_meta_subject"])
