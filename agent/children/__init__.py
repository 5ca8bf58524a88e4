"""Child agents: other iosm processes that do one task each, in a context of their own."""
