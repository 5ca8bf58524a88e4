from iosm.agent.packages.discovery import discover


def package_resources(places, settings, kind):
    """The enabled resources that installed packages bring."""
    return [found.path for found in discover(places, settings, kind) if found.origin == "package" and found.enabled]
