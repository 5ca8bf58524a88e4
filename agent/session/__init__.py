"""The append-only conversation tree and its file."""
