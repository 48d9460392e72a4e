"""Questions about one circuit, which is shown as a schematic or as a netlist.

They ask for the equivalent resistance, a resistor's current or voltage, or which of four lamps is
brightest or lit. Options have three significant figures and differ by a tenth or more.
"""

from decimal import ROUND_HALF_UP, Context
from fractions import Fraction
from itertools import count, pairwise
from math import inf
from random import Random

from .netlists import Group, Network, Part, resistance, solve, write

# By level: the fewest and most resistors or lamps. There are at least four lamps, or five with
# switches: among four, a lone lit one is nearly always behind the fewest forks.
SIZES = {1: (3, 4), 2: (5, 6), 3: (7, 8), 4: (9, 11), 5: (12, 14)}
OHMS = (2, 3, 4, 5, 6, 8, 9, 10, 12, 15, 16, 18, 20, 24, 30)
VOLTS = (6, 9, 12, 18, 24, 36, 48)
# Options, and the powers of the two brightest lamps, differ by more than rounding can.
APART = Fraction("1.1")
QUANTITIES = {
    "Ω": "What is the equivalent resistance of the circuit, as seen by the battery?",
    "A": "What is the current through {}?",
    "V": "What is the voltage across {}?",
}
BRIGHTEST = "Which of these lamps is the brightest, that is, takes the most power?"
LIT = "Which of these lamps is lit, that is, carries a current?"
IDEAL = "The battery, the wires and any closed switches have no resistance."
CONVENTIONS = (
    "In this netlist each line gives a part's name, the two nodes that it joins, and its value. "
    "V is a battery, in volts, with its positive node first. R is a resistor and L is a lamp, "
    "both in ohms. S is a switch, open or closed."
)
_THREE_FIGURES = Context(3, ROUND_HALF_UP)


def make(rng: Random, label: int, level: int) -> dict:
    """A question whose right option is at position `label`."""
    kind, size = rng.choice([*QUANTITIES, BRIGHTEST, LIT]), rng.randint(*SIZES[level])
    volts = rng.choice(VOLTS)
    if kind in QUANTITIES:
        question, options, network = _quantity(rng, label, size, kind, volts)
    else:
        question, options, network = _lamps(rng, label, max(size, 5 if kind == LIT else 4), kind)
    netlist = write(rng, volts, network)
    return {
        "question": f"{question} {IDEAL}",
        "choices": str(options),
        "description": f"{CONVENTIONS}\n{netlist}",
        "netlist": netlist,
    }


def _quantity(rng: Random, label: int, size: int, unit: str, volts: int) -> tuple:
    """Each option is the answer for another wiring of the same resistors, so none stands out."""
    while True:
        parts = _parts(rng, "R", size)
        asked = rng.choice(parts)
        found: dict = {}
        for _ in range(20):
            network = _wire(rng, parts)
            across, _ = solve(network, Fraction(volts))[asked]
            value = {"Ω": resistance(network), "A": across / asked.value, "V": across}[unit]
            # The battery's own voltage could be picked without a look at the wiring.
            plain = unit != "Ω" and across == volts
            if not plain and all(max(value / other, other / value) >= APART for other in found):
                found[value] = network
            if len(found) == 4:
                values = rng.sample(list(found), 4)
                rounded = [_THREE_FIGURES.divide(*value.as_integer_ratio()) for value in values]
                options = [f"{value.normalize(_THREE_FIGURES):f} {unit}" for value in rounded]
                question = QUANTITIES[unit].format(asked.name)
                return f"{question} Options are rounded.", options, found[values[label]]


def _lamps(rng: Random, label: int, size: int, question: str) -> tuple:
    """Four lamps of which one is the answer.

    Left alone, that is mostly the one behind the fewest forks, or with the highest resistance. So
    both are drawn first. Lamps can tie for the fewest forks, so a fair share is over a quarter.
    """
    attempts, shallow = count(), rng.random() < 0.35
    while True:
        # Some ranks cannot be met: of four lamps, the brightest is never both deep and lowest.
        if next(attempts) % 150 == 0:
            by_ohms = rng.randrange(4)
        lamps = _parts(rng, "L", size)
        numbers = range(1, 2 + size // 3 + rng.randrange(2)) if question == LIT else ()
        network = _wire(
            rng, lamps + [Part(f"S{n}", rng.choice(("open", "closed"))) for n in numbers]
        )
        if resistance(network) in (0, inf):
            continue
        solved = solve(network, Fraction(1))
        power = {lamp: solved[lamp][0] ** 2 / lamp.value for lamp in lamps}
        for _ in range(size - 3):
            four = rng.sample(lamps, 4)
            *_, second, best = sorted(four, key=power.__getitem__)
            ranked = sorted(four, key=lambda lamp: lamp.value)[by_ohms] == best
            if (
                power[best] > APART * power[second]
                and (not power[second] if question == LIT else ranked)
                and (solved[best][1] == min(solved[lamp][1] for lamp in four)) == shallow
            ):
                names = [lamp.name for lamp in rng.sample(four, 4) if lamp != best]
                names.insert(label, best.name)
                return question, names, network


def _parts(rng: Random, letter: str, size: int) -> list[Part]:
    return [Part(f"{letter}{n + 1}", rng.choice(OHMS)) for n in range(size)]


def _wire(rng: Random, parts: list[Part]) -> Network:
    """The parts in a random order and nesting, with some in series and some in parallel."""
    while True:
        network = _nest(rng, rng.sample(parts, len(parts)), rng.random() < 0.6)
        if len(network.members) < len(parts):
            return network


def _nest(rng: Random, parts: list[Part], series: bool) -> Group:
    cuts = rng.sample(range(1, len(parts)), min(len(parts) - 1, rng.choice((1, 1, 2))))
    shares = [parts[a:b] for a, b in pairwise([0, *sorted(cuts), None])]
    return Group(series, [_nest(rng, s, not series) if s[1:] else s[0] for s in shares])
