"""DETR, which made most of the samples. It is not a dependency of the app."""

from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import DetrForObjectDetection

from nms_core.model.checks import Floats

DETR = "facebook/detr-resnet-50"
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class View(NamedTuple):
    """One way of showing a photo to DETR."""

    short_side: int = 800
    mirrored: bool = False


@cache
def _detr() -> Any:
    return DetrForObjectDetection.from_pretrained(DETR).eval()


def detr_class(name: str) -> int:
    """The column of a class in DETR's probabilities, which is its COCO category id."""
    return int(_detr().config.label2id[name])


def detr(photo: Image.Image, view: View, layer: Literal["first", "last"]) -> tuple[Floats, Floats]:
    """One decoder layer's 100 boxes, and their probabilities; the last column is "no object".

    DETR's later layers learn to drop duplicates. Its first layer has not done so yet.
    """
    model = _detr()
    scale = view.short_side / min(photo.size)
    shown = photo.resize((round(photo.width * scale), round(photo.height * scale)))
    pixels = np.asarray(ImageOps.mirror(shown) if view.mirrored else shown) / 255
    batch = torch.tensor((pixels - IMAGENET_MEAN) / IMAGENET_SPREAD).float().permute(2, 0, 1)[None]
    with torch.inference_mode():
        states = model.model(batch, output_hidden_states=True)
        queries = states.last_hidden_state[0]
        if layer == "first":  # state 0 is the decoder's input
            queries = model.model.decoder.layernorm(states.decoder_hidden_states[1][0])
        probabilities = model.class_labels_classifier(queries).softmax(-1).double().numpy()
        centres, sizes = np.hsplit(model.bbox_predictor(queries).sigmoid().double().numpy(), 2)
    if view.mirrored:
        centres[:, 0] = 1 - centres[:, 0]
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
    return corners * np.tile(photo.size, 2), probabilities
