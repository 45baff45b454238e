"""Every format. The first one that recognises a file reads it."""

from nms_core.formats import (
    arrays,
    coco,
    darknet,
    delimited,
    labelme,
    mot,
    records,
    roboflow,
    scene,
    ultralytics,
    voc,
    yolo,
)
from nms_core.formats.common.source import Format

FORMATS: tuple[Format, ...] = (
    arrays.FORMAT,
    yolo.FORMAT,
    voc.FORMAT,
    scene.FORMAT,
    coco.ANNOTATIONS,
    coco.RESULTS,
    labelme.FORMAT,
    darknet.FORMAT,
    roboflow.FORMAT,
    ultralytics.FORMAT,
    records.FORMAT,
    delimited.WITH_HEADER,
    mot.FORMAT,
    delimited.BARE,
)
