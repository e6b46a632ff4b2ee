"""Find the mask of the object in a first box or polygon."""

import numpy as np

from trackbench import Image
from trackbench_trackers.sam2.network import Network
from trackbench_trackers.sam2.regions import (
    Pixels,
    Prompt,
    centre_and_size,
    edges_of,
    frame_size,
    overlap,
)
from trackbench_trackers.sam2.views import View

ZOOMS = (3.5, 2.3, 1.5)  # The sides of the views, in longer sides of the box.
FIT_POWER = 4  # A view's vote is the overlap of its mask's box with the given one, to this power.
LEAST_FILL = 0.1


def first_mask(network: Network, image: Image, prompt: Prompt) -> Pixels:
    """Segment a prompt's object in views from far and near, and return what most of them agree on.

    From near, SAM 2 draws finer outlines, but may take a head's hair for the object. The mask lies
    within the prompt. If it would fill hardly any of it, the prompt's own pixels are returned.
    """
    frame, size_px = frame_size(image), network.size_px
    centre, size = centre_and_size(prompt.edges)
    votes = np.zeros(image.shape[:2], dtype=np.float32)
    for zoom in ZOOMS:
        view = View.around(centre, zoom * size.max(), frame)
        features = network.encode(view.cut(image, size_px))
        proposals = network.segment_box(features, view.within(prompt.edges, size_px))
        mask = view.paste(proposals.logits[0], frame)
        vote = overlap(edges_of(mask), prompt.edges) ** FIT_POWER
        votes += np.where(mask, np.float32(vote), np.float32(-vote))
    mask = (votes > 0) & prompt.pixels
    return mask if mask.sum() > LEAST_FILL * prompt.pixels.sum() else prompt.pixels
