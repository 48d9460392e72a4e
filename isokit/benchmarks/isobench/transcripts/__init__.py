"""Read a graph or a chess position that a model has written down. Time is linear in the reply."""
