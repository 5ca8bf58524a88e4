"""RPC mode: commands in and events out, as JSON lines."""
