import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isokit.benchmarks.isobench.transcripts.boards import read_board
from isokit.benchmarks.isobench.transcripts.graphs import read_graphs

PATH = {(0, 1), (0, 2), (2, 3)}
FLOWS = {(0, 1, 4), (0, 2, 16), (1, 2, 6)}
KINGS = {("e1", "K"), ("a2", "P"), ("b2", "P"), ("g8", "k"), ("b4", "b")}
NAMES = {"k": "king", "q": "queen", "r": "rook", "b": "bishop", "n": "knight", "p": "pawn"}
GLYPHS = dict(zip("KQRBNPkqrbnp", "♔♕♖♗♘♙♚♛♜♝♞♟", strict=True))


@pytest.mark.parametrize(
    "reply",
    [
        "0 - 1\n0 - 2\n2 - 3",
        "1–0, 2—0, 3 -- 2.",
        "Edges:\r\n1. 0-1\r\n2. 0-2\r\n3. 2-3\r\n",
        "- **0** ↔ **1**\n- 0 <-> 2\n* 2 - 3 (a long line)",
        "The graph has 5 nodes and 3 edges. The edges are (0, 1), (0, 2) and (2, 3).",
        "Nodes: 0, 1, 2, 3, 4\nEdges: {0,1}, {0,2}, {2,3}\nNode 4 is isolated.",
        "The nodes are numbered 0-4.\n0 1\n0 2\n2 3",
        "V = {0, 1, 2, 3}\nE = \\{\\{0,1\\}, \\{0,2\\}, \\{2,3\\}\\}",
        "0: 1, 2\n1: 0\n2: 0, 3\n3: 2\n4: none",
        "{0: [1, 2], 4: [], 2: [3]}",
        "Node 0 is connected to nodes 1 and 2. Node 3 is adjacent to node 2.",
        "Nodes 0 and 1 are connected.\nThere is an edge between 0 and 2.\nEdge 3: 2 to 3",
        "0-1, 0-2, 2-3\nThere is no edge between 3 and 4.",
        "1 - 0 - 2 - 3",
        "Node 0 - Node 1\nNODE 0 - NODE 2\nv2 - v3",
        "| From | To |\n|---|---|\n| 0 | 1 |\n| 0 | 2 |\n| 2 | 3 |",
        "[[0, 1, 1, 0], [1, 0, 0, 0], [1, 0, 0, 1], [0, 0, 1, 0]]",
        "  0 1 2 3\n0 0 1 1 0\n1 1 0 0 0\n2 1 0 0 1\n3 0 0 1 0",
        r"$\begin{bmatrix} 0&1&1&0 \\ 1&0&0&0 \\ 1&0&0&1 \\ 0&0&1&0 \end{bmatrix}$",
        json.dumps({"edges": [[0, 1], [0, 2], [2, 3]]}, indent=2),
        json.dumps({"nodes": [0, 1, 2, 3], "edges": [[0, 1], [0, 2], [2, 3]]}),
        "<think>0 - 3? 1 - 2?</think>\n0 - 1\n0 - 2\n2 - 3",
        "I first saw 0 - 3.\n```text\n0 - 1\n0 - 2\n2 - 3\n```\nSo 1 - 3 is a path.",
        "0-1, 0-3\nCorrected list:\n0-1, 0-2, 2-3",
        r"\boxed{0-1, 0-2, 2-3}",
        "Component 1: 0, 1, 2, 3\nComponent 2: 4, 5\n0-1\n0-2\n2-3",
    ],
)
def test_an_undirected_graph_is_read_in_any_common_spelling(reply):
    assert read_graphs(reply)[0].items == PATH


@pytest.mark.parametrize(
    "reply",
    [
        "0 -> 1: 4\n0 -> 2: 16\n1 -> 2: 6",
        "0→1 (4), 0→2 (16), 1→2 (6)",
        "0 (red) -> 1, capacity 4\n0 -> 2 (blue), capacity = 16\n2 <- 1: 6",
        "- From node 0 to node 1 with capacity 4.\n- From 0 to 2: 16\n- 1 to 2 (capacity: 6)",
        "0 --4--> 1\n0 -(16)-> 2\n$1 \\xrightarrow{6} 2$",
        "(0, 1, 4), (0, 2, 16), (1, 2, 6)",
        "0 1 4\n0 2 16\n1 2 6",
        "{(0, 1): 4, (0, 2): 16, (1, 2): 6}",
        "{0: {1: 4, 2: 16}, 1: {2: 6}, 2: {}}",
        "0: 1 (4), 2 (16)\n1: 2 (6)\n2: none",
        "0 -> 1 (4), 2 (16)\n1 -> 2 (6)\n2 -> 0: 0",
        "| From | To | Capacity |\n|--|--|--|\n| 0 | 1 | 4 |\n| 0 | 2 | 16 |\n| 1 | 2 | 6 |",
        "[[0, 4, 16], [0, 0, 6], [0, 0, 0]]",
        "| | 0 | 1 | 2 |\n|-|-|-|-|\n| 0 | 0 | 4 | 16 |\n| 1 | 0 | 0 | 6 |\n| 2 | 0 | 0 | 0 |",
        json.dumps([{"from": a, "to": b, "capacity": c} for a, b, c in sorted(FLOWS)], indent=1),
        "Source: 0, sink: 2\n0 \\to 1: 4; 0 \\rightarrow 2: 16; 1 => 2 = 6",
    ],
)
def test_a_network_is_read_with_direction_and_capacity(reply):
    assert read_graphs(reply, directed=True)[0].items == FLOWS


@pytest.mark.parametrize(
    "reply",
    [
        "G:\n0 - 1\n0 - 2\n2 - 3\nH:\nno edges",
        "Here are G and H.\n**Graph H**: none\n**Graph G**: 0-1, 0-2, 2-3",
        "```\nG: 0-1, 0-2, 2-3\nH: []\n```\nG has 3 edges.",
        "### Graph 1:\n```\n0-1\n0-2\n2-3\n```\n### Graph 2:\n```\nno edges\n```",
        "G: 0-1\nH: none\nG: 0-2\nG: 2-3",
        json.dumps({"G": sorted(PATH), "H": []}),
    ],
)
def test_two_graphs_are_kept_apart(reply):
    assert [graph.items for graph in read_graphs(reply, two=True)] == [PATH, set()]


@pytest.mark.parametrize(
    ("reply", "form"),
    [
        ("", {}),
        ("I cannot see an image.", {}),
        ("NODE - NODE", {}),
        ("The graph has nodes 0, 1, 2 and 3.", {}),
        ("0, 1, 2, 3", {}),
        ("A - B\nB - C", {}),
        ("<think>0 - 1", {}),
        ("0 - " + "9" * 5000, {}),
        ("0 -> 1, 1 -> 2, 0 -> 2", {"directed": True}),
        ("0 -> 1: 2.5", {"directed": True}),
        ("[[0, 4, 6], [0, 0], [0, 0, 0]]", {"directed": True}),
        ("G: 0-1, 1-2", {"two": True}),
    ],
)
def test_what_is_not_a_transcript_is_not_an_empty_graph(reply, form):
    assert read_graphs(reply, **form) is None


def test_three_lists_of_neighbours_are_not_taken_for_a_matrix():
    edges = {(0, 1), (0, 2), (1, 5), (2, 6)}
    assert read_graphs("0: 1, 2\n1: 0, 5\n2: 6, 0")[0].items == edges


def test_a_line_that_is_not_understood_makes_a_transcript_doubtful():
    assert not read_graphs("0 - 1\nThat is all 1 edge.")[0].doubtful
    assert read_graphs("0 - 1\nA line also curves from 2 round behind 3.")[0].doubtful
    assert read_graphs("```\n0 - 1\n```\nand\n```\n2 - 3\n```")[0].doubtful
    assert read_board("white king e1\nSomething stands on c4.").doubtful


@pytest.mark.parametrize(
    "reply",
    [
        "white king e1\nwhite pawn a2\nwhite pawn b2\nblack king g8\nblack bishop b4",
        "WHITE KING E1, WHITE PAWN A2, WHITE PAWN B2, BLACK KING G8, BLACK BISHOP B4",
        "White: Ke1, a2, b2\nBlack: Kg8, Bb4",
        "White: Ke1 Pa2 Pb2; Black: kg8 bb4",
        "Ke1, Pa2, Pb2, kg8, bb4",
        "wKe1 wPa2 wPb2 bKg8 bBb4",
        "**White:**\n- King: e1\n- Pawns: a2, b2\n**Black pieces:**\n- King on g8\n- Bishop b4",
        "White has a king on e1 and pawns on a2-b2. Black has a king on g8 and a bishop on b4.",
        "e1: white king, a2, b2: white pawn, c2: empty, g8: black king, b4: black bishop",
        "e1 king (white), a2 pawn (white), b2 pawn (white), g8 king (black), b4 bishop (black)",
        "♔e1 ♙a2 ♙b2 ♚g8 ♝b4",
        "| e1 | K |\n| a2 | P |\n| b2 | P |\n| g8 | k |\n| b4 | b |",
        "|White|King|e1|\n|White|Pawn|a2|\nwhite pawn b2\nblack king g8\nblack bishop b4",
        json.dumps({"white": {"king": ["e1"], "pawns": ["a2", "b2"]}, "black": ["Kg8", "Bb4"]}),
        "FEN: `6k1/8/8/8/1b6/8/PP6/4K3 w - e6 0 1`",
        "6k1/8/8/8/1b6/8/PP6/4K3\nThe white king on e1 is attacked by the bishop on b4.",
        "<think>white queen d1</think>```\n6k1/8/8/8/1b6/8/PP6/4K3\n```",
        "1 ....K...\n2 PP......\n3 ........\n4 .b......\n5 ........\n6 ........\n7 ........\n"
        "8 ......k.\n  a b c d e f g h",
    ],
)
def test_a_position_is_read_in_any_common_spelling(reply):
    assert read_board(reply).items == KINGS


@pytest.mark.parametrize(
    "reply",
    ["", "A chess board.", "COLOUR PIECE SQUARE", "e2e4", "king e1", "6k1/8/8/8/1b7/8/PP6/4K3"],
)
def test_what_is_not_a_position_is_none(reply):
    assert read_board(reply) is None


WRAPS = st.sampled_from(["{}", "Here it is:\n```\n{}\n```\nDone.", "<think>7-8 Qa1</think>{}"])
NODES = st.integers(0, 31)


@given(
    st.sets(st.tuples(NODES, NODES).filter(lambda edge: edge[0] != edge[1]), min_size=1),
    st.sampled_from(["{} - {}", "({}, {})", "{}--{}", "[{},{}]", "node {} to node {}"]),
    st.sampled_from(["\n", ", ", "; ", "\n- "]),
    WRAPS,
)
def test_any_edges_are_read_back(edges, form, between, wrap):
    (graph,) = read_graphs(wrap.format(between.join(form.format(*edge) for edge in edges)))
    assert graph.items == {(min(edge), max(edge)) for edge in edges} and not graph.doubtful


@given(
    st.dictionaries(
        st.tuples(NODES, NODES).filter(lambda edge: edge[0] != edge[1]),
        st.integers(1, 999),
        min_size=1,
    ),
    st.sampled_from(["{} -> {}: {}", "{}→{} ({})", "({}, {}, {})", "{0} -{2}-> {1}", None]),
    st.sampled_from(["\n", ", "]),
    WRAPS,
)
def test_any_network_is_read_back(capacities, form, between, wrap):
    edges = {(*ends, capacity) for ends, capacity in capacities.items()}
    nodes = range(max(2, *itertools.chain(*capacities)) + 1)
    matrix = [[capacities.get((a, b), 0) for b in nodes] for a in nodes]
    text = between.join(form.format(*edge) for edge in edges) if form else str(matrix)
    assert read_graphs(wrap.format(text), directed=True)[0].items == edges


@given(
    st.dictionaries(
        st.sampled_from([file + rank for file in "abcdefgh" for rank in "12345678"]),
        st.sampled_from(sorted(GLYPHS)),
        min_size=1,
    ),
    st.sampled_from(["{c} {n} {s}", "{s}: {c} {n}", "{l}{s}", "{g} {s}", "fen", "diagram"]),
    st.sampled_from(["\n", ", "]),
    WRAPS,
)
def test_any_position_is_read_back(pieces, form, between, wrap):
    chess = pytest.importorskip("chess")
    board = chess.Board(None)
    for square, letter in pieces.items():
        board.set_piece_at(chess.parse_square(square), chess.Piece.from_symbol(letter))
    listed = between.join(
        form.format(
            c="white" if x.isupper() else "black", n=NAMES[x.lower()], s=s, l=x, g=GLYPHS[x]
        )
        for s, x in pieces.items()
    )
    text = {"fen": board.fen(), "diagram": str(board)}.get(form, listed)
    assert read_board(wrap.format(text)).items == set(pieces.items())


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [*"0129 \n,.:;()[]{}|-<>/GHKkb²٣İ", "->", "```", "e4", "white", "pawn", "to"]
        )
        | st.characters(),
        max_size=40,
    ).map("".join)
)
def test_no_reply_makes_a_reader_raise(reply):
    for graphs in (read_graphs(reply), read_graphs(reply, directed=True, two=True)):
        assert all(isinstance(n, int) for g in graphs or () for edge in g.items for n in edge)
    board = read_board(reply)
    assert board is None or all(letter in GLYPHS for _, letter in board.items)
