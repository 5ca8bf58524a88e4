"""The slow libraries that text needs. Each takes about a frame to load, so they are loaded one to a frame."""

from collections.abc import Callable
from functools import partial

from iosm.engine.text import is_simple, one_line, unicode_tables
from iosm.widgets.highlight import lexer_for
from iosm.widgets.markdown.code import code_rows
from iosm.widgets.markdown.prose import markdown_parser, prose_rows
from iosm.widgets.transcript.pieces import Piece


class JustLoaded(Exception):
    """A library has taken this frame's time, so the layout waits for the next."""


class Libraries:
    def __init__(self) -> None:
        self._loaded: set[str] = set()

    def load_for(self, piece: Piece) -> None:
        """Raise `JustLoaded` after loading one that the piece needs. Return if it needs no more."""
        if "tables" not in self._loaded and not is_simple(one_line(piece.text)):
            self._load("tables", unicode_tables)
        if piece.layout is prose_rows:
            self._load("parser", markdown_parser)
        elif piece.layout is code_rows and piece.arguments[0]:
            language = str(piece.arguments[0])
            self._load(f"lexer {language}", partial(lexer_for, language))

    def _load(self, name: str, load: Callable[[], object]) -> None:
        if name not in self._loaded:
            self._loaded.add(name)
            load()
            raise JustLoaded
