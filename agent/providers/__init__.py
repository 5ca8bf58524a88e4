"""Models, credentials and the wire protocols."""
