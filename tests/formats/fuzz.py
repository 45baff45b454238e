"""Damage the example files at random. A reader may refuse them, but only with an InputError.

A longer search, under a memory cap: python -m tests.formats.fuzz SECONDS [FIRST_SEED]
"""

import itertools
import json
import random
import re
import sys
import time
import traceback
import warnings
from pathlib import Path
from unittest import mock

import numpy as np

from nms_core import InputError
from nms_core.data.scenes import reading_scene
from nms_core.formats import NamedFile, load, to_coco, to_csv
from nms_core.formats.common import rows
from nms_core.formats.common.per_image import one_score_a_row
from nms_core.formats.registry import WRITERS
from nms_core.formats.scene import from_bytes, to_bytes
from tests.formats import examples
from tests.formats.examples import named, npy, npz, zipped

_HEAD = np.random.default_rng(0).random((1, 84, 8)).astype(np.float32)
SEEDS = [
    *(named("a.txt", example[0]) for example in examples.EXAMPLES.values()),
    named("a.json", Path(__file__).with_name("scene_version_1.json").read_bytes()),
    named("a.json", [{"image_id": 1, "segmentation": {"size": [9, 9], "counts": "d0460m0"}}]),
    named("a.json", [{"image_id": 1, "score": 1, "segmentation": [[1, 1, 5, 1, 5, 5]]}]),
    named("a.txt", "a.jpg,10,20,60,80,0.9,cat\nb.jpg,100,10,150.5,50,0.25,dog\n"),
    named("a.txt", "[[10, 20, 60, 80, 0.9], [100, 10, 150.5, 50, 0.25]]"),
    named("a.txt", "book 10 20 60 80\ntv 5 5 50 50 difficult\n"),
    named("a.txt", "0 .3 .5 .5 .3 .7 .5 .5 .7 .9 1\n"),
    named("data.yaml", "nc: 2\nnames:\n  0: cat\n  1: dog\n"),
    named("a.names", "cat\ndog\n"),
    named("a.jpg", examples.photo(16, 8, orientation=6)),
    named("a.png", examples.photo(16, 8, orientation=6, format="PNG")),
    named("a.npy", npy(_HEAD)),
    named("a.npy", npy(np.eye(4, dtype=bool)[None])),
    named("a.zip", zipped({"x/a.txt": examples.YOLO, "classes.txt": "cat\ndog"})),
]
_OPTIONS = [{}, {}, {"box_format": "xywh"}, {"image_size": (200, 100)}, {"kind": "truth"}]
_OPTIONS += [{"columns": "class,x1,y1,x2,y2,..."}, {"columns": "score=2"}, {"sources": "files"}]
_VALUES = [None, True, "", "x", "NaN", "1e999", -1, 0, 1, 0.5, 1e308, -1e308, 10**9, 10**30, [], {}]
_VALUES += [[[]], [0], [0, 0], [[0, 0]], [1, [2]], "\0", "\ud800", "../x.jpg"]
_WORDS = [json.dumps(value).encode() for value in _VALUES]
_WORDS += [bytes([mark]) for mark in b"\n\r\t ,;|\"'#[]{}<>&*\0\xff"] + [
    b"",
    b"nan",
    b"inf",
    b"9" * 5000,
]
_TOKEN = re.compile(rb"[\w.+-]+|.", re.DOTALL)


def _damage_text(data, chance):
    tokens = _TOKEN.findall(data) or [b""]
    at, length = chance.randrange(len(tokens)), chance.choice([0, 1, 1, 1, 2, 9, 999])
    other = chance.randrange(len(tokens))
    new = [
        [chance.choice(_WORDS)],
        tokens[other : other + chance.choice([1, 9])],
        [chance.randbytes(1)],
    ]
    tokens[at : at + length] = chance.choice(new)
    return b"".join(tokens)


def _damage_value(value, chance):
    if not isinstance(value, dict | list) or not value or chance.random() < 0.1:
        return chance.choice(_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value = value.copy()
    if chance.random() < 0.15:
        del value[key]
    else:
        value[key] = _damage_value(value[key], chance)
    return value


def _any_array(chance):
    shape = [chance.choice([0, 1, 1, 2, 2, 4, 5, 6, 7, 21]) for _ in range(chance.randrange(5))]
    pool = chance.choice([[0, 1], [0.1, 0.9], [-3, 0.5, 900], [0.5, np.nan, np.inf, 1e300]])
    values = np.random.default_rng(chance.getrandbits(32)).choice(pool, shape)
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(chance.choice(["f2", "f4", ">f8", "i8", "u1", "?", "U3"]))


def _damaged(chance):
    roll = chance.random()
    if roll < 0.07:
        return NamedFile("a.npy", npy(_any_array(chance)))
    if roll < 0.14:
        keys = chance.sample(
            ["boxes", "scores", "labels", "masks", "image_ids", "objectness", "x"], 2
        )
        arrays = {"boxes": examples.BOXES} if chance.random() < 0.5 else {}
        return NamedFile("a.npz", npz(**arrays | {key: _any_array(chance) for key in keys}))
    seed = chance.choice(SEEDS)
    data = seed.data
    if data.startswith((b"{\n", b"[\n", b"[[")) and chance.random() < 0.7:
        data = json.dumps(_damage_value(json.loads(data), chance)).encode()
    else:
        for _ in range(chance.choice([1, 1, 2, 5])):
            data = _damage_text(data, chance)
    return NamedFile(seed.name, data)


def _as_csv(files, options):
    try:
        return to_csv(load(files, **options).dataset)
    except InputError:
        return None


def attempt(seed):
    """Whether the damaged input was accepted. What is accepted must also be writable."""
    chance = random.Random(seed)
    files = [_damaged(chance), *chance.sample(SEEDS, chance.choice([0, 0, 1]))]
    options = chance.choice(_OPTIONS)
    with warnings.catch_warnings(action="error"):
        if files[0].name == "a.txt":
            with mock.patch.object(rows, "_LARGE_BYTES", 0):
                quickly = _as_csv(files, options)
            assert quickly == _as_csv(files, options), "large tables are read differently"
        try:
            loaded = load(files, **options)
            for dataset in filter(None, (loaded.candidates, loaded.truth)):
                to_csv(dataset), to_coco(dataset)
                chance.choice([*WRITERS.values()]).write(one_score_a_row(dataset))
                for image in dataset.images:
                    loaded.photos.upright(image, 8)
        except InputError as error:
            str(error).encode()
            for reading in getattr(error, "readings", ()):
                reading_scene(reading, error.photos)
            return False
        if loaded.scene:
            from_bytes(to_bytes(loaded.scene))
    return True


def main(seconds, first_seed=0):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9, 3 * 10**9))
    end, faults, accepted = time.monotonic() + seconds, set(), 0
    for seed in itertools.count(first_seed):
        start = time.process_time()
        try:
            accepted += attempt(seed)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if "nms_core" in frame.filename] or frames
            fault = f"{type(error).__name__} at {Path(own[-1].filename).name}:{own[-1].lineno}"
            if fault not in faults:
                print(f"seed {seed}: {fault}: {str(error)[:100]}")
            faults.add(fault)
        if time.process_time() - start > 2:
            print(f"seed {seed} is slow")
        if time.monotonic() > end:
            print(f"{seed + 1 - first_seed:,} inputs, {accepted:,} accepted, {len(faults)} faults")
            return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
