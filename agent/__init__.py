"""The whole product minus a screen."""
