"""Working with git."""
