"""Made-up replies that give a number, a move, free text or bounding boxes."""

import pytest
from readings import NONE, OPEN, outcome


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("3", 3),
        (" Three.", 3),
        ("0 breakpoints", 0),
        ("3. The slope changes at -2, 0 and 4.", 3),
        ("There are no breakpoints.", 0),
        ("The function has 4 linear pieces and 3 breakpoints.", 3),
        ("There are **two** breakpoints, at x = -1 and x = 5.", 2),
        ("Number of breakpoints: 4 - 1 = 3", 3),
        ("The breakpoints are x = 2 and x = 7.", OPEN),
        ("1. x = -4\n2. x = 0\n3. x = 6\n\n**Total: 3 breakpoints**", 3),
        ("There are 2 or 3 breakpoints.", NONE),
        ("There are at least 2 breakpoints.", OPEN),
        ("The maximum flow from node 0 to node 4 is 12 units.", 12),
        ("The max flow is 9, and the cut {0, 1} has 2 edges.", 9),
        ("Maximum flow = 3 + 4 + 5 = **12**", 12),
        ("Thus, the maximum flow is:\n\\[\n7\n\\]", 7),
        ("### Maximum Flow\n\n\\[ 4 + 3 = 7 \\]", 7),
        ("Path 0 -> 2 carries 4.\nPath 0 -> 1 -> 2 carries 3.\n\nTotal flow: 4 + 3 = 7", 7),
        ("The graph has four pieces joined at three places.", OPEN),
        ("The turns are\n- at x = -6\n- at x = 9", OPEN),
        ("One breakpoint is at x = 2. Another is further right.", OPEN),
        ("Hmm, the bars are 12 and 7, so I'd go with 19.", 19),
        ("The maximum flow is at most 15.", OPEN),
        ("The maximum flow is not 8.", OPEN),
        ("The maximum flow along this path is 3.", OPEN),
        ("We want the maximum flow. The first edge has capacity 5. The second is 4", OPEN),
        ("Two paths reach the sink. The maximum flow is 6.", 6),
        ("2 paths exist, so the maximum flow is 6.", 6),
        ("The maximum flow is 10. Wait, edge 1-2 is full. The maximum flow is 8.", 8),
        ("17\n\nThe narrowest edge is 4.", 17),
        ("The answer is 5 (not 6).", 5),
        ("The answer is not 5.", OPEN),
        ("The answer is 1,250.", 1250),
        ("The answer is −4.", -4),
        ("Answer: twenty-one", 21),
        ("Answer: 2.5", 2.5),
        ("Answer: 3-4", NONE),
        ("Answer: 5 or 6", NONE),
        ("Answer: 2^10", OPEN),
        ("Answer: 1, 2, 3", OPEN),
        ("\\boxed{x = 12}", 12),
        ("\\boxed{12 \\text{ units}}", 12),
        ("\\boxed{1{,}000}", 1000),
        ("\\boxed{4.0}", 4),
        ("\\boxed{12345678901234567891}", 12345678901234567891),
        ("\\boxed{1/0}", "1/0"),
        ("\\boxed{\\sqrt{2}}", "\\sqrt{2}"),
        ("\\boxed{3\\pi}", "3\\pi"),
        ("\\boxed{__import__('os').getpid()}", OPEN),
        ("The final answer is: $\\boxed{8}$. I hope it is correct.", 8),
        ("Some working.\n#### 18", 18),
        ("最大流为 １２。", 12),
        ("所以共有三个断点。", 3),
        ("答案是7", 7),
        ("I cannot read the capacities of the 5 edges.", NONE),
    ],
)
def test_integers(reply, expected):
    found = outcome(reply, "integer")
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("\\boxed{\\frac{3}{4}}", 0.75),
        ("\\boxed{-\\dfrac{1}{2}}", -0.5),
        ("\\boxed{2\\frac{1}{2}}", 2.5),
        ("\\boxed{1.5 \\times 10^{3}}", 1500),
        ("\\boxed{45^\\circ}", 45),
        ("Answer: 12.5%", 12.5),
        ("Answer: $1,200.50", 1200.5),
        ("It is about .5 metres.", 0.5),
        ("Answer: 9.8 m/s^2", 9.8),
        ("Answer: 1,5", OPEN),
    ],
)
def test_numbers(reply, expected):
    assert outcome(reply, "number") == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("E2E4", "e2e4"),
        ("e2-e4", "e2e4"),
        ("\\boxed{e7e8=Q}", "e7e8q"),
        ("The best move is Ng1-f3, and then d7d5.", "g1f3"),
        ("Answer: Qxe2 (c2e2)", "c2e2"),
        ("Move: `d1h5`\n\nAfter g7g6 the queen retreats.", "d1h5"),
        ("Answer: move the rook from a1 to a8.", "a1a8"),
        ("Answer: e2e4 or d2d4", NONE),
        ("Answer: Nf3", OPEN),
        ("The game went e2e4 e7e5 g1f3.", OPEN),
        ("I cannot see the board.", NONE),
    ],
)
def test_moves_in_coordinates(reply, expected):
    assert outcome(reply, "chess_move") == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Best move: 23. Nf3!", "g1f3"),
        ("\\boxed{O-O-O}", "e1c1"),
        ("Answer: b8=Q+", "b7b8q"),
        ("♘f3", "g1f3"),
        ("\\boxed{Rxa7\\#}", "a1a7"),
        ("Answer: Qh5", "Qh5"),
        ("Best move: a1a7\n\n1. Rxa7 Kd8\n2. b8=Q#", "a1a7"),
        ("Answer: b8 is the weak square", OPEN),
        ("Answer: Ne2", OPEN),
    ],
)
def test_moves_on_a_board(reply, expected):
    pytest.importorskip("chess")
    assert outcome(reply, "chess_move", board="4k3/pP6/8/8/8/2N5/8/R3K1N1 w Q - 0 23") == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("\\boxed{\\textbf{the \\text{red} cup}}", "the red cup"),
        ("It has a spout.\n\n**Answer:** a kettle.", "a kettle"),
        ("Answer: St. Paul's", "St. Paul's"),
        ("Answer: J. K. Rowling", "J. K. Rowling"),
        ("A kettle.", "A kettle"),
        ("C++", "C++"),
        ("Answer: the firm is not listed", "the firm is not listed"),
        ("Let me look at the image and", OPEN),
        ("答案：水壶。", "水壶"),
        ("\\boxed{?}", "?"),
        ("I cannot see the image.", NONE),
        ("There is a table. On it stands something with a spout.", OPEN),
    ],
)
def test_free_text(reply, expected):
    assert outcome(reply, "text") == expected


ONE, TWO = [[1, 2, 30, 40]], [[1, 2, 30, 40], [5, 6, 70, 80]]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("\\boxed{[1, 2, 30, 40]; [5, 6, 70, 80]}", TWO),
        ("\\boxed{[[1,2,30,40],[5,6,70,80]]}", TWO),
        ("\\boxed{[1, 2, 30, 40; 5, 6, 70, 80]}", TWO),
        ("\\boxed{1 2 30 40; 5 6 70 80}", TWO),
        ("\\boxed{(1, 2), (30, 40); (5, 6), (70, 80)}", TWO),
        ("$$\\boxed{\\text{[1, 2, 30, 40]}}$$", ONE),
        ("\\boxed{\\left[1,\\ 2,\\ 30,\\ 40\\right]}", ONE),
        ("\\boxed{[100,200,300,400]}", [[100, 200, 300, 400]]),
        ("\\boxed{[30, 40, -1, 2.5]}", [[30, 40, -1, 2.5]]),
        ('```json\n[{"bbox_2d": [1, 2, 30, 40], "label": "cup 2"}]\n```', ONE),
        ('[{"box_2d": [1, 2, 30, 40]}, {"box_2d": [5, 6, 70, 80]}]', TWO),
        ('{"x1": 1, "y1": 2, "x2": 30, "y2": 40}', ONE),
        ("<|begin_of_box|>[1, 2, 30, 40]<|end_of_box|>", ONE),
        ("<ref>cup</ref><box>[[1, 2, 30, 40]]</box>", ONE),
        ("The 2 cups are at [1, 2, 30, 40] and [5, 6, 70, 80].", TWO),
        ("［１，２，３０，４０］", ONE),
        ("\\boxed{[1, 2, 30]}", NONE),
        ("\\boxed{[1, 2, 30, 40]; [5, 6]}", NONE),
        ("[1, 2, 30, 40], [5, 6, 7", NONE),
        ("\\boxed{[x1, y1, x2, y2]}", OPEN),
        ("I see 2 cups, 3 plates, 4 forks and 1 knife.", OPEN),
        ("I cannot locate the targets.", NONE),
    ],
)
def test_boxes(reply, expected):
    assert outcome(reply, "boxes") == expected
