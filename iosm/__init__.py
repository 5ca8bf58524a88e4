"""A full-screen terminal coding agent with a game engine's renderer."""

__version__ = "1.0.0"
