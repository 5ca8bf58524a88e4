"""The one error that games raise."""


class GameError(Exception):
    """Its message is for the player, and says what to do."""
