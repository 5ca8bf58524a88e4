"""A widget for tests of the engine."""

from iosm.engine import Key, Widget


class Canvas(Widget):
    """Paints with a function, or fills itself with a character, and records what happens to it."""

    def __init__(self, draw=" ", rows=1):
        self.draw, self.rows = draw, rows
        self.events, self.paintings = [], 0

    @property
    def keys(self):
        return [event.id for event in self.events if isinstance(event, Key)]

    def height(self, width):
        return self.rows

    def paint(self, surface, frame):
        self.paintings += 1
        if isinstance(self.draw, str):
            surface.fill(character=self.draw)
        else:
            self.draw(surface, frame)

    def handle(self, event):
        self.events.append(event)
