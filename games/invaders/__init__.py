"""Space invaders."""
