"""The test_cfg of MMDetection and of MMRotate, which both call mmcv."""

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.target import NO_CAP, Ability, Snippet, Target

_TWO_STAGES = "For a two-stage detector, such as an R-CNN, put these in test_cfg's rcnn=dict()."
_EARLY_CUT = (
    "Leave nms_pre as it was when the candidates were saved. Heads with a centreness or"
    " objectness factor, such as FCOS, apply score_thr before that factor: drop the boxes"
    " whose final score is not above it."
)
_CLASS_FILTER = """# The config cannot leave classes out. Do so on each result:
#     found = result.pred_instances
#     kept = {numbers}
#     found = found[torch.isin(found.labels, found.labels.new_tensor(kept))]"""
_NUMBERS_BY_NAME = "[model.dataset_meta['classes'].index(name) for name in model.cfg.kept_classes]"


def _mmcv_nms(plan: Plan) -> str:
    # Without _delete_, keys of the base config's nms would stay beside these.
    nms: dict[str, object] = {"_delete_": True}
    if plan.rule == "greedy":
        kind = "nms_rotated" if plan.output.rotated else "nms"
        nms |= {"type": kind, "iou_threshold": plan.value("iou_threshold")}
    else:
        nms |= {"type": "soft_nms", "method": plan.rule, plan.parameter: plan.value(plan.parameter)}
        if plan.rule == "linear":  # mmcv also decays at an overlap that equals the threshold
            nms["iou_threshold"] = round(plan.value("iou_threshold") + 1e-6, 9)
        nms["min_score"] = plan.value("score_threshold") or 0.0
    if plan.value("pixel_offset"):
        nms["offset"] = 1
    # From split_thr boxes up, mmcv goes class by class, even if asked to be agnostic. Under it,
    # it shifts each class aside, which mixes classes at negative coordinates.
    if plan.value("class_aware"):
        nms["split_thr"] = 0
    else:
        nms |= {"class_agnostic": True, "split_thr": 10**9}
    return f"dict({', '.join(f'{name}={value!r}' for name, value in nms.items())})"


def _write(plan: Plan) -> Snippet:
    config: dict[str, object] = {"score_thr": plan.strict_threshold()}
    if plan.rule == "matrix":
        config |= {
            "filter_thr": plan.value("score_threshold") or -1,
            "kernel": repr(plan.value("kernel")),
            "sigma": f"{1 / plan.value('sigma'):.9g}",  # it multiplies where the paper divides
            "nms_pre": plan.value("top_k") or -1,
        }
        notes = ["This is for SOLO and SOLOv2, whose sigma is the inverse of the paper's."]
    else:
        config["nms"] = _mmcv_nms(plan)
        notes = [_TWO_STAGES, _EARLY_CUT]
    config["max_per_img"] = plan.value("max_detections") or NO_CAP
    lines = [
        "_base_ = 'your_config.py'",
        "model = dict(",
        "    test_cfg=dict(",
        *(f"        {name}={value}," for name, value in config.items()),
        "    )",
        ")",
    ]
    if plan.classes is not None:
        named = plan.by_name()
        numbers = "model.cfg.kept_classes" if named.output.numbered else _NUMBERS_BY_NAME
        lines += [_CLASS_FILTER.format(numbers=numbers), *named.class_list("kept_classes")]
        notes += named.numbering_notes
    if plan.output.rotated:
        notes.append("This is for MMRotate 1. Version 0.3 takes nms=dict(iou_thr=...) instead.")
    name = "mmrotate" if plan.output.rotated else "mmdetection"
    return Snippet("\n".join(lines) + "\n", "python", f"nms_{name}.py", notes)


_NO_CLASS_SETTINGS = ("class_nms", "class_scores", "early_classes")
_LACKS = ("top_k", "margins", *_NO_CLASS_SETTINGS)
MMDETECTION = Target(
    "mmdetection",
    "MMDetection",
    _write,
    (
        *(Ability(rule, lacks=_LACKS) for rule in ("greedy", "linear", "gaussian")),
        Ability("matrix", "masks", lacks=(*_NO_CLASS_SETTINGS, "agnostic", "uncompensated")),
    ),
    tested=False,
)
MMROTATE = Target(
    "mmrotate",
    "MMRotate",
    _write,
    (Ability("greedy", "rotated boxes", lacks=(*_LACKS, "pixel_offset")),),
    tested=False,
)
