"""Random organic molecules, written as SMILES without RDKit, whose spelling varies by version.

Pieces are joined carbon to carbon, so the result is valid and has no O–O or N–Cl bond. Rings are
in Kekulé form and never bridged, so that every view shows the same double bonds and rings.
"""

import re
from random import Random

# A * is a place for the next piece, or for a hydrogen. On rings no two are neighbours, which
# leaves the drawing room.
RINGS = (
    "C1CC1*",
    "C1CC(*)C1",
    "C1CC(*)CC1",
    "C1CCC(*)CC1",
    "C1CC(*)CC(*)C1",
    "C1C=CC(*)C1",
    "C1=CCC(*)CC1",
    "C1=CC=C(*)C=C1",
    "C1=CC(*)=CC(*)=C1",
    "C1=NC=C(*)C=C1",
    "C1=NC=C(*)C=N1",
    "C1=CC=C(*)O1",
    "C1=CC=C(*)S1",
    "C1=NC(*)=CN1",
    "C1CC(*)CO1",
    "C1CC(*)CN1",
    "C1COC(*)OC1",
    "C1CC(*)CC(=O)C1",
    "C1CC2CC(*)CC2C1",
    "C1CCC2CC(*)CCC2C1",
    "C1=CC=C2C=C(*)C=CC2=C1",
    "C1=CC2=CC=C(*)C=C2N1",
)
CHAINS = (
    *("C*", "CC*", "CC(*)C*", "C(C)C*", "CC(*)CC*", "C=C*", "CC(C)=C*", "CC#CC*"),
    *("COC*", "CNC*", "CN(C)C*", "CSC*", "C(=O)C*", "C(=O)OC*", "C(=O)NC*"),
    *("C(O)C*", "C(N)C*", "C(F)C*", "C(Cl)C*"),
)
ENDS = ("C", "CO", "CN", "CS", "CF", "CCl", "CBr", "C=O", "C#N", "C(=O)O", "C(N)=O", "C(F)(F)F")
_ATOMS = {piece: len(re.findall("[A-Z]", piece)) for piece in (*RINGS, *CHAINS, *ENDS)}


def random_smiles(rng: Random, atoms: int) -> str:
    """A molecule with exactly that many atoms other than hydrogen."""
    return "C" + _renumber(_grow(rng, atoms - 1, rng.uniform(0.1, 0.7)).replace("()", ""))


def _grow(rng: Random, atoms: int, ringed: float, depth: int = 0) -> str:
    """`ringed` is the chance that a piece is a ring. Ring numbers come as <depth.number>."""
    if atoms == 0:
        return ""
    ends = [end for end in ENDS if _ATOMS[end] == atoms]
    if ends and rng.random() < 0.7:
        return rng.choice(ends)
    rings = [ring for ring in RINGS if _ATOMS[ring] <= atoms]
    chains = [chain for chain in CHAINS if _ATOMS[chain] <= atoms]
    piece = rng.choice(rings if rings and rng.random() < ringed else chains)
    left = atoms - _ATOMS[piece]
    share = rng.randint(0, left)
    shares = [left] if piece.count("*") == 1 else [share, left - share]
    piece = re.sub(r"\d", rf"<{depth}.\g<0>>", piece)
    return re.sub(r"\*", lambda _: _grow(rng, shares.pop(), ringed, depth + 1), piece)


def _renumber(smiles: str) -> str:
    """Give each ring the lowest number that is free, as toolkits do."""
    unclosed: dict[str, int] = {}

    def number(ring: re.Match) -> str:
        free = unclosed.pop(ring[0], None)
        if free is None:
            free = unclosed[ring[0]] = min(set(range(1, 100)) - set(unclosed.values()))
        return str(free) if free < 10 else f"%{free}"

    return re.sub("<.*?>", number, smiles)
