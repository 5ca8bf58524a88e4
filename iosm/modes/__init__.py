"""The ways to drive an agent: full screen, print, JSON and RPC."""
