"""Read a graph or a chess position that a model has written down. Time is linear in the reply."""

from isokit.parsers.transcripts.boards import read_board
from isokit.parsers.transcripts.graphs import read_graphs
from isokit.parsers.transcripts.passages import Transcript

__all__ = ["Transcript", "read_board", "read_graphs"]
