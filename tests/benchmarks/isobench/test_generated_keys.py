"""Paid replies are found by a problem's id, its text and its images' ids, so those never change."""

import pytest

import isokit
from isokit.core import digest, plain

# From the code that people ran, with generator 1 and renderer 1. Never update one to pass a test.
RELEASED = {
    "math_parity": "85f2a7b6b9019583",
    "math_convexity": "416b5bff5dd91797",
    "math_breakpoint": "5c77f014c08bdb5d",
    "chemistry": "e7cf48972316fb5e",
    "physics": "a16dd75c08661469",
    "graph_connectivity": "7a4e59a857dfa7ba",
    "graph_maxflow": "d208d004dd1b2e07",
    "graph_isomorphism": "757b4453ca596829",
    "winner_id": "1194f68d771441b4",
    "puzzle": "e25b3f2f6bcb4a40",
    "visreason": "1f686810c8c2ab06",
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_seed_gives_the_problems_and_image_ids_that_were_released(name):
    asked = {"tasks": [name], "level": [1, 2] if name == "puzzle" else [1, 2, 3, 4, 5]}
    if name == "visreason":
        asked = {"benchmark": name, "data": "generated"}
    shown = []
    for task in isokit.load_tasks(max_samples=2, seed=7, **asked):
        for problem in task.problems:
            views = {view: plain(parts) for view, parts in problem.views.items()}
            image = problem.views["image"][0]
            dark = image.rerender and image.rerender("dark").id
            asks = [problem.id, problem.question, problem.truth, list(problem.options)]
            shown.append([*asks, views, dark])
    assert digest(sorted(shown, key=str))[:16] == RELEASED[name]
