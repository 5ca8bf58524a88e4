"""Guards, permissions and checkpoints."""
