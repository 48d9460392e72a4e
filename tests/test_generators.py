import hashlib
import json
import re
from collections import Counter, defaultdict
from functools import cache

import networkx as nx
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from isokit.core import InputError
from isokit.generators import GENERATED_TASKS, GENERATOR_VERSION, generate, write_visreason_sample
from isokit.generators.formulas import read_formula

seeds, levels = st.integers(-5, 10**9), st.integers(1, 3)
CHANCE = {"math_parity": 1 / 3, "graph_connectivity": 1 / 2, "graph_maxflow": 1 / 10}


@cache
def many(task, level):
    return generate(task, 900, level=level)


def matrix(row):
    return np.array(json.loads(row["adjacency_matrix"]))


@settings(max_examples=15)
@given(seeds, levels)
def test_parity_labels_agree_with_sympy(seed, level):
    x = sympy.Symbol("x")
    for row in generate("math_parity", 3, seed, level):
        f = sympy.sympify(row["code"].removeprefix("f(x) = "), rational=True)
        above, below = (sympy.Poly(part, x) for part in sympy.fraction(f))
        mirrored_above, mirrored_below = (p.compose(sympy.Poly(-x)) for p in (above, below))
        even = above * mirrored_below == mirrored_above * below
        odd = above * mirrored_below == -mirrored_above * below
        assert (even, odd) == (row["label"] == "even", row["label"] == "odd")
        assert below.count_roots() == 0
        assert above.degree() <= below.degree() <= {1: 10, 2: 14, 3: 20}[level]


@pytest.mark.parametrize("level", [1, 3])
def test_latex_is_what_sympy_prints_for_the_code(level):
    for row in generate("math_parity", 12, level=level):
        parts = re.fullmatch(r"f\(x\) = \((.*)\)/\((.*)\)", row["code"]).groups()
        above, below = (sympy.latex(sympy.sympify(part), order="lex") for part in parts)
        assert row["latex"] == rf"$$f(x) = \frac{{{above}}}{{{below}}}$$"


@settings(max_examples=40)
@given(seeds, levels)
def test_connectivity_labels_agree_with_networkx(seed, level):
    for row in generate("graph_connectivity", 4, seed, level):
        graph, a, b = nx.Graph(matrix(row)), row["query_node_1"], row["query_node_2"]
        assert nx.has_path(graph, a, b) is row["label"]
        assert not row["label"] or nx.shortest_path_length(graph, a, b) >= level + 2
        assert (matrix(row) == matrix(row).T).all()
        assert len(graph) in {1: range(8, 16), 2: range(16, 23), 3: range(23, 31)}[level]
        assert level > 1 or graph.number_of_edges() <= 25


@settings(max_examples=40)
@given(seeds, levels)
def test_flow_labels_agree_with_networkx(seed, level):
    for row in generate("graph_maxflow", 4, seed, level):
        graph, source, sink = nx.DiGraph(matrix(row)), row["source_node"], row["sink_node"]
        assert nx.maximum_flow_value(graph, source, sink, capacity="weight") == row["label"]
        assert nx.is_directed_acyclic_graph(graph)
        assert len(nx.descendants(graph, 0)) == len(nx.ancestors(graph, sink)) == len(graph) - 1
        assert len(graph) in {1: (4, 5), 2: (6, 7), 3: (8, 9, 10)}[level]
        assert matrix(row).max() <= 9


@pytest.mark.parametrize("task", GENERATED_TASKS)
def test_rows_have_the_published_columns_and_types(shared, task):
    with (shared / "isobench" / "rows" / f"{task}.jsonl").open(encoding="utf-8") as file:
        real = json.loads(file.readline())
    row = generate(task, 8, seed=3, level=2)[7]
    assert [(k, type(v)) for k, v in row.items()] == [(k, type(v)) for k, v in real.items()]
    assert row["id"] == f"generated/{task}/s3-l2-7"


@settings(max_examples=20)
@given(st.sampled_from(GENERATED_TASKS), st.integers(0, 12), seeds, levels)
def test_asking_for_more_keeps_the_first_rows(task, k, seed, level):
    assert generate(task, 12, seed, level)[:k] == generate(task, k, seed, level)


def test_known_seeds_give_the_same_rows_as_ever():
    rows = [
        generate(t, 12, s, level) for t in GENERATED_TASKS for s in (0, 7) for level in (1, 2, 3)
    ]
    digest = hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]
    assert (GENERATOR_VERSION, digest) == ("1", "1f586decae4e1903")


@pytest.mark.parametrize("task", GENERATED_TASKS)
def test_rows_are_distinct_and_balanced_at_every_length(task):
    rows = many(task, 1)
    assert len({row.get("code") or row["adjacency_matrix"] for row in rows}) == len(rows)
    counts = Counter(dict.fromkeys({row["label"] for row in rows}, 0))
    assert len(counts) == round(1 / CHANCE[task])
    for row in rows:
        counts[row["label"]] += 1
        assert max(counts.values()) - min(counts.values()) <= 1


def best_rule(clue):
    """Score the best table from clue to label, learnt on half the rows and tried on the rest."""

    def score(rows):
        half, seen = len(rows) // 2, defaultdict(Counter)
        for number, row in enumerate(rows[:half]):
            seen[clue(number, row)][row["label"]] += 1
        guesses = {key: labels.most_common(1)[0][0] for key, labels in seen.items()}
        tried = list(enumerate(rows))[half:]
        return np.mean([guesses.get(clue(n, r), rows[0]["label"]) == r["label"] for n, r in tried])

    return score


def degrees(row):
    return tuple(matrix(row)[[row["query_node_1"], row["query_node_2"]]].sum(axis=1))


def within_two_steps(row):
    m = matrix(row)
    return (m + m @ m)[row["query_node_1"], row["query_node_2"]] > 0


def end_capacity(row):
    return min(matrix(row)[0].sum(), matrix(row)[:, -1].sum())


def best_offset(rows):
    return max(Counter(end_capacity(row) - row["label"] for row in rows).values()) / len(rows)


SHORTCUTS = {
    "math_parity": {
        "row number": best_rule(lambda n, row: n % 6),
        "f(0) = 0": best_rule(lambda n, row: read_formula(row["code"])(np.zeros(1))[0] == 0),
        "number of terms": best_rule(lambda n, row: row["code"].count("x")),
    },
    "graph_connectivity": {
        "row number": best_rule(lambda n, row: n % 2),
        "isolated query node": best_rule(lambda n, row: 0 in degrees(row)),
        "query degrees": best_rule(lambda n, row: degrees(row)),
        "within two steps": best_rule(lambda n, row: within_two_steps(row)),
        "number of edges": best_rule(lambda n, row: matrix(row).sum()),
    },
    "graph_maxflow": {
        "row number": best_rule(lambda n, row: n % 10),
        "end capacity": lambda rows: np.mean([end_capacity(r) == r["label"] for r in rows]),
        "end capacity less a constant": best_offset,
    },
}


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("task", GENERATED_TASKS)
def test_no_shortcut_does_much_better_than_chance(task, level):
    rates = {name: score(many(task, level)) for name, score in SHORTCUTS[task].items()}
    print(task, level, {name: f"{rate:.1%}" for name, rate in rates.items()})
    assert max(rates.values()) < CHANCE[task] + 0.06, rates


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("math_parity", "f(0) = 0"),
        ("graph_connectivity", "row number"),
        ("graph_connectivity", "isolated query node"),
        ("graph_maxflow", "end capacity"),
    ],
)
def test_the_same_shortcuts_do_work_on_the_published_rows(shared, task, name):
    lines = (shared / "isobench" / "rows" / f"{task}.jsonl").read_text("utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    print(task, "published", name, f"{SHORTCUTS[task][name](rows):.1%}")
    assert SHORTCUTS[task][name](rows) > CHANCE[task] + 0.25


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("puzzle", 1), "math_parity, graph_connectivity, graph_maxflow"),
        (("math_parity", 1, 0, 4), "no level 4"),
        (("math_parity", -1), "not -1"),
        (("math_parity", 1, 0.5), "seed"),
    ],
)
def test_bad_arguments_get_a_clear_message(arguments, message):
    with pytest.raises(InputError, match=message):
        generate(*arguments)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """For each class number: (record, question text, images, answer), read as VisReason does."""
    folder = tmp_path_factory.mktemp("sample")
    assert write_visreason_sample(folder, n=6) == folder / "data"
    classes = defaultdict(list)
    for name, paths in json.loads((folder / "data/datasets.json").read_text()).items():
        for line in (folder / paths["json_path"]).read_text().splitlines():
            record = json.loads(line)
            question, answer = record["question"], record["answer"]
            if isinstance(question, str):
                question = {"text": question, "images": record["images"]}
            files = [folder / paths["image_path"] / file for file in question["images"]]
            images = [np.asarray(Image.open(file)).astype(int) for file in files]
            answer = answer["text"] if isinstance(answer, dict) else answer
            classes[int(name.removeprefix("class_"))].append(
                (record, question["text"], images, answer)
            )
    return classes


def shapes(image):
    """The name and box of each coloured blob, from its hue and how much of its box it fills."""
    blobs, _ = ndimage.label(np.ptp(image, axis=-1) > 80)
    for rows, columns in ndimage.find_objects(blobs):
        filled = (blobs[rows, columns] > 0).mean()
        shape = "square" if filled > 0.9 else "circle" if filled > 0.65 else "triangle"
        rgb = image[(rows.start + rows.stop) // 2, (columns.start + columns.stop) // 2]
        color = "yellow" if min(rgb[:2]) > 150 else ["red", "green", "blue"][rgb.argmax()]
        yield color, shape, [columns.start, rows.start, columns.stop, rows.stop]


def test_the_sample_has_every_class_question_type_and_record_variant(sample):
    assert {number: len(items) for number, items in sample.items()} == dict.fromkeys(
        range(1, 11), 6
    )
    items = [item for group in sample.values() for item in group]
    records = [record for record, *_ in items]
    assert {record["question type"] for record in records} == set("1234")
    assert {n for n, group in sample.items() if group[0][0]["question type"] == "4"} == {1, 2}
    assert {type(record["question"]) for record in records} == {dict, str}
    assert {type(record["answer"]) for record in records} == {dict, str}
    assert {"Width", "Weight", "Height"} <= {key for record in records for key in record}
    assert len({str(record["label"]) for record in records}) == 60
    assert {len(images) for _, _, images, _ in items} == {1, 2}
    choices = [(text, answer) for r, text, _, answer in items if r["question type"] == "1"]
    assert any(", " in answer for _, answer in choices)
    assert all(f"\n{letter}. " in text for text, answer in choices for letter in answer.split(", "))


def test_sample_boxes_fit_the_named_shape(sample):
    for _, text, [image], answer in sample[1]:
        assert [box for color, shape, box in shapes(image) if f"{color} {shape}" in text] == answer


def test_sample_boxes_hold_the_differences_in_the_first_panel(sample):
    for record, text, [image], answer in sample[2]:
        left, right = np.split(image, 2, axis=1)
        assert left.shape[:2] == (record["Height"], record["Width"])
        after = list(shapes(right))
        assert sorted(found[2] for found in shapes(left) if found not in after) == answer
        assert f"exactly {len(answer)} bounding" in text


def test_sample_counts_match_their_pictures(sample):
    for _, text, [image], answer in sample[3]:
        assert sum(shape in text for _, shape, _ in shapes(image)) == int(answer)


def test_sample_weighings_put_the_heavier_shape_lower(sample):
    for _, _, images, answer in sample[10]:
        order = answer.split(", ")
        seen = [[s for _, s, _ in sorted(shapes(im), key=lambda f: -f[2][1])] for im in images]
        assert sorted(seen) == sorted([order[:2], order[1:]])


def test_the_sample_follows_its_seed_and_says_what_it_is(tmp_path):
    def files(name, seed):
        data = write_visreason_sample(tmp_path / name, n=1, seed=seed)
        return {str(p.relative_to(data)): p.read_bytes() for p in data.rglob("*.*")}

    first = files("a", 0)
    assert first == files("b", 0) != files("a", 1)
    assert b"not the VisReason benchmark" in first["SAMPLE.txt"]


def test_the_sample_never_overwrites_real_data(tmp_path):
    real = tmp_path / "data" / "datasets.json"
    real.parent.mkdir()
    real.write_text("{}")
    with pytest.raises(InputError, match="not a sample"):
        write_visreason_sample(tmp_path)
    assert [(p, p.read_text()) for p in real.parent.iterdir()] == [(real, "{}")]


def test_a_folder_that_cannot_be_written_gets_a_clear_message(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        write_visreason_sample(tmp_path / "file")
