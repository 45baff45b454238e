"""Every format. The first one that recognises a file reads it."""

from nms_core.formats import (
    arrays,
    coco,
    crowdhuman,
    cvat,
    darknet,
    delimited,
    dota,
    kitti,
    label_studio,
    labelme,
    mot,
    png_masks,
    records,
    roboflow,
    scene,
    ultralytics,
    voc,
    yolo,
)
from nms_core.formats.common.source import Format, Writer

FORMATS: tuple[Format, ...] = (
    arrays.FORMAT,
    png_masks.FORMAT,
    voc.FORMAT,
    yolo.FORMAT,
    cvat.FORMAT,
    scene.FORMAT,
    label_studio.FORMAT,
    crowdhuman.FORMAT,
    coco.ANNOTATIONS,
    coco.RESULTS,
    labelme.FORMAT,
    darknet.FORMAT,
    roboflow.FORMAT,
    ultralytics.FORMAT,
    records.FORMAT,
    delimited.WITH_HEADER,
    dota.FORMAT,
    kitti.FORMAT,
    mot.FORMAT,
    delimited.BARE,
)

WRITERS: dict[str, Writer] = {
    "csv": delimited.WRITER,
    "coco": coco.WRITER,
    "yolo": yolo.WRITER,
    "dota": dota.WRITER,
    "labelme": labelme.WRITER,
    "cvat": cvat.WRITER,
    "label-studio": label_studio.WRITER,
    "ultralytics": ultralytics.WRITER,
}
