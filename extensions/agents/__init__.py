"""Agents that steer themselves and each other."""
