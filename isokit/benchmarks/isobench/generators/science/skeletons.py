"""Draw a molecule's skeletal formula from its SMILES."""

import io
import re

import numpy as np
from matplotlib.colors import to_rgb
from PIL import Image
from rdkit import Chem
from rdkit.Chem.Draw.rdMolDraw2D import MolDraw2DCairo
from rdkit.Chem.rdDepictor import Compute2DCoords
from scipy.spatial.distance import cdist

from ...tasks import Row
from ..renderings import Rendering

MOST_ATOMS = 100
# In pixels. The picture grows with the molecule, so that its letters keep their size.
BOND, MARGIN, LEAST_SIDE = 44, 50, 320
# In bond lengths: the distance between unbonded atoms below which their letters may touch.
ROOM = 0.9
# Nitrogen, oxygen, fluorine, sulfur, chlorine and bromine. RDKit's yellow and cyan are too pale.
ELEMENTS = {
    "default": {
        7: "#1f3fcf",
        8: "#d01010",
        9: "#00808a",
        16: "#8a6d00",
        17: "#0a7d20",
        35: "#8a3b12",
    },
    "dark": {7: "#8fb4ff", 8: "#ff8a80", 9: "#66e0e8", 16: "#ffe066", 17: "#7be08a", 35: "#f0a878"},
}


def read(row: Row) -> Chem.Mol:
    """The molecule, with its double bonds as written."""
    smiles = row.text("smiles")
    # After a space RDKit would read the rest as the molecule's name, and draw only a part.
    molecule = re.fullmatch(r"\S{1,2000}", smiles) and Chem.MolFromSmiles(smiles, sanitize=False)
    if (
        not molecule
        or molecule.GetNumAtoms() > MOST_ATOMS
        or Chem.DetectChemistryProblems(molecule)
    ):
        raise row.bad("smiles", f"a molecule of up to {MOST_ATOMS} atoms, such as CC(=O)O")
    Chem.SanitizeMol(molecule, Chem.SANITIZE_ALL ^ Chem.SANITIZE_SETAROMATICITY)
    Chem.AssignStereochemistry(molecule, cleanIt=True)
    return molecule


def lay_out(molecule: Chem.Mol) -> np.ndarray:
    """Its atoms' places, in bond lengths."""
    unbonded, tried = Chem.GetDistanceMatrix(molecule) > 1, []
    # The first layout is the straightest. If it crowds two atoms, try others with bonds flipped.
    for attempt in range(8):
        flips = {"nFlipsPerSample": 3, "nSample": 100, "sampleSeed": attempt} if attempt else {}
        Compute2DCoords(molecule, bondLength=1.5, forceRDKit=True, **flips)
        places = molecule.GetConformer().GetPositions()[:, :2] / 1.5
        room = cdist(places, places).min(1, where=unbonded, initial=ROOM)
        tried.append((places, room))
        if min(room) == ROOM:
            break
    places, room = max(tried, key=lambda layout: min(layout[1]))
    # No flip clears a trifluoromethyl beside a fork, so an end atom that is crowded draws back.
    for end, atom in enumerate(molecule.GetAtoms()):
        if room[end] < ROOM and atom.GetDegree() == 1:
            places[end] += 0.18 * (places[atom.GetNeighbors()[0].GetIdx()] - places[end])
    return places


def draw(task: str, row: Row, rendering: Rendering) -> Image.Image:
    molecule, scale, turn = read(row), rendering.scale, np.radians(rendering.layout * 75)
    cos, sin = np.cos(turn), np.sin(turn)
    places = lay_out(molecule) @ [[cos, sin], [-sin, cos]]
    for atom, place in enumerate(1.5 * places):
        molecule.GetConformer().SetAtomPosition(atom, (*place, 0))
    sides = (np.ptp(places, 0) * BOND + 2 * MARGIN).clip(LEAST_SIDE).round()
    drawer = MolDraw2DCairo(*map(round, sides * scale))
    options = drawer.drawOptions()
    inks = {-1: rendering.ink} | ELEMENTS.get(rendering.palette, {})
    options.setAtomPalette({element: to_rgb(ink) for element, ink in inks.items()})
    options.setBackgroundColour(to_rgb(rendering.paper))
    options.fixedBondLength = BOND * scale / 1.5
    options.fixedFontSize = round(22 * scale)
    options.bondLineWidth = 2 * scale
    options.padding, options.additionalAtomLabelPadding = 0.02, 0.08
    # Without it, a chain that ends in a triple bond or a lone line hides its last carbon.
    options.explicitMethyl = True
    drawer.DrawMolecule(molecule)
    drawer.FinishDrawing()
    # RDKit writes the SMILES into its file. Only the pixels are saved from this image.
    return Image.open(io.BytesIO(drawer.GetDrawingText()))
