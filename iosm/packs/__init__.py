"""Keeps what an import finds and compiles from one start to the next, as `.pyc` files do for single modules."""
