"""The real DOOM, in a child process."""
