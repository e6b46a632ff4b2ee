"""The baseline that does nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # It also runs under --python, where trackbench is not installed.
    from trackbench import Box, Image


class Static:
    """Never moves: the floor any tracker has to beat."""

    def init(self, image: Image, box: Box) -> None:
        self._box = box

    def update(self, image: Image) -> Box:
        return self._box
