"""Pick a small, repeatable part of a data set, so that checks cost the same at any size."""

import numpy as np

from nms_core.model import Dataset, Detections
from nms_core.model.checks import Ints


def spread(images: Ints, most: int) -> list[int]:
    """At most `most` of the images, evenly spaced."""
    return images[:: max(1, -(-len(images) // most))].tolist()


def best_rows(candidates: Dataset[Detections], image: int, most: int) -> Ints:
    """The rows of the image's best candidates, by falling score."""
    start, end = candidates.offsets[image : image + 2]
    scores = candidates.items.scores[start:end]
    losses = -(scores if scores.ndim == 1 else scores.max(axis=1))
    rows = np.argpartition(losses, most)[:most] if len(losses) > most else np.arange(len(losses))
    return start + rows[np.lexsort((rows, losses[rows]))]
