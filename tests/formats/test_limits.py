"""Each limit, from both sides. The large ones are lowered so that the inputs stay small."""

import struct
import zipfile

import numpy as np
import pytest

from nms_core import InputError
from nms_core.formats import NamedFile, load
from nms_core.formats.common import limits
from nms_core.formats.common.photos import photo_size
from tests.formats.examples import RESULTS, YOLO, named, npy, npz, opened, photo, zipped


def table(rows, images=1):
    return "image,x1,y1,x2,y2\n" + "".join(f"{row % images},0,0,9,9\n" for row in range(rows))


def with_mask(segmentation):
    image = {"id": 7, "width": 9, "height": 9}
    return {"images": [image], "annotations": [RESULTS[0] | {"segmentation": segmentation}]}


def padded(text, size):
    return text.ljust(size)


def nested(depth):
    return "[" * depth + "]" * depth


# The limit, the value that it is given here (None: its own), and input of any size n.
CASES = {
    "rows": ("BOXES", 50, lambda n: named("a.csv", table(n, images=5))),
    "json rows": ("BOXES", 50, lambda n: named("a.json", RESULTS[:1] * n)),
    "array rows": ("BOXES", 50, lambda n: named("a.npy", npy(np.full((n, 5), 9)))),
    "rows of all files": ("BOXES", 50, lambda n: [named(f"{i}.csv", table(1)) for i in range(n)]),
    "one image": ("BOXES_PER_IMAGE", 50, lambda n: named("a.csv", table(n))),
    "one yolo file": ("BOXES_PER_IMAGE", 50, lambda n: named("a.txt", "0 .5 .5 .1 .1\n" * n)),
    "one scene": (
        "BOXES_PER_IMAGE",
        50,
        lambda n: named("a.json", {"nms_scene": 1, "candidates": [[0, 0, 9, 9, 1]] * n}),
    ),
    "files": ("FILES", 9, lambda n: [named(f"{i}.txt", YOLO) for i in range(n)]),
    "zipped files": (
        "FILES",
        9,
        lambda n: named("a.zip", zipped({f"{i}.txt": "" for i in range(n)})),
    ),
    "bytes": ("FILE_BYTES", 999, lambda n: named("a.txt", padded(YOLO, n))),
    "unpacked": ("ZIP_BYTES", 999, lambda n: named("a.zip", zipped({"a.txt": padded(YOLO, n)}))),
    "zip ratio": (
        "ZIP_RATIO_FROM_BYTES",
        500_000,
        lambda n: named("a.zip", zipped({"a.txt": padded(YOLO, n)})),
    ),
    "npz": (
        "FILE_BYTES",
        999,
        lambda n: named("a.npz", npz(boxes=np.ones((1, 4)), rest=np.zeros(n - 288, np.uint8))),
    ),
    "xml": ("XML_BYTES", 999, lambda n: named("a.xml", padded("<annotation/>", n))),
    "names": (
        "NAMES_BYTES",
        None,
        lambda n: [named("a.txt", YOLO), named("a.names", padded("cat", n))],
    ),
    "photo": ("PIXELS", 64, lambda n: [named("a.txt", YOLO), named("a.jpg", photo(n, 1))]),
    "dense mask": ("PIXELS", 64, lambda n: named("a.npy", npy(np.ones((1, 1, n), bool)))),
    "rle mask": (
        "PIXELS",
        None,
        lambda n: named("a.json", with_mask({"size": [1, n], "counts": [n]})),
    ),
    "outline": (
        "OUTLINE_PIXELS",
        None,
        lambda n: named("a.json", with_mask([[0, 0, 0, 1, n - 1, 0]])),
    ),
    "runs": (
        "MASK_RUNS",
        50,
        lambda n: named("a.json", with_mask({"size": [1, n], "counts": [1] * n})),
    ),
    "json nesting": (
        "NESTING",
        None,
        lambda n: named("a.json", f'{{"shapes": [], "flags": {nested(n - 1)}}}'),
    ),
    "xml nesting": (
        "NESTING",
        None,
        lambda n: named("a.xml", f"<annotation>{'<a>' * (n - 1)}{'</a>' * (n - 1)}</annotation>"),
    ),
    "yaml nesting": (
        "NESTING",
        None,
        lambda n: [named("a.txt", YOLO), named("a.yaml", f"names: [a]\nx: {nested(n - 1)}")],
    ),
    "columns": ("COLUMNS", None, lambda n: named("a.csv", "x1,y1,x2,y2" + ",z" * (n - 4))),
}


@pytest.mark.parametrize("case", CASES)
def test_both_sides(case, monkeypatch):
    name, lowered, make = CASES[case]
    limit = lowered or getattr(limits, name)
    monkeypatch.setattr(limits, name, limit)
    assert load(make(limit)).dataset is not None
    with pytest.raises(InputError, match=f"{limit:,}"):
        load(make(limit + 1))


@pytest.mark.parametrize("side", [9_000, 60_000])
def test_a_huge_photo_is_refused_from_its_header(side):
    data = bytearray(photo())
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    with pytest.raises(InputError, match="too many pixels"):
        photo_size(NamedFile("a.jpg", bytes(data)))


def test_a_zip_that_understates_a_size_is_not_unpacked_past_it():
    data = bytearray(zipped({"a.txt": padded(YOLO, 10**6)}))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, len(YOLO))
    with pytest.raises(InputError, match="damaged"):
        opened("a.zip", bytes(data))


def test_packing_that_cannot_be_bounded_is_refused():
    with pytest.raises(InputError, match="Deflate"):
        opened("a.zip", zipped({"a.txt": YOLO}, zipfile.ZIP_BZIP2))


def test_an_array_that_overstates_its_shape_is_refused():
    data = npy(np.ones((2, 5))).replace(b"(2, 5), }" + b" " * 10, b"(20000000, 5000), }")
    with pytest.raises(InputError, match="damaged"):
        opened("a.npy", data)
