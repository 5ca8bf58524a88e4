"""Every operation, defined once for commands, keys, RPC and the agent."""
