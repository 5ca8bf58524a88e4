"""How long ago something was, in a few characters."""

import time

UNITS = (("y", 365 * 86_400), ("mo", 30 * 86_400), ("d", 86_400), ("h", 3600), ("m", 60))


def age(unix_seconds: float) -> str:
    passed = time.time() - unix_seconds
    return next((f"{int(passed // size)}{unit} ago" for unit, size in UNITS if passed >= size), "just now")
