"""The Python function around a library's NMS call: thresholds, classes, caps and order.

It calls the library once for each class. The batched calls of torchvision and OpenCV shift each
class aside instead, and then suppress across classes where coordinates are negative.
"""

from textwrap import dedent, indent

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.target import Snippet

RANKS = "# Ranks stand in for the scores, so that ties keep their order."
_RAW_INPUT = "Give nms() the same candidates that were tuned, before any other NMS or clipping."

# The first parameter's name, its description, and what follows its conversion.
_SHAPES = {
    "boxes": ("boxes", "n x 4 (x1, y1, x2, y2)", "float64).reshape(-1, 4)"),
    "rotated boxes": ("corners", "n x 4 x 2", "float64).reshape(-1, 4, 2)"),
    "masks": ("masks", "n x height x width", "bool_)"),
}


def _literal(value: float | None) -> str:
    return 'float("-inf")' if value is None else repr(value)


def constants(plan: Plan) -> list[str]:
    names = (plan.parameter, "score_threshold")
    lines = [f"{name.upper()} = {_literal(plan.value(name))}" for name in names]
    lines += [
        f"{name.upper()} = {plan.value(name)}"
        for name in ("top_k", "max_detections")
        if plan.value(name)
    ]
    if plan.per_class:
        lines.append(f"PER_CLASS = {{  # class: ({', '.join(names)})")
        for key in plan.per_class:
            values = ", ".join(_literal(plan.value(name, key)) for name in names)
            lines.append(plan.entry(key, f"({values})"))
        lines.append("}")
    return [*lines, *plan.class_list("CLASSES")]


class _Function:
    """The lines of `nms`, for NumPy arrays or for tensors."""

    def __init__(self, plan: Plan, torch: bool) -> None:
        self.plan, self.torch = plan, torch
        self.library = "torch" if torch else "np"
        self.shapes = _SHAPES[plan.shape][0]
        self.by_class = plan.value("class_aware")
        self.needs_labels = self.by_class or plan.classes is not None
        self.numbers_the_names = torch and self.by_class and not plan.output.numbered
        self.caps_each_class = self.by_class and plan.settings.method.top_k_per_class
        self.decays = plan.rule in ("linear", "gaussian")
        self.merges = plan.rule == "nmm"

    def heading(self) -> list[str]:
        name, layout, _ = _SHAPES[self.plan.shape]
        results = "their scores and their merged boxes" if self.merges else "their final scores"
        return [
            f"def nms({name}, scores, {'labels' if self.needs_labels else 'labels=None'}):",
            f'    """{name}: {layout}. scores, labels: n, one row for each box and class.',
            "",
            f"    Returns the rows that are kept, best first, and {results}.",
            '    """',
        ]

    def opening(self) -> list[str]:
        plan, library, shapes = self.plan, self.library, self.shapes
        convert = "torch.as_tensor" if self.torch else "np.asarray"
        device = ", device=boxes.device" if self.torch else ""
        lines = [f"{shapes} = {convert}({shapes}, dtype={library}.{_SHAPES[plan.shape][2]}"]
        if plan.value("pixel_offset") and plan.shape == "boxes":
            pixel = "boxes.new_tensor([0, 0, 1, 1])" if self.torch else "[0, 0, 1, 1]"
            lines.append(f"boxes = boxes + {pixel}  # a box's last pixel counts")
        lines.append(f"scores = {convert}(scores{device})")
        if self.torch:
            lines.append("order = torch.argsort(scores, descending=True, stable=True)")
        else:
            lines.append('order = np.argsort(-scores, kind="stable")')
        if plan.classes is not None and self.torch:
            wanted = "[label in CLASSES for label in labels]"
            lines.append(f"order = order[{convert}({wanted}, dtype=torch.bool{device})[order]]")
        elif plan.classes is not None:
            lines.append("order = order[np.isin(labels, CLASSES)[order]]")
        if plan.value("top_k") and not self.caps_each_class:
            lines.append("order = order[:TOP_K]")
        if self.numbers_the_names:
            lines += [
                "names = sorted(set(labels))",
                "labels = [names.index(one) for one in labels]",
            ]
        if self.by_class:
            lines.append(f"labels = {convert}(labels{device})")
        lines.append(f"keep = {library}.zeros_like(scores, dtype=bool)")
        if self.decays:
            lines.append("final = scores.astype(np.float64)")
        if self.merges:
            lines.append("merged = boxes.copy()")
        return lines

    def one_group(self, members: str) -> list[str]:
        plan = self.plan
        lines, parameter, floor = [], plan.parameter.upper(), "SCORE_THRESHOLD"
        if plan.per_class:
            key = "names[label]" if self.numbers_the_names else "label"
            defaults, parameter, floor = (
                f"({parameter}, {floor})",
                plan.parameter,
                "score_threshold",
            )
            lines.append(f"{parameter}, {floor} = PER_CLASS.get({key}, {defaults})")
        passes = ">=" if plan.keeps_equal_scores else ">"
        lines += [f"rows = {members}", f"rows = rows[scores[rows] {passes} {floor}]"]
        if self.decays:
            call = [
                f"kept, decayed = _decay({self.shapes}[rows], scores[rows], {parameter}, {floor})",
                "keep[rows[kept]], final[rows[kept]] = True, decayed",
            ]
        elif self.merges:
            call = [
                f"kept, grown = _merge(boxes[rows], {parameter})",
                "keep[rows[kept]], merged[rows[kept]] = True, grown",
            ]
        else:
            call = [f"keep[rows[_suppress({self.shapes}[rows], {parameter})]] = True"]
        return [*lines, "if len(rows):", *(f"    {line}" for line in call)]

    def groups(self) -> list[str]:
        if not self.by_class:
            return self.one_group("order")
        cap = "[:TOP_K]" if self.plan.value("top_k") and self.caps_each_class else ""
        return [
            "# Class by class, because batched calls mix classes at negative coordinates.",
            f"for label in {self.library}.unique(labels).tolist():",
            *(f"    {line}" for line in self.one_group(f"order[labels[order] == label]{cap}")),
        ]

    def closing(self) -> list[str]:
        cap = "[:MAX_DETECTIONS]" if self.plan.value("max_detections") else ""
        if self.decays:
            return [
                "kept = np.flatnonzero(keep)",
                f'kept = kept[np.argsort(-final[kept], kind="stable")]{cap}',
                "return kept, final[kept]",
            ]
        results = "kept, scores[kept], merged[kept]" if self.merges else "kept, scores[kept]"
        return [f"kept = order[keep[order]]{cap}", f"return {results}"]


def function_snippet(
    plan: Plan, name: str, imports: str, helper: str, *notes: str, torch: bool = False
) -> Snippet:
    """`helper` defines `_suppress`, `_decay` or `_merge`, for one class by falling score."""
    function = _Function(plan, torch)
    body = "\n".join([*function.opening(), *function.groups(), *function.closing()])
    parts = [
        "\n".join([imports, "", *constants(plan)]),
        dedent(helper).strip(),
        "\n".join([*function.heading(), indent(body, "    ")]),
    ]
    if plan.output.masks and plan.shape != "masks":
        notes = (*notes, "It suppresses on boxes. Pick the masks with the rows that it returns.")
    code = "\n\n\n".join(parts) + "\n"
    return Snippet(code, "python", f"nms_{name}.py", [_RAW_INPUT, *notes, *plan.numbering_notes])
