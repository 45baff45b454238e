"""The same two boxes, on a 200 × 100 photo, in every format."""

import io
import json
import zipfile

import numpy as np
from PIL import Image

from nms_core.formats import NamedFile, load

BOXES = [[10, 20, 60, 80], [100, 10, 150.5, 50]]
SCORES = [0.9, 0.25]


def named(name, content):
    if isinstance(content, dict | list):
        content = json.dumps(content, indent=1)
    return NamedFile(name, content.encode() if isinstance(content, str) else content)


def opened(name, content, **options):
    return load(named(name, content), **options).dataset


def class_names(dataset):
    return [dataset.items.class_name(label) for label in dataset.items.labels]


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def npz(**arrays):
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    return stream.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), named(name, content).data, method)
    return stream.getvalue()


def photo(width=200, height=100, orientation=1, format="JPEG"):
    """Red in its stored top left quarter."""
    image, stream, exif = Image.new("RGB", (width, height)), io.BytesIO(), Image.Exif()
    image.paste("red", (0, 0, width // 2, height // 2))
    exif[0x0112] = orientation
    image.save(stream, format, exif=exif)
    return stream.getvalue()


def _voc_object(name, box):
    sides = "".join(
        f"<{tag}>{value}</{tag}>\n"
        for tag, value in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    )
    hand = "<part><name>paw</name><bndbox><xmin>1</xmin></bndbox></part>"
    return f"<object>{hand}<name>{name}</name>\n<bndbox>\n{sides}</bndbox></object>\n"


_XYWH = [[10, 20, 50, 60], [100, 10, 50.5, 40]]
_CENTRES = [[35, 50, 50, 60], [125.25, 30, 50.5, 40]]
_FRACTIONS = [[0.175, 0.5, 0.25, 0.6], [0.62625, 0.3, 0.2525, 0.4]]
_ROWS = list(zip((0, 1), ("cat", "dog"), SCORES, strict=True))


def _keyed(keys, values):
    return dict(zip(keys.split(), values, strict=True))


CSV = "image,label,score,x1,y1,x2,y2\na.jpg,cat,0.9,10,20,60,80\na.jpg,dog,0.25,100,10,150.5,50\n"
YOLO = "0 0.175 0.5 0.25 0.6\n1 0.62625 0.3 0.2525 0.4\n"
VOC = (
    "<annotation><filename>a.jpg</filename><size><width>200</width><height>100</height></size>\n"
    f"{_voc_object('cat', BOXES[0])}{_voc_object('dog', BOXES[1])}</annotation>"
)
RESULTS = [{"image_id": 7, "category_id": n, "bbox": _XYWH[n], "score": s} for n, _, s in _ROWS]
ANNOTATIONS = {
    "images": [{"id": 7, "file_name": "a.jpg", "width": 200, "height": 100}],
    "annotations": [
        {"image_id": 7, "category_id": 0, "bbox": _XYWH[0], "iscrowd": 0}
        | {"segmentation": [[10, 20, 60, 20, 60, 80]]},
        {"image_id": 7, "category_id": 1, "bbox": _XYWH[1], "iscrowd": 1}
        | {"segmentation": {"size": [100, 200], "counts": [10010, 40, 9950]}},
    ],
    "categories": [{"id": 0, "name": "cat"}, {"id": 1, "name": "dog"}],
}
LABELME = {
    "shapes": [
        {"label": "cat", "points": [[60, 80], [10, 20]], "shape_type": "rectangle"},
        {"label": "dog", "points": [[100, 10], [150.5, 30], [110, 50]], "shape_type": "polygon"},
        {"label": "nose", "points": [[5, 5]], "shape_type": "point"},
    ],
    "imagePath": "..\\photos\\a.jpg",
    "imageWidth": 200,
    "imageHeight": 100,
}
_ULTRALYTICS = [
    {"name": name, "class": n, "confidence": score, "box": _keyed("x1 y1 x2 y2", BOXES[n])}
    for n, name, score in _ROWS
]
_DARKNET = [
    {"class_id": n, "name": name, "confidence": score}
    | {"relative_coordinates": _keyed("center_x center_y width height", _FRACTIONS[n])}
    for n, name, score in _ROWS
]
_ROBOFLOW = [
    _keyed("x y width height confidence class class_id", [*_CENTRES[n], score, name, n])
    for n, name, score in _ROWS
]
_RECORDS = [
    _keyed("xmin ymin xmax ymax confidence class name", [*BOXES[n], score, n, name])
    for n, name, score in _ROWS
]
_PIPELINE = [
    {"score": score, "label": name, "box": _keyed("xmin ymin xmax ymax", BOXES[n])}
    for n, name, score in _ROWS
]
_SIZE = {"original_width": 200, "original_height": 100}
REGIONS = [
    _SIZE | {"value": _keyed("x y width height rectanglelabels", [*box, [name]])}
    for box, name in (([5, 20, 25, 60], "cat"), ([50, 10, 25.25, 40], "dog"))
]
_WORDS, _NUMBERS = ["cat", "dog"], ["0", "1"]

# By case: the content, the format's title, whether it has scores, and the classes.
EXAMPLES = {
    "csv": (CSV, "CSV or TSV", True, _WORDS),
    "pandas": (
        ",xmin,ymin,xmax,ymax,confidence,class,name\n"
        "0,10,20,60,80,0.9,0,cat\n1,100,10,150.5,50,0.25,1,dog\n",
        "CSV or TSV",
        True,
        _WORDS,
    ),
    "printed frame": (
        "    xmin ymin   xmax  ymax  confidence  class name\n"
        "0   10.0   20   60.0    80        0.90      0  cat\n"
        "1  100.0   10  150.5    50        0.25      1  dog\n",
        "CSV or TSV",
        True,
        _WORDS,
    ),
    "tensorflow": (
        "filename,width,height,class,xmin,ymin,xmax,ymax\n"
        "a.jpg,200,100,cat,10,20,60,80\na.jpg,200,100,dog,100,10,150.5,50\n",
        "CSV or TSV",
        False,
        _WORDS,
    ),
    "open images": (
        "ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf\n"
        "a,cat,1,0.05,0.3,0.2,0.8,0\na,dog,1,0.5,0.7525,0.1,0.5,1\n",
        "CSV or TSV",
        False,
        _WORDS,
    ),
    "left top": (
        "Left\tTop\tWidth\tHeight\tConf\tClass\n10\t20\t50\t60\t90%\t0\n100\t10\t50.5\t40\t25%\t1\n",
        "CSV or TSV",
        True,
        _NUMBERS,
    ),
    "from zero": (
        "x0;y0;x1;y1;cls\n10;20;60;80;0.0\n100;10;150,5;50;1.0\n",
        "CSV or TSV",
        False,
        _NUMBERS,
    ),
    "coco as csv": (
        'image_id,category_id,bbox,score\n7,0,"[10, 20, 50, 60]",0.9\n'
        '7,1,"[100, 10, 50.5, 40]",0.25\n',
        "CSV or TSV",
        True,
        _NUMBERS,
    ),
    "markdown": (
        "| x1 | y1 | x2 | y2 | name |\n|---|---|---|---|---|\n"
        "| 10 | 20 | 60 | 80 | cat |\n| 100 | 10 | 150.5 | 50 | dog |\n",
        "CSV or TSV",
        False,
        _WORDS,
    ),
    "results": (RESULTS, "COCO results", True, _NUMBERS),
    "annotations": (ANNOTATIONS, "COCO annotations", False, _WORDS),
    "yolo": (YOLO, "YOLO text", False, _NUMBERS),
    "yolo confidence": (
        "0 0.175 0.5 0.25 0.6 0.9 \r\n\r\n1\t0,62625 0,3 0,2525 0,4 2.5e-01",
        "YOLO text",
        True,
        _NUMBERS,
    ),
    "yolo outlines": (
        "0 0.05 0.2 0.3 0.2 0.3 0.8\n1 0.5 0.1 0.7525 0.1 0.7525 0.5 0.6 0.4\n",
        "YOLO text",
        False,
        _NUMBERS,
    ),
    "yolo keypoints": (
        "0 0.175 0.5 0.25 0.6 0.1 0.3 2 0 0 0\n1 0.62625 0.3 0.2525 0.4 0.6 0.2 1 0.7 0.3 2\n",
        "YOLO text",
        False,
        _NUMBERS,
    ),
    "voc": (VOC, "Pascal VOC XML", False, _WORDS),
    "labelme": (LABELME, "LabelMe", False, _WORDS),
    "mot det": (
        "1,-1,10,20,50,60,0.9,-1,-1,-1\n2,-1,100,10,50.5,40,0.25,-1,-1,-1\n",
        "MOTChallenge",
        True,
        ["1", "1"],
    ),
    "mot gt": (
        "1,4,10,20,50,60,1,1,0.5\n2,4,100,10,50.5,40,0,7,1\n",
        "MOTChallenge",
        False,
        ["1", "1"],
    ),
    "darknet": (
        [{"frame_id": 1, "filename": "data/a.jpg", "objects": _DARKNET}],
        "Darknet JSON",
        True,
        _WORDS,
    ),
    "ultralytics": (_ULTRALYTICS, "Ultralytics JSON", True, _WORDS),
    "ultralytics lists": ([[row] for row in _ULTRALYTICS], "Ultralytics JSON", True, _WORDS),
    "ultralytics reply": (
        {"images": [{"shape": [100, 200], "results": _ULTRALYTICS}]},
        "Ultralytics JSON",
        True,
        _WORDS,
    ),
    "roboflow": (
        {"image": {"width": "200", "height": "100"}, "predictions": _ROBOFLOW},
        "Roboflow JSON",
        True,
        _WORDS,
    ),
    "records": (_RECORDS, "JSON records", True, _WORDS),
    "hugging face": (_PIPELINE, "JSON records", True, _WORDS),
    "hugging face batch": ([[row] for row in _PIPELINE], "JSON records", True, _WORDS),
    "hugging face printed": (repr(_PIPELINE), "JSON records", True, _WORDS),
    "json lines": ("\n".join(map(json.dumps, _RECORDS)), "JSON records", True, _WORDS),
    "dota": (
        "imagesource:GoogleEarth\ngsd:0.1\n10 20 60 20 60 80 10 80 cat 0\n"
        "100 30 120 10 150.5 30 120 50 dog 1\n",
        "DOTA",
        False,
        _WORDS,
    ),
    "kitti": (
        "cat -1 -1 -10 10 20 60 80 -1 -1 -1 -1000 -1000 -1000 -10 0.9\n"
        "dog 0.00 0 1.5 100 10 150.5 50 1.5 1.6 3.9 1.0 1.5 20.0 1.55 0.25\n",
        "KITTI",
        True,
        _WORDS,
    ),
    "crowdhuman": (
        "\n".join(
            json.dumps({"ID": f"a,{n}", "gtboxes": [{"tag": name, "fbox": _XYWH[n]}]})
            for n, name, _ in _ROWS
        ),
        "CrowdHuman",
        False,
        _WORDS,
    ),
    "cvat": (
        '<annotations><version>1.1</version><image id="0" name="a.jpg" width="200" height="100">\n'
        '<box label="cat" xtl="10" ytl="20" xbr="60" ybr="80"/><tag label="day"/>\n'
        '<polygon label="dog" points="100,10;150.5,30;110,50"/></image></annotations>',
        "CVAT XML",
        False,
        _WORDS,
    ),
    "cvat video": (
        '<annotations><meta/><track id="0" label="cat">\n'
        '<box frame="0" outside="0" xtl="10" ytl="20" xbr="60" ybr="80"/>\n'
        '<box frame="1" outside="1" xtl="10" ytl="20" xbr="60" ybr="80"/></track>\n'
        '<track id="1" label="dog"><box frame="1" xtl="100" ytl="10" xbr="150.5" ybr="50"/>\n'
        "</track></annotations>",
        "CVAT XML",
        False,
        _WORDS,
    ),
    "label studio": (
        [{"data": {"image": "a.jpg"}, "annotations": [{"result": REGIONS}]}],
        "Label Studio",
        False,
        _WORDS,
    ),
    "label studio minimal": (
        [{"image": "a.jpg", "label": [region["value"] | _SIZE for region in REGIONS]}],
        "Label Studio",
        False,
        _WORDS,
    ),
    "scene": (
        {"nms_scene": 1, "candidates": [[*BOXES[n], score, name] for n, name, score in _ROWS]},
        "Scene file",
        True,
        _WORDS,
    ),
    "n by 5": (npy(np.column_stack([BOXES, SCORES])), "NumPy arrays", True, ["0", "0"]),
    "n by 6": (npy(np.column_stack([BOXES, SCORES, [0, 1]])), "NumPy arrays", True, _NUMBERS),
    "npz": (npz(boxes=BOXES, scores=SCORES, labels=_WORDS), "NumPy arrays", True, _WORDS),
}
