"""Series-parallel circuits with one battery: as trees, as netlists, and solved exactly."""

import re
from fractions import Fraction
from itertools import combinations, count, cycle, pairwise
from math import inf
from random import Random
from typing import Any, NamedTuple

from isokit.core import InputError

MOST_PARTS = 30
_SWITCHES = {"open": inf, "closed": 0}  # in ohms
_LINE = re.compile(r"[VRL]\d\d? \w+ \w+ \d{1,4}(\.\d\d?)?|S\d\d? \w+ \w+ (OPEN|CLOSED)")


class Part(NamedTuple):
    """A battery (V), resistor (R), lamp (L) or switch (S): volts, ohms, `open` or `closed`."""

    name: str
    value: Any


class Group(NamedTuple):
    series: bool
    members: list


Network = Part | Group


def resistance(network: Network) -> Any:
    """In ohms, as a fraction. It is infinite if no current can pass."""
    if isinstance(network, Part):
        return _SWITCHES[network.value] if network.name[0] == "S" else Fraction(network.value)
    each = map(resistance, network.members)
    return sum(each) if network.series else _inverse(sum(map(_inverse, each)))


def _inverse(number: Any) -> Any:
    return 1 / number if number else inf


def solve(network: Network, volts: Any, forks: int = 0) -> dict[Part, tuple]:
    """For each part, the voltage across it and the number of forks on the way to it."""
    if isinstance(network, Part):
        return {network: (volts, forks)}
    whole = resistance(network)
    found = {}
    for member in network.members:
        if network.series:
            share = resistance(member) / whole if 0 < whole < inf else 0
            found.update(solve(member, volts * share, forks))
        else:
            found.update(solve(member, volts, forks + 1))
    return found


def write(rng: Random, volts: int, network: Network) -> str:
    """The netlist, in order of name and with shuffled nodes, so that it hides the nesting."""
    fresh, links = count(2), [(Part("V1", volts), 1, 0)]

    def connect(network: Network, a: int, b: int) -> None:
        if isinstance(network, Part):
            links.append((network, a, b))
            return
        inner = [next(fresh) for _ in network.members[1:] if network.series]
        spans = cycle(pairwise([a, *inner, b]))
        for member in network.members:
            connect(member, *next(spans))

    connect(network, 1, 0)
    inner = range(2, next(fresh))
    number = [0, 1, *rng.sample(inner, len(inner))]
    links.sort(key=lambda link: ("VRLS".index(link[0].name[0]), int(link[0].name[1:])))
    return "\n".join(f"{part.name} {number[a]} {number[b]} {part.value}" for part, a, b in links)


def read(netlist: str) -> tuple[Part, Network]:
    """The battery, and the network from its positive end to its negative one."""
    links: list = []
    batteries: list = []
    names = set()
    for words in filter(None, map(str.split, netlist.upper().splitlines())):
        line = " ".join(words)
        if not _LINE.fullmatch(line) or words[0] in names or words[1] == words[2]:
            raise InputError(
                f'"netlist" has the line {line!r:.60}. Write a name of its own, two nodes and a '
                'value, like "V1 1 0 12", "R1 1 2 4.7", "L1 2 3 6" or "S1 3 0 open".'
            )
        name, a, b, value = words
        names.add(name)
        (batteries if name[0] == "V" else links).append((a, b, Part(name, value.lower())))
    if len(batteries) != 1 or not 0 < len(links) <= MOST_PARTS:
        raise InputError(
            f'"netlist" needs one battery, like "V1 1 0 12", and 1 to {MOST_PARTS} other parts.'
        )
    [(plus, minus, battery)] = batteries
    while _merge(links, {plus, minus}):
        pass
    if links[1:] or set(links[0][:2]) != {plus, minus}:
        raise InputError(
            '"netlist" has a loose end, or parts that are neither in series nor in parallel. '
            "Check its nodes, or give the row an image."
        )
    return battery, _from(plus, links[0])[2]


def _merge(links: list[tuple], terminals: set[str]) -> bool:
    """Replace two links that are in series or in parallel by one, if there are any.

    A link is two nodes and the network from the first of them to the second.
    """
    ends = [node for link in links for node in link[:2]]
    for first, second in combinations(links, 2):
        common = set(first[:2]) & set(second[:2])
        series = len(common) == 1
        if not common or (series and (common <= terminals or ends.count(*common) > 2)):
            continue
        a, joint, one = _from(first[1] if {first[0]} == common else first[0], first)
        _, b, other = _from(joint if series else a, second)
        members: list = []
        for network in (one, other):
            flat = isinstance(network, Group) and network.series == series
            members += network.members if flat else [network]
        links[links.index(first)] = a, b, Group(series, members)
        links.remove(second)
        return True
    return False


def _from(node: str, link: tuple) -> tuple:
    """The link, turned if need be so that it starts at this node."""
    a, b, network = link
    return link if a == node else (b, a, _reversed(network))


def _reversed(network: Network) -> Network:
    if isinstance(network, Part):
        return network
    members = list(map(_reversed, network.members))
    return Group(network.series, members[::-1] if network.series else members)
