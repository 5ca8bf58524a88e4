"""Frames in, the fewest bytes that turn one into the next out."""
