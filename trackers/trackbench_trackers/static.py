"""The baseline that does nothing."""

from trackbench import Box, Image


class Static:
    """Never moves: the floor any tracker has to beat."""

    def init(self, image: Image, box: Box) -> None:
        self._box = box

    def update(self, image: Image) -> Box:
        return self._box
