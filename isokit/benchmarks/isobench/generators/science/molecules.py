"""Questions about one molecule, which is shown as a skeletal formula or as SMILES.

Wrong options that are derived from the right one leave it in the middle, or the most typical. So
each option here is the answer for one of four molecules made alike, and the label picks which of
them is shown. Molecules have valid valences and no stereochemistry, and need not be stable.
"""

import re
from collections.abc import Callable
from functools import partial
from random import Random

from rdkit.Chem import Mol, MolFromSmarts, MolFromSmiles
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from .smiles import random_smiles

# By level: the fewest and most atoms other than hydrogen.
SIZES = {1: (8, 13), 2: (14, 19), 3: (20, 26), 4: (27, 34), 5: (35, 44)}


def _molecule(smiles: str) -> Mol:
    """With its bonds as written: which rings are aromatic is a matter of RDKit's version."""
    molecule = MolFromSmiles(smiles, sanitize=False)
    molecule.UpdatePropertyCache()
    return molecule


def _count(smarts: str, molecule: Mol) -> int:
    return len(molecule.GetSubstructMatches(MolFromSmarts(smarts)))


QUESTIONS: dict[str, Callable] = {
    "How many rings does the molecule have? Two fused rings count as two.": (
        lambda molecule: molecule.GetNumBonds() - molecule.GetNumAtoms() + 1
    ),
    "How many carbon atoms does the molecule have?": partial(_count, "C"),
    "How many nitrogen atoms does the molecule have?": partial(_count, "N"),
    "How many oxygen atoms does the molecule have?": partial(_count, "O"),
    "How many hydrogen atoms does the molecule have, counting those that are only implied?": (
        lambda molecule: sum(atom.GetTotalNumHs() for atom in molecule.GetAtoms())
    ),
    "How many double bonds does the molecule have, counting those in aromatic rings?": (
        partial(_count, "*=*")
    ),
    "What is the molecular formula of the molecule?": CalcMolFormula,
}
GROUP_QUESTION = "Which of these functional groups does the molecule contain?"
# For each group: a pattern that surely is one, and a pattern for all that might be taken for one.
GROUPS = {
    "alcohol": ("[OH][CX4]", "[OH]"),
    "aldehyde": ("O=[CH][#6]", "O=[CH]"),
    "amide": ("O=C[NX3]", "O=C[#7]"),
    "amine": ("[NX3;!$(N[!#6]);!$(N[CX3])]", "[#7;!X1]"),
    "carboxylic acid": ("O=C[OH]", "O=C[OH]"),
    "ester": ("[#6]C(=O)O[#6]", "O=CO[#6]"),
    "ether": ("[OX2]([CX4])[CX4]", "[#6]~[#8]~[#6]"),
    "ketone": ("[#6]C(=O)[#6]", "[#6]C(=O)[#6]"),
    "nitrile": ("C#N", "C#N"),
    "thiol": ("[SH]", "[#16]"),
}
# The first of each pair holds something like the second, so they are never offered together.
NESTED = {"carboxylic acid", "alcohol"}, {"ester", "ether"}, {"amide", "amine"}


def make(rng: Random, label: int, level: int) -> dict:
    """A question whose right option is at position `label`."""
    question = rng.choice([*QUESTIONS, GROUP_QUESTION])
    if question == GROUP_QUESTION:
        options = list(GROUPS)
        while any(pair <= set(options) for pair in NESTED):
            options = rng.sample(list(GROUPS), 4)
        smiles = _with_only(rng, level, options[label], options)
    else:
        siblings = _siblings(rng, level, QUESTIONS[question])
        options = rng.sample(list(siblings), 4)
        smiles = siblings[options[label]]
    description = f"The molecule's SMILES is {smiles}"
    return {
        "question": question,
        "choices": str(options),
        "description": description,
        "smiles": smiles,
    }


def _siblings(rng: Random, level: int, answer: Callable) -> dict[str, str]:
    """Four answers, each with a molecule.

    The molecules are of one size and the answers alike, so that a glance cannot choose: counts
    lie within a run of six, and formulas have the same elements.
    """
    while True:
        atoms, offset = rng.randint(*SIZES[level]), rng.randrange(6)
        alike: dict = {}
        for _ in range(60):
            smiles = random_smiles(rng, atoms)
            value = answer(_molecule(smiles))
            sort = (value + offset) // 6 if isinstance(value, int) else re.sub(r"\d", "", value)
            found = alike.setdefault(sort, {})
            found.setdefault(str(value), smiles)
            if len(found) == 4:
                return found


def _with_only(rng: Random, level: int, group: str, options: list[str]) -> str:
    """A molecule that has the group, and nothing like any of the other options."""
    while True:
        smiles = random_smiles(rng, rng.randint(*SIZES[level]))
        molecule = _molecule(smiles)
        others = (_count(GROUPS[other][1], molecule) for other in options if other != group)
        if _count(GROUPS[group][0], molecule) and not any(others):
            return smiles
