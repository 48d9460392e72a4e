"""What the chess generators build on: playing, steering and searching games."""
