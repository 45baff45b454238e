"""The C calls of AlexeyAB's Darknet."""

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.target import Ability, Snippet, Target


def _class_thresholds(plan: Plan) -> list[str]:
    lines = [
        f"float least = {plan.strict_threshold()}f;",
        *(f"if (k == {key}) least = {plan.strict_threshold(key)}f;" for key in plan.per_class),
    ]
    if plan.classes is not None:
        others = " && ".join(f"k != {key}" for key in plan.classes)
        lines.append(f"if ({others}) least = 1.0f; /* leaves the class out */")
    lines += [
        "for (int i = 0; i < count; ++i)",
        "    if (dets[i].prob[k] <= least) dets[i].prob[k] = 0;",
    ]
    return ["for (int k = 0; k < classes; ++k) {", *(f"    {line}" for line in lines), "}"]


def _write(plan: Plan) -> Snippet:
    threshold = float(plan.value("iou_threshold"))
    lines = [
        "/* After network_predict(). relative = 0 asks for pixels. */",
        "int count = 0;",
        "detection *dets = get_network_boxes(",
        f"    net, image_w, image_h, {plan.lowest_threshold}f, 0.5f, NULL, 0, &count, letterbox);",
    ]
    if plan.varies("score_threshold") or plan.classes is not None:
        lines += _class_thresholds(plan)
    if plan.rule == "diou":
        beta = float(plan.value("beta"))
        lines.append(f"diounms_sort(dets, count, classes, {threshold}f, DIOU_NMS, {beta}f);")
    else:
        lines.append(f"do_nms_sort(dets, count, classes, {threshold}f);")
    lines.append("/* Box i is kept under class k where dets[i].prob[k] > 0. */")
    notes = [
        "This is for AlexeyAB's Darknet. The original has no letterbox argument and no DIoU-NMS.",
        "On the command line, -thresh is the score threshold. The NMS IoU threshold is fixed in"
        " src/detector.c, and nms_kind=greedynms in a .cfg runs DIoU-NMS with beta 0.6.",
        *plan.numbering_notes,
    ]
    return Snippet("\n".join(lines) + "\n", "c", "nms_darknet.c", notes)


_LACKS = (
    *("top_k", "class_nms", "margins", "pixel_offset"),
    *("max_detections", "agnostic", "class_names"),
)
DARKNET = Target(
    "darknet",
    "Darknet",
    _write,
    (Ability("greedy", lacks=_LACKS), Ability("diou", lacks=_LACKS)),
    tested=False,
)
