"""Judging how much permission a shell command needs, without running it."""
