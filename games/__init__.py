"""DOOM, snake and space invaders as widgets. Each name loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from iosm.games.doom.download import download_freedoom
    from iosm.games.doom.process import Doom, require_engine
    from iosm.games.doom.view import DoomView
    from iosm.games.doom.wad import find_wad
    from iosm.games.errors import GameError
    from iosm.games.invaders.view import InvadersGame
    from iosm.games.snake.view import SnakeGame

__all__ = [
    "Doom",
    "DoomView",
    "GameError",
    "InvadersGame",
    "SnakeGame",
    "download_freedoom",
    "find_wad",
    "require_engine",
]

_MODULES = {
    "Doom": "doom.process",
    "DoomView": "doom.view",
    "GameError": "errors",
    "InvadersGame": "invaders.view",
    "SnakeGame": "snake.view",
    "download_freedoom": "doom.download",
    "find_wad": "doom.wad",
    "require_engine": "doom.process",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
