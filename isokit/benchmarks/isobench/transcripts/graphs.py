"""Edges, from a list of edges, a list of neighbours or an adjacency matrix."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import groupby

from ..tasks import arcs_of
from .passages import Transcript, last_word, passages, rewritten

_NAMES = re.compile(
    r"(?<![A-Za-z])(?:(?P<G>G|(?i:(?:first|left) graph|graph (?:g|1(?= ?:))))"
    r"|H|(?i:(?:second|right) graph|graph (?:h|2(?= ?:))))(?![A-Za-z\d])"
)
_NO_EDGES = re.compile(
    r"\b(?:no|0|zero) edges(?! (?:between|from|to|at|for|of|connect))"
    r"|^(?:edges)? ?[:=]? ?(?:none|\[ ?\]|\{ ?\})[ ,}]{0,3}$"
)
_DENIAL = re.compile(r"\b(?:no|not|none|isolated|neither|without|degrees?)\b|\b(?:is|are|does)nt\b")
# Words become the signs that they stand for, until a line is only numbers and signs.
_REWRITES = [
    (r"\b\d++ (?:nodes|vertices|edges|arrows|components)\b", ""),
    (r"^ ?(?:edge|arrow|component|row) ?#?\d++ ?:(?= ?\D{0,8}\d++\D{1,16}\d)", ""),
    (r"\((?:[a-z]++[ ,/-]{0,2})++\)", ""),
    (r"(?<=[:>]) ?(?:none|isolated|no [a-z ]{1,24}|-(?! ?[\d>-]))", "[]"),
    (r"\b(?:nodes?|vertex|vertices|v|n)[ _]?(?=\d)", ""),
    (r"\b(?:source|target|from|tail|head|u|v|capacity|weight|cap|w) ?[:=](?= ?\d)", ""),
    (r"\bto ?:(?= ?\d)", ""),
    (r"\bbetween (\d++) and\b", r"\1 -"),
    (r"(?<!\d)(\d++) and (\d++) are (?:connected|joined|linked|adjacent)", r"\1 - \2"),
    (r"\b(?:connect(?:s|ed)|adjacent|joined|linked|links|points|goes) (?:to|with)\b", "->"),
    (r"\bto\b", "->"),
    (r"\band\b|&", ","),
    (
        r"\b(?:is|also|the|an?|of|with|has|from|edges?|arrows?|directly|red|blue|gr[ae]y|green"
        r"|source|sink|capacity|cap|weight|label(?:l?ed)?|units?|neighbou?rs)\b",
        " ",
    ),
]
_NUMBER = re.compile(r"(\d++)")
_TOO_LONG = re.compile(r"\d{10}")
# What the signs between two numbers do: join them, or end a bracket.
_links, _closes = re.compile("[-<>:=]").search, re.compile(r"[\])}]").search


def _matrix(text: str, directed: bool) -> list | None:
    """The last square block of numbers, without its headings if it has any."""
    if re.search(r"\d ?(?:[->]|to\b)", text) or _TOO_LONG.search(text):
        return None
    lines = ([*map(int, _NUMBER.findall(line))] for line in re.split(r"[\n;\]]", text))
    matrix, above = None, list[int]()
    for width, run in groupby(filter(None, lines), len):
        rows = list(run)
        heading, above, numbers = above, rows[-1], list(range(len(rows)))
        if [row[0] for row in rows] == numbers and (heading == numbers or len(rows) > 3):
            if width == len(rows) + 1:
                rows = [row[1:] for row in rows]
        elif rows[0] == numbers[:-1] and width > 3:
            del rows[0]
        # Three edges with capacities are a square too, but never one with an empty diagonal.
        square = len(rows) == len(rows[0]) > 2 and (directed or max(map(max, rows)) < 2)
        if square and not any(row[i] for i, row in enumerate(rows)):
            matrix = rows
    return matrix


def _pairs(numbers: list[int], gaps: list[str]) -> list | None:
    """`gaps[i]` is what follows `numbers[i]`."""
    if not any(map(_links, gaps)):
        apart = len(numbers) == 2 or all(map(_closes, gaps[1::2]))
        even = len(numbers) % 2 == 0 and not any(map(_closes, gaps[::2]))
        return [*zip(numbers[::2], numbers[1::2], strict=True)] if even and apart else None
    edges, tail = [], None
    for before, number, after in zip(["", *gaps], numbers, gaps, strict=False):
        linked = _links(before) and not _closes(before)
        if linked and ":" in before + after and _links(after):
            return None  # a third number, which an edge without a capacity does not have
        if linked or not _links(after):
            if tail is None:
                return None
            edges.append((tail, number))
        if _links(after):
            tail = number
    return edges


def _triples(numbers: list[int], gaps: list[str]) -> list | None:
    edges: list = []
    i, tail = 0, None
    while i < len(numbers):
        (a, *rest), (first, second, third, *_) = numbers[i : i + 3], [*gaps[i : i + 3], "", ""]
        if re.search(r"[:=>] ?[\[{]", first) or (":" in first and tail is None):
            i, tail = i + 1, a  # its neighbours follow, each with a capacity
        elif tail is not None and rest and not re.search("[-<>]", first + second):
            edges.append((tail, a, rest[0]))
            i += 2
        elif len(rest) < 2 or re.search("[-<>]", third) or _closes(first):
            return None
        elif ">" in second and "-" in first and ">" not in first:  # 0 -4-> 1
            edges.append((a, *rest[::-1]))
            i += 3
        elif re.search("[<>]", second) or not (
            _links(first + second) or _closes(third) or len(numbers) == 3
        ):
            return None
        else:
            edges.append((rest[0], a, rest[1]) if "<" in first else (a, *rest))
            i, tail = i + 3, a if ">" in first else None
    return edges


def _edges(line: str, directed: bool) -> list | None:
    """The edges that a line states. None if it has two numbers or more that are not understood."""
    lead = _NUMBER.split(line)[0]
    lists_nodes = re.search(r"\b(?:nodes|vertices|components?|v ?=)", lead) and not re.search(
        r"edge|arrow|connected to|are (?:connected|joined|linked|adjacent)", line
    )
    line = rewritten(line, _REWRITES)
    pieces = _NUMBER.split(line)
    numbers, gaps = pieces[1::2], pieces[2::2]
    if len(numbers) < 2 or lists_nodes:
        return []
    if _DENIAL.search(line) or re.search(r"[^\W\d_]|\.", "".join(gaps)):
        return [] if _DENIAL.search(lead) else None
    if _TOO_LONG.search(line):
        return None
    return (_triples if directed else _pairs)([*map(int, numbers)], gaps)


def _read(text: str, directed: bool) -> Transcript | None:
    text = text.lower()
    if matrix := _matrix(text, directed):
        edges, doubtful = arcs_of(matrix), False
    else:
        text = re.sub(r"(?<=[\[{,]) ?\n ?|\n ?(?=[\]}])", " ", text)  # JSON, spread over lines
        lines = [line.strip(" .") for line in re.split(r"\n|\. |;|(?=\bedges ?[:=])", text)]
        short = [line for line in lines if len(_NUMBER.findall(line)) < 2]
        stated = [_edges(line, directed) for line in lines]
        edges, doubtful = [edge for found in stated for edge in found or ()], None in stated
        if not (edges or doubtful or any(map(_NO_EDGES.search, short))):
            return None
    kept = {e for e in edges if e[2]} if directed else {tuple(sorted(e[:2])) for e in edges}
    return Transcript(kept, doubtful)


def _by_name(found: Iterable) -> list[list]:
    """The passages with only what they say of G, and with only what they say of H."""
    g, h, name = [], [], ""
    for text, fenced in found:
        said, start = defaultdict(list), 0
        for mention in _NAMES.finditer(text):
            said[name].append(text[start : mention.start()])
            name, start = "G" if mention["G"] else "H", mention.end()
        said[name].append(text[start:])
        g.append(("\n".join(said["G"]), fenced))
        h.append(("\n".join(said["H"]), fenced))
    return [g, h]


def read_graphs(reply: str, directed: bool = False, two: bool = False) -> list | None:
    """The Transcript of the graph in a reply, or with `two` of G and of H. None if one is missing.

    A directed graph's edges have capacities. An undirected edge has its lower node first.
    """
    sections = _by_name(passages(reply)) if two else [passages(reply)]
    graphs = [last_word(section, partial(_read, directed=directed)) for section in sections]
    return graphs if all(graphs) else None
