"""The arguments of Ultralytics' predict."""

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.target import NO_CAP, Ability, Snippet, Target


def _class_thresholds(plan: Plan) -> list[str]:
    key = "label" if plan.output.numbered else "result.names[label]"
    rows = "result.obb" if plan.output.rotated else "result.boxes"
    cap = f"[:{plan.value('max_detections')}]" if plan.value("max_detections") else ""
    return [
        "",
        "SCORE_THRESHOLDS = {",
        *(plan.entry(own, plan.strict_threshold(own)) for own in plan.per_class),
        "}",
        "for at, result in enumerate(results):",
        f"    labels, scores = {rows}.cls.int().tolist(), {rows}.conf.tolist()",
        "    kept = [",
        "        row",
        "        for row, label in enumerate(labels)",
        f"        if scores[row] > SCORE_THRESHOLDS.get({key}, {plan.strict_threshold()})",
        "    ]",
        f"    results[at] = result[kept{cap}]",
    ]


def _write(plan: Plan) -> Snippet:
    by_class = plan.varies("score_threshold")
    arguments = [
        f"conf={plan.lowest_threshold},",
        f"iou={plan.value('iou_threshold')},",
        f"agnostic_nms={not plan.value('class_aware')},",
        f"max_det={NO_CAP if by_class else plan.value('max_detections') or NO_CAP},",
        "rect=False,  # pads to the whole input, as an exported model does",
    ]
    if plan.classes is not None:
        by_name = "[label for label, name in model.names.items() if name in CLASSES]"
        arguments.append(f"classes={'CLASSES' if plan.output.numbered else by_name},")
    if plan.output.masks:
        arguments.append("retina_masks=True,  # masks at the photo's own size")
    lines = [
        "from ultralytics import YOLO",
        "",
        *plan.class_list("CLASSES"),
        'model = YOLO("your_model.pt")',
        "results = model.predict(",
        '    "your_images",',
        *(f"    {argument}" for argument in arguments),
        ")",
        *(_class_thresholds(plan) if by_class else []),
    ]
    notes = [
        "rect=False matches the candidates of `detect`. If yours came from predict(), use the rect"
        " and imgsz that they were made with.",
        "predict() gives each box only its best class. After NMS it clips upright boxes to the"
        " image, and drops those whose masks are empty. A head that needs no NMS ignores iou.",
    ]
    return Snippet("\n".join(lines) + "\n", "python", "nms_ultralytics.py", notes)


_LACKS = ("top_k", "class_nms", "margins", "pixel_offset")
ULTRALYTICS = Target(
    "ultralytics",
    "Ultralytics",
    _write,
    (Ability("greedy", lacks=_LACKS), Ability("fast", "rotated boxes", ("probiou",), _LACKS)),
    one_class_a_box=True,
    clips=True,
)
