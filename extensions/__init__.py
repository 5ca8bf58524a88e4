"""Everything bundled, written against the public API alone."""
