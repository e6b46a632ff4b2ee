"""Template matching: a whole tracker, which imports nothing from trackbench."""

import cv2


class Template:
    """Looks for the first frame's patch within `radius` target sizes of its last position."""

    deterministic = True

    def __init__(self, radius=1.0):
        self.radius = radius

    def init(self, image, box):
        x, y, self.width, self.height = box
        self.centre = (x + self.width / 2, y + self.height / 2)
        self.patch = self._around_centre(image, 1)

    def update(self, image):
        window = self._around_centre(image, 1 + 2 * self.radius)
        scores = cv2.matchTemplate(window, self.patch, cv2.TM_CCOEFF_NORMED)
        _, best, _, (column, row) = cv2.minMaxLoc(scores)
        if best <= 0:
            return None  # No answer: the previous box stands.
        rows, columns = scores.shape
        self.centre = (
            self.centre[0] + column - (columns - 1) / 2,
            self.centre[1] + row - (rows - 1) / 2,
        )
        x, y = self.centre[0] - self.width / 2, self.centre[1] - self.height / 2
        return x, y, self.width, self.height

    def _around_centre(self, image, scale):
        size = (max(round(self.width * scale), 1), max(round(self.height * scale), 1))
        return cv2.getRectSubPix(image, size, self.centre)
