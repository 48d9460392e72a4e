"""The explorer, its reviews and its playground, with real widgets and no browser."""

import base64
import re
import shutil
from collections import Counter
from pathlib import Path

import ipywidgets as w
import pytest
from conftest import KEY, read_json
from lab import until
from loopback import Loopback, Raw
from pairs import ANSWERS, picture, run_boxes, run_pairs, task
from scipy.stats import binomtest
from screen import Screen

import isokit
from isokit import InputError, Settings
from isokit.runs.store import Store

FLAG_NOTE = "What is wrong with the label?"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs") / "out"
    with Loopback() as server:
        run_pairs(server, output_dir=folder)
    return folder


@pytest.fixture
def explorer(stored):
    return isokit.explore(shutil.copytree(stored, "out"))


@pytest.fixture
def screen(explorer):
    return Screen(explorer.view)


def rows(frame):
    return sorted(set(frame["row"]))


def in_view(screen):
    return [each.label for each in screen.all(w.Dropdown) if "repeat" in each.label]


def blind_reviews():
    return [r for r in Store("out").journal.read("reviews") if r["kind"] == "blind"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"outcome": "text_only"}, [1, 2, 6]),
        ({"outcome": "image_only"}, [3]),
        ({"outcome": "both_right"}, [0, 5]),
        ({"outcome": "both_wrong"}, [4]),
        ({"outcome": "disagree"}, [1, 2]),
        ({"outcome": "disagree", "view": "image"}, [1]),
        ({"outcome": "wrong", "view": "digits"}, [3, 4]),
        ({"search": "zEBRAS"}, [2]),
        ({"search": "x.*"}, []),
        ({"row": 0}, [0]),
        ({"status": "answered", "task": "sums", "outcome": "flagged"}, []),
    ],
)
def test_filters_select_the_trials_that_they_name(explorer, filters, expected):
    assert rows(explorer.select(model="steady", **filters)) == expected


def test_the_selection_is_a_copy_of_the_results(explorer):
    mine = explorer.selection
    mine.loc[0, "score"] = 0.5
    assert explorer.selection.equals(isokit.load_results("out"))
    with pytest.raises(InputError, match='Did you mean "steady"'):
        explorer.select(model="stedy")
    with pytest.raises(InputError, match='Did you mean "outcome"'):
        explorer.select(outcomes="wrong")
    narrowed = isokit.explore(Settings(output_dir="out", only={"model": ["shaky"]}))
    assert set(narrowed.selection.model) == {"shaky"}


def test_two_clicks_lead_from_a_number_to_both_sides_of_a_pair(explorer, screen):
    screen.click("+28.6\n71.4 / 42.9", nth=1)  # 5 and 3 right of 7
    assert (screen["Model"], screen["Task"]) == ("steady", "sums")
    screen.choose("Right as text, wrong as image · 3")
    assert rows(explorer.selection) == [1, 2, 6]
    assert re.search("Right 7 Decided by the rules.* sum number 1 .* Wrong 1", screen.text)
    assert base64.b64encode(picture(1)).decode() in screen.html and "<mark>" in screen.html
    screen.choose("Disagree · 2")
    assert [name.split(" · ")[:2] for name in in_view(screen)] == [
        ["image", "steady"],
        ["image", "shaky"],
    ]
    screen.choose("digits · shaky · direct · repeat 0", nth=1)
    assert "sum number 1" in screen.text
    explorer.select(row=4)
    assert (screen["Model"], screen["Row"]) == (None, "4") and "Row 4 of sums" in screen.text


def test_paging_reaches_every_case_once_and_stops_at_the_ends(screen):
    screen.click("Previous")
    seen = []
    for _ in range(15):
        seen.append((re.search(r"Row (\d)", screen.text)[1], in_view(screen)[0]))
        screen.click("Next")
    assert len(set(seen)) == 14 and seen[-1] == seen[-2] and "of 14" in screen.text


def test_an_overruling_reaches_the_tables_survives_rescoring_and_can_be_undone(explorer, screen):
    explorer.select(model="steady", outcome="text_only")
    screen.named("Note")[1].value = "The 1 is a 7."
    screen.choose("Mark right", nth=1)
    assert "+14.3 71.4 / 57.1" in screen.text and "Decided by a person" in screen.text
    isokit.judge(Settings(output_dir="out", rescore=True))
    results = isokit.load_results("out")
    assert isokit.gap_table(results).image.tolist() == [4 / 7, 4 / 7]
    assert results.note.dropna().tolist() == ["The 1 is a 7."]
    assert explorer.stored.frame.equals(results)
    assert rows(isokit.explore("out", outcome="overruled").selection) == [1]
    screen.choose("As scored", nth=1)
    assert "+28.6" in screen.text and set(isokit.load_results("out").decided_by) == {"rule"}
    assert explorer.stored.frame.equals(isokit.load_results("out"))


def test_an_overruling_shows_in_every_trial_that_has_that_reply(server):
    problem = isokit.Problem("p", "How many?", 7, {"one": ["Same."], "two": ["Same."]}, "integer")
    server.respond = r"\boxed{1}"
    values = {"models": ["m"], "base_url": server.url, "views": "all", "concurrency": 1}
    isokit.run(tasks=[isokit.Task("t", [problem])], output_dir="out", **values)
    explorer = isokit.explore("out")
    Screen(explorer.view).choose("Mark right")
    assert explorer.selection.score.tolist() == isokit.load_results("out").score.tolist() == [1, 1]


def test_a_note_is_kept_without_a_verdict(screen):
    before = isokit.load_results("out")
    screen["Note"] = "Look at this again."
    screen.click("Next")
    assert screen["Note"] == ""
    screen.click("Previous")
    assert screen["Note"] == Screen(isokit.explore("out").view)["Note"] == "Look at this again."
    assert isokit.load_results("out").drop(columns="note").equals(before.drop(columns="note"))
    screen["Note"] = ""
    assert isokit.load_results("out").equals(before)


def test_a_flag_is_on_the_label_whoever_was_asked(explorer, screen):
    Path("out/audit.csv").write_text("task,row,kind,label\nsums,0,doubtful,7\n")
    screen.click("Reload")
    screen[FLAG_NOTE] = "Should be 8"
    screen.click("Next")
    assert not screen["Flag the label"]
    flagged = explorer.select(outcome="flagged")
    assert screen["Flag the label"] and screen[FLAG_NOTE] == "Should be 8"
    assert flagged.flag.tolist() == ["doubtful, review"] * 4
    assert flagged.equals(isokit.explore("out", outcome="flagged").selection)
    screen["Flag the label"] = False
    assert explorer.stored.frame.equals(isokit.load_results("out"))
    assert set(explorer.selection.flag) == {"doubtful"}


def test_a_review_marks_the_report_as_out_of_date(screen, report):
    report()
    assert "out of date" not in Path("out/bundle/report.html").read_text()
    screen.choose("Mark wrong")
    assert "out of date" in Path("out/bundle/report.html").read_text()


def test_blind_review_hides_the_verdict_and_reports_agreement_with_the_machine(screen):
    screen.choose("Mark wrong")  # the machine said right, and that is what is measured
    screen.tab("Blind review")
    for number in range(28):
        assert f"{number} of 28 reviewed" in screen.text
        assert not re.search("<mark|badge|Decided|steady|shaky|%", screen.html.partition("<p")[2])
        is_right = "boxed{7}" in screen.text
        screen.click("Right" if is_right == (number < 25) else "Wrong")
    low, high = binomtest(25, 28).proportion_ci(method="wilson")
    assert (
        f"25 of 28 verdicts: 89.3% (95% Wilson interval {100 * low:.1f} to {100 * high:.1f})"
        in screen.text
    )
    assert (isokit.load_results("out").decided_by == "person").sum() == 1
    assert {(r["seed"], r["source"]) for r in blind_reviews()} == {(0, "all")}
    screen.click("Undo the last")
    again = Screen(isokit.explore("out").view)
    again.tab("Blind review")
    assert "27 of 28 reviewed" in again.text


def test_a_blind_sample_is_a_uniform_draw_by_its_seed_and_a_larger_one_extends_it(screen):
    screen.tab("Blind review")
    screen["Sample size"] = 1
    for seed in range(1, 61):
        screen["Seed"] = seed
        assert "0 of 1 reviewed" in screen.text  # another sample's review does not count
        screen.click("Right")
    drawn = Counter(review["subject"] for review in blind_reviews())
    assert len(drawn) > 19 and max(drawn.values()) < 9  # of 28; chance gives about 25 and 6
    screen["Sample size"] = 3
    assert "1 of 3 reviewed" in screen.text


def test_the_judge_and_the_reader_are_sources_of_their_own(server):
    def respond(call):
        if call.body["model"] == "m":
            return (
                "It has 7 legs, and 2 arms beside 3 tails."
                if "Count" in call.text
                else r"\boxed{a puma}"
            )
        return '{"quote": "7 legs", "answer": "7"}' if "Count" in call.text else "true"

    server.respond = respond
    problems = [
        isokit.Problem("a", "Animal?", "cougar"),
        isokit.Problem("b", "Count", 7, kind="integer"),
    ]
    values = {"models": ["m"], "judge_model": "j", "base_url": server.url, "output_dir": "out"}
    isokit.run(tasks=[isokit.Task("t", problems)], **values)
    screen = Screen(isokit.explore("out").view)
    assert "Decided by j" in screen.text
    screen.tab("Blind review")
    assert "0 of 2" in screen.text
    for source, words in {"judge": "puma", "reader": "legs", "rule": "0 of 0"}.items():
        screen["Verdicts by"] = source
        assert words in screen.text and "0 of 2" not in screen.text


def ask(screen):
    screen.click("Ask")
    until(lambda: not screen.named("Ask")[0].disabled, "the reply")


def test_the_playground_sends_the_edited_prompt_and_changes_no_score(server):
    before = run_pairs(server, models=["steady"], temperature=0.5)
    sent = next(c for c in server.calls if c.image_bytes == [picture(0)])
    screen, server.respond = Screen(isokit.explore("out").view), r"Now \boxed{9}"
    screen.click("Playground", nth=1)
    ask(screen)
    assert server.calls[-1].body == sent.body
    screen["Prompt"] += "\nLook again."
    ask(screen)
    assert server.calls[-1].text.endswith("Look again.")
    assert re.search("Stored .* Right 7 .* New .* Wrong 9", screen.text)
    screen.click("Next")
    assert not screen.named("Prompt")
    screen.click("Previous")
    screen.click("Playground", nth=1)
    assert screen["Prompt"].endswith("Look again.")
    assert run_pairs(server, models=["steady"], temperature=0.5).equals(before)
    server.respond = Raw(400)
    ask(screen)
    assert "trouble" in screen.text
    calls = len(server.calls)
    for prompt, fault in {"[image 2]": "has no [image 2]", " ": "is empty"}.items():
        screen["Prompt"] = prompt
        ask(screen)
        assert fault in screen.text and len(server.calls) == calls
    screen.click("Playground", nth=1)
    assert not screen.named("Prompt")


@pytest.mark.parametrize(
    "place", ["https://elsewhere.invalid/v1", "http://localhost@elsewhere.invalid"]
)
def test_a_folder_cannot_choose_where_the_playground_sends_a_key(server, monkeypatch, place):
    monkeypatch.setenv("API_KEY", KEY)
    run_pairs(server, models=["steady"], max_samples=1, deployment=place)
    screen = Screen(isokit.explore("out").view)
    screen.click("Playground")
    assert screen["Base URL"] == ""


def test_boxes_are_drawn_on_the_image_with_their_overlap(server):
    run_boxes(server, "out")
    page = isokit.explore("out").html()
    boxes = re.findall(
        r'<rect x="(.*?)" y="(.*?)" width="(.*?)" height="(.*?)" class="(\w+)"', page
    )
    assert [[*map(float, box), kind] for *box, kind in boxes] == [
        [10, 5, 20, 20, "true"],
        [10, 5, 20, 15, "predicted"],
    ]
    assert 'viewBox="0 0 40 30"' in page and "IoU 0.75" in page


def test_visreason_shows_the_scores_of_its_classes(run, server):
    server.respond = r"\boxed{[[0, 0, 9, 9]]}"
    run(benchmark="visreason", tasks=["class_1", "class_8"], max_samples=1, methods="cot nocot")
    screen = Screen(isokit.explore("out", task="class_1").view)
    assert "0.0 * 0.0 no score *" in screen.text and screen.text.count("System prompt") == 2


def test_repeats_methods_failures_and_a_lost_image_all_show(server):
    run_pairs(server, models=["steady"], repeats=2)
    server.respond = lambda call: "A teal box." if call.images else Raw(400)
    values = {"tasks": [task()], "max_samples": 1, "methods": "scratchpad", "base_url": server.url}
    isokit.run(models=["steady"], output_dir="out", **values)
    shutil.rmtree("out/_store/images")
    explorer = isokit.explore("out", outcome="text_only")
    assert len(explorer.selection) == 4 * sum(a == 7 != b for a, b in ANSWERS["steady"])
    explorer.select(status="failed")
    screen = Screen(explorer.view)
    for part in ("The reply to this step A teal box.", "image is missing", "trouble", "No score"):
        assert part in screen.text
    assert len(screen.named("Note")) == 1  # a failed call has nothing to review


def test_the_published_runs_open_with_the_numbers_of_their_logs(shared):
    for model in ("gpt-5-nano", "gemini-2.5-flash-lite"):
        Path(f"logs/{model}").mkdir(parents=True)
        shutil.copy(shared / f"isobench/published/{model}/physics.json", f"logs/{model}")
    isokit.judge(Settings(output_dir="out", source="logs"))
    explorer = isokit.explore("out")
    logged = {"text": set(), "image": set()}
    for record in read_json("logs/gpt-5-nano/physics.json"):
        if record["evaluation"]["is_correct"]:
            logged[record["modality"]].add(record["sample_index"])
    assert len(explorer.select(outcome="disagree"))
    only_text = explorer.select(model="gpt-5-nano", outcome="text_only")
    assert rows(only_text) == sorted(logged["text"] - logged["image"]) != []
    screen = Screen(explorer.view)
    assert " / ".join(f"{100 * len(right) / 75:.1f}" for right in logged.values()) in screen.text
    assert "hold no images" in screen.text and "the imported log" in screen.text
    assert "<mark>" in screen.html  # where the rules read the answer that was logged


def test_an_empty_folder_and_an_empty_selection_say_what_to_do(stored):
    explorer = isokit.explore("out")
    screen = Screen(explorer.view)
    assert "Run 01_inference" in screen.text and "Run 01_inference" in explorer.html()
    assert explorer.selection[["model", "score"]].empty and not Path("out").exists()
    shutil.copytree(stored, "out")
    screen.click("Reload")
    assert "+28.6" in screen.text and "Run 01_inference" not in screen.text
    screen["Search"] = "no reply says this"
    assert "No trial passes" in screen.text and not screen.named("Note")
