"""The arguments of Ultralytics' predict."""

from nms_core.engine.settings import Class
from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.target import NO_CAP, Ability, Snippet, Target


def _number(key: Class) -> str:
    return f"NUMBER_OF[{key!r}]" if isinstance(key, str) else str(key)


def _class_thresholds(plan: Plan) -> list[str]:
    rows = "result.obb" if plan.output.rotated else "result.boxes"
    cap = f"[:{plan.value('max_detections')}]" if plan.value("max_detections") else ""
    return [
        "",
        "SCORE_THRESHOLDS = {",
        *(f"    {_number(key)}: {plan.strict_threshold(key)}," for key in plan.per_class),
        "}",
        "for at, result in enumerate(results):",
        f"    labels, scores = {rows}.cls.int().tolist(), {rows}.conf.tolist()",
        "    kept = [",
        "        row",
        "        for row, label in enumerate(labels)",
        f"        if scores[row] > SCORE_THRESHOLDS.get(label, {plan.strict_threshold()})",
        "    ]",
        f"    results[at] = result[kept{cap}]",
    ]


def _write(plan: Plan) -> Snippet:
    plan, by_class = plan.by_name(), plan.varies("score_threshold")
    arguments = [
        f"conf={plan.lowest_threshold},",
        f"iou={plan.value('iou_threshold')},",
        f"agnostic_nms={not plan.value('class_aware')},",
        f"max_det={NO_CAP if by_class else plan.value('max_detections') or NO_CAP},",
        "rect=False,  # pads to the whole input, as an exported model does",
    ]
    if plan.classes is not None:
        arguments.append(f"classes=[{', '.join(map(_number, plan.classes))}],")
    if plan.output.masks:
        arguments.append("retina_masks=True,  # masks at the photo's own size")
    lines = ["from ultralytics import YOLO", "", 'model = YOLO("your_model.pt")']
    if not plan.output.numbered and (by_class or plan.classes):
        lines.append("NUMBER_OF = {name: label for label, name in model.names.items()}")
    lines += [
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
        *plan.numbering_notes,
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
