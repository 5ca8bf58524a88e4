"""Games to play while the agent works."""
