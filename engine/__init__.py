"""Terminal graphics."""
