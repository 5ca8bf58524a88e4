"""Large pastes, each held in the document as one character."""

from iosm.widgets.editor.document import FOLD

MAX_LINES, MAX_CHARACTERS = 10, 1000
FIRST, CAPACITY = 0xD800, 1024


def plain(text: str) -> str:
    """Text from outside, with LF line ends and nothing that could be taken for a fold."""
    return FOLD.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


class Folds:
    """They are kept for good, because undo and the kill ring can bring any of them back."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        self._texts: dict[str, str] = {}

    def fold(self, text: str) -> str:
        """The character that stands for `text`, or the text itself if it is small."""
        lines = text.count("\n") + (not text.endswith("\n"))
        if (lines <= MAX_LINES and len(text) <= MAX_CHARACTERS) or len(self._texts) == CAPACITY:
            return text
        mark = chr(FIRST + len(self._texts))
        size = f"{lines:,} lines" if lines > MAX_LINES else f"{len(text):,} characters"
        self._texts[mark], self.labels[mark] = text, f"[pasted {size}]"
        return mark

    def expand(self, text: str) -> str:
        return FOLD.sub(lambda mark: self._texts[mark[0]], text) if self._texts else text
