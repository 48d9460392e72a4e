"""Generated science rows, solved again from their text. ISOKIT_THOROUGH=1 checks 400 a level."""

import ast
import io
import re
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from problems import THOROUGH
from rdkit import Chem

import isokit
from isokit.benchmarks.isobench.generators import draw, generate
from isokit.benchmarks.isobench.generators.renderings import RENDERINGS
from isokit.benchmarks.isobench.generators.science import netlists, schematics, skeletons
from isokit.benchmarks.isobench.tasks import Row
from isokit.core import InputError

LEVELS = range(1, 6)
MEASURED = LEVELS if THOROUGH else [1]
TASKS = ("chemistry", "physics")


@cache
def rows(task, level):
    return generate(task, 400 if THOROUGH else 240 if level == 1 else 30, level=level)


def options(row):
    return ast.literal_eval(row["choices"])


VALENCES = {"C": 4, "N": 3, "O": 2, "S": 2, "F": 1, "Cl": 1, "Br": 1}


def molecule_graph(smiles):
    """Read SMILES without RDKit."""
    graph, branches, rings, last, order = nx.Graph(), [], {}, None, 1
    for token in re.findall(r"Cl|Br|%\d\d|.", smiles):
        if token in VALENCES:
            graph.add_node(atom := len(graph), element=token)
            if last is not None:
                graph.add_edge(last, atom, order=order)
            last, order = atom, 1
        elif token in "=#":
            order = 2 + (token == "#")
        elif token == "(":
            branches.append(last)
        elif token == ")":
            last = branches.pop()
        elif token in rings:
            graph.add_edge(last, rings.pop(token), order=order)
            order = 1
        else:
            assert token.strip("%").isdigit()
            rings[token] = last
    for atom, bonds in graph.degree(weight="order"):
        graph.nodes[atom]["H"] = VALENCES[graph.nodes[atom]["element"]] - bonds
        assert graph.nodes[atom]["H"] >= 0
    return graph


def groups(graph):
    """Every group that anyone might name, from each atom's neighbours."""
    element, hydrogens = graph.nodes("element"), graph.nodes("H")

    def carbonyl(atom):
        return any(element[n] == "O" and bond["order"] == 2 for n, bond in graph[atom].items())

    for atom in graph:
        acyl = any(map(carbonyl, graph[atom]))
        if element[atom] == "O" and hydrogens[atom]:
            yield "carboxylic acid" if acyl else "alcohol"
        elif element[atom] == "O" and graph.degree[atom] == 2:
            yield "ester" if acyl else "ether"
        elif element[atom] == "N":
            triple = graph.degree[atom] == 1 and not hydrogens[atom]
            yield "nitrile" if triple else "amide" if acyl else "amine"
        elif element[atom] == "S" and hydrogens[atom]:
            yield "thiol"
        elif carbonyl(atom) and sum(element[n] != "C" for n in graph[atom]) == 1:
            yield "aldehyde" if hydrogens[atom] else "ketone"


def chemistry_answers(row):
    graph, question = molecule_graph(row["description"].split()[-1]), row["question"]
    atoms = Counter(dict(graph.nodes("element")).values())
    atoms["H"] = sum(dict(graph.nodes("H")).values())
    if "functional groups" in question:
        return set(groups(graph))
    if "formula" in question:
        order = ["C", "H", *sorted(set(atoms) - {"C", "H"})]
        return {"".join(e + str(atoms[e]) * (atoms[e] > 1) for e in order)}
    counts = {
        "rings": len(nx.cycle_basis(graph)),
        "double": sum(order == 2 for *_, order in graph.edges(data="order")),
        **{name: atoms[name[0].upper()] for name in ("carbon", "hydrogen", "nitrogen", "oxygen")},
    }
    return {str(counts[question.split()[2]])}


def nodal_analysis(netlist):
    """Each load's voltage and resistance, and the resistance that the battery sees."""
    (_, plus, minus, volts), *parts = (line.split() for line in netlist.splitlines())
    joined = nx.utils.UnionFind()
    for _, a, b, value in parts:
        if value == "closed":
            joined.union(a, b)
    assert joined[plus] != joined[minus], "the battery is shorted"
    loads = {n: (joined[a], joined[b], float(ohms)) for n, a, b, ohms in parts if n[0] != "S"}
    graph = nx.MultiGraph((a, b, {"weight": 1 / ohms}) for a, b, ohms in loads.values() if a != b)
    nodes = [joined[plus], joined[minus]]
    nodes += sorted({node for load in loads.values() for node in load[:2]} - set(nodes))
    graph.add_nodes_from(nodes)
    weights = nx.to_numpy_array(graph, nodes)
    laplacian = np.diag(weights.sum(axis=1)) - weights
    inner = np.linalg.lstsq(laplacian[2:, 2:], -laplacian[2:, 0] * float(volts))[0]
    potentials = np.array([float(volts), 0, *inner])
    at = dict(zip(nodes, potentials, strict=True))
    across = {name: (abs(at[a] - at[b]), ohms) for name, (a, b, ohms) in loads.items()}
    return across, float(volts) / (laplacian[0] @ potentials)


def physics_answers(row):
    across, whole = nodal_analysis(row["description"].partition("\n")[2])
    question = row["question"]
    if "lamps" in question:
        power = {name: across[name][0] ** 2 / across[name][1] for name in options(row)}
        least = 1e-12 if " lit" in question else max(power.values()) / 1.099
        return {name for name in power if power[name] > least}
    value, unit = whole, "Ω"
    if asked := re.search(r"(current through|voltage across) (R\d+)", question):
        volts, ohms = across[asked[2]]
        value, unit = (volts / ohms, "A") if asked[1] == "current through" else (volts, "V")
    errors = {text: abs(float(text.removesuffix(unit)) / value - 1) for text in options(row)}
    assert not any(0.00501 < error < 0.08 for error in errors.values())
    return {text for text in errors if errors[text] < 0.08}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    ("task", "answers"), [("chemistry", chemistry_answers), ("physics", physics_answers)]
)
def test_a_second_method_finds_the_label_and_no_other_option(task, answers, level):
    for row in rows(task, level):
        assert len(set(options(row))) == 4
        assert answers(row) & set(options(row)) == {options(row)[row["label"]]}, row
        assert row["description"].endswith(row.get("smiles") or row["netlist"])


@pytest.mark.parametrize(("task", "kinds"), [("chemistry", 8), ("physics", 5)])
def test_every_kind_of_question_is_asked(task, kinds):
    assert len({re.sub(r"R\d+", "", row["question"]) for row in rows(task, 1)}) == kinds


def test_molecules_and_circuits_grow_with_the_level():
    for level, (atoms, loads) in enumerate([(8, 3), (14, 5), (20, 7), (27, 9), (35, 12)], 1):
        assert min(len(molecule_graph(r["smiles"])) for r in rows("chemistry", level)) >= atoms
        assert min(len(nodal_analysis(r["netlist"])[0]) for r in rows("physics", level)) >= loads


def size(text):
    return [float(number) for number in re.findall(r"[\d.]+", text)], text


def likeness(text, others):
    return sum(len(set(enumerate(text)) & set(enumerate(other))) for other in others)


def lamp(row, name):
    """A lamp's depth and resistance."""
    solved = netlists.solve(netlists.read(row["netlist"])[1], 1)
    return next((solved[part][1], int(part.value)) for part in solved if part.name == name)


# Each rule gives every option a score, and picks at random among the best.
OPTION_RULES = {
    "smallest": lambda text, row: sorted(options(row), key=size).index(text) == 0,
    "largest": lambda text, row: sorted(options(row), key=size).index(text) == 3,
    "a middle value": lambda text, row: sorted(options(row), key=size).index(text) in (1, 2),
    "longest": lambda text, row: len(text),
    "shortest": lambda text, row: -len(text),
    "whole number": lambda text, row: "." not in text,
    "most like the rest": lambda text, row: likeness(text, set(options(row)) - {text}),
}
LAMP_RULES = {
    "fewest forks": lambda name, row: -lamp(row, name)[0],
    "most forks": lambda name, row: lamp(row, name)[0],
    "highest resistance": lambda name, row: lamp(row, name)[1],
    "lowest resistance": lambda name, row: -lamp(row, name)[1],
}


def rule_score(rule, sample):
    scores = [[rule(text, row) for text in options(row)] for row in sample]
    pairs = zip(scores, sample, strict=True)
    return np.mean([(s[row["label"]] == max(s)) / s.count(max(s)) for s, row in pairs])


def usual_answer_score(sample):
    """Pick the option that was most often right when offered, in the other half of the rows."""
    total = 0
    for learnt, scored in ((sample[::2], sample[1::2]), (sample[1::2], sample[::2])):
        seen = defaultdict(lambda: [0.25])
        for row in learnt:
            for position, text in enumerate(options(row)):
                seen[row["question"], text].append(position == row["label"])
        total += rule_score(lambda t, row, seen=seen: np.mean(seen[row["question"], t]), scored)
    return total / 2


@pytest.mark.parametrize("level", MEASURED)
@pytest.mark.parametrize("task", TASKS)
def test_the_options_do_not_give_the_answer_away(task, level):
    sample = rows(task, level)
    rates = {name: rule_score(rule, sample) for name, rule in OPTION_RULES.items()}
    rates["position"] = max(Counter(row["label"] for row in sample).values()) / len(sample)
    rates["usual answer"] = usual_answer_score(sample)
    if lamps := [row for row in sample if "lamps" in row["question"]]:
        rates |= {name: rule_score(rule, lamps) for name, rule in LAMP_RULES.items()}
    print(task, level, {name: f"{rate:.1%}" for name, rate in rates.items()})
    assert max(rates.values()) < 0.25 + 0.1, rates


@pytest.mark.parametrize("level", LEVELS)
def test_no_atom_is_drawn_near_another_and_double_bonds_stay_as_written(level):
    for row in [
        *rows("chemistry", level),
        {"smiles": "CC1=CC=C(C(=O)OCC2=CC=CC(CC(C(F)(F)F)CC(C)C)=C2)S1"},
    ]:
        molecule, graph = skeletons.read(Row(row)), molecule_graph(row["smiles"])
        places = skeletons.lay_out(molecule)
        assert min(np.linalg.norm(a - b) for a, b in combinations(places, 2)) > 0.8, row["smiles"]
        for a, b, order in graph.edges(data="order"):
            assert molecule.GetBondBetweenAtoms(a, b).GetBondTypeAsDouble() == order
            assert molecule.GetBondBetweenAtoms(a, b).GetStereo() == Chem.BondStereo.STEREONONE


def circuit_graph(ends):
    """Parts and nodes as one graph, in which only the parts have names."""
    graph = nx.Graph()
    for name, a, b in ends:
        graph.add_node(name, name=name)
        graph.add_edges_from([(name, a), (name, b)])
    return graph


@pytest.mark.parametrize("level", LEVELS)
def test_the_wires_of_a_schematic_join_what_the_netlist_joins(level):
    """Whatever touches in the picture counts as joined, so a crossing would fail too."""
    for row in rows("physics", level)[: 200 if THOROUGH else 12]:
        plan = schematics.plan(*netlists.read(row["netlist"]))
        wires = list(plan.wires)
        for _, (left, y), (right, _) in plan.parts:
            middle = (left + right) / 2
            wires += [((left, y), (middle - 0.5, y)), ((middle + 0.5, y), (right, y))]
        low, high = np.min(wires, axis=1), np.max(wires, axis=1)
        touching = ((low[:, None] < high + 1e-6) & (low < high[:, None] + 1e-6)).all(axis=-1)
        nets = nx.connected_components(nx.Graph(touching))
        net = {wire: number for number, members in enumerate(nets) for wire in members}
        drawn = [
            (f"{part.name} {part.value}", net[wire], net[wire + 1])
            for (part, *_), wire in zip(plan.parts, range(len(plan.wires), 999, 2), strict=False)
        ]
        lines = [line.split() for line in row["netlist"].splitlines()]
        written = [(f"{name} {value}", a, b) for name, a, b, value in lines]
        assert nx.vf2pp_is_isomorphic(circuit_graph(drawn), circuit_graph(written), "name")


@settings(max_examples=30)
@given(st.integers(0, 239), st.randoms(use_true_random=False))
def test_a_netlist_reads_alike_in_any_order_case_and_direction(number, rng):
    netlist = rows("physics", 1)[number]["netlist"]
    lines = [line.split() for line in netlist.splitlines()]
    typed = [f" {n.lower()}\t{' '.join(rng.sample(ends, 2))}  {v}\r\n" for n, *ends, v in lines]
    network = netlists.read("\n".join(rng.sample(typed, len(typed))))[1]
    assert float(netlists.resistance(network)) == pytest.approx(nodal_analysis(netlist)[1])


BRIDGE = "V1 1 0 9\nR1 1 2 1\nR2 1 3 2\nR3 2 3 3\nR4 2 0 4\nR5 3 0 5"


@pytest.mark.parametrize(
    ("task", "value", "advice"),
    [
        ("chemistry", "C1CC", "such as CC"),
        ("chemistry", "C(C)(C)(C)(C)C", "such as CC"),
        ("chemistry", "c1cccc1", "such as CC"),
        ("chemistry", "CC O", "such as CC"),
        ("chemistry", " ", "must be text"),
        ("chemistry", "C" * 101, "up to 100 atoms"),
        ("physics", "R1 1 0 5", "one battery"),
        ("physics", "V1 1 0 9", "other parts"),
        ("physics", "V1 1 0 9\nR1 1 0 open", "two nodes and a value"),
        ("physics", "V1 1 0 9\nR1 1 0 <b>", "two nodes and a value"),
        ("physics", "V1 1 0 9\nR1 1 0 5\nr1 1 0 6", "R1 1 0 6.*a name of its own"),
        ("physics", "V1 1 0 9\nR1 1 0 5\nR2 1 2 6", "loose end"),
        ("physics", "V1 1 0 9\nR1 1 0 5\nR2 1 1 6", "two nodes"),
        ("physics", BRIDGE, "neither in series nor in parallel"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_field_is_named_with_its_fix(task, value, advice):
    field = {"chemistry": "smiles", "physics": "netlist"}[task]
    with pytest.raises(InputError, match=f'"{field}".*{advice}'):
        draw(task, {field: value})


@pytest.mark.parametrize(("task", "package"), [("chemistry", "rdkit"), ("physics", "schemdraw")])
def test_a_missing_package_is_named_with_its_command(monkeypatch, task, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=r'pip install -e "\.\[generate\]"'):
        draw(task, {"smiles": "CCO", "netlist": "V1 1 0 9\nR1 1 0 5"})


@pytest.mark.parametrize("task", TASKS)
def test_each_rendering_differs_and_keeps_clear_of_the_border(task):
    row, names = rows(task, 3)[0], ["default", *RENDERINGS]
    pictures = [draw(task, row, name) for name in names]
    assert len(set(pictures)) == len(names)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda name: draw(task, row, name), names)) == pictures
    for png in pictures:
        image = Image.open(io.BytesIO(png))
        assert not image.text
        inked = np.argwhere((np.asarray(image) != image.getpixel((0, 0))).any(axis=-1))
        assert inked.min() > 2
        assert (inked.max(axis=0) < np.array(image.size[::-1]) - 3).all()


def test_a_schematic_ignores_the_users_schemdraw_style():
    import schemdraw

    usual = draw("physics", row := rows("physics", 1)[0])
    schemdraw.config(unit=5, lblofst=1, fontsize=30, color="red", lw=6, ls=":", bgcolor="blue")
    try:
        assert draw("physics", row) == usual
    finally:
        schemdraw.config()


@pytest.mark.parametrize("task", TASKS)
def test_the_right_letter_is_scored_right_in_both_views(run, server, task):
    """Each run has one problem, so that the picture's request needs no recognising."""
    row = rows(task, 1)[0]
    for letter, score in ((row["label"], 1), (row["label"] - 1, 0)):
        server.respond = rf"\boxed{{{'ABCD'[letter]}}}"
        run(data="generated", tasks=[task], max_samples=1, output_dir=f"out{score}")
        results = isokit.load_results(f"out{score}")
        assert dict(zip(results["view"], results["score"], strict=True)) == {
            "description": score,
            "image": score,
        }
    written = row.get("smiles") or row["netlist"]
    assert all(row["question"] in call.text for call in server.calls)
    assert all((written in call.text) != bool(call.images) for call in server.calls)
