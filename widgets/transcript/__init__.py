"""The conversation on screen, at the cost of one viewport."""
