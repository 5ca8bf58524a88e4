"""Finds, loads and reloads extensions."""
